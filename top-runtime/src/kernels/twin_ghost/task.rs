//! One search for a run of queries.

use fearless_simd::prelude::*;

use super::Step;
use crate::{
    euclidean::distance,
    kernels::labeller::Outcome,
    simd::{Real, dot::Dot, ones, prefetch},
    twins::{DOWN, MAX_PANEL, QUERIES, UP},
};

/// The queries that are gathered together. Their twins stay in the second-level cache.
pub const TASK: usize = 256;
const NONE: u32 = u32::MAX;

#[derive(Default)]
pub struct Scratch {
    /// For each panel, room for `TASK` queries to measure against it, and how many there are.
    due: Vec<u8>,
    due_lens: Vec<usize>,
    /// The queries whose bounds crossed.
    open: Vec<u8>,
    /// The panels that may hold a query's closest target, each with the same query's entry before it.
    close: Vec<(u32, u32)>,
    /// For each of those, a bound from below for each of its targets.
    close_bounds: Vec<f32>,
    /// Each query's last entry in `close`.
    last: Vec<u32>,
    /// The places that one query's twins leave open, each with where its bound is.
    candidates: Vec<(u32, u32)>,
}

impl Scratch {
    pub fn bytes(panels: usize) -> usize {
        2 * panels * (TASK * (9 + 4 * MAX_PANEL) + 8 * MAX_PANEL)
    }

    #[inline(always)]
    fn make_due(&mut self, panel: usize, query: usize) {
        self.due[panel * TASK + self.due_lens[panel]] = query as u8;
        self.due_lens[panel] += 1;
    }
}

pub struct Task<'a, F: Real> {
    pub step: &'a Step<'a, F>,
    pub first: usize,
    pub lower: &'a mut [f32],
    pub upper: &'a mut [f32],
    pub owners: &'a mut [u32],
    pub scratch: &'a mut Scratch,
    pub outcome: Outcome,
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32]) -> S::f32s {
    S::f32s::from_slice(simd, &values[..S::f32s::LEN])
}

