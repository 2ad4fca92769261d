//! The Euclidean distance: its reference value, and the faster forms that filter.
//!
//! Up to [`NARROW`] dimensions the reference adds squared differences in coordinate order, by fused
//! multiply-add, which is what a lane of [`squares`] does where the processor can fuse. Above that
//! it keeps a fixed number of partial sums. Lanes are always within [`slack`] of it.

use fearless_simd::prelude::*;

use crate::simd::{Lanes, Real, is_fused, splat};

/// The most dimensions at which the reference adds in coordinate order.
pub const NARROW: usize = 32;

/// Whether a lane of [`squares`] holds the square of the reference distance, rather than a filter for it.
#[inline(always)]
pub fn lanes_are_exact<S: Simd>(simd: S, dim: usize) -> bool {
    dim <= NARROW && is_fused(simd)
}

/// Exceeds the relative gap between any two roundings of one squared distance, with room for the
/// few operations that make a bound of it.
pub fn slack<F: Real>(dim: usize) -> f64 {
    (dim + 8) as f64 * F::EPSILON
}

/// Rounds computed distances outward, to bounds on both the true and the reference distance.
#[derive(Clone, Copy)]
pub struct Outward<F> {
    pub up: F,
    pub down: F,
    /// Covers underflow.
    pub tiny: F,
}

impl<F: Real> Outward<F> {
    pub fn new(dim: usize) -> Self {
        Self::by(slack::<F>(dim))
    }

    pub fn by(slack: f64) -> Self {
        Self { up: F::from_f64(1.0 + slack), down: F::from_f64(1.0 - slack), tiny: F::TINY.sqrt() }
    }

    #[inline(always)]
    pub fn above(&self, distance: F) -> F {
        distance * self.up + self.tiny
    }

    #[inline(always)]
    pub fn below(&self, distance: F) -> F {
        distance * self.down - self.tiny
    }

    /// At least what a move from `ghost` to `point` can add to a distance that is rounded up.
    #[inline(always)]
    pub fn drift<S: Simd>(&self, simd: S, ghost: &[F], point: &[F]) -> F {
        let moved = distance(simd, ghost, point);
        if moved == F::ZERO && ghost == point { F::ZERO } else { self.above(self.above(moved)) }
    }

    #[inline(always)]
    pub fn lanes_above<S: Simd>(&self, distances: Lanes<S, F>) -> Lanes<S, F> {
        distances * self.up + self.tiny
    }

    #[inline(always)]
    pub fn lanes_below<S: Simd>(&self, distances: Lanes<S, F>) -> Lanes<S, F> {
        distances * self.down - self.tiny
    }
}

/// The reference distance.
#[inline(always)]
pub fn distance<S: Simd, F: Real>(simd: S, a: &[F], b: &[F]) -> F {
    square(simd, a, b).sqrt()
}

/// What the reference distance is the root of.
#[inline(always)]
pub fn square<S: Simd, F: Real>(simd: S, a: &[F], b: &[F]) -> F {
    if a.len() > NARROW {
        return simd.vectorize(
            #[inline(always)]
            || wide_squares(simd, a, [b])[0],
        );
    }
    let mut sum = F::ZERO;
    for (&a, &b) in a.iter().zip(b) {
        sum = (a - b).mul_add(a - b, sum);
    }
    sum
}

/// [`square`] from one point to several, above [`NARROW`] dimensions.
#[inline(always)]
pub fn wide_squares<S: Simd, F: Real, const N: usize>(
    simd: S,
    point: &[F],
    mut others: [&[F]; N],
) -> [F; N] {
    let (len, dim) = (F::Fixed::<S>::LEN, point.len());
    let zero = F::Fixed::splat(simd, F::ZERO);
    let mut sums = [zero; N];
    others.iter_mut().for_each(|other| *other = &other[..dim]);
    let mut at = 0;
    while let Some(values) = point.get(at..at + len) {
        let values = F::Fixed::from_slice(simd, values);
        for (sum, other) in sums.iter_mut().zip(others) {
            let step = values - F::Fixed::from_slice(simd, &other[at..at + len]);
            *sum = step.mul_add_precise(step, *sum);
        }
        at += len;
    }
    if at < dim {
        // The last vector overlaps the one before; only its new lanes count.
        let new = <F::Fixed<S> as SimdBase<S>>::Mask::from_bitmask(simd, !0 << (len - dim % len));
        let values = F::Fixed::from_slice(simd, &point[dim - len..]);
        for (sum, other) in sums.iter_mut().zip(others) {
            let step = new.select(values - F::Fixed::from_slice(simd, &other[dim - len..]), zero);
            *sum = step.mul_add_precise(step, *sum);
        }
    }
    let mut squares = [F::ZERO; N];
    for (square, sum) in squares.iter_mut().zip(sums) {
        *square = sum.reduce_sum();
    }
    squares
}

