//! The kernels. Each file opens with the inequality that it rests on.

mod dense;
mod paired;

use crate::{
    Plan,
    plan::{Sampler, Shape},
    search::Searcher,
    simd::Real,
};

/// The kernel that carries out `plan`.
pub fn searcher<F: Real>(_: &Plan, shape: &Shape, _: Sampler<F>) -> Box<dyn Searcher<F>> {
    reference(shape)
}

/// The kernel that defines the right answer.
pub fn reference<F: Real>(shape: &Shape) -> Box<dyn Searcher<F>> {
    if shape.paired { Box::new(paired::Paired) } else { Box::new(dense::Dense) }
}
