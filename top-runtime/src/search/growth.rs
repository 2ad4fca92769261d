//! Targets that only gain a few rows, as in farthest-point sampling. A query's closest is then its last
//! one or a new one, so only the new rows are measured.

use fearless_simd::Simd;
use rayon::prelude::*;

use super::{Question, Request, may_underflow};
use crate::{
    Pairs, Policy, Result, Work,
    buffer::Buffer,
    euclidean::{distance, unrolled},
    pairs::Layout,
    simd::{Real, dispatch},
    tuning::GROWN_ROWS,
};

/// The queries of one task.
const RUN: usize = 4096;

/// The targets' coordinates at the last search. They are kept only while the set grows.
#[derive(Default)]
pub struct Growth<F>(Vec<F>);

impl<F: Real> Growth<F> {
    /// The answer to `request`, if it follows from the `last` one.
    pub fn extend(
        &mut self,
        request: &Request<F>,
        last: Option<(&Question, &Pairs<F>)>,
    ) -> Result<Option<(Pairs<F>, Work)>> {
        let (now, shape, before) =
            (&request.question, request.question.shape::<F>(), std::mem::take(&mut self.0));
        let is_plain = now.of.name == "euclidean"
            && shape.labels()
            && !shape.paired
            && shape.policy == Policy::Auto;
        let (Some((then, last)), Some(job)) =
            (last, request.measure.job(&shape).filter(|_| is_plain))
        else {
            return Ok(None);
        };
        let known = then.of.sizes[1];
        let is_alike = (&then.of.name, then.of.stamps[0], then.of.periodic, then.rules, then.keep)
            == (&now.of.name, now.of.stamps[0], false, now.rules, now.keep);
        if !is_alike
            || !(known + 1..=known + GROWN_ROWS).contains(&shape.targets)
            || may_underflow(job.queries)
            || may_underflow(job.targets)
            || size_of_val(job.targets.as_slice()) > shape.budget / 16
        {
            return Ok(None);
        }
        self.0 = job.targets.as_slice().to_vec();
        if before.is_empty() || before.len() != known * shape.dim || !self.0.starts_with(&before) {
            return Ok(None);
        }
        request.measure.check()?;
        let (dim, new) = (shape.dim, &self.0[before.len()..]);
        let (mut targets, mut distances) = (last.target().to_vec(), last.distance().to_vec());
        let runs = targets.par_chunks_mut(RUN).zip(distances.par_chunks_mut(RUN));
        runs.zip(job.queries.as_slice().par_chunks(RUN * dim)).for_each(|(best, queries)| {
            dispatch!(simd => unrolled!(dim, improve(simd, queries, new, known as u32, best)));
        });
        let layout = Layout::Even { queries: shape.queries, each: 1 };
        let work =
            Work { distances: (shape.queries * (shape.targets - known)) as u64, ..Work::default() };
        Ok(Some((Pairs::new(layout, Buffer::Heap(targets), Buffer::Heap(distances)), work)))
    }
}

/// A tie goes to the lower row, which is the old one.
#[inline(always)]
fn improve<S: Simd, F: Real>(
    simd: S,
    queries: &[F],
    new: &[F],
    first: u32,
    (targets, distances): (&mut [u32], &mut [F]),
    dim: usize,
) {
    for (row, point) in (first..).zip(new.chunks_exact(dim)) {
        for ((target, best), query) in
            targets.iter_mut().zip(&mut *distances).zip(queries.chunks_exact(dim))
        {
            let length = distance(simd, query, point);
            (*target, *best) = (if length < *best { row } else { *target }, best.lesser(length));
        }
    }
}
