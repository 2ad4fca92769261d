//! What minimizes a problem's distance: medians, medoids, seeds and summaries.

use super::reduce::Grouping;
use super::{Array, Groups, List, Name, Reduced, map, size, take};
use crate::stream::{self, PointDistance, Stream};
use crate::{Distance, Float, Points, Result, Set, Space};

/// A [`Coreset`](stream::Coreset), in the language's types.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary<F: Float> {
    /// The points.
    pub points: Points<'static, F>,
    /// The weight that each stands for.
    pub weight: Vec<F>,
    /// The most by which the cost of any centers differs from their cost on the stream.
    pub error: f64,
}

/// [`stream::coreset`], on the language's types.
pub fn coreset<F: Float>(
    data: Stream<F>,
    space: &Space<impl PointDistance<F>>,
    k: i64,
    eps: f64,
    seed: i64,
) -> Result<Summary<F>> {
    let stream::Coreset { points, weights, error } =
        stream::coreset(data, space, size("k", k)?, eps, seed.cast_unsigned())?;
    Ok(Summary { points, weight: weights.into_iter().map(F::from_f64).collect(), error })
}

/// [`stream::kmedian_seeds`], on the language's types.
pub fn kmedian_seeds<F: Float>(
    data: &Points<F>,
    space: &Space<impl PointDistance<F>>,
    k: i64,
    seed: i64,
    weights: Option<Array>,
) -> Result<Points<'static, F>> {
    let weights = weights.map(Array::into_column::<f64>).transpose()?;
    stream::kmedian_seeds(data, space, size("k", k)?, seed.cast_unsigned(), weights.as_deref())
}

/// The rows that [`stream::kmedoid_seeds`] chooses.
pub fn kmedoid_seeds<'a, S: List + Set<'a>>(
    data: &'a S,
    space: &Space<impl Distance<S::Rows, S::Float>>,
    k: i64,
    seed: i64,
    weights: Option<Array>,
) -> Result<S::Owned> {
    let (k, weights) = (size("k", k)?, weights.map(Array::into_column::<f64>).transpose()?);
    let rows = stream::kmedoid_seeds(data, space, k, seed.cast_unsigned(), weights.as_deref())?;
    Ok(data.pick(&rows))
}

/// For each group, the point with the least total distance to its rows.
pub fn medians(
    points: Array,
    space: &Space<impl PointDistance<f64>>,
    weights: Option<Array>,
    groups: Groups,
) -> Result<Reduced> {
    let Grouping { rows, shape, by, count, weights } =
        Grouping::of(&points, points.shape.dim, weights, groups)?;
    let points = points.stretched(&rows).into_points::<f64>()?;
    let found = stream::medians(&points, space, by.as_deref(), count, weights.as_deref())?;
    Ok(Reduced::new(shape, found.values, found.empty))
}

/// For each group, its row with the least total distance to the others.
pub fn medoids<'a, S: List + Set<'a>>(
    name: impl Into<Name>,
    items: &'a S,
    space: &Space<impl Distance<S::Rows, S::Float>>,
    weights: Option<Array>,
    groups: Groups,
) -> Result<Medoids<S::Owned>> {
    let Grouping { shape, by, count, weights, .. } =
        Grouping::of(&Array::row_numbers(name, items.count()), None, weights, groups)?;
    let rows = stream::medoids(items, space, by.as_deref(), count, weights.as_deref())?;
    let (mut found, mut places, mut empty) = (Vec::new(), Vec::new(), Vec::new());
    for (group, row) in rows.into_iter().enumerate() {
        places.push(found.len() as f64);
        found.extend(row);
        empty.extend(row.is_none().then_some(group));
    }
    Ok(Medoids { found: items.pick(&found), places: Reduced::new(shape, places, empty) })
}

/// Like [`Reduced`], for rows that are picked rather than computed.
#[must_use]
pub struct Medoids<L> {
    found: L,
    /// Each group's row of `found`.
    places: Reduced,
}

impl<L: List<Owned = L>> Medoids<L> {
    /// The result, or an error if a group is empty.
    pub fn finish(self) -> Result<L> {
        take(&self.found, self.places.finish()?)
    }

    /// The result, in which each empty group has its row of `fallback`, or its only row.
    pub fn or(self, fallback: &impl List<Owned = L>) -> Result<L> {
        self.filled("else:", fallback, Reduced::or)
    }

    /// Like [`or`](Self::or), where `set` is about to be updated, and with a note in the report.
    pub fn or_keep(self, name: impl Into<Name>, set: &impl List<Owned = L>) -> Result<L> {
        self.filled(name, set, Reduced::or_keep)
    }

    fn filled(
        self,
        name: impl Into<Name>,
        fallback: &impl List<Owned = L>,
        fill: fn(Reduced, Array<'static>) -> Result<Array<'static>>,
    ) -> Result<L> {
        let (first, count) = (self.found.count() as f64, fallback.count());
        let mut spare = map([Array::row_numbers(name, count)], move |[row]| first + row)?;
        if count == 1 {
            spare = spare.repeated();
        }
        let fallback = fallback.pick(&(0..count as u32).collect::<Vec<_>>());
        take(&L::join(&[&self.found, &fallback])?, fill(self.places, spare)?)
    }
}
