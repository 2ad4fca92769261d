//! Merge and reduce: a stream is cut into leaves, and a full level is reduced into the one above.
//!
//! Leaves end at fixed counts and are reduced independently, so neither the sizes of batches nor
//! the number of threads can change a result.

use std::sync::Arc;

use rayon::prelude::*;

use super::{
    block::{Block, Rows, union},
    reduce::Reducer,
};
use crate::{Options, Result, buffer::Buffer};

/// The most points in a leaf. More would leave the cache for no gain.
const MAX_LEAF: usize = 1 << 19;
/// The most leaves that wait to be reduced side by side.
const MAX_WAVE: usize = 4;
/// A node is reduced to at most this part of a level, so each level serves that many times more.
const FAN_IN: usize = 4;

#[derive(Clone, Debug)]
pub struct Forest {
    pub dim: usize,
    /// The points at which a level is full.
    capacity: usize,
    leaf: usize,
    levels: Levels,
    /// Room for a whole number of leaves, and the points in it.
    open: Block,
    waiting: usize,
    /// Whether the weights in `open` are in use. Otherwise all are 1, and its pages stay untouched.
    weighted: bool,
}

type Levels = Vec<Vec<Arc<Block>>>;

impl Forest {
    /// A level takes an eighth of `memory`, unless `k` centers need more.
    pub fn new(dim: usize, k: usize, memory: usize) -> Self {
        let capacity =
            (memory / 8 / (8 * (dim + 1))).max(k.saturating_mul(64)).clamp(1024, 1 << 28);
        let leaf = capacity.min(MAX_LEAF.max(k.saturating_mul(64)));
        let open = Block::zeroed(0, dim);
        Self { dim, capacity, leaf, levels: Vec::new(), open, waiting: 0, weighted: false }
    }

    /// The points that are reduced side by side.
    fn wave(&self) -> usize {
        self.leaf * rayon::current_num_threads().min(MAX_WAVE)
    }

    pub fn push(&mut self, reducer: &Reducer, mut rows: Rows) -> Result<()> {
        let wave = self.wave().max(self.waiting.next_multiple_of(self.leaf));
        while rows.len() > 0 {
            let taken = if self.waiting == 0 && rows.len() >= self.leaf {
                let leaves = rows.part(0, rows.len() / self.leaf * self.leaf);
                self.levels = self.grown(reducer, leaves)?;
                leaves.len()
            } else {
                self.hold(rows.part(0, wave - self.waiting), wave)
            };
            if self.waiting == wave {
                self.levels = self.grown(reducer, self.held())?;
                (self.waiting, self.weighted) = (0, false);
            }
            rows = rows.part(taken, rows.len());
        }
        Ok(())
    }

    /// Copies `rows` to the open leaves, whose room grows up to `wave`.
    fn hold(&mut self, rows: Rows, wave: usize) -> usize {
        let (start, end) = (self.waiting, self.waiting + rows.len());
        if end > self.open.len() {
            let mut open = Block::zeroed((16 * end).min(wave), self.dim);
            let keep = |new: &mut Buffer<f64>, old: &[f64]| new[..old.len()].copy_from_slice(old);
            keep(&mut open.values, self.held().values);
            keep(&mut open.weights, self.held().weights.unwrap_or_default());
            self.open = open;
        }
        if rows.weights.is_some() && !self.weighted {
            self.open.weights[..start].fill(1.0);
            self.weighted = true;
        }
        match self.weighted {
            true => self.open.write(start, rows),
            false => {
                self.open.values[start * self.dim..end * self.dim].copy_from_slice(rows.values)
            }
        }
        self.waiting = end;
        rows.len()
    }

    fn held(&self) -> Rows<'_> {
        let rows = self.open.rows().part(0, self.waiting);
        Rows { weights: rows.weights.filter(|_| self.weighted), ..rows }
    }

    /// The levels with whole `leaves` added.
    fn grown(&self, reducer: &Reducer, leaves: Rows) -> Result<Levels> {
        let mut levels = self.levels.clone();
        let starts: Vec<_> = (0..leaves.len()).step_by(self.leaf).collect();
        // On whichever thread, a leaf's searches follow the options and stay out of the report.
        let options = Options { threads: None, ..Options::current() };
        let reduce = |&start: &usize| {
            let leaf = leaves.part(start, self.leaf).plain();
            options.run(|| reducer.node(leaf, 0.0, 0, self.capacity / FAN_IN))?.0
        };
        for wave in starts.chunks(4 * MAX_WAVE) {
            for block in wave.par_iter().map(reduce).collect::<Vec<_>>() {
                self.add(&mut levels, reducer, 0, Arc::new(block?))?;
            }
        }
        Ok(levels)
    }

    fn add(
        &self,
        levels: &mut Levels,
        reducer: &Reducer,
        level: usize,
        block: Arc<Block>,
    ) -> Result<()> {
        levels.resize(levels.len().max(level + 1), Vec::new());
        levels[level].push(block);
        if levels[level].iter().map(|block| block.len()).sum::<usize>() < self.capacity {
            return Ok(());
        }
        let all = union(&std::mem::take(&mut levels[level]), None, self.dim);
        let node = reducer.node(all.rows(), all.error, level + 1, self.capacity / FAN_IN)?;
        drop(all);
        self.add(levels, reducer, level + 1, Arc::new(node))
    }

    /// Takes in another forest's points. Its nodes keep their levels, so errors grow no faster than
    /// in one stream.
    pub fn merge(&mut self, reducer: &Reducer, other: &Self) -> Result<()> {
        let ((mut levels, own), (theirs, rest)) = (self.settled(reducer)?, other.settled(reducer)?);
        for (level, blocks) in theirs.into_iter().enumerate() {
            blocks
                .into_iter()
                .try_for_each(|block| self.add(&mut levels, reducer, level, block))?;
        }
        let open = Block::joined(&[own, rest], self.dim);
        (self.levels, self.waiting, self.weighted) = (levels, 0, false);
        self.push(reducer, open.rows())
    }

    /// The levels with all whole leaves in them, and the points left over.
    fn settled(&self, reducer: &Reducer) -> Result<(Levels, Rows<'_>)> {
        let (held, whole) = (self.held(), self.waiting / self.leaf * self.leaf);
        Ok((self.grown(reducer, held.part(0, whole))?, held.part(whole, self.leaf).plain()))
    }

    /// All points, oldest first.
    pub fn union(&self, reducer: &Reducer) -> Result<Block> {
        let (levels, rest) = self.settled(reducer)?;
        let mut roots: Vec<_> = levels.into_iter().rev().flatten().collect();
        let tail = if roots.is_empty() { None } else { reducer.tail(rest)? };
        let rest = tail.is_none().then_some(rest);
        roots.extend(tail.map(Arc::new));
        Ok(union(&roots, rest, self.dim))
    }
}
