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
mod numbering;
mod reduce;
mod seeds;
mod sites;
mod solve;
mod source;
mod state;
mod summary;
mod swap;
mod table;
mod weiszfeld;

pub(crate) use family::{Family, Norm};
pub use median::{Medians, medians};
pub use medoid::medoids;
pub use sites::PointDistance;
pub use solve::{Solution, kmedian_seeds, kmedoid_seeds};
pub use source::{Batch, Stream};
pub use summary::{Coreset, Summary};

use crate::{Float, Points, Result, Space, cluster::Message};

/// Summarizes a stream in one pass, for `k` centers and an error of at most `eps` times their cost.
/// On a cluster, each process summarizes its shard, and the summaries merge.
pub fn coreset<'a, F: Float>(
    data: impl Into<Stream<'a, F>>,
    space: &Space<impl PointDistance<F>>,
    k: usize,
    eps: f64,
    seed: u64,
) -> Result<Coreset<F>> {
    let (data, mut summary) = (data.into(), Summary::new(space, k, eps, seed)?);
    let shard = data.shard.clone();
    summary.extend(data)?;
    let Some(shard) = shard else { return summary.coreset() };
    let (own, mut merged) = (summary.coreset()?, Summary::new(space, k, eps, seed)?);
    let message =
        Message::default().with(own.points.as_slice()).with(&own.weights).with(&[own.error]);
    for mut part in shard.share(message)? {
        let (values, weights, error) =
            (part.take::<F>()?, part.take::<f64>()?, part.take::<f64>()?);
        if let Some(dim) = values.len().checked_div(weights.len()) {
            merged.extend(Coreset {
                points: Points::new(values, dim)?,
                weights,
                error: error.iter().sum(),
            })?;
        }
    }
    merged.coreset()
}
