//! Every twin distance, and reference distances for the few pairs that they leave open.
//!
//! d(q, t) lies within d(q, q′) + d(t, t′) of the twins' distance d(q′, t′).

use std::ops::Range;

use fearless_simd::prelude::*;
use rayon::prelude::*;

use crate::{
    Points, Stamp, Work,
    search::{Batch, Job, Searcher, Sink},
    simd::{Real, dispatch, dot::Dot, ones},
    tuning::{TWIN_BLOCK_BYTES, twin_task_size},
    twins::{Frame, MAX_PANEL, Panel, Panels, QUERIES, Shortlist, TwinRows},
};

/// The targets' twins, kept while the targets stay as they are.
pub struct TwinIndex<F> {
    stamp: Stamp,
    frame: Frame<F>,
    panels: Panels,
    /// Runs of panels that fit the cache, each with a bound on its residuals.
    blocks: Vec<(Range<usize>, f32)>,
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
        let (twin, ordinary) = (twins.lookup(), 0.36 * (targets.dim() as f32).sqrt());
        let (mut order, mut clipped): (Vec<u32>, Vec<u32>) =
            (0..twins.len() as u32).partition(|&row| twin(row as usize).residual <= ordinary);
        clipped.sort_unstable_by_key(|&row| (twin(row as usize).residual.to_bits(), row));
        order.append(&mut clipped);
        let panels = Panels::new(&twins, &order, targets.dim());

        let (mut blocks, longest) =
            (Vec::<(Range<usize>, f32)>::new(), TWIN_BLOCK_BYTES.div_ceil(panels.bytes_each()));
        for (panel, &residual) in panels.residuals.iter().enumerate() {
            match blocks.last_mut() {
                Some((block, most))
                    if block.len() < longest
                        && residual <= 1.25 * panels.residuals[block.start] =>
                {
                    (block.end, *most) = (panel + 1, most.max(residual));
                }
                _ => blocks.push((panel..panel + 1, residual)),
            }
        }
        Self { stamp: targets.stamp(), frame, panels, blocks }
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
        let mut batch = Batch::default();
        dispatch!(simd => {
            for block in &self.blocks {
                let (full, rest) = lists.as_chunks_mut::<QUERIES>();
                for lists in full {
                    self.scan(simd, block, lists, job.goal.far);
                }
                for list in rest {
                    self.scan(simd, block, std::array::from_mut(list), job.goal.far);
                }
            }
            for (query, list) in queries.zip(&mut lists) {
                list.finish(simd, query as u32, &mut batch, sink);
            }
        });
        batch.flush(sink);
        let twin_distances = (lists.len() * self.panels.len() * crate::twins::panel_width()) as u64;
        Work {
            distances: lists.iter().map(|list| list.distances).sum(),
            twin_distances,
            ..Work::default()
        }
    }

    #[inline(always)]
    fn scan<S: Dot, const N: usize>(
        &self,
        simd: S,
        (block, residual): &(Range<usize>, f32),
        lists: &mut [Shortlist<F>; N],
        far: bool,
    ) {
        let (mut runs, mut limits, panel) = ([&[][..]; N], [0; N], self.panels.lookup());
        for (at, list) in lists.iter().enumerate() {
            (runs[at], limits[at]) = (list.twin.runs, list.limit(*residual));
        }
        for index in block.clone() {
            let panel = panel(index);
            let measures = panel.measure(simd, &runs, far);
            let mut open = 0;
            for (at, [low, high]) in measures.iter().enumerate() {
                open |= u64::from(low.min(*high).simd_gt(limits[at]).any_false()) << at;
            }
            for at in ones(open) {
                if offer(simd, panel, measures[at], limits[at], &mut lists[at]) {
                    limits[at] = lists[at].limit(*residual);
                }
            }
        }
    }
}

#[inline(always)]
fn offer<S: Dot, F: Real>(
    simd: S,
    panel: Panel,
    [low, high]: [S::i32s; 2],
    limit: i32,
    list: &mut Shortlist<F>,
) -> bool {
    let (half, mut measures, mut changed) = (S::i32s::LEN, [0; MAX_PANEL], false);
    low.store_slice(&mut measures[..half]);
    high.store_slice(&mut measures[half..2 * half]);
    for lane in ones(low.simd_le(limit).to_bitmask() | high.simd_le(limit).to_bitmask() << half) {
        changed |=
            list.offer(simd, panel.row(lane), measures[lane % MAX_PANEL], panel.residual(lane));
    }
    changed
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
        let starts = (0..queries).into_par_iter().step_by(size).with_max_len(1);
        starts.map(|start| index.search(job, start..queries.min(start + size), sink)).sum()
    }
}
