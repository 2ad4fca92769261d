//! Points in rows, and the same across the lanes of a tile.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::{
    euclidean::unrolled,
    simd::{Lanes, Real, splat},
};

/// Some points, one after another, with their row numbers in their set.
#[derive(Clone, Copy)]
pub struct Rows<'a, F> {
    pub points: &'a [F],
    pub rows: &'a [u32],
    pub dim: usize,
}

impl<'a, F> Rows<'a, F> {
    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> Self {
        let points = &self.points[range.start * self.dim..range.end * self.dim];
        Self { points, rows: &self.rows[range], dim: self.dim }
    }

    #[inline(always)]
    pub fn point(&self, at: usize) -> &'a [F] {
        &self.points[at * self.dim..][..self.dim]
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }
}

/// Writes `points` across `axes`. Spare lanes repeat the last point.
#[inline(always)]
pub fn transpose<S: Simd, F: Real>(points: &[F], axes: &mut [Lanes<S, F>], dim: usize) {
    let full = points.get(..Lanes::<S, F>::LEN * dim);
    for (axis, lanes) in axes[..dim].iter_mut().enumerate() {
        *lanes = match full {
            Some(points) => SimdBase::from_fn(
                lanes.token(),
                #[inline(always)]
                |lane| points[lane * dim + axis],
            ),
            None => SimdBase::from_fn(
                lanes.token(),
                #[inline(always)]
                |lane| points[(lane * dim).min(points.len() - dim) + axis],
            ),
        };
    }
}

/// Stores tiles of points one after another, each as a vector for each axis.
#[inline(always)]
pub fn lay_out<'a, S: Simd, F: Real>(
    simd: S,
    tiles: impl Iterator<Item = &'a [F]>,
    axes: &mut [F],
    dim: usize,
) {
    let (width, mut tile) = (Lanes::<S, F>::LEN, vec![splat(simd, F::ZERO); dim]);
    for (points, axes) in tiles.zip(axes.chunks_exact_mut(width * dim)) {
        unrolled!(dim, transpose::<S, F>(points, &mut tile));
        for (lanes, values) in tile.iter().zip(axes.chunks_exact_mut(width)) {
            lanes.store_slice(values);
        }
    }
}
