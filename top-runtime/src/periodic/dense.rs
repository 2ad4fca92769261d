//! The dense plan in a periodic space: every image of every target, for every query.

use rayon::prelude::*;

use super::{Images, Round, in_rounds};
use crate::{
    Work,
    search::{Batch, Job, Searcher, Sink},
    simd::Real,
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
    let scan = |(mut batch, mut pairs): (Batch<F>, Vec<_>), at: usize| {
        let query = round.queries.map_or(at, |queries| queries[at] as usize);
        for target in if paired { query..query + 1 } else { 0..job.targets.len() } {
            within.for_each(query, target, |_, distance| pairs.push((target as u32, distance)));
            round.thin(&mut pairs);
        }
        round.settle(query as u32, &mut pairs, &mut batch);
        (batch, pairs)
    };
    let batches = (0..count).into_par_iter().fold(Default::default, scan);
    batches.for_each(|(mut batch, _)| batch.flush(round.sink));
    let partners = if paired { 1 } else { job.targets.len() };
    Work { distances: count as u64 * partners as u64, ..Work::default() }
}
