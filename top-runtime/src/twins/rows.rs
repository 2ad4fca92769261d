//! Making twins, one to a row.

use fearless_simd::{f32x16, i32x16, prelude::*, u32x4};
use rayon::prelude::*;

use super::Frame;
use crate::{
    buffer::{Buffer, footprint},
    euclidean::slack,
    simd::{
        Real, dispatch,
        dot::{Dot, HALF_SQUARE, RANGE, RUN},
    },
};

const RUN_WORDS: usize = 1 + RUN / 4;
/// A bias, and then coordinates four by four.
pub type Run = [u32; RUN_WORDS];

/// The twins of some points.
pub struct TwinRows {
    words: Buffer<u32>,
    stride: usize,
}

/// One twin.
#[derive(Clone, Copy)]
pub struct Twin<'a> {
    pub runs: &'a [Run],
    /// Its squared norm.
    pub square: i32,
    /// At least its distance from its point.
    pub residual: f32,
}

impl TwinRows {
    /// A row is its square, its residual and its runs.
    fn stride(dim: usize) -> usize {
        2 + dim.div_ceil(RUN) * RUN_WORDS
    }

    pub fn bytes(len: usize, dim: usize) -> usize {
        footprint(len * Self::stride(dim) * 4)
    }

    /// The twins of `points`, or with `negated` their reflections in the origin.
    pub fn new<F: Real>(frame: &Frame<F>, points: &[F], negated: bool) -> Self {
        let dim = frame.origin.len();
        let (stride, share) = (Self::stride(dim), (1usize << 15).div_ceil(dim));
        let mut words = Buffer::zeroed(points.len() / dim * stride);
        let scale = if negated { -frame.scale } else { frame.scale };
        let fill = |(words, points): (&mut [u32], &[F])| {
            dispatch!(simd => for (words, point) in words.chunks_exact_mut(stride).zip(points.chunks_exact(dim)) {
                round(simd, frame, scale, point, words);
            });
        };
        if points.len() <= share * dim {
            fill((&mut words, points));
        } else {
            words.par_chunks_mut(share * stride).zip(points.par_chunks(share * dim)).for_each(fill);
        }
        Self { words, stride }
    }

    pub fn len(&self) -> usize {
        self.words.len() / self.stride
    }

    /// Borrows the rows, to look them up quickly.
    #[inline(always)]
    pub fn lookup<'a>(&'a self) -> impl Fn(usize) -> Twin<'a> + Copy + Sync {
        let (words, stride) = (&*self.words, self.stride);
        #[inline(always)]
        move |row| {
            let words = &words[row * stride..][..stride];
            Twin {
                square: words[0] as i32,
                residual: f32::from_bits(words[1]),
                runs: words[2..].as_chunks().0,
            }
        }
    }
}

#[inline(always)]
fn round<S: Dot, F: Real>(simd: S, frame: &Frame<F>, scale: F, point: &[F], words: &mut [u32]) {
    let zero = f32x16::splat(simd, 0.0);
    let (mut square, mut errors, mut lengths) = (0.0, zero, zero);
    let (head, runs) = words.split_at_mut(2);
    for ((run, origin), words) in
        point.chunks(RUN).zip(frame.origin.chunks(RUN)).zip(runs.as_chunks_mut::<RUN_WORDS>().0)
    {
        let mut scaled = [0.0; RUN];
        for ((scaled, &value), &origin) in scaled.iter_mut().zip(run).zip(origin) {
            *scaled = ((value - origin) * scale).to_f64() as f32;
        }
        let (mut exact, mut twin, mut squares) = ([zero; 4], [zero; 4], zero);
        for at in 0..4 {
            exact[at] = f32x16::from_slice(simd, &scaled[16 * at..][..16]);
            twin[at] = exact[at].max(-RANGE as f32).min(RANGE as f32).round_ties_even();
            squares = twin[at].mul_add(twin[at], squares);
        }
        let mut norms = halves(squares);
        if norms[0].max(norms[1]) > HALF_SQUARE as f32 {
            let shrink = (HALF_SQUARE as f32 / norms[0].max(norms[1])).sqrt() * super::DOWN;
            squares = zero;
            for twin in &mut twin {
                *twin = (*twin * shrink).trunc();
                squares = twin.mul_add(*twin, squares);
            }
            norms = halves(squares);
        }
        square += f64::from(norms[0] + norms[1]);

        for at in 0..4 {
            let error = exact[at] - twin[at];
            (errors, lengths) =
                (error.mul_add(error, errors), exact[at].mul_add(exact[at], lengths));
            let (low, high) = twin[at].to_int::<i32x16<S>>().split();
            let (low, high) = low.relaxed_narrow(high).split();
            low.relaxed_narrow(high)
                .bitcast::<u32x4<S>>()
                .store_slice(&mut words[1 + 4 * at..][..4]);
        }
        let sums = halves(twin[0] + twin[1] + twin[2] + twin[3]);
        words[0] = simd.bias([sums[0] as i32, sums[1] as i32]);
    }
    // The scaled coordinates were themselves rounded, three times at most.
    let measured = errors.reduce_sum().sqrt() + 2.0 * f32::EPSILON * lengths.reduce_sum().sqrt();
    let residual = (measured * (1.0 + slack::<f32>(point.len()) as f32) + frame.tiny) * frame.up;
    head.copy_from_slice(&[square as u32, residual.to_bits()]);
}

/// The sums over each half of a run's lanes.
#[inline(always)]
fn halves<S: Simd>(lanes: f32x16<S>) -> [f32; 2] {
    let (low, high) = lanes.split();
    let (low, high) = (low + high).split();
    let quarters = low + high;
    [quarters[0] + quarters[1], quarters[2] + quarters[3]]
}
