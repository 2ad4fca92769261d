//! Targets' twins across the vector lanes, and the block product that measures queries against them.

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::{Twin, TwinRows, rows::RUN_WORDS};
use crate::{
    buffer::{Buffer, footprint},
    simd::{
        NO_ROW, dispatch,
        dot::{Dot, RANGE},
    },
};

/// The queries of one block product. With two vectors of targets, their sums fill 12 of 16 registers.
pub const QUERIES: usize = 6;
/// The most targets in a panel.
pub const MAX_PANEL: usize = 32;

/// The targets in a panel: two vectors.
pub fn panel_width() -> usize {
    2 * crate::simd::width::<f32>()
}

/// Twins in panels. A panel is a series of lines with a word for each target: its row, its
/// residual, its squared norm, and then its coordinates four by four.
pub struct Panels {
    words: Buffer<u32>,
    width: usize,
    stride: usize,
    /// The greatest residual in each panel.
    pub residuals: Vec<f32>,
}

const HEAD_LINES: usize = 3;

#[derive(Clone, Copy)]
pub struct Panel<'a> {
    words: &'a [u32],
    width: usize,
}

impl Panels {
    pub fn bytes(len: usize, dim: usize) -> usize {
        footprint((len + MAX_PANEL) * (HEAD_LINES + dim.div_ceil(4)) * 4) + len / 2
    }

    /// Lays out the twins that `order` names. Lanes left over get [`NO_ROW`] and repeat the last twin.
    pub fn new(twins: &TwinRows, order: &[u32], dim: usize) -> Self {
        let (width, twin) = (panel_width(), twins.lookup());
        let stride = (HEAD_LINES + dim.div_ceil(4)) * width;
        let mut words = Buffer::zeroed(order.len().div_ceil(width) * stride);
        let panels = words
            .par_chunks_mut(stride)
            .zip(order.par_chunks(width))
            .with_min_len((1 << 13) / stride + 1);
        let residuals = panels.map(|(words, rows)| {
            let mut most = 0.0f32;
            for lane in 0..width {
                let Twin { runs, square, residual } = twin(rows[lane.min(rows.len() - 1)] as usize);
                most = most.max(residual);
                (words[lane], words[width + lane], words[2 * width + lane]) = (*rows.get(lane).unwrap_or(&NO_ROW), residual.to_bits(), square as u32);
                let mut at = HEAD_LINES * width + lane;
                for run in runs.chunks(RUN_WORDS) {
                    for &word in &run[1..] {
                        (words[at], at) = (word, at + width);
                    }
                }
            }
            dispatch!(_simd => for byte in zerocopy::IntoBytes::as_mut_bytes(&mut words[HEAD_LINES * width..]) {
                *byte = byte.wrapping_add(RANGE as u8);
            });
            most
        });
        let residuals = residuals.collect();
        Self { words, width, stride, residuals }
    }

    pub fn len(&self) -> usize {
        self.residuals.len()
    }

    pub fn bytes_each(&self) -> usize {
        self.stride * 4
    }

    /// Borrows the panels, to look them up quickly.
    #[inline(always)]
    pub fn lookup<'a>(&'a self) -> impl Fn(usize) -> Panel<'a> + Copy + Sync {
        let Self { width, stride, .. } = *self;
        let words = &*self.words;
        #[inline(always)]
        move |panel| Panel { words: &words[panel * stride..][..stride], width }
    }
}

impl Panel<'_> {
    #[inline(always)]
    pub fn row(&self, lane: usize) -> u32 {
        self.words[lane]
    }

    #[inline(always)]
    pub fn residual(&self, lane: usize) -> f32 {
        f32::from_bits(self.words[self.width + lane])
    }

    /// The squared twin distance from each query to each target, less the query's own square. With
    /// `negated` queries it is minus that, so that less is better for near and far alike.
    #[inline(always)]
    pub fn measure<S: Dot, const N: usize>(
        &self,
        simd: S,
        queries: &[&[u32]; N],
        negated: bool,
    ) -> [[S::i32s; 2]; N] {
        let (half, len) = (S::u32s::LEN, queries[0].len());
        let (squares, mut lines) = self.words[4 * half..].split_at(2 * half);
        let mut start = [S::i32s::splat(simd, 0); 2];
        for (start, squares) in start.iter_mut().zip(squares.chunks_exact(half)) {
            let squares: S::i32s = S::u32s::from_slice(simd, squares).bitcast();
            *start = if negated { -squares } else { squares };
        }
        let (mut totals, mut at) = ([start; N], 0);
        while at < len {
            let steps = RUN_WORDS.min(len - at) - 1;
            let (mut sums, mut runs) = (totals, *queries);
            for (sums, run) in sums.iter_mut().zip(&mut runs) {
                *sums = [S::i32s::splat(simd, run[at] as i32); 2];
                *run = &run[at + 1..][..steps];
            }
            let run_lines;
            (run_lines, lines) = lines.split_at(steps * 2 * half);
            for (step, line) in (0..steps).zip(run_lines.chunks_exact(2 * half)) {
                let (low, high) = (
                    S::u32s::from_slice(simd, &line[..half]),
                    S::u32s::from_slice(simd, &line[half..]),
                );
                for (sums, run) in sums.iter_mut().zip(runs) {
                    let query = S::u32s::splat(simd, run[step]);
                    *sums = [
                        simd.accumulate(sums[0], low, query),
                        simd.accumulate(sums[1], high, query),
                    ];
                }
            }
            for (total, sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                let dot = simd.widen_run(*sum);
                *total -= dot + dot;
            }
            at += RUN_WORDS;
        }
        totals
    }
}
