//! Refuses inputs whose squared distances leave the range of their type, where they would tie falsely.

use std::sync::OnceLock;

use super::Batch;
use crate::{Error, Points, Result, simd::Real};

/// Above this, a bound on a distance could overflow.
pub fn largest_coordinate<F: Real>(dim: usize) -> f64 {
    (F::MAX.to_f64() / dim as f64).sqrt() / 16.0
}

/// [`check_coordinates`] for one point.
#[inline]
pub fn check_point<F: Real>(point: &[F]) -> Result<()> {
    let surely_fine = point.iter().all(|value| value.to_f64().abs() < 1e12);
    if surely_fine { Ok(()) } else { check_coordinates(&Points::new(point, point.len())?) }
}

/// Refuses a pair, each given as its row and point, whose points differ though their squared distance underflowed.
#[inline]
pub fn check_underflow<F: Real>(
    query: (usize, &[F]),
    target: (usize, &[F]),
    distance: F,
) -> Result<()> {
    if distance < F::TINY.sqrt() && query.1 != target.1 {
        return Err(Error::TooClose { query: query.0, target: target.0, float: F::NAME });
    }
    Ok(())
}

/// Refuses coordinates that are not finite, or too large.
pub fn check_coordinates<F: Real>(points: &Points<F>) -> Result<()> {
    points.check_finite()?;
    let (dim, float) = (points.dim(), F::NAME);
    let limit = largest_coordinate::<F>(dim);
    match points.first_above(limit) {
        Some((row, column, value)) => {
            Err(Error::TooLarge { row, column, value, float, dim, limit })
        }
        None => Ok(()),
    }
}

/// Whether a set has a coordinate so small that its difference from another could underflow when squared.
pub fn may_underflow<F: Real>(points: &Points<F>) -> bool {
    points.magnitudes().least * F::EPSILON < 2.0 * F::TINY.sqrt().to_f64()
}

/// Watches results for different points whose squared distance underflowed.
pub struct Underflow<'a, F: Real> {
    sets: Option<[&'a Points<'a, F>; 2]>,
    found: OnceLock<Error>,
}

impl<'a, F: Real> Underflow<'a, F> {
    /// Also refuses sets so small throughout that no distance between them is safe.
    pub fn watch(queries: &'a Points<'a, F>, targets: &'a Points<'a, F>) -> Self {
        let sets =
            Some([queries, targets]).filter(|sets| sets.iter().any(|set| may_underflow(set)));
        let watch = Self { sets, found: OnceLock::new() };
        if queries.magnitudes().union(targets.magnitudes()).most < F::TINY.sqrt().to_f64()
            && sets.is_some()
        {
            (0..targets.len()).for_each(|target| watch.check(0, target, F::ZERO));
            (0..queries.len()).for_each(|query| watch.check(query, 0, F::ZERO));
        }
        watch
    }

    fn check(&self, query: usize, target: usize, distance: F) {
        if let Some([queries, targets]) = self.sets
            && distance < F::TINY.sqrt()
            && let Err(error) = check_underflow(
                (query, queries.row(query)),
                (target, targets.row(target)),
                distance,
            )
        {
            self.found.get_or_init(|| error);
        }
    }

    pub fn inspect(&self, batch: &Batch<F>) {
        if self.sets.is_some() && batch.has_pairs() {
            for (query, targets, distances) in batch.lists() {
                targets
                    .iter()
                    .zip(distances)
                    .for_each(|(&target, &distance)| self.check(query, target as usize, distance));
            }
        }
    }

    pub fn verdict(&self) -> Result<()> {
        self.found.get().cloned().map_or(Ok(()), Err)
    }
}
