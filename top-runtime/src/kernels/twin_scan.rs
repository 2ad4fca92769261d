//! Every twin distance, and reference distances for the few pairs that they leave open.
//!
//! d(q, t) lies within d(q, q′) + d(t, t′) of the twins' distance d(q′, t′).

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::{
    Points, Stamp, Work,
    search::{Batch, Job, Searcher, Sink},
    simd::{Real, dispatch, dot::Dot},
    threads::in_runs,
    tuning::{TWIN_BLOCK_BYTES, twin_task_size},
    twins::{Frame, MAX_PANEL, Panels, QUERIES, Shortlist, TwinRows, panel_width},
};

/// The targets' twins, kept while the targets stay as they are.
pub struct TwinIndex<F> {
    stamp: Stamp,
    frame: Frame<F>,
    panels: Panels,
    /// Runs of panels that share a bound on their residuals: the ordinary twins, then the clipped ones.
    classes: Vec<(Range<usize>, f32)>,
}

impl<F: Real> TwinIndex<F> {
    /// The most memory that building and searching one takes.
    pub fn bytes(queries: usize, targets: usize, dim: usize, k: usize) -> usize {
        let size = twin_task_size(queries, dim, k);
        let task =
            TwinRows::bytes(size, dim) + size * Shortlist::<F>::bytes(k) + Batch::<F>::bytes(k);
        let building = TwinRows::bytes(targets, dim) + 8 * targets;
        Panels::bytes(targets, dim)
            + 3 * targets
            + building.max(rayon::current_num_threads() * task)
    }

    pub fn new(frame: Frame<F>, targets: &Points<F>) -> Self {
        let twins = TwinRows::new(&frame, targets.as_slice(), false);
        // Clipped twins go last, in order of residual, where they loosen no bound but each other's.
        let twin = twins.lookup();
        let (mut order, mut clipped): (Vec<u32>, Vec<u32>) = (0..twins.len() as u32)
            .partition(|&row| twin(row as usize).residual <= frame.ordinary());
        clipped.sort_unstable_by_key(|&row| (twin(row as usize).residual.to_bits(), row));
        fastrand::Rng::with_seed(0).shuffle(&mut order);
        order.append(&mut clipped);
        let panels = Panels::new(&twins, &order, targets.dim());

        let mut classes = Vec::<(Range<usize>, f32)>::new();
        for (panel, &residual) in panels.residuals.iter().enumerate() {
            match classes.last_mut() {
                Some((class, most))
                    if residual <= frame.ordinary()
                        || *most > frame.ordinary()
                            && residual <= 1.3 * panels.residuals[class.start] =>
                {
                    (class.end, *most) = (panel + 1, most.max(residual));
                }
                _ => classes.push((panel..panel + 1, residual)),
            }
        }
        Self { stamp: targets.stamp(), frame, panels, classes }
    }

    /// Searches for a run of the job's queries, on this thread.
    pub fn search(&self, job: &Job<F>, queries: Range<usize>, sink: &Sink<F>) -> Work {
        let points = &job.queries.as_slice()[queries.start * job.dim()..queries.end * job.dim()];
        let twins = TwinRows::new(&self.frame, points, job.goal.far);
        let twin = twins.lookup();
        let mut lists: Vec<_> = queries
            .clone()
            .map(|query| Shortlist::new(job, &self.frame, query, twin(query - queries.start)))
            .collect();
        let (mut batch, mut passes) = (Batch::default(), lists.len());
        dispatch!(simd => {
            self.pass(simd, &mut lists, job.goal.far);
            for (query, list) in queries.zip(&mut lists) {
                while !list.finish(simd, query as u32, &mut batch, sink) {
                    self.pass(simd, std::slice::from_mut(list), job.goal.far);
                    passes += 1;
                }
            }
        });
        batch.flush(sink);
        let twin_distances = (passes * self.panels.len() * panel_width()) as u64;
        Work {
            distances: lists.iter().map(|list| list.distances).sum(),
            twin_distances,
            ..Work::default()
        }
    }

    /// Offers all targets to `lists`, a block that fits the cache at a time.
    #[inline(always)]
    fn pass<S: Dot>(&self, simd: S, lists: &mut [Shortlist<F>], far: bool) {
        let size = TWIN_BLOCK_BYTES.div_ceil(self.panels.bytes_each());
        for (class, residual) in &self.classes {
            for list in &mut *lists {
                list.expect(simd, *residual, *residual > self.frame.ordinary());
            }
            for start in class.clone().step_by(size) {
                let (block, (full, rest)) =
                    (start..class.end.min(start + size), lists.as_chunks_mut::<QUERIES>());
                let seen = block.end as f32 / class.end as f32;
                for lists in full {
                    self.scan(simd, block.clone(), seen, lists, far);
                }
                for list in rest {
                    self.scan(simd, block.clone(), seen, std::array::from_mut(list), far);
                }
            }
        }
    }

    #[inline(always)]
    fn scan<S: Dot, const N: usize>(
        &self,
        simd: S,
        block: Range<usize>,
        seen: f32,
        lists: &mut [Shortlist<F>; N],
        far: bool,
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (mut runs, panel, half) =
                    ([lists[0].twin.runs; N], self.panels.lookup(), S::i32s::LEN);
                let len = runs[0].len();
                for (runs, list) in runs.iter_mut().zip(&mut *lists) {
                    (*runs, list.seen) = (&list.twin.runs[..len], seen);
                }
                for panel in block.map(panel) {
                    let measures = panel.measure(simd, &runs, far);
                    let mut beyond = S::mask32s::splat(simd, true);
                    for ([low, high], list) in measures.iter().zip(&*lists) {
                        beyond &= low.min(*high).simd_gt(list.limit);
                    }
                    if beyond.all_true() {
                        continue;
                    }
                    // One loop over all hits mispredicts less than a loop for each query.
                    let (mut hits, mut values) = ([0u128; 2], [[0; MAX_PANEL]; N]);
                    for (at, ([low, high], list)) in measures.iter().zip(&*lists).enumerate() {
                        let lanes = low.simd_le(list.limit).to_bitmask()
                            | high.simd_le(list.limit).to_bitmask() << half;
                        hits[at * 2 * half / 128] |= u128::from(lanes) << (at * 2 * half % 128);
                        low.store_slice(&mut values[at][..half]);
                        high.store_slice(&mut values[at][half..2 * half]);
                    }
                    for (word, mut hits) in hits.into_iter().enumerate() {
                        while hits != 0 {
                            let hit = 128 * word + hits.trailing_zeros() as usize;
                            let (at, lane) = (hit / (2 * half), hit % (2 * half));
                            lists[at].offer(simd, panel.row(lane), values[at][lane]);
                            hits &= hits - 1;
                        }
                    }
                }
            },
        );
    }
}

pub struct TwinScan<F>(pub Option<TwinIndex<F>>);

impl<F: Real> Searcher<F> for TwinScan<F> {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        self.0.take_if(|index| index.stamp != job.targets.stamp());
        let index = &*self.0.get_or_insert_with(|| {
            TwinIndex::new(Frame::new(&[job.targets, job.queries]), job.targets)
        });
        let queries = job.queries.len();
        let size = twin_task_size(queries, job.dim(), job.goal.k.unwrap_or(0));
        in_runs(queries, size, &|run| index.search(job, run, sink))
    }
}
