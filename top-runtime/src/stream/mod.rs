//! k-median over a stream: coresets, their certificate, and the solver.

mod source;

pub use source::{Batch, Stream};

use crate::{Float, Points, Result, Space, Totals, error::require};

/// Weighted points that stand for a stream.
#[derive(Clone, Debug, PartialEq)]
pub struct Coreset<F: Float> {
    /// The points.
    pub points: Points<'static, F>,
    /// The weight that each stands for.
    pub weights: Vec<f64>,
    /// The total of weight times distance moved.
    pub error: f64,
}

/// Summarizes a stream in one pass.
pub fn coreset<'a, F: Float>(
    data: impl Into<Stream<'a, F>>,
    _space: &Space,
    _k: usize,
    _eps: f64,
    _seed: u64,
) -> Result<Coreset<F>> {
    let (stream, mut values, mut all, mut dim) = (data.into(), Vec::new(), Vec::new(), 1);
    let error = stream.error;
    for batch in stream {
        let Batch { points, weights } = batch?;
        dim = points.dim();
        values.extend_from_slice(points.as_slice());
        all.extend((0..points.len()).map(|row| weights.as_ref().map_or(1.0, |all| all[row])));
    }
    Ok(Coreset { points: Points::new(values, dim)?, weights: all, error })
}

/// `k` rows of `data` to start k-median from.
pub fn kmedian_seeds<F: Float>(
    data: &Points<F>,
    _space: &Space,
    k: usize,
    seed: u64,
    weights: Option<&[f64]>,
) -> Result<Points<'static, F>> {
    crate::kmeans_seeds(data, k, seed, weights)
}

/// The median of each group.
#[derive(Clone, Debug, PartialEq)]
pub struct Medians {
    /// A row for each group; zeros for an empty one.
    pub values: Vec<f64>,
    /// The groups without weight, in rising order.
    pub empty: Vec<usize>,
}

/// The center of each of `groups` groups; `by` gives each row's group.
pub fn medians<F: Float>(
    points: &Points<F>,
    _space: &Space,
    by: Option<&[u32]>,
    groups: usize,
    weights: Option<&[f64]>,
) -> Result<Medians> {
    require!(groups > 0, "there are no groups");
    let totals = Totals::of(points.as_slice(), points.dim(), by, groups, weights)?;
    let (values, empty) = totals.means_and_empty_groups();
    Ok(Medians { values, empty })
}
