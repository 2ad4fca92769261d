//! Targets' twins across the vector lanes, and the block product that measures queries against them.

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::{Twin, TwinRows, rows::Run};
use crate::{
    buffer::{Buffer, footprint},
    simd::{
        NO_ROW, dispatch,
        dot::{Dot, RANGE, RUN},
    },
};

/// The queries of one block product. With two vectors of targets, sums and operands fill 15 of 16 registers.
pub const QUERIES: usize = 4;
/// The most targets in a panel.
pub const MAX_PANEL: usize = 32;

/// The targets in a panel: two vectors.
pub fn panel_width() -> usize {
    2 * crate::simd::width::<f32>()
}

/// Twins in panels. A panel is a series of lines with a word for each target: its row, its
/// squared norm, and then its coordinates four by four.
pub struct Panels {
    words: Buffer<u32>,
    stride: usize,
    /// The greatest residual in each panel.
    pub residuals: Vec<f32>,
}

const HEAD_LINES: usize = 2;

#[derive(Clone, Copy)]
pub struct Panel<'a> {
    words: &'a [u32],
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
                (words[lane], words[width + lane]) = (*rows.get(lane).unwrap_or(&NO_ROW), square as u32);
                for (lines, run) in words[HEAD_LINES * width..].chunks_mut(RUN / 4 * width).zip(runs) {
                    lines.chunks_exact_mut(width).zip(&run[1..]).for_each(|(line, &word)| line[lane] = word);
                }
            }
            dispatch!(_simd => for byte in zerocopy::IntoBytes::as_mut_bytes(&mut words[HEAD_LINES * width..]) {
                *byte = byte.wrapping_add(RANGE as u8);
            });
            most
        });
        let residuals = residuals.collect();
        Self { words, stride, residuals }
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
        let (words, stride) = (&*self.words, self.stride);
        #[inline(always)]
        move |panel| Panel { words: &words[panel * stride..][..stride] }
    }
}

impl Panel<'_> {
    #[inline(always)]
    pub fn row(&self, lane: usize) -> u32 {
        self.words[lane]
    }

    /// The squared twin distance from each query to each target, less the query's own square. With
    /// `negated` queries it is minus that, so that less is better for near and far alike.
    #[inline(always)]
    pub fn measure<S: Dot, const N: usize>(
        &self,
        simd: S,
        queries: &[&[Run]; N],
        negated: bool,
    ) -> [[S::i32s; 2]; N] {
        let half = S::u32s::LEN;
        let (squares, lines) = self.words[2 * half..].split_at(2 * half);
        let (first, later) = lines.split_at(lines.len().min(RUN / 2 * half));
        let mut totals = products(simd, first, queries, 0);
        for (run, lines) in later.chunks(RUN / 2 * half).enumerate() {
            for (total, more) in totals
                .as_flattened_mut()
                .iter_mut()
                .zip(products(simd, lines, queries, run + 1).as_flattened())
            {
                *total += *more;
            }
        }
        for (side, squares) in squares.chunks_exact(half).enumerate() {
            let squares: S::i32s = S::u32s::from_slice(simd, squares).bitcast();
            let squares = if negated { -squares } else { squares };
            for total in &mut totals {
                total[side] += squares;
            }
        }
        totals
    }
}

/// Minus twice the dot products over one run, whose targets' coordinates are `lines`.
#[inline(always)]
fn products<S: Dot, const N: usize>(
    simd: S,
    lines: &[u32],
    queries: &[&[Run]; N],
    run: usize,
) -> [[S::i32s; 2]; N] {
    let half = S::u32s::LEN;
    let (mut sums, mut runs) = ([[S::i32s::splat(simd, 0); 2]; N], [&queries[0][run]; N]);
    for at in 0..N {
        runs[at] = &queries[at][run];
        sums[at] = [S::i32s::splat(simd, runs[at][0] as i32); 2];
    }
    // The first arm's length is a constant, so its loop unrolls.
    if lines.len() == RUN / 2 * half {
        accumulate(simd, &lines[..RUN / 2 * half], runs, &mut sums);
    } else {
        accumulate(simd, lines, runs, &mut sums);
    }
    for sum in sums.as_flattened_mut() {
        *sum = simd.finish_run(*sum);
    }
    sums
}

#[inline(always)]
fn accumulate<S: Dot, const N: usize>(
    simd: S,
    lines: &[u32],
    runs: [&Run; N],
    sums: &mut [[S::i32s; 2]; N],
) {
    let half = S::u32s::LEN;
    for (step, line) in (1..1 + RUN / 4).zip(lines.chunks_exact(2 * half)) {
        let (low, high) =
            (S::u32s::from_slice(simd, &line[..half]), S::u32s::from_slice(simd, &line[half..]));
        for (sums, run) in sums.iter_mut().zip(runs) {
            let query = S::u32s::splat(simd, run[step]);
            *sums = [simd.accumulate(sums[0], low, query), simd.accumulate(sums[1], high, query)];
        }
    }
}
