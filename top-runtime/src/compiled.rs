//! The door from generic code to the kernels.
//!
//! Rust compiles a generic function in the crate that calls it. Going through this table keeps the
//! kernels here, so users' crates build quickly, and debug builds run optimized kernels.

use crate::{
    Float, PointMetric, Points, Result, Totals, Transform, Where,
    cluster::{self, Joined},
    magnitudes::{Magnitudes, longest_move, magnitudes},
    prepared::{self, Targets},
    search::{Engine, Measure, Request, Solver},
    seeds,
    simd::Real,
    sums::Terms,
};

type Preparing<F> = fn(Points<F>) -> Result<Box<dyn Targets<F>>>;
type Measured<'a, F> = Box<dyn Measure<F> + 'a>;
type Measuring<F> =
    for<'a> fn(&'a PointMetric, &'a Points<'a, F>, &'a Points<'a, F>) -> Result<Measured<'a, F>>;
type Joining<F> = fn(&Request<F>, &PointMetric, [&Points<F>; 2], bool) -> Result<Joined<F>>;
type Seeding<F> = fn(&Points<F>, usize, u64, Option<&[f64]>) -> Result<Vec<F>>;

/// The entry points for one float type.
pub struct Compiled<F: Float> {
    pub(crate) solver: fn() -> Box<dyn Solver<F>>,
    pub(crate) measure: Measuring<F>,
    pub(crate) filtered: for<'a> fn(Measured<'a, F>, &'a Where<'a>) -> Measured<'a, F>,
    pub(crate) join: Joining<F>,
    pub(crate) magnitudes: fn(&[F]) -> Magnitudes,
    pub(crate) longest_move: fn(&[F], &[F], usize) -> f64,
    pub(crate) transform: fn(&Transform, &[F]) -> Vec<F>,
    pub(crate) totals: fn(Terms<F>, Option<&[u32]>, usize) -> Totals,
    pub(crate) prepare: Preparing<F>,
    pub(crate) seeds: Seeding<F>,
}

impl<F: Float> Compiled<F> {
    pub(crate) const fn new() -> Self
    where
        F: Real,
    {
        Self {
            solver: || Box::new(Engine::<F>::default()),
            measure: crate::metric::measure,
            filtered: crate::search::filtered,
            join: cluster::join,
            magnitudes,
            longest_move,
            transform: Transform::apply_to_rows,
            totals: Totals::of_terms,
            prepare: prepared::prepare,
            seeds: seeds::sample,
        }
    }
}
