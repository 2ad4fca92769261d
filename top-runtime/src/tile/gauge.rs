//! What a tile needs of its metric.

use fearless_simd::Simd;

use crate::{
    euclidean::{box_squares, distance, lanes_are_exact, slack, squares},
    simd::{Lanes, Real},
};

/// Measures from the queries in a tile's lanes, whose coordinates come an axis to a vector.
pub trait Gauge<F: Real>: Copy + Sync {
    /// Whether lanes hold the squares of distances. A tile calls their values squares either way.
    const SQUARED: bool;

    /// To the first `N` of `points`.
    fn points<S: Simd, const N: usize>(
        self,
        simd: S,
        queries: &[Lanes<S, F>],
        points: &[F],
    ) -> [Lanes<S, F>; N];

    /// To the nearest point of each of one or two boxes, or with `far` to the farthest.
    fn boxes<S: Simd, const N: usize>(
        self,
        simd: S,
        queries: &[Lanes<S, F>],
        boxes: &[F],
        far: bool,
    ) -> [Lanes<S, F>; N];

    /// The distance that is reported.
    fn reference<S: Simd>(self, simd: S, a: &[F], b: &[F]) -> F;

    /// Whether a lane gives the reference distance, rather than a filter for it.
    fn is_exact<S: Simd>(self, simd: S, dim: usize) -> bool;

    /// Exceeds the relative gap between a lane and the reference, with room for making a bound of it.
    fn slack(self, dim: usize) -> f64;
}

/// The Euclidean gauge.
#[derive(Clone, Copy)]
pub struct Squares;

impl<F: Real> Gauge<F> for Squares {
    const SQUARED: bool = true;

    #[inline(always)]
    fn points<S: Simd, const N: usize>(
        self,
        simd: S,
        queries: &[Lanes<S, F>],
        points: &[F],
    ) -> [Lanes<S, F>; N] {
        squares::<S, F, N>(simd, queries, points)
    }

    #[inline(always)]
    fn boxes<S: Simd, const N: usize>(
        self,
        simd: S,
        queries: &[Lanes<S, F>],
        boxes: &[F],
        far: bool,
    ) -> [Lanes<S, F>; N] {
        box_squares::<S, F, N>(simd, queries, boxes, far)
    }

    #[inline(always)]
    fn reference<S: Simd>(self, simd: S, a: &[F], b: &[F]) -> F {
        distance(simd, a, b)
    }

    #[inline(always)]
    fn is_exact<S: Simd>(self, simd: S, dim: usize) -> bool {
        lanes_are_exact(simd, dim)
    }

    #[inline(always)]
    fn slack(self, dim: usize) -> f64 {
        slack::<F>(dim)
    }
}
