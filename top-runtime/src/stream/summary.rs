//! The summary of a stream so far, and the coreset that it gives.

use std::marker::PhantomData;

use super::{
    Batch, Stream,
    block::{Rows, narrowed, widened},
    sites::{Among, CLOSEST, PointDistance, search},
    solve::{Solution, solve},
    state::State,
};
use crate::{
    Error, Float, PointMetric, Points, Result, Space, error::require, search::largest_coordinate,
};

/// The values of `f32` that are widened at once.
const PART: usize = 1 << 14;

/// Weighted points that stand for a stream.
#[derive(Clone, Debug, PartialEq)]
pub struct Coreset<F: Float> {
    /// The points.
    pub points: Points<'static, F>,
    /// The weight that each stands for.
    pub weights: Vec<f64>,
    /// The total of weight times distance by which the stream's points were moved to become these.
    /// The cost of any centers on the stream is within this of their cost here.
    pub error: f64,
}

impl<F: Float> Coreset<F> {
    /// `k` centers of low cost: [`kmedian_seeds`](super::kmedian_seeds), then
    /// [`medians`](super::medians) until none moves.
    pub fn solve(
        &self,
        space: &Space<impl PointDistance<F>>,
        k: usize,
        seed: u64,
    ) -> Result<Solution<F>> {
        solve(self, space, k, seed)
    }
}

/// Resumes from a saved summary.
impl<F: Float> From<Coreset<F>> for Stream<'_, F> {
    fn from(saved: Coreset<F>) -> Self {
        Self::weighted(saved.points, saved.weights).with_error(saved.error)
    }
}

/// Takes in points without end, in memory that grows with the logarithm of their number.
///
/// ```
/// use top_runtime::{Euclidean, Points, stream::Summary};
///
/// let mut summary = Summary::new(&Euclidean, 2, 0.1, 0)?;
/// summary.push(&Points::from(vec![[0.0, 0.0]; 1000]), None)?;
/// summary.push(&Points::from(vec![[3.0, 4.0]]), Some(&[2.5]))?;
/// assert_eq!(summary.coreset()?.weights, [1000.0, 2.5]);
/// assert_eq!(summary.solve()?.cost, 0.0);
/// # Ok::<(), top_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Summary<F: Float, M = PointMetric> {
    space: Space<M>,
    state: State,
    float: PhantomData<F>,
}

impl<F: Float, M: PointDistance<F>> Summary<F, M> {
    /// An empty summary for `k` centers, that aims for an error of at most `eps` times their cost.
    pub fn new(space: &Space<M>, k: usize, eps: f64, seed: u64) -> Result<Self> {
        require!(
            space.metric.family().is_metric(),
            "a coreset's error rests on the triangle inequality, which this distance is not known to keep"
        );
        let state = State::new(k, eps, seed, space.rules.memory, size_of::<F>() == 4)?;
        Ok(Self { space: space.clone(), state, float: PhantomData })
    }

    /// Adds points, each of weight 1 unless `weights` says otherwise. A batch with a bad coordinate
    /// or weight is refused whole; the error counts rows from the start of the stream.
    pub fn push(&mut self, points: &Points<F>, weights: Option<&[f64]>) -> Result<()> {
        let (dim, seen) = (points.dim(), self.state.seen);
        if let Some((row, column, value)) = points.first_above(f64::MAX) {
            return Err(Error::NotFinite { row: seen + row, column, value });
        }
        let limit = largest_coordinate::<f64>(dim);
        if let Some((row, column, value)) = points.first_above(limit) {
            return Err(Error::TooLarge {
                row: seen + row,
                column,
                value,
                float: F::NAME,
                dim,
                limit,
            });
        }
        self.state.check_weights(weights, points.len())?;
        if !points.is_empty() && !self.space.metric.family().accepts(points) {
            let first = Points::new(points.row(0), dim)?;
            let check = search(&*self.space.metric.measure(points, &first)?, CLOSEST);
            check.map_err(|error| match seen {
                0 => error,
                _ => Error::Invalid(format!("counting from row {seen} of the stream, {error}")),
            })?;
        }
        // Only `f32` is copied, and then a part at a time.
        let step = if self.state.narrow { PART.div_ceil(dim) } else { points.len().max(1) };
        let geometry = Among::new(&self.space.metric);
        for (part, values) in points.as_slice().chunks(step * dim).enumerate() {
            let weights = weights.map(|weights| &weights[part * step..][..values.len() / dim]);
            self.state.push(&geometry, Rows { values: &widened(values), weights, dim })?;
        }
        Ok(())
    }

    /// Adds all of a stream, or a saved [`Coreset`] with its error.
    pub fn extend<'a>(&mut self, stream: impl Into<Stream<'a, F>>) -> Result<()> {
        let stream = stream.into();
        self.state.inherit(stream.error)?;
        for batch in stream {
            let Batch { points, weights } = batch?;
            self.push(&points, weights.as_deref())?;
        }
        Ok(())
    }

    /// Adds all that `other` has seen, which must be under the same distance.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.state.merge(&Among::new(&self.space.metric), &other.state)
    }

    /// The coreset of all points so far. Asking changes nothing. If its error is over `eps` times
    /// the cost, the [`Report`](crate::Report) has a note of what was reached.
    pub fn coreset(&self) -> Result<Coreset<F>> {
        let block = self.state.finish(&Among::new(&self.space.metric))?;
        let values = narrowed(&block.values).into_owned();
        let (weights, error) = (block.weights.to_vec(), block.error);
        Ok(Coreset { points: Points::new(values, block.dim)?, weights, error })
    }

    /// Centers for all points so far. While there are fewer than `k` points, centers repeat.
    pub fn solve(&self) -> Result<Solution<F>> {
        self.coreset()?.solve(&self.space, self.state.k, self.state.seed)
    }
}
