//! k-median over a stream: coresets, their certificate, and the solver.
//!
//! A coreset is made by moving points onto a few, and its `error` is the measured total of weight
//! times distance moved. By the triangle inequality, no centers' cost changes by more than that.

mod block;
mod cells;
mod cover;
mod draw;
mod family;
mod forest;
mod median;
mod medoid;
mod reduce;
mod seeds;
mod sites;
mod solve;
mod source;
mod summary;
mod swap;
mod table;
mod weiszfeld;

pub use median::{Medians, medians};
pub use medoid::medoids;
pub use sites::PointDistance;
pub use solve::{Solution, kmedian_seeds, kmedoid_seeds};
pub use source::{Batch, Stream};
pub use summary::{Coreset, Summary};

use crate::{Float, Result, Space};

/// Summarizes a stream in one pass, for `k` centers and an error of at most `eps` times their cost.
pub fn coreset<'a, F: Float>(
    data: impl Into<Stream<'a, F>>,
    space: &Space<impl PointDistance<F>>,
    k: usize,
    eps: f64,
    seed: u64,
) -> Result<Coreset<F>> {
    let mut summary = Summary::new(space, k, eps, seed)?;
    summary.extend(data)?;
    summary.coreset()
}
