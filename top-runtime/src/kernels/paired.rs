//! One given target for each query: nothing to search.

use std::ops::Range;

use fearless_simd::Simd;

use crate::{
    Work,
    euclidean::{distance, unrolled},
    search::{Batch, Job, Searcher, Sink},
    simd::{Real, dispatch},
    threads::in_runs,
    tile::task_size,
};

/// Query `i` with target `i`.
pub struct Paired;

impl<F: Real> Searcher<F> for Paired {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        measure(job, |query| query as u32, sink)
    }
}

/// Hands on each query with `target(query)`, if the goal admits the pair.
pub fn measure<F: Real>(
    job: &Job<F>,
    target: impl Fn(usize) -> u32 + Sync,
    sink: &Sink<F>,
) -> Work {
    in_runs(job.queries.len(), task_size(job.queries.len()), &|run| {
        let work = Work { distances: run.len() as u64, ..Work::default() };
        Batch::filling(sink, |batch| {
            dispatch!(simd => unrolled!(job.dim(), fill(simd, job, run, &target, batch)));
        });
        work
    })
}

#[inline(always)]
fn fill<S: Simd, F: Real>(
    simd: S,
    job: &Job<F>,
    queries: Range<usize>,
    target: &impl Fn(usize) -> u32,
    batch: &mut Batch<F>,
    dim: usize,
) {
    let (points, targets, mut len) = (job.queries.as_slice(), job.targets.as_slice(), 0);
    let mut counts = std::mem::take(&mut batch.queries);
    let (rows, distances) = batch.reserve(queries.len());
    counts.resize(queries.len(), [0; 2]);
    for (query, count) in queries.zip(&mut counts) {
        let row = target(query);
        let length =
            distance(simd, &points[query * dim..][..dim], &targets[row as usize * dim..][..dim]);
        let kept = job.goal.admits(length) && !(job.distinct && row as usize == query);
        (rows[len], distances[len], *count) = (row, length, [query as u32, kept.into()]);
        len += usize::from(kept);
    }
    batch.give_back(counts.len() - len);
    batch.queries = counts;
}
