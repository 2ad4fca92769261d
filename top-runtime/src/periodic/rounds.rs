//! A search as rounds of a growing radius.
//!
//! `within` takes one round. For `closest`, a query is settled by the first round that finds it `k`
//! pairs, since all that it has not seen are farther; the rest try again at twice the radius.

use std::sync::Mutex;

use crate::{
    Work,
    lock::lock,
    search::{Batch, Job, Sink},
    simd::Real,
    vector::{length, minus, padded},
};

/// The targets whose neighborhoods suggest the first radius.
const SAMPLES: usize = 8;

pub struct Round<'a, F: Real> {
    pub radius: F,
    /// The queries that are not settled yet, unless that is all of them.
    pub queries: Option<&'a [u32]>,
    pub sink: &'a Sink<'a, F>,
    job: &'a Job<'a, F>,
    short: Mutex<Vec<u32>>,
}

/// Calls `search`, which must [settle](Round::settle) each of a round's queries, until none is left.
pub fn in_rounds<F: Real>(
    job: &Job<F>,
    sink: &Sink<F>,
    mut search: impl FnMut(&Round<F>) -> Work,
) -> Work {
    let mut radius = job.goal.k.map_or(job.goal.radius, |k| first_radius(job, k));
    let (mut work, mut left) = (Work::default(), None::<Vec<u32>>);
    while left.as_ref().is_none_or(|left| !left.is_empty()) {
        radius = radius.lesser(job.goal.radius);
        let round = Round { radius, queries: left.as_deref(), sink, job, short: Mutex::default() };
        work += search(&round);
        let mut short = std::mem::take(&mut *lock(&round.short));
        short.sort_unstable();
        (left, radius) = (Some(short), radius + radius);
    }
    work
}

impl<F: Real> Round<'_, F> {
    /// Takes all of a query's pairs within the radius, in order of target and then of shift.
    pub fn settle(&self, query: u32, pairs: &mut Vec<(u32, F)>, batch: &mut Batch<F>) {
        let goal = self.job.goal;
        if goal.k.is_some_and(|k| pairs.len() < k) && self.radius < goal.radius {
            lock(&self.short).push(query);
        } else {
            self.rank(pairs);
            batch.push(query, pairs.iter().copied(), self.sink);
        }
        pairs.clear();
    }

    /// The same for pairs that are the last `count` of `batch`.
    #[inline(always)]
    pub fn settle_last(&self, query: u32, count: usize, batch: &mut Batch<F>) {
        if self.job.goal.k.is_none() {
            return batch.close(&[query], count, self.sink);
        }
        let first = batch.targets.len() - count;
        let mut pairs = batch.targets.drain(first..).zip(batch.distances.drain(first..)).collect();
        self.settle(query, &mut pairs, batch);
    }

    /// Drops pairs that cannot be among the closest, once there are many.
    pub fn thin(&self, pairs: &mut Vec<(u32, F)>) {
        if self.job.goal.k.is_some_and(|k| pairs.len() / 2 > k.max(512)) {
            self.rank(pairs);
        }
    }

    fn rank(&self, pairs: &mut Vec<(u32, F)>) {
        if let Some(k) = self.job.goal.k {
            pairs.sort_by_key(|(_, distance)| distance.to_f64().to_bits());
            pairs.truncate(k);
        }
    }
}

/// A little more than the denser parts of the targets need: a radius that is too small costs one
/// cheap round, and one too large costs its cube.
fn first_radius<F: Real>(job: &Job<F>, k: usize) -> F {
    let (targets, mut radii) = (job.targets, Vec::new());
    for row in (0..targets.len()).step_by(targets.len().div_ceil(SAMPLES)) {
        let center = padded(targets.row(row));
        let mut distances: Vec<_> =
            targets.rows().map(|point| length(minus(padded(point), center))).collect();
        distances.retain(|&distance| distance > 0.0);
        if k <= distances.len() {
            radii.push(*distances.select_nth_unstable_by(k - 1, f64::total_cmp).1);
        }
    }
    radii.sort_by(f64::total_cmp);
    let typical = radii.get(radii.len() / 4).map_or(f64::INFINITY, |radius| 1.25 * radius);
    let height = job.lattice.map_or(f64::INFINITY, |lattice| lattice.least_height());
    F::from_f64(typical.min(height)).greater(F::TINY)
}