impl<F: Real> Task<'_, F> {
    #[inline(always)]
    pub fn run<S: Dot>(&mut self, simd: S) {
        let scratch = &mut *self.scratch;
        scratch.due.resize(self.step.panels.len() * TASK, 0);
        scratch.due_lens.resize(self.step.panels.len(), 0);
        scratch.close.clear();
        scratch.close_bounds.clear();
        scratch.last.clear();
        scratch.last.resize(TASK, NONE);

        // The own panel goes first: it tightens the bound that the other panels must beat.
        let open = self.loosen(simd);
        self.measure_due::<S, true>(simd);
        for &query in &open {
            self.make_crossed_due(simd, query.into());
        }
        self.measure_due::<S, false>(simd);
        for &query in &open {
            self.renew(simd, query.into());
            self.make_crossed_due(simd, query.into());
        }
        self.measure_due::<S, true>(simd);
        for (at, &query) in open.iter().enumerate() {
            if let Some(&coming) = open.get(at + 2) {
                let point = self.step.job.queries.row(self.first + usize::from(coming));
                prefetch(&point[..point.len().min(64)]);
            }
            self.settle(simd, query.into());
        }
        self.scratch.open = open;
    }

    /// Takes the drift off all bounds, and returns the queries whose bounds cross.
    #[inline(always)]
    fn loosen<S: Dot>(&mut self, simd: S) -> Vec<u8> {
        let (step, half, mut open) =
            (self.step, S::f32s::LEN, std::mem::take(&mut self.scratch.open));
        open.clear();
        for (query, lower) in self.lower.chunks_exact_mut(step.residuals.len()).enumerate() {
            let owner = self.owners[query] as usize;
            let mut upper = ((self.upper[query] + step.drifts[owner]) * UP).lesser(f32::MAX);
            if step.afresh {
                upper = f32::MAX;
                lower.fill(f32::INFINITY);
                lower[..step.panels.len()].fill(0.0);
            }
            let mut least = S::f32s::splat(simd, f32::INFINITY);
            for (lower, drifts) in
                lower.chunks_exact_mut(half).zip(step.panel_drifts.chunks_exact(half))
            {
                let shrunk = load(simd, lower) * DOWN - load(simd, drifts);
                shrunk.store_slice(lower);
                least = least.min(shrunk);
            }
            self.upper[query] = upper;
            if least.simd_le(upper).any_true() {
                open.push(query as u8);
                self.scratch.make_due(owner / (2 * half), query);
            }
        }
        open
    }

    #[inline(always)]
    fn make_crossed_due<S: Dot>(&mut self, simd: S, query: usize) {
        let (stride, half) = (self.step.residuals.len(), S::f32s::LEN);
        for (word, lower) in self.lower[query * stride..][..stride].chunks(64).enumerate() {
            let mut crossed = 0;
            for (at, lower) in lower.chunks_exact(half).enumerate() {
                crossed |= load(simd, lower).simd_le(self.upper[query]).to_bitmask() << (at * half);
            }
            for panel in ones(crossed) {
                self.scratch.make_due(64 * word + panel, query);
            }
        }
    }

    /// Measures every panel against its due queries. With `CLOSE` each target's bound is kept for
    /// [`settle`](Self::settle). Without, the least square takes the place of the panel's bound
    /// until [`renew`](Self::renew), negated, since all bounds that did not cross are positive.
    #[inline(always)]
    fn measure_due<S: Dot, const CLOSE: bool>(&mut self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (step, stride, due) =
                    (self.step, self.step.residuals.len(), std::mem::take(&mut self.scratch.due));
                let (twin, panel_at) = (step.twins.lookup(), step.panels.lookup());
                for (index, due) in due.chunks_exact(TASK).enumerate() {
                    let (due, panel) = (
                        &due[..std::mem::take(&mut self.scratch.due_lens[index])],
                        panel_at(index),
                    );
                    for queries in due.chunks(QUERIES) {
                        let mut twins = [twin(self.first + usize::from(queries[0])); QUERIES];
                        let mut runs = [twins[0].runs; QUERIES];
                        for at in 1..QUERIES {
                            twins[at] =
                                twin(self.first + usize::from(queries[at.min(queries.len() - 1)]));
                            runs[at] = twins[at].runs;
                        }
                        let measures = panel.measure(simd, &runs, false);
                        for at in 0..QUERIES {
                            let Some(&query) = queries.get(at) else { break };
                            let (query, [low, high], twin) =
                                (usize::from(query), measures[at], twins[at]);
                            if CLOSE {
                                self.keep_close::<S>(
                                    query,
                                    index,
                                    [low + twin.square, high + twin.square],
                                    twin.residual,
                                );
                            } else {
                                self.lower[query * stride + index] =
                                    -((low.min(high).reduce_min() + twin.square) as f32);
                            }
                        }
                    }
                    self.outcome.work.twin_distances +=
                        (due.len().next_multiple_of(QUERIES) * 2 * S::f32s::LEN) as u64;
                }
                self.scratch.due = due;
            },
        );
    }

    #[inline(always)]
    fn keep_close<S: Dot>(
        &mut self,
        query: usize,
        panel: usize,
        squares: [S::i32s; 2],
        residual: f32,
    ) {
        let (step, scratch) = (self.step, &mut *self.scratch);
        let residuals = residual + step.residuals[panel];
        let lengths =
            [squares[0].to_float::<S::f32s>().sqrt(), squares[1].to_float::<S::f32s>().sqrt()];
        self.upper[query] = self.upper[query]
            .lesser(lengths[0].min(lengths[1]).reduce_min() * step.frame.up + residuals);
        for lengths in lengths {
            scratch
                .close_bounds
                .extend_from_slice((lengths * step.frame.down - residuals).as_slice());
        }
        if panel + 1 == step.panels.len() {
            let padding = step.panels.len() * 2 * S::f32s::LEN - step.drifts.len();
            scratch
                .close_bounds
                .iter_mut()
                .rev()
                .take(padding)
                .for_each(|bound| *bound = f32::INFINITY);
        }
        let before = std::mem::replace(&mut scratch.last[query], scratch.close.len() as u32);
        scratch.close.push((panel as u32, before));
        // Until the query is settled, nothing makes this panel due again.
        self.lower[query * step.residuals.len() + panel] = f32::INFINITY;
    }

    /// Turns a query's fresh measures into bounds.
    #[inline(always)]
    fn renew<S: Dot>(&mut self, simd: S, query: usize) {
        let (step, stride, half) = (self.step, self.step.residuals.len(), S::f32s::LEN);
        let (residual, mut upper) = (
            step.twins.lookup()(self.first + query).residual,
            S::f32s::splat(simd, self.upper[query]),
        );
        for (lower, residuals) in self.lower[query * stride..][..stride]
            .chunks_exact_mut(half)
            .zip(step.residuals.chunks_exact(half))
        {
            let (kept, residuals) = (load(simd, lower), load(simd, residuals) + residual);
            let (fresh, lengths) = (kept.simd_le(0.0), kept.abs().sqrt());
            upper = fresh.select(upper.min(lengths * step.frame.up + residuals), upper);
            fresh.select(lengths * step.frame.down - residuals, kept).store_slice(lower);
        }
        self.upper[query] = upper.reduce_min();
    }

    /// Finds a query's closest target in its close panels, and renews their bounds.
    #[inline(always)]
    fn settle<S: Dot>(&mut self, simd: S, query: usize) {
        let (step, half, mut upper) = (self.step, S::f32s::LEN, self.upper[query]);
        let Scratch { close, close_bounds, last, candidates, .. } = &mut *self.scratch;
        candidates.clear();
        let mut entry = last[query] as usize;
        while let Some(&(panel, before)) = close.get(entry) {
            let bounds = &close_bounds[entry * 2 * half..][..2 * half];
            let open = load(simd, bounds).simd_le(upper).to_bitmask()
                | load(simd, &bounds[half..]).simd_le(upper).to_bitmask() << half;
            for lane in ones(open) {
                candidates.push((
                    (panel as usize * 2 * half + lane) as u32,
                    (entry * 2 * half + lane) as u32,
                ));
            }
            entry = before as usize;
        }

        let (ghosts, mut winner) = (step.ghosts.ordered(), candidates[0]);
        if candidates.len() > 1 {
            let (point, mut best) = (step.job.queries.row(self.first + query), (F::INFINITY, 0));
            for &(place, bound) in &*candidates {
                let rank = (
                    distance(simd, point, ghosts.point(place as usize)),
                    ghosts.rows[place as usize],
                );
                close_bounds[bound as usize] = step.frame.below(rank.0);
                (best, winner) = if rank < best { (rank, (place, bound)) } else { (best, winner) };
            }
            upper = upper.lesser(step.frame.above(best.0));
            self.outcome.work.distances += candidates.len() as u64;
        }
        self.upper[query] = upper;
        if std::mem::replace(&mut self.owners[query], winner.0) != winner.0 && !step.afresh {
            self.outcome.changed.push((self.first + query) as u32);
        }

        close_bounds[winner.1 as usize] = f32::INFINITY;
        let mut entry = last[query] as usize;
        while let Some(&(panel, before)) = close.get(entry) {
            let bounds = &close_bounds[entry * 2 * half..][..2 * half];
            self.lower[query * step.residuals.len() + panel as usize] =
                load(simd, bounds).min(load(simd, &bounds[half..])).reduce_min();
            entry = before as usize;
        }
    }
}
