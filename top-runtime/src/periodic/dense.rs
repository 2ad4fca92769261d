//! The dense plan in a periodic space: every image of every target, for every query.

use super::{Images, Round, in_rounds};
use crate::{
    Work,
    search::{Batch, Job, Searcher, Sink},
    simd::Real,
    threads::{in_runs, uneven_run},
};

pub struct EveryImage {
    pub paired: bool,
}

impl<F: Real> Searcher<F> for EveryImage {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        let images = Images::of(job).expect("this kernel is planned for periodic spaces");
        in_rounds(job, sink, |round| scan_every_image(job, &images, round, self.paired))
    }
}

/// One round. A query and a target count as one distance, however many images there are.
pub fn scan_every_image<F: Real>(
    job: &Job<F>,
    images: &Images<F>,
    round: &Round<F>,
    paired: bool,
) -> Work {
    let count = round.queries.map_or(job.queries.len(), <[u32]>::len);
    let within = images.within(round.radius);
    let partners = if paired { 1 } else { job.targets.len() };
    in_runs(count, uneven_run(count, 1024), &|run| {
        let (mut batch, mut pairs) = (Batch::default(), Vec::new());
        for at in run.clone() {
            let query = round.queries.map_or(at, |queries| queries[at] as usize);
            for target in if paired { query..query + 1 } else { 0..partners } {
                within.for_each(query, target, |_, distance| pairs.push((target as u32, distance)));
                round.thin(&mut pairs);
            }
            round.settle(query as u32, &mut pairs, &mut batch);
        }
        batch.flush(round.sink);
        Work { distances: run.len() as u64 * partners as u64, ..Work::default() }
    })
}
