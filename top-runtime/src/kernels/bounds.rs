//! The relations `lower_bound` and `upper_bound`, which compute no distance from query to target.
//!
//! For t's landmark L, |d(q, L) − d(t, L)| ≤ d(q, t) ≤ d(q, L) + d(t, L). The landmarks are always
//! the paper's, so that the bounds do not depend on the plan.

use crate::{
    Stamp, Work,
    euclidean::{Outward, distance},
    index::clusters::{Clusters, paper_landmarks},
    search::{Batch, Job, Searcher, Sink},
    simd::{Real, dispatch},
    threads::in_runs,
    tile::task_size,
};

pub struct Bounds<F: Real> {
    pub upper: bool,
    pub paired: bool,
    pub clusters: Option<(Stamp, Clusters<F>)>,
}

impl<F: Real> Searcher<F> for Bounds<F> {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        let (queries, targets, mut work) = (job.queries.len(), job.targets.len(), Work::default());
        self.clusters.take_if(|(stamp, _)| *stamp != job.targets.stamp());
        let fresh = || {
            (job.targets.stamp(), Clusters::new(job.targets, paper_landmarks(targets), &mut work))
        };
        let (_, Clusters { centers, labels, radii }) = &*self.clusters.get_or_insert_with(fresh);
        let (labels, radii, outward, upper, paired) =
            (&**labels, &**radii, Outward::<F>::new(job.dim()), self.upper, self.paired);
        let bound = |length: F, radius: F| {
            let lower = (outward.below(length) - outward.above(radius))
                .greater(outward.below(radius) - outward.above(length));
            if upper { outward.above(length + radius) } else { lower.greater(F::ZERO) }
        };
        work + in_runs(queries, task_size(queries), &|run| {
            let (mut batch, mut lengths) = (Batch::default(), vec![F::ZERO; centers.len()]);
            for query in run.clone() {
                let (partners, needed) = match paired {
                    true => (query..query + 1, labels[query] as usize..labels[query] as usize + 1),
                    false => (0..targets, 0..centers.len()),
                };
                dispatch!(simd => for center in needed {
                    lengths[center] = distance(simd, job.queries.row(query), centers.row(center));
                });
                let partners = partners.filter(|&target| !(job.distinct && target == query));
                batch.push(
                    query as u32,
                    partners.map(|target| {
                        (target as u32, bound(lengths[labels[target] as usize], radii[target]))
                    }),
                    sink,
                );
            }
            batch.flush(sink);
            let each = if paired { 1 } else { centers.len() };
            Work { landmark_distances: (run.len() * each) as u64, ..Work::default() }
        })
    }
}
