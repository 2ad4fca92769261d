//! Refuses inputs whose squared distances leave the range of their type, where they would tie falsely.

use std::sync::OnceLock;

use super::Batch;
use crate::{Error, Points, Result, simd::Real};

/// Refuses coordinates that are not finite, or so large that a bound on their distance could overflow.
pub fn check_coordinates<F: Real>(points: &Points<F>) -> Result<()> {
    points.check_finite()?;
    let (dim, float) = (points.dim(), F::NAME);
    let limit = (F::MAX.to_f64() / dim as f64).sqrt() / 16.0;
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
    found: OnceLock<(usize, usize)>,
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
            let against = |query: usize, target: usize| {
                (queries.row(query) != targets.row(target)).then_some((query, target))
            };
            let first = (0..targets.len()).find_map(|target| against(0, target));
            if let Some(pair) =
                first.or_else(|| (0..queries.len()).find_map(|query| against(query, 0)))
            {
                watch.found.get_or_init(|| pair);
            }
        }
        watch
    }

    pub fn inspect(&self, batch: &Batch<F>) {
        let Some([queries, targets]) = self.sets.filter(|_| !batch.targets.is_empty()) else {
            return;
        };
        for (query, rows, distances) in batch.lists() {
            for (&target, &distance) in rows.iter().zip(distances) {
                if distance < F::TINY.sqrt() && queries.row(query) != targets.row(target as usize) {
                    self.found.get_or_init(|| (query, target as usize));
                }
            }
        }
    }

    pub fn verdict(&self) -> Result<()> {
        self.found.get().map_or(Ok(()), |&(query, target)| {
            Err(Error::TooClose { query, target, float: F::NAME })
        })
    }
}
