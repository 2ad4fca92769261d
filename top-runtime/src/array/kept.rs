//! Sums over the few pairs that a kernel has kept, in place of another search.

use super::block::{BLOCK_VALUES, Block, Scratch, by_width, fill_blocks};
use super::{Array, Source, vectorized};
use crate::{Float, PairBlock, Pairs, Result};

/// The terms of kept pairs that are computed before any is added.
const WAVE_VALUES: usize = 256 * BLOCK_VALUES;

/// Pairs that a kernel has, in open space.
pub(super) struct Kept<'a> {
    /// Each pair's query, and each pair's target.
    ends: [&'a [u32]; 2],
    distances: Array<'a>,
}

impl<'a> Kept<'a> {
    pub fn new<F: Float>(pairs: &'a Pairs<F>) -> Self {
        let distances = Array::column("distances", pairs.distance());
        Self { ends: [pairs.query(), pairs.target()], distances }
    }

    /// A row of sums for each of the `groups` at one of the ends. A group's terms are added in the
    /// order in which a search gives them, so the sums have the same bits.
    pub fn sums(&self, term: &Array, end: usize, groups: usize) -> Result<Vec<f64>> {
        #[inline(always)]
        fn add(terms: &[f64], groups: &[u32], sums: &mut [f64], width: usize) {
            for (terms, &group) in terms.chunks_exact(width).zip(groups) {
                let sums = &mut sums[group as usize * width..][..width];
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            }
        }
        if let Source::Scalar(1.0) = term.source {
            let mut counts = vec![0u32; groups];
            self.ends[end].iter().for_each(|&group| counts[group as usize] += 1);
            return Ok(widened(&counts));
        }
        let width = term.shape.width();
        let (wave, mut sums) = (WAVE_VALUES.div_ceil(width), vec![0.0; groups * width]);
        let mut terms = Scratch::new(wave.min(self.ends[end].len()) * width);
        for (first, groups) in (0..).step_by(wave).zip(self.ends[end].chunks(wave)) {
            fill_blocks(&mut terms[..groups.len() * width], width, |rows, out| {
                let rows = first + rows.start..first + rows.end;
                let distance = self.distances.view(Block::run(rows.clone()), 1)?;
                let [query, target] = self.ends.map(|all| &all[rows.clone()]);
                let pairs = PairBlock { query, target, distance: &distance, delta: &[] };
                term.fill(Block::of_pairs(&pairs), out)
            })?;
            by_width!(width, add(&terms, groups, &mut sums));
        }
        Ok(sums)
    }
}

pub(super) fn widened(counts: &[u32]) -> Vec<f64> {
    let mut wide = vec![0.0; counts.len()];
    vectorized(
        #[inline(always)]
        || wide.iter_mut().zip(counts).for_each(|(wide, &count)| *wide = count.into()),
    );
    wide
}