/// Calls `$function(.., dim)` with `dim` a constant where it is 2 or 3, so that its loops unroll.
macro_rules! unrolled {
    ($dim:expr, $function:ident$(::<$($generic:tt),*>)?($($argument:expr),*)) => {
        match $dim {
            2 => $function$(::<$($generic),*>)?($($argument,)* 2),
            3 => $function$(::<$($generic),*>)?($($argument,)* 3),
            dim => $function$(::<$($generic),*>)?($($argument,)* dim),
        }
    };
}
pub(crate) use unrolled;

/// The squared distances from each lane's query to the first `N` of `points`.
#[inline(always)]
pub fn squares<S: Simd, F: Real, const N: usize>(
    simd: S,
    queries: &[Lanes<S, F>],
    points: &[F],
) -> [Lanes<S, F>; N] {
    #[inline(always)]
    fn of<S: Simd, F: Real, const N: usize>(
        simd: S,
        queries: &[Lanes<S, F>],
        points: &[F],
        dim: usize,
    ) -> [Lanes<S, F>; N] {
        let (queries, mut rest) = (&queries[..dim], &points[..N * dim]);
        let mut rows = [&rest[..dim]; N];
        for row in &mut rows {
            (*row, rest) = rest.split_at(dim);
        }
        let mut sums = [splat(simd, F::ZERO); N];
        for axis in 0..dim {
            for (sum, row) in sums.iter_mut().zip(rows) {
                let step = queries[axis] - row[axis];
                *sum = step.mul_add(step, *sum);
            }
        }
        sums
    }
    unrolled!(queries.len(), of::<S, F, N>(simd, queries, points))
}

/// The squared distances from each lane's query to the nearest point of each of `N` boxes, or with
/// `far` to the farthest. A box is its least corner and then its greatest.
#[inline(always)]
pub fn box_squares<S: Simd, F: Real, const N: usize>(
    simd: S,
    queries: &[Lanes<S, F>],
    boxes: &[F],
    far: bool,
) -> [Lanes<S, F>; N] {
    #[inline(always)]
    fn of<S: Simd, F: Real, const N: usize>(
        simd: S,
        queries: &[Lanes<S, F>],
        boxes: &[F],
        far: bool,
        dim: usize,
    ) -> [Lanes<S, F>; N] {
        let (queries, mut rest) = (&queries[..dim], &boxes[..N * 2 * dim]);
        let mut corners = [(&rest[..dim], &rest[..dim]); N];
        for (low, high) in &mut corners {
            (*low, rest) = rest.split_at(dim);
            (*high, rest) = rest.split_at(dim);
        }
        let mut sums = [splat(simd, F::ZERO); N];
        if far {
            for axis in 0..dim {
                for (sum, (low, high)) in sums.iter_mut().zip(corners) {
                    let step =
                        (queries[axis] - low[axis]).max(splat(simd, high[axis]) - queries[axis]);
                    *sum = step.mul_add(step, *sum);
                }
            }
            return sums;
        }
        for axis in 0..dim {
            for (sum, (low, high)) in sums.iter_mut().zip(corners) {
                let step = queries[axis] - queries[axis].max(low[axis]).min(high[axis]);
                *sum = step.mul_add(step, *sum);
            }
        }
        sums
    }
    unrolled!(queries.len(), of::<S, F, N>(simd, queries, boxes, far))
}
