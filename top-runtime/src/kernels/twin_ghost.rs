//! The closest target when targets move, in many dimensions.
//!
//! A target t that moved from its ghost t′ has d(q, t) ≥ d(q, t′) − d(t, t′). Each query keeps a
//! bound from above for its own target, and one from below for the others in each panel of twins.
//! Queries whose bounds cross are gathered panel by panel into dense blocks. Twins renew the bounds,
//! and reference distances decide what twins cannot.

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::paired;
use crate::{
    Stamp, Work,
    buffer::{Buffer, footprint},
    euclidean::distance,
    index::ghosts::Ghosts,
    search::{Job, Searcher, Sink},
    simd::{MAX_LANES, Real, dispatch, dot::Dot, ones},
    twins::{DOWN, Frame, MAX_PANEL, Panels, QUERIES, TwinRows, UP, panel_width},
};

/// The queries that are gathered together. Their twins stay in the second-level cache.
const TASK: usize = 256;
const NONE: u32 = u32::MAX;

pub struct TwinGhost<F>(pub Option<State<F>>);

pub struct State<F> {
    queries: Stamp,
    frame: Frame<F>,
    twins: TwinRows,
    /// Each query's own target, as a place among the ghosts and as a row.
    owners: Buffer<u32>,
    labels: Buffer<u32>,
    /// For each query a bound for each panel, padded with infinite ones to whole vectors.
    lower: Buffer<f32>,
    upper: Buffer<f32>,
    ghosts: Ghosts<F>,
}

/// The lower bounds of one query.
fn stride(targets: usize) -> usize {
    targets.div_ceil(panel_width()).next_multiple_of(panel_width() / 2)
}

impl<F: Real> TwinGhost<F> {
    /// The number of bounds, and the most memory in use.
    pub fn size(queries: usize, targets: usize, dim: usize) -> (usize, usize) {
        let (panels, stride) = (targets.div_ceil(panel_width()), stride(targets));
        let kept = TwinRows::bytes(queries, dim)
            + 3 * footprint(4 * queries)
            + footprint(4 * queries * stride);
        let moving = Ghosts::<F>::bytes(targets, dim)
            + TwinRows::bytes(targets, dim)
            + Panels::bytes(targets, dim)
            + 8 * targets;
        let task = 2 * TASK * panels * (2 + size_of::<Close>());
        (queries * (panels + 1), kept + moving + rayon::current_num_threads() * task)
    }
}

impl<F: Real> Searcher<F> for TwinGhost<F> {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        paired::measure_labels(self, job, sink)
    }

    fn labels(&mut self, job: &Job<F>) -> Option<(&[u32], Work)> {
        self.0.take_if(|state| {
            state.queries != job.queries.stamp()
                || state.ghosts.ordered().len() != job.targets.len()
        });
        let mut afresh = self.0.is_none();
        let state = self.0.get_or_insert_with(|| State::new(job));
        let moved = state.ghosts.stamp != job.targets.stamp();
        if moved && !state.ghosts.follow(job.targets) {
            (state.ghosts, afresh) = (Ghosts::new(job.targets, panel_width()), true);
        }
        let work = if afresh || moved { state.step(job, afresh) } else { Work::default() };
        Some((&state.labels, work))
    }
}

impl<F: Real> State<F> {
    fn new(job: &Job<F>) -> Self {
        let (queries, frame) = (job.queries.len(), Frame::new(&[job.queries]));
        Self {
            queries: job.queries.stamp(),
            twins: TwinRows::new(&frame, job.queries.as_slice(), false),
            frame,
            owners: Buffer::zeroed(queries),
            labels: Buffer::zeroed(queries),
            lower: Buffer::zeroed(queries * stride(job.targets.len())),
            upper: Buffer::zeroed(queries),
            ghosts: Ghosts::new(job.targets, panel_width()),
        }
    }

