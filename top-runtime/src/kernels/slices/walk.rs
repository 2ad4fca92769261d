//! One query's way through the blocks.

use fearless_simd::{prelude::*, u32x16};

use super::{
    BLOCK, Features, Slices,
    counts::{Counts, GROUP, WORDS},
};
use crate::{
    Shape, Work,
    metric::Pairwise,
    search::{Ask, Best},
    simd::ones,
};

pub struct Walk<'a> {
    slices: &'a Slices,
    features: &'a dyn Features,
    metric: &'a Pairwise<'a>,
    shape: &'a Shape,
    pub query: u32,
    listed: Vec<u32>,
    pub size: usize,
    /// Features without a column, which any target may share.
    unlisted: usize,
    pub best: Best<f64>,
    pub work: Work,
    found: Vec<u32>,
    /// A pass offers the targets whose bound is above `done` and at most `allowed`.
    done: f64,
    allowed: f64,
    /// For the blocks below and above.
    known: [Option<Levels>; 2],
}

/// What blocks of these sizes need under this limit.
#[derive(Clone, Copy)]
struct Levels {
    of: ([usize; 2], f64),
    /// The shared features from which a target is wanted, and from which an earlier pass took it.
    needed: usize,
    taken: usize,
    /// The bound from the sizes alone.
    least: f64,
}

impl<'a> Walk<'a> {
    pub fn new(
        slices: &'a Slices,
        features: &'a dyn Features,
        metric: &'a Pairwise,
        ask: &'a Ask,
        query: u32,
    ) -> Self {
        let (row, mut listed, shape) = (metric.query(query), Vec::new(), &ask.shape);
        features.list(row, &mut listed);
        let size = features.size(row);
        let unlisted = size - listed.len();
        listed.resize(listed.len().next_multiple_of(GROUP), features.columns() as u32);
        // A loose bound leaves many targets until a near one is found, so it is raised by steps.
        let allowed = if features.is_loose() && shape.k().is_some() { 1.0 } else { f64::INFINITY };
        let (best, work, found, done, known) =
            (Best::new(ask.goal()), Work::default(), Vec::new(), -1.0, [None; 2]);
        Self {
            slices,
            features,
            metric,
            shape,
            query,
            listed,
            size,
            unlisted,
            best,
            work,
            found,
            done,
            allowed,
            known,
        }
    }

    #[inline(always)]
    pub fn goes_on(&self) -> bool {
        self.done < self.best.threshold()
    }

    pub fn allow_more(&mut self) {
        let is_last = self.allowed > self.size as f64;
        (self.done, self.known) = (self.allowed, [None; 2]);
        self.allowed = if is_last { f64::INFINITY } else { (self.allowed * 1.3).ceil() };
    }

    /// The bound on a block's targets that share at most so many features.
    fn bound(&self, [least, most]: [usize; 2], shared: usize) -> f64 {
        let shared = shared.min(most).min(self.size);
        self.features.bound([self.size, least.max(shared)], shared)
    }

    /// The fewest listed features that a target of a block must share for a bound within `limit`.
    fn needed(&self, sizes: [usize; 2], limit: f64) -> usize {
        let (mut low, mut high) = (0, self.size - self.unlisted + 1);
        while low < high {
            let middle = (low + high) / 2;
            match self.bound(sizes, middle + self.unlisted) <= limit {
                true => high = middle,
                false => low = middle + 1,
            }
        }
        low
    }

    /// Offers a block's targets. Returns false if their sizes rule them out.
    #[inline(always)]
    pub fn visit<S: Simd>(&mut self, at: usize, up: bool, counts: &mut Counts<S>) -> bool {
        let (block, limit) = (&self.slices.blocks[at], self.allowed.min(self.best.threshold()));
        let known = self.known[usize::from(up)].filter(|known| known.of == (block.sizes, limit));
        let levels @ Levels { mut needed, mut taken, least, .. } = known.unwrap_or_else(|| {
            let [needed, taken] = [limit, self.done].map(|limit| self.needed(block.sizes, limit));
            Levels {
                of: (block.sizes, limit),
                needed,
                taken,
                least: self.bound(block.sizes, usize::MAX),
            }
        });
        self.known[usize::from(up)] = Some(levels);
        if needed >= taken || !self.best.wants(block.least_row, least) {
            return least <= limit;
        }
        let columns = self.slices.bits.len() / self.slices.blocks.len();
        counts.add_up(&self.slices.bits[at * columns..][..columns], &self.listed);
        self.work.landmark_distances += BLOCK as u64;
        if limit == f64::INFINITY
            && let Some(k) = self.shape.k()
        {
            // The few that share the most give a threshold for the rest.
            let level = counts.level_with(k + 1).clamp(needed, taken);
            self.offer(at, counts.at_least(level) & !counts.at_least(taken));
            (needed, taken) = (self.needed(block.sizes, self.best.threshold()), level);
        }
        let wanted = counts.at_least(needed);
        if wanted.simd_eq(0).any_false() {
            self.offer(at, wanted & !counts.at_least(taken));
        }
        true
    }

    #[inline(always)]
    fn offer<S: Simd>(&mut self, block: usize, wanted: u32x16<S>) {
        let rows = &self.slices.rows[block * BLOCK..];
        self.found.clear();
        for word in ones(!wanted.simd_eq(0).to_bitmask() & ((1 << WORDS) - 1)) {
            self.found
                .extend(ones(wanted[word].into()).filter_map(|bit| rows.get(32 * word + bit)));
        }
        if !self.found.is_empty() {
            self.metric.offer(self.shape, self.query, &self.found, &mut self.best, &mut self.work);
        }
    }
}
