//! Counts the features that a query shares with 512 targets at once, one bit of each to a vector.
//!
//! The empty set is a landmark, so sizes alone bound a distance, and the shared features bound it
//! further: exactly for sets of bits, and by their counts of characters for strings. Targets lie in
//! order of size, and a query goes outward from its own.

use fearless_simd::{prelude::*, u32x16};
use rayon::prelude::*;

use crate::{
    Shape, Work,
    buffer::{Buffer, footprint},
    metric::{Pairwise, each_query},
    search::{Ask, Best, Sink},
    simd::{dispatch, ones},
};

const WORDS: usize = 16;
const BLOCK: usize = 32 * WORDS;
/// The features that one tree of adders takes.
const GROUP: usize = 8;
/// Enough binary digits for any count of features.
const DIGITS: usize = 24;

/// Rows as sets of features. They are numbered as for [`Pairwise`].
pub trait Features: Sync {
    /// The number of different features.
    fn columns(&self) -> usize;
    /// A row's number of features, listed or not.
    fn size(&self, row: u32) -> usize;
    /// Appends those of a row's features that have a column.
    fn list(&self, row: u32, features: &mut Vec<u32>);
    /// The least distance between rows of these sizes that share so many features.
    fn bound(&self, sizes: [usize; 2], shared: usize) -> f64;
    /// Whether a bound is so far from the distance that targets should come in order of it.
    fn is_loose(&self) -> bool;
}

pub struct Slices {
    /// The targets in order of size, then of row.
    rows: Vec<u32>,
    blocks: Vec<Block>,
    /// For each block and feature, a bit for each target. A last feature that none has is padding.
    bits: Buffer<[u32; WORDS]>,
}

struct Block {
    sizes: [usize; 2],
    least_row: u32,
}

impl Slices {
    pub fn bytes(targets: usize, columns: usize) -> usize {
        footprint(targets.next_multiple_of(BLOCK) * (columns + 1) / 8) + 12 * targets
    }

    pub fn new(features: &dyn Features, targets: usize) -> Self {
        let sizes: Vec<_> =
            (0..targets as u32).into_par_iter().map(|row| features.size(row) as u32).collect();
        let (rows, columns) = (by_size(&sizes), features.columns() + 1);
        let mut bits = Buffer::<[u32; WORDS]>::zeroed(targets.div_ceil(BLOCK) * columns);
        let fill = |(rows, bits): (&[u32], &mut [[u32; WORDS]])| {
            let mut listed = Vec::new();
            for (at, &row) in rows.iter().enumerate() {
                listed.clear();
                features.list(row, &mut listed);
                listed
                    .iter()
                    .for_each(|&feature| bits[feature as usize][at / 32] |= 1 << (at % 32));
            }
            let sizes = [0, rows.len() - 1].map(|at| sizes[rows[at] as usize] as usize);
            Block { sizes, least_row: rows.iter().copied().min().unwrap_or(0) }
        };
        let blocks = rows.par_chunks(BLOCK).zip(bits.par_chunks_mut(columns)).map(fill).collect();
        Self { rows, blocks, bits }
    }

    /// For near relations only.
    pub fn search(
        &self,
        features: &dyn Features,
        metric: &Pairwise,
        ask: &Ask,
        sink: &Sink<f64>,
    ) -> Work {
        each_query(ask, sink, &|query, best, work| {
            let (row, mut listed) = (metric.query(query), Vec::new());
            features.list(row, &mut listed);
            let size = features.size(row);
            let unlisted = size - listed.len();
            listed.resize(listed.len().next_multiple_of(GROUP), features.columns() as u32);
            let shape = &ask.shape;
            let mut walk = Walk {
                slices: self,
                features,
                metric,
                shape,
                query,
                listed,
                size,
                unlisted,
                best,
                work,
                found: Vec::new(),
            };
            // A loose bound leaves many targets until a near one is found, so it is raised by steps.
            let in_steps = features.is_loose() && shape.k().is_some();
            let (mut done, mut allowed) = (-1.0, if in_steps { 1.0 } else { f64::INFINITY });
            while done < walk.best.threshold() {
                dispatch!(simd => walk.pass(simd, done, allowed));
                done = allowed;
                allowed =
                    if allowed > size as f64 { f64::INFINITY } else { (allowed * 1.3).ceil() };
            }
        })
    }
}

/// Rows in order of size, then of row.
fn by_size(sizes: &[u32]) -> Vec<u32> {
    let mut starts = vec![0u32; sizes.iter().max().map_or(0, |&most| most as usize + 1)];
    sizes.iter().for_each(|&size| starts[size as usize] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut rows = vec![0; sizes.len()];
    for (row, &size) in sizes.iter().enumerate() {
        rows[starts[size as usize] as usize] = row as u32;
        starts[size as usize] += 1;
    }
    rows
}

struct Walk<'a> {
    slices: &'a Slices,
    features: &'a dyn Features,
    metric: &'a Pairwise<'a>,
    shape: &'a Shape,
    query: u32,
    listed: Vec<u32>,
    size: usize,
    /// Features without a column, which any target may share.
    unlisted: usize,
    best: &'a mut Best<f64>,
    work: &'a mut Work,
    found: Vec<u32>,
}

