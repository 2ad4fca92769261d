//! One given target for each query: nothing to search.

use rayon::prelude::*;

use crate::{
    Work,
    euclidean::distance,
    search::{Batch, Job, Searcher, Sink},
    simd::{Real, dispatch},
    tile::task_size,
};

/// Query `i` with target `i`.
pub struct Paired;

impl<F: Real> Searcher<F> for Paired {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        measure(job, &|query| query as u32, sink)
    }
}

/// Hands on each query with `target(query)`, if the goal admits the pair.
pub fn measure<F: Real>(
    job: &Job<F>,
    target: &(dyn Fn(usize) -> u32 + Sync),
    sink: &Sink<F>,
) -> Work {
    let (queries, size) = (job.queries.len(), 4 * task_size(job.queries.len()));
    (0..queries).into_par_iter().step_by(size).for_each(|start| {
        let mut batch = Batch::default();
        dispatch!(simd => for query in start..queries.min(start + size) {
            let target = target(query);
            let distance = distance(simd, job.queries.row(query), job.targets.row(target as usize));
            let kept = job.goal.admits(distance) && !(job.distinct && target as usize == query);
            batch.push(query as u32, kept.then_some((target, distance)).into_iter(), sink);
        });
        batch.flush(sink);
    });
    Work { distances: queries as u64, ..Work::default() }
}
