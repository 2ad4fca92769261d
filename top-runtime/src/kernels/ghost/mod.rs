//! The paper's definitions for sets that move, for any relation.
//!
//! With ghosts q′ and t′, d(q, t) lies within d(q, q′) + d(t, t′) of d(q′, t′): each query keeps a
//! bound for each group of targets, loosened by the drift. With the query's previous best target L,
//! d(q, t) lies within d(q, L) of d(L, t): that is Tset, and needs a table between the targets.

mod visit;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::{
    Points, Work,
    buffer::{Buffer, footprint},
    euclidean::{Outward, distance},
    index::{ghosts::Ghosts, hierarchy::Hierarchy},
    search::{Job, Searcher, Sink},
    simd::{MAX_LANES, NO_ROW, Real, dispatch, width},
    tile::{self, Rows},
};
use visit::Visit;

/// Which landmarks are in use. A move of a set that has no ghosts drops all bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Marks {
    pub query_ghosts: bool,
    pub target_ghosts: bool,
    pub target_set: bool,
    /// The targets that share a bound: 1 with one level.
    pub group_size: usize,
}

impl Marks {
    fn keeps_bounds(self) -> bool {
        self.query_ghosts || self.target_ghosts
    }
}

pub struct Ghost<F: Real> {
    marks: Marks,
    state: Option<State<F>>,
}

struct State<F: Real> {
    /// The queries at the last search, and their order in tiles.
    queries: Points<'static, F>,
    order: Buffer<u32>,
    targets: Ghosts<F>,
    /// For each tile, the lanes' last thresholds and then their bounds for each group. All are
    /// negated when far targets are wanted, so that they bound from below.
    bounds: Buffer<F>,
    /// For each target's row and each group, the best distance between them, likewise negated.
    between: Buffer<F>,
    /// Each query's best target at the last search.
    best: Buffer<u32>,
}

impl<F: Real> Ghost<F> {
    pub fn new(marks: Marks) -> Self {
        Self { marks, state: None }
    }

    /// The number of stored bounds, and the most memory in use apart from the tiles'.
    pub fn size(queries: usize, targets: usize, dim: usize, marks: Marks) -> (usize, usize) {
        let (groups, float) = (targets.div_ceil(marks.group_size), size_of::<F>());
        let (kept, between) = (
            usize::from(marks.keeps_bounds()) * groups,
            usize::from(marks.target_set) * targets * groups,
        );
        let tables = footprint((queries + MAX_LANES).saturating_mul((kept + 1) * float))
            .saturating_add(footprint(between.saturating_mul(float)));
        let scratch =
            groups * (2 * dim * float + rayon::current_num_threads() * (MAX_LANES * float + 1));
        let rest = queries * (dim * float + 4)
            + 2 * footprint(4 * queries)
            + Ghosts::<F>::bytes(targets, dim)
            + scratch;
        (
            queries * kept + between,
            tables.saturating_add(rest + Hierarchy::<F>::bytes(queries, dim).1),
        )
    }
}

impl<F: Real> State<F> {
    fn new(job: &Job<F>, marks: Marks) -> Self {
        let order = Hierarchy::new(job.queries).into_order();
        let targets = Ghosts::new(job.targets, marks.group_size);
        let kept = usize::from(marks.keeps_bounds()) * targets.groups();
        let bounds = Buffer::zeroed(order.len().next_multiple_of(width::<F>()) * (kept + 1));
        let (queries, best) =
            (job.queries.view().into_owned(), Buffer::filled(order.len(), NO_ROW));
        Self { queries, order, targets, bounds, between: Buffer::default(), best }
    }

    /// Brings the targets up to date, unless the bounds cannot follow what has happened.
    fn follow(&mut self, job: &Job<F>, marks: Marks) -> bool {
        let moved = [
            self.queries.stamp() != job.queries.stamp(),
            self.targets.stamp != job.targets.stamp(),
        ];
        if moved[1] {
            self.between = Buffer::default();
        }
        let unforeseen = marks.keeps_bounds()
            && (moved[0] && !marks.query_ghosts || moved[1] && !marks.target_ghosts);
        !unforeseen && self.queries.len() == job.queries.len() && self.targets.follow(job.targets)
    }

    fn measure_between(&mut self, job: &Job<F>) {
        let (ghosts, outward) = (&self.targets, Outward::<F>::new(job.dim()));
        self.between = Buffer::zeroed(job.targets.len() * ghosts.groups());
        self.between.par_chunks_mut(ghosts.groups()).zip(job.targets.as_slice().par_chunks(job.dim())).for_each(|(row, mark)| {
            dispatch!(simd => for (group, best) in row.iter_mut().enumerate() {
                *best = F::INFINITY;
                for target in ghosts.group(group).points.chunks_exact(job.dim()) {
                    let length = distance(simd, mark, target);
                    *best = best.lesser(if job.goal.far { -outward.above(length) } else { outward.below(length) });
                }
            });
        });
    }
}

impl<F: Real> Searcher<F> for Ghost<F> {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        let (marks, mut work, targets) = (self.marks, Work::default(), job.targets.len() as u64);
        self.state.take_if(|state| !state.follow(job, marks));
        let first = self.state.is_none();
        let state = self.state.get_or_insert_with(|| State::new(job, marks));
        work.landmark_distances += u64::from(marks.target_ghosts && !first) * targets;
        if marks.target_set && !first && state.between.is_empty() {
            state.measure_between(job);
            work.landmark_distances += targets * targets;
        }
        let boxes = (first && marks.group_size > 1).then(|| state.targets.boxes());
        let (size, stride) = (
            tile::task_size(state.order.len()).min(tile::GATHERED),
            state.bounds.len() / state.order.len().next_multiple_of(width::<F>()),
        );
        let best = state.best.shared::<AtomicU32>();
        let tasks =
            state.order.par_chunks(size).zip(state.bounds.par_chunks_mut(size * stride)).map(
                |(rows, bounds)| {
                    let (query_ghosts, targets, between, boxes) =
                        (&state.queries, &state.targets, &*state.between, boxes.as_deref());
                    let outward = Outward::new(job.dim());
                    let mut visit = Visit {
                        job,
                        marks,
                        first,
                        query_ghosts,
                        targets,
                        between,
                        boxes,
                        best,
                        bounds,
                        stride,
                        outward,
                    };
                    tile::run(
                        job,
                        Rows { points: &job.queries.gather(rows), rows, dim: job.dim() },
                        MAX_LANES,
                        &mut visit,
                        &|batch| {
                            if batch.has_pairs() {
                                batch.lists().for_each(|(query, targets, _)| {
                                    best[query].store(*targets.first().unwrap_or(&NO_ROW), Relaxed)
                                });
                            }
                            sink(batch);
                        },
                    )
                },
            );
        work += tasks.sum();
        if state.queries.stamp() != job.queries.stamp() {
            state.queries.copy_from(job.queries);
        }
        work
    }
}