impl Walk<'_> {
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

    /// Offers the targets whose bound is above `done` and at most `allowed`.
    #[inline(always)]
    fn pass<S: Simd>(&mut self, simd: S, done: f64, allowed: f64) {
        let blocks = &self.slices.blocks;
        let home = blocks.partition_point(|block| block.sizes[1] < self.size);
        let (mut below, mut above) = (home, home);
        let mut counts = Counts::new(simd, self.listed.len());
        // Each side's last sizes and limit, with what they need and what earlier passes took.
        let mut known = [([usize::MAX; 2], 0.0, [0; 2], 0.0); 2];
        loop {
            let gap = |block: Option<&Block>| {
                block.map(|block| block.sizes[0].max(self.size) - block.sizes[1].min(self.size))
            };
            let up = match (gap(blocks[..below].last()), gap(blocks.get(above))) {
                (None, None) => return,
                (down, up) => up.unwrap_or(usize::MAX) <= down.unwrap_or(usize::MAX),
            };
            let at = if up { above } else { below - 1 };
            (below, above) = (below.min(at), above.max(at + 1));
            let (block, limit) = (&blocks[at], allowed.min(self.best.threshold()));
            let known = &mut known[usize::from(up)];
            if (known.0, known.1) != (block.sizes, limit) {
                let levels = [limit, done].map(|limit| self.needed(block.sizes, limit));
                *known = (block.sizes, limit, levels, self.bound(block.sizes, usize::MAX));
            }
            let (_, _, [mut needed, mut taken], least) = *known;
            if least > limit {
                (below, above) = if up { (below, blocks.len()) } else { (0, above) };
                continue;
            }
            if needed >= taken || !self.best.wants(block.least_row, least) {
                continue;
            }
            let columns = self.slices.bits.len() / blocks.len();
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
        }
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
            self.metric.offer(self.shape, self.query, &self.found, self.best, self.work);
        }
    }
}

/// A count for each target of a block, as a vector for each binary digit.
struct Counts<S: Simd> {
    digits: [u32x16<S>; DIGITS],
    len: usize,
}

impl<S: Simd> Counts<S> {
    #[inline(always)]
    fn new(simd: S, most: usize) -> Self {
        Self { digits: [u32x16::splat(simd, 0); DIGITS], len: most.max(GROUP).ilog2() as usize + 1 }
    }

    /// Counts the `features` that each target has, by carry-save addition.
    #[inline(always)]
    fn add_up(&mut self, bits: &[[u32; WORDS]], features: &[u32]) {
        #[inline(always)]
        fn carry<S: Simd>(sum: &mut u32x16<S>, a: u32x16<S>, b: u32x16<S>) -> u32x16<S> {
            let odd = a ^ b;
            let carry = a & b | odd & *sum;
            *sum ^= odd;
            carry
        }
        let simd = self.digits[0].simd;
        let zero = u32x16::splat(simd, 0);
        let (mut ones, mut twos, mut fours) = (zero, zero, zero);
        self.digits[3..self.len].fill(zero);
        for group in features.as_chunks::<GROUP>().0 {
            macro_rules! pair {
                ($at:expr) => {
                    carry(
                        &mut ones,
                        u32x16::from_slice(simd, &bits[group[$at] as usize]),
                        u32x16::from_slice(simd, &bits[group[$at + 1] as usize]),
                    )
                };
            }
            let (a, b) = (pair!(0), pair!(2));
            let first = carry(&mut twos, a, b);
            let (a, b) = (pair!(4), pair!(6));
            let second = carry(&mut twos, a, b);
            let mut rest = carry(&mut fours, first, second);
            for digit in &mut self.digits[3..self.len] {
                (*digit, rest) = (*digit ^ rest, *digit & rest);
            }
        }
        self.digits[..3].copy_from_slice(&[ones, twos, fours]);
    }

    /// The targets whose count is at least `level`.
    #[inline(always)]
    fn at_least(&self, level: usize) -> u32x16<S> {
        let simd = self.digits[0].simd;
        let mut enough = u32x16::splat(
            simd,
            if level >> self.len == 0 { !0 } else { return u32x16::splat(simd, 0) },
        );
        for (place, &digit) in self.digits[..self.len].iter().enumerate() {
            enough = if level >> place & 1 == 1 { enough & digit } else { enough | digit };
        }
        enough
    }

    /// The highest level that at least so many targets reach.
    #[inline(always)]
    fn level_with(&self, targets: usize) -> usize {
        let mut level = 0;
        for place in (0..self.len).rev() {
            let reached = self.at_least(level | 1 << place);
            let count: u32 = reached.as_slice().iter().map(|word| word.count_ones()).sum();
            level |= usize::from(count as usize >= targets) << place;
        }
        level
    }
}
