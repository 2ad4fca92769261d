//! The sizes of a set's coordinates, and of its moves.

use fearless_simd::prelude::*;
use rayon::prelude::*;

use crate::{
    Float,
    simd::{Lanes, MAX_LANES, Real, dispatch, load, splat},
};

/// The range of some numbers' absolute values.
#[derive(Clone, Copy, Debug)]
pub struct Magnitudes {
    /// The least that is not zero; infinite if there is none.
    pub least: f64,
    /// Infinite if any number is not finite.
    pub most: f64,
}

impl Magnitudes {
    pub const NONE: Self = Self { least: f64::INFINITY, most: 0.0 };

    pub fn union(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }
}

/// The range of the absolute values.
pub fn magnitudes<F: Real>(values: &[F]) -> Magnitudes {
    #[inline(always)]
    fn scan<S: Simd, F: Real>(simd: S, values: &[F]) -> Magnitudes {
        let (zero, infinity) = (splat(simd, F::ZERO), splat(simd, F::INFINITY));
        // As integers, the bits of absolute values are in their order, with NaN above infinity.
        let (mut least, mut most) = (infinity, zero.to_bits());
        let whole = values.chunks_exact(Lanes::<S, F>::LEN);
        let mut tail = [F::ZERO; MAX_LANES];
        tail[..whole.remainder().len()].copy_from_slice(whole.remainder());
        for values in whole.chain([&tail[..]]) {
            let size = load(simd, values).abs();
            least = least.min(size.simd_eq(zero).select(infinity, size));
            most = most.max(size.to_bits());
        }
        let most = Lanes::<S, F>::from_bits(most.min(infinity.to_bits()));
        Magnitudes { least: least.reduce_min().to_f64(), most: most.reduce_max().to_f64() }
    }
    let parts = values.par_chunks(1 << 17).map(|values| dispatch!(simd => scan(simd, values)));
    parts.reduce(|| Magnitudes::NONE, Magnitudes::union)
}

/// The greatest Euclidean distance between a row of `old` and the same row of `new`.
pub fn longest_move<F: Float>(old: &[F], new: &[F], dim: usize) -> f64 {
    #[inline(always)]
    fn longest<F: Float>(old: &[F], new: &[F], dim: usize, fold: fn(f64, f64) -> f64) -> f64 {
        let rows = old.chunks_exact(dim).zip(new.chunks_exact(dim));
        let sizes = rows.map(|(old, new)| {
            old.iter().zip(new).map(|(old, new)| new.to_f64() - old.to_f64()).fold(0.0, fold)
        });
        sizes.fold(0.0, |most, size| if size > most { size } else { most })
    }
    let part = |(old, new): (&[F], &[F])| {
        let add_square = |sum, step| sum + step * step;
        let square = match dim {
            2 => longest(old, new, 2, add_square),
            3 => longest(old, new, 3, add_square),
            _ => longest(old, new, dim, add_square),
        };
        match square.is_normal() || old == new {
            true => square.sqrt(),
            false => longest(old, new, dim, f64::hypot),
        }
    };
    let values = (1usize << 15).next_multiple_of(dim);
    old.par_chunks(values).zip(new.par_chunks(values)).map(part).reduce(|| 0.0, f64::max)
}
