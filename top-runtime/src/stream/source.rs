//! A source of points that is read once.

use std::{borrow::Cow, fmt};

use crate::{Float, Points, Result, cluster::Shard};

/// Some consecutive points of a stream.
#[derive(Clone, Debug)]
pub struct Batch<'a, F: Float> {
    /// The points. All batches of a stream have the same number of coordinates.
    pub points: Points<'a, F>,
    /// A weight for each point. Without them, each weighs 1.
    pub weights: Option<Cow<'a, [f64]>>,
}

impl<'a, F: Float> From<Points<'a, F>> for Batch<'a, F> {
    fn from(points: Points<'a, F>) -> Self {
        Self { points, weights: None }
    }
}

/// Batches of points, of unknown number, that are read once and in order. Where one batch ends and
/// the next begins has no effect on any result.
pub struct Stream<'a, F: Float> {
    batches: Box<dyn Iterator<Item = Result<Batch<'a, F>>> + Send + 'a>,
    pub(super) error: f64,
    pub(super) shard: Option<Shard>,
}

impl<'a, F: Float> Stream<'a, F> {
    /// The stream of `batches`. Whoever reads it stops at the first error.
    pub fn new(batches: impl Iterator<Item = Result<Batch<'a, F>>> + Send + 'a) -> Self {
        Self { batches: Box::new(batches), error: 0.0, shard: None }
    }

    #[cfg(feature = "cluster")]
    pub(crate) fn in_shard(self, shard: Shard) -> Self {
        Self { shard: Some(shard), ..self }
    }

    fn of_one(batch: Batch<'a, F>) -> Self {
        Self { shard: batch.points.shard().cloned(), ..Self::new(std::iter::once(Ok(batch))) }
    }

    /// The stream of `points`, with a weight for each.
    pub fn weighted(points: Points<'a, F>, weights: impl Into<Cow<'a, [f64]>>) -> Self {
        Self::of_one(Batch { points, weights: Some(weights.into()) })
    }

    /// Says that the points are saved summaries, whose errors add up to `error`.
    #[must_use]
    pub fn with_error(self, error: f64) -> Self {
        Self { error, ..self }
    }
}

impl<'a, F: Float> From<Points<'a, F>> for Stream<'a, F> {
    fn from(points: Points<'a, F>) -> Self {
        Self::of_one(points.into())
    }
}

impl<'a, F: Float> From<&'a Points<'_, F>> for Stream<'a, F> {
    fn from(points: &'a Points<'_, F>) -> Self {
        points.view().into()
    }
}

impl<'a, F: Float> Iterator for Stream<'a, F> {
    type Item = Result<Batch<'a, F>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.batches.next()
    }
}

impl<F: Float> fmt::Debug for Stream<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("error", &self.error).finish_non_exhaustive()
    }
}
