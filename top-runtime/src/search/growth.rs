//! Targets that only gain a few rows, as in farthest-point sampling. A query's closest is then its last
//! one, t, or a new one, n, and d(q, n) ≥ d(t, n) − d(q, t) rules out most of those.

use std::sync::Arc;

use fearless_simd::Simd;
use rayon::prelude::*;

use super::{Question, Request, may_underflow};
use crate::{
    Pairs, Policy, Result, Work,
    euclidean::{Outward, distance, unrolled},
    simd::{Real, dispatch},
    tuning::GROWN_ROWS,
};

/// The coordinates of one task's queries.
const RUN: usize = 1 << 14;
/// From this many dimensions, a bound costs less than a distance.
const BOUNDS_FROM: usize = 4;

/// The targets' coordinates at the last search. They are kept only while the set is tiny or grows.
#[derive(Default)]
pub struct Growth<F>(Vec<F>);

impl<F: Real> Growth<F> {
    /// The answer to `request`, if it follows from the `last` one.
    pub fn extend(
        &mut self,
        request: &Request<F>,
        last: Option<(Question, Arc<Pairs<F>>)>,
    ) -> Result<Option<(Pairs<F>, Work)>> {
        let (now, before) = (&request.question, std::mem::take(&mut self.0));
        let Some([queries, targets]) = request.measure.euclidean_sets() else { return Ok(None) };
        let is_alike = |then: &Question| {
            let kind = |it: &Question| (it.of.stamps[0], it.of.periodic, it.rules, it.keep);
            then.of.name == now.of.name && kind(then) == kind(now)
        };
        let last = last.filter(|(then, _)| is_alike(then));
        let known = last.as_ref().map_or(0, |(then, _)| then.of.sizes[1]);
        if !(known + 1..=known + GROWN_ROWS).contains(&targets.len()) {
            return Ok(None);
        }
        let (shape, dim) = (now.shape::<F>(), targets.dim());
        if !shape.labels()
            || shape.paired
            || shape.policy != Policy::Auto
            || size_of_val(targets.as_slice()) > shape.budget / 16
        {
            return Ok(None);
        }
        request.measure.check()?;
        if may_underflow(queries) || may_underflow(targets) {
            return Ok(None);
        }
        self.0 = targets.as_slice().to_vec();
        let follows = known > 0 && before.len() == known * dim && self.0.starts_with(&before);
        let Some((_, last)) = last.filter(|_| follows) else { return Ok(None) };

        let (mut pairs, mut work) = (Arc::unwrap_or_clone(last), Work::default());
        for row in known..targets.len() {
            work += admit(queries.as_slice(), &self.0[..(row + 1) * dim], dim, &mut pairs);
        }
        Ok(Some((pairs, work)))
    }
}

/// Gives the last of `targets` to the queries that it is closer to than their own.
fn admit<F: Real>(queries: &[F], targets: &[F], dim: usize, pairs: &mut Pairs<F>) -> Work {
    let ((earlier, point), outward) = (targets.split_at(targets.len() - dim), Outward::new(dim));
    let mut new = Newcomer { row: (earlier.len() / dim) as u32, point, safe: Vec::new() };
    if dim >= BOUNDS_FROM && earlier.len() < queries.len() {
        dispatch!(simd => for target in earlier.chunks_exact(dim) {
            let half = outward.below(distance(simd, target, point)) * F::from_f64(0.5);
            new.safe.push(outward.below(half));
        });
    }
    let ((rows, distances), run) = (pairs.columns_mut(), RUN.div_ceil(dim));
    let runs = rows.par_chunks_mut(run).zip(distances.par_chunks_mut(run));
    let measured = runs.zip(queries.par_chunks(run * dim)).map(
        |(best, queries)| dispatch!(simd => unrolled!(dim, improve(simd, queries, &new, best))),
    );
    Work { distances: measured.sum(), landmark_distances: new.safe.len() as u64, ..Work::default() }
}

struct Newcomer<'a, F> {
    row: u32,
    point: &'a [F],
    /// For each earlier target, if bounds are in use: a query that is nearer to it than this stays.
    safe: Vec<F>,
}

/// Returns the number of distances. A tie goes to the lower row, which is the old one.
#[inline(always)]
fn improve<S: Simd, F: Real>(
    simd: S,
    queries: &[F],
    new: &Newcomer<F>,
    (rows, distances): (&mut [u32], &mut [F]),
    dim: usize,
) -> u64 {
    let (point, mut measured) = (&new.point[..dim], 0);
    for ((row, best), query) in rows.iter_mut().zip(distances).zip(queries.chunks_exact(dim)) {
        if dim < BOUNDS_FROM || new.safe.get(*row as usize).is_none_or(|safe| *best >= *safe) {
            let length = distance(simd, query, point);
            (*row, *best) = (if length < *best { new.row } else { *row }, best.lesser(length));
            measured += 1;
        }
    }
    measured
}
