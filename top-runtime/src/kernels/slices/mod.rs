//! Counts the features that a query shares with 512 targets at once, one bit of each to a vector.
//!
//! The empty set is a landmark, so sizes alone bound a distance, and the shared features bound it
//! further: exactly for sets of bits, and by their counts of characters for strings. Targets lie in
//! order of size, and a query goes outward from its own.

mod counts;
mod walk;

use fearless_simd::Simd;
use rayon::prelude::*;

use crate::{
    Work,
    buffer::{Buffer, footprint},
    metric::Pairwise,
    search::{Ask, Batch, Sink},
    simd::dispatch,
    threads::in_runs,
};
use counts::{Counts, WORDS};
use walk::Walk;

/// A bit for each target of a block.
pub type Slice = [u32; WORDS];

const BLOCK: usize = 32 * WORDS;
/// The most queries that go through the blocks together.
const PARTY: usize = 32;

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

    /// Sets the bits of a block's `rows` in the slice of each feature.
    fn slice(&self, rows: &[u32], slices: &mut [Slice]) {
        let mut listed = Vec::new();
        for (at, &row) in rows.iter().enumerate() {
            listed.clear();
            self.list(row, &mut listed);
            listed.iter().for_each(|&feature| slices[feature as usize][at / 32] |= 1 << (at % 32));
        }
    }
}

pub struct Slices {
    /// The targets in order of size, then of row.
    rows: Vec<u32>,
    blocks: Vec<Block>,
    /// For each block and feature, a bit for each target. A last feature that none has is padding.
    bits: Buffer<Slice>,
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
        let mut bits = Buffer::<Slice>::zeroed(targets.div_ceil(BLOCK) * columns);
        let fill = |(rows, bits): (&[u32], &mut [Slice])| {
            features.slice(rows, bits);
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
        let size_of = |query| features.size(metric.query(query)) as u32;
        let sizes: Vec<_> = (0..ask.shape.queries as u32).into_par_iter().map(size_of).collect();
        let party = (sizes.len() / (8 * rayon::current_num_threads())).clamp(1, PARTY);
        let order = by_size(&sizes);
        in_runs(order.len(), party, &|run| {
            let mut walks: Vec<_> = order[run]
                .iter()
                .map(|&query| Walk::new(self, features, metric, ask, query))
                .collect();
            while walks.iter().any(Walk::goes_on) {
                dispatch!(simd => self.pass(simd, &mut walks));
                walks.iter_mut().for_each(Walk::allow_more);
            }
            Batch::filling(sink, |batch| {
                walks.iter_mut().for_each(|walk| batch.push(walk.query, walk.best.sorted(), sink));
            });
            walks.iter().map(|walk| walk.work).sum()
        })
    }

    /// Leads queries of like size through the blocks together, so that each is loaded once for all.
    #[inline(always)]
    fn pass<S: Simd>(&self, simd: S, walks: &mut [Walk]) {
        let (blocks, size) = (&self.blocks, walks[walks.len() / 2].size);
        let home = blocks.partition_point(|block| block.sizes[1] < size);
        let (mut below, mut above, mut counts) = (home, home, Counts::new(simd));
        loop {
            let gap = |block: Option<&Block>| {
                block.map(|block| block.sizes[0].max(size) - block.sizes[1].min(size))
            };
            let up = match (gap(blocks[..below].last()), gap(blocks.get(above))) {
                (None, None) => return,
                (down, up) => up.unwrap_or(usize::MAX) <= down.unwrap_or(usize::MAX),
            };
            let (at, mut is_wanted) = (if up { above } else { below - 1 }, false);
            for walk in walks.iter_mut().filter(|walk| walk.goes_on()) {
                let is_ahead = if up {
                    blocks[at].sizes[0] < walk.size
                } else {
                    blocks[at].sizes[1] > walk.size
                };
                is_wanted |= walk.visit(at, up, &mut counts) || is_ahead;
            }
            (below, above) = match (is_wanted, up) {
                (true, _) => (below.min(at), above.max(at + 1)),
                (false, true) => (below, blocks.len()),
                (false, false) => (0, above),
            };
        }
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