    fn step(&mut self, job: &Job<F>, afresh: bool) -> Work {
        let (frame, twins, ghosts) = (&self.frame, &self.twins, &self.ghosts);
        let places: Vec<u32> = (0..job.targets.len() as u32).collect();
        let panels =
            Panels::new(&TwinRows::new(frame, ghosts.ordered().points, false), &places, job.dim());
        let in_steps = |drifts: &[F]| {
            drifts
                .iter()
                .map(|&drift| if drift == F::ZERO { 0.0 } else { frame.above(drift).min(f32::MAX) })
                .collect()
        };
        let (drifts, panel_drifts) = (in_steps(&ghosts.drifts), in_steps(&ghosts.group_drifts));
        let step = Step {
            job,
            frame,
            twins,
            ghosts,
            panels,
            drifts,
            panel_drifts,
            afresh,
            stride: stride(places.len()),
        };
        let bounds =
            self.lower.par_chunks_mut(TASK * step.stride).zip(self.upper.par_chunks_mut(TASK));
        let tasks = bounds
            .zip(self.owners.par_chunks_mut(TASK).zip(self.labels.par_chunks_mut(TASK)))
            .enumerate();
        let work = tasks.map_init(
            Scratch::default,
            |scratch, (index, ((lower, upper), (owners, labels)))| {
                let mut task = Task {
                    step: &step,
                    first: index * TASK,
                    lower,
                    upper,
                    owners,
                    labels,
                    scratch,
                    work: Work::default(),
                };
                dispatch!(simd => task.run(simd));
                task.work
            },
        );
        work.sum::<Work>() + Work { landmark_distances: 2 * places.len() as u64, ..Work::default() }
    }
}

/// What all tasks share in one search.
struct Step<'a, F: Real> {
    job: &'a Job<'a, F>,
    frame: &'a Frame<F>,
    twins: &'a TwinRows,
    ghosts: &'a Ghosts<F>,
    panels: Panels,
    drifts: Vec<f32>,
    panel_drifts: Vec<f32>,
    afresh: bool,
    stride: usize,
}

/// A panel that may hold a query's closest target, with a bound from below for each of its targets.
struct Close {
    lower: [f32; MAX_PANEL],
    panel: usize,
    /// The same query's previous one.
    next: u32,
}

#[derive(Default)]
struct Scratch {
    /// For each panel, the queries to measure against it.
    due: Vec<Vec<u16>>,
    /// The queries whose bounds crossed.
    open: Vec<u16>,
    close: Vec<Close>,
    /// Each query's last entry in `close`.
    last: Vec<u32>,
}

struct Task<'a, F: Real> {
    step: &'a Step<'a, F>,
    first: usize,
    lower: &'a mut [f32],
    upper: &'a mut [f32],
    owners: &'a mut [u32],
    labels: &'a mut [u32],
    scratch: &'a mut Scratch,
    work: Work,
}

impl<F: Real> Task<'_, F> {
    #[inline(always)]
    fn run<S: Dot>(&mut self, simd: S) {
        let (step, half) = (self.step, S::f32s::LEN);
        self.scratch.due.resize_with(step.panels.len(), Vec::new);
        self.scratch.open.clear();
        self.scratch.close.clear();
        self.scratch.last.clear();
        self.scratch.last.resize(TASK, NONE);

        // The own panel goes first: it tightens the bound that the other panels must beat.
        for (query, lower) in self.lower.chunks_exact_mut(step.stride).enumerate() {
            let (upper, owner) = (&mut self.upper[query], self.owners[query] as usize);
            *upper = (*upper + step.drifts[owner]) * UP;
            if step.afresh {
                *upper = f32::MAX;
                lower[step.panels.len()..].fill(f32::INFINITY);
                lower[..step.panels.len()].fill(0.0);
            }
            let mut least = S::f32s::splat(simd, f32::INFINITY);
            for (lower, drifts) in
                lower.chunks_exact_mut(half).zip(step.panel_drifts.chunks_exact(half))
            {
                let shrunk =
                    S::f32s::from_slice(simd, lower) * DOWN - S::f32s::from_slice(simd, drifts);
                shrunk.store_slice(lower);
                least = least.min(shrunk);
            }
            *upper = upper.min(f32::MAX);
            if least.simd_le(*upper).any_true() {
                self.scratch.open.push(query as u16);
                self.scratch.due[owner / (2 * half)].push(query as u16);
                lower[owner / (2 * half)] = f32::INFINITY;
            }
        }
        self.measure_due(simd);
        for &query in &self.scratch.open {
            let upper = self.upper[usize::from(query)];
            for (vector, lower) in self.lower[usize::from(query) * step.stride..][..step.stride]
                .chunks_exact(half)
                .enumerate()
            {
                for panel in ones(S::f32s::from_slice(simd, lower).simd_le(upper).to_bitmask()) {
                    self.scratch.due[vector * half + panel].push(query);
                }
            }
        }
        self.measure_due(simd);
        for at in 0..self.scratch.open.len() {
            self.settle(simd, self.scratch.open[at].into());
        }
    }

    #[inline(always)]
    fn measure_due<S: Dot>(&mut self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            || {
                for panel in 0..self.step.panels.len() {
                    let mut due = std::mem::take(&mut self.scratch.due[panel]);
                    let (full, rest) = due.as_chunks::<QUERIES>();
                    for queries in full {
                        self.measure(simd, panel, queries);
                    }
                    for query in rest {
                        self.measure(simd, panel, &[*query]);
                    }
                    self.work.twin_distances += (due.len() * 2 * S::f32s::LEN) as u64;
                    due.clear();
                    self.scratch.due[panel] = due;
                }
            },
        );
    }

    #[inline(always)]
    fn measure<S: Dot, const N: usize>(&mut self, simd: S, panel: usize, queries: &[u16; N]) {
        let (step, half, twin) = (self.step, S::f32s::LEN, self.step.twins.lookup());
        let mut runs = [&[][..]; N];
        for (run, &query) in runs.iter_mut().zip(queries) {
            *run = twin(self.first + usize::from(query)).runs;
        }
        for (measures, &query) in
            step.panels.lookup()(panel).measure(simd, &runs, false).iter().zip(queries)
        {
            let query = usize::from(query);
            let twin = twin(self.first + query);
            let residuals = twin.residual + step.panels.residuals[panel];
            let (low, high) = step
                .frame
                .bounds(measures[0].min(measures[1]).reduce_min() + twin.square, residuals);
            self.lower[query * step.stride + panel] = low;
            if low <= self.upper[query] {
                self.upper[query] = self.upper[query].min(high);
                // Until it is settled, nothing else brings this panel back.
                self.lower[query * step.stride + panel] = f32::INFINITY;
                let mut lower = [f32::INFINITY; MAX_PANEL];
                for (measures, lower) in measures.iter().zip(lower.chunks_exact_mut(half)) {
                    ((*measures + twin.square).to_float::<S::f32s>().sqrt() * step.frame.down
                        - residuals)
                        .store_slice(lower);
                }
                lower[step.ghosts.group(panel).len()..2 * half]
                    .iter_mut()
                    .for_each(|padding| *padding = f32::INFINITY);
                let next = std::mem::replace(
                    &mut self.scratch.last[query],
                    self.scratch.close.len() as u32,
                );
                self.scratch.close.push(Close { lower, panel, next });
            }
        }
    }

    /// Finds a query's closest target in its close panels, and renews their bounds.
    #[inline(always)]
    fn settle<S: Dot>(&mut self, simd: S, query: usize) {
        let (step, width, upper) = (self.step, 2 * S::f32s::LEN, self.upper[query]);
        let (ghosts, close, last) =
            (step.ghosts.ordered(), &mut self.scratch.close, self.scratch.last[query]);
        let (mut candidates, mut entry) = (0, last);
        while let Some(close) = close.get(entry as usize) {
            candidates += at_most(simd, &close.lower, upper).count_ones();
            entry = close.next;
        }

        let (point, mut best, mut entry) =
            (step.job.queries.row(self.first + query), (F::INFINITY, 0, 0), last);
        while let Some(close) = close.get_mut(entry as usize) {
            for lane in ones(at_most(simd, &close.lower, upper)) {
                let place = close.panel * width + lane;
                let mut exact = F::ZERO;
                if candidates > 1 && close.lower[lane] > self.upper[query] {
                    continue;
                } else if candidates > 1 {
                    exact = distance(simd, point, ghosts.point(place));
                    close.lower[lane] = step.frame.below(exact);
                    self.upper[query] = self.upper[query].min(step.frame.above(exact));
                    self.work.distances += 1;
                }
                if (exact, ghosts.rows[place]) < (best.0, best.1) {
                    best = (exact, ghosts.rows[place], place);
                }
            }
            entry = close.next;
        }
        (self.labels[query], self.owners[query]) = (best.1, best.2 as u32);

        let mut entry = last;
        while let Some(close) = close.get(entry as usize) {
            let own = if close.panel == best.2 / width { 1 << (best.2 % width) } else { 0 };
            let mut least = S::f32s::splat(simd, f32::INFINITY);
            for (half, lower) in close.lower[..width].chunks_exact(width / 2).enumerate() {
                let is_own = S::mask32s::from_bitmask(simd, own >> (half * width / 2));
                least = is_own.select(least, least.min(S::f32s::from_slice(simd, lower)));
            }
            self.lower[query * step.stride + close.panel] = least.reduce_min();
            entry = close.next;
        }
    }
}

/// A bit for each of a panel's bounds that is at most `limit`.
#[inline(always)]
fn at_most<S: Simd>(simd: S, bounds: &[f32; MAX_PANEL], limit: f32) -> u64 {
    const { assert!(MAX_PANEL == 2 * MAX_LANES) };
    let half = S::f32s::LEN;
    let (low, high) = (
        S::f32s::from_slice(simd, &bounds[..half]),
        S::f32s::from_slice(simd, &bounds[half..2 * half]),
    );
    low.simd_le(limit).to_bitmask() | high.simd_le(limit).to_bitmask() << half
}
