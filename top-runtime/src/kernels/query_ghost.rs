//! The closest few targets when queries move.
//!
//! A query q that moved from its ghost q′ has d(q, t) ≥ d(q′, t) − d(q, q′). Each query keeps the
//! targets that were closest to its ghost, a few more than it wants, and the *reach* that all others
//! lay beyond. While its best among those is nearer than the reach less the move, nothing is
//! searched. Large steps would outrun any reach, so they descend the hierarchy for just the answer.

use std::sync::Mutex;

use fearless_simd::Simd;
use rayon::prelude::*;

use super::descend;
use crate::{
    Stamp, Work,
    buffer::{Buffer, footprint},
    euclidean::{Outward, distance, unrolled},
    index::hierarchy::{Hierarchy, Nodes},
    lock::lock,
    search::{Batch, Best, Goal, Job, Searcher, Sink},
    simd::{NO_ROW, Rank, Real, dispatch},
    tile::Squares,
    tile::{Rows, task_size},
    tuning::{SPARE_TARGETS, STEPS_IN_A_MARGIN, WATCHED_QUERIES},
};

/// Serves `closest` alone.
pub struct QueryGhost<F>(pub Option<State<F>>);

pub struct State<F> {
    targets: Hierarchy<F>,
    /// The queries' rows in tile order, which all below follow.
    order: Buffer<u32>,
    /// The distances of a plain descent just after they were ordered.
    ordered_work: Option<u64>,
    /// For each query its ghost and then its reach, which is 0 while it keeps nothing.
    ghosts: Buffer<F>,
    /// For each query the rows that it keeps, padded with [`NO_ROW`].
    kept: Buffer<u32>,
    watch: Watch<F>,
}

/// A few queries that stand for all.
struct Watch<F> {
    rows: Vec<u32>,
    stamp: Stamp,
    points: Vec<F>,
}

impl<F: Real> QueryGhost<F> {
    /// The number of reaches, and the most memory in use.
    pub fn size(queries: usize, targets: usize, dim: usize, k: usize) -> (usize, usize) {
        let (float, threads) = (size_of::<F>(), rayon::current_num_threads());
        let kept: usize = [4, (dim + 1) * float, (k + SPARE_TARGETS) * 4]
            .map(|each| footprint(queries * each))
            .iter()
            .sum();
        let tasks = (threads * task_size(queries) + WATCHED_QUERIES) * (2 * dim * float + 16)
            + threads * Batch::<F>::bytes(k + SPARE_TARGETS + 1);
        (
            queries,
            Hierarchy::<F>::bytes(targets, dim).1
                + Hierarchy::<F>::bytes(queries, dim).1
                + kept
                + tasks,
        )
    }
}

/// The search for what a query keeps, and for the first target beyond.
fn widened<'a, F: Real>(job: &Job<'a, F>) -> Job<'a, F> {
    let k = job.goal.k.map(|k| k + SPARE_TARGETS + 1);
    // A query with nothing in range gets its margin from a wider range.
    Job {
        goal: Goal { far: false, k, radius: job.goal.radius * F::from_f64(1.25) },
        counting: false,
        ..*job
    }
}

fn tile_order<F: Real>(job: &Job<F>) -> Buffer<u32> {
    Hierarchy::new(job.queries).into_order()
}

impl<F: Real> State<F> {
    fn new(job: &Job<F>, k: usize) -> Self {
        let (queries, (targets, order)) =
            (job.queries.len(), rayon::join(|| Hierarchy::new(job.targets), || tile_order(job)));
        let rows: Vec<u32> =
            order.iter().copied().step_by(queries.div_ceil(WATCHED_QUERIES)).collect();
        let watch = Watch { points: job.queries.gather(&rows), stamp: job.queries.stamp(), rows };
        let (ghosts, kept) = (
            Buffer::zeroed(queries * (job.dim() + 1)),
            Buffer::zeroed(queries * (k + SPARE_TARGETS)),
        );
        Self { targets, order, ordered_work: None, ghosts, kept, watch }
    }
}

impl<F: Real> Watch<F> {
    /// Whether most queries would stay within their reach for several steps like the last.
    fn steps_are_small(&mut self, job: &Job<F>, targets: Nodes<F>, work: &mut Work) -> bool {
        if std::mem::replace(&mut self.stamp, job.queries.stamp()) == self.stamp {
            return false;
        }
        let (before, wide) =
            (std::mem::replace(&mut self.points, job.queries.gather(&self.rows)), widened(job));
        let (now, margins) = (
            Rows { points: &self.points, rows: &self.rows, dim: job.dim() },
            Mutex::new(Vec::new()),
        );
        for at in 0..now.len() {
            *work += descend(Squares, &wide, now.slice(at..at + 1), None, targets, &|batch| {
                let last = |k: Option<usize>, radius| {
                    k.and_then(|k| batch.distances.get(k - 1).copied()).unwrap_or(radius)
                };
                let margin = last(wide.goal.k, wide.goal.radius)
                    - last(job.goal.k, job.goal.radius).lesser(job.goal.radius);
                lock(&margins).push(margin.to_f64());
            });
        }
        let (margins, mut small) = (lock(&margins), 0);
        dispatch!(simd => for (at, (before, &margin)) in before.chunks_exact(job.dim()).zip(&*margins).enumerate() {
            small += usize::from(STEPS_IN_A_MARGIN * distance(simd, before, now.point(at)).to_f64() < margin);
        });
        2 * small > margins.len()
    }
}

impl<F: Real> Searcher<F> for QueryGhost<F> {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        let (k, mut work) = (job.goal.k.expect("only `closest` gets this kernel"), Work::default());
        self.0.take_if(|state| {
            state.targets.stamp != job.targets.stamp() || state.order.len() != job.queries.len()
        });
        let state = self.0.get_or_insert_with(|| State::new(job, k));
        let (targets, size) = (state.targets.nodes(), task_size(state.order.len()));
        let keeping = state.watch.steps_are_small(job, targets, &mut work);
        let memory = state
            .ghosts
            .par_chunks_mut(size * (job.dim() + 1))
            .zip(state.kept.par_chunks_mut(size * (k + SPARE_TARGETS)));
        let tasks = state.order.par_chunks(size).zip(memory).with_max_len(1).map(
            |(rows, (ghosts, kept))| {
                let queries = Rows { points: &job.queries.gather(rows), rows, dim: job.dim() };
                if keeping {
                    search_from_ghosts(job, queries, ghosts, kept, targets, sink)
                } else {
                    descend(Squares, job, queries, None, targets, sink)
                }
            },
        );
        let searched: Work = tasks.sum();
        // Queries that go their own ways tear their tiles apart.
        if !keeping
            && searched.distances > 2 * *state.ordered_work.get_or_insert(searched.distances)
        {
            (state.order, state.ordered_work) = (tile_order(job), None);
            state.ghosts.fill(F::ZERO);
        }
        work + searched
    }
}

fn search_from_ghosts<F: Real>(
    job: &Job<F>,
    queries: Rows<F>,
    ghosts: &mut [F],
    kept: &mut [u32],
    targets: Nodes<F>,
    sink: &Sink<F>,
) -> Work {
    let (dim, each, mut batch) = (job.dim(), kept.len() / queries.len(), Batch::default());
    let (places, mut work) = dispatch!(simd => unrolled!(dim, answer_from_kept(simd, job, queries, ghosts, kept, &mut batch, sink)));
    let rows: Vec<u32> = places.iter().map(|&at| queries.rows[at]).collect();
    let points = job.queries.gather(&rows);

    // One thread's batches come in the order of its queries.
    let (wide, renewal) = (widened(job), Mutex::new((places.iter(), ghosts, kept, &mut batch)));
    work += descend(
        Squares,
        &wide,
        Rows { points: &points, rows: &rows, dim },
        None,
        targets,
        &|found| {
            let (places, ghosts, kept, batch) = &mut *lock(&renewal);
            for ((query, rows, distances), &at) in found.lists().zip(places) {
                let (ghost, reach) = ghosts[at * (dim + 1)..][..dim + 1].split_at_mut(dim);
                ghost.iter_mut().zip(queries.point(at)).for_each(|(ghost, &value)| *ghost = value);
                reach[0] = distances.get(each).copied().unwrap_or(wide.goal.radius);
                kept[at * each..][..each]
                    .iter_mut()
                    .enumerate()
                    .for_each(|(slot, row)| *row = *rows.get(slot).unwrap_or(&NO_ROW));
                let wanted = distances
                    .iter()
                    .take(each - SPARE_TARGETS)
                    .take_while(|&&distance| job.goal.admits(distance))
                    .count();
                batch.push(
                    query as u32,
                    rows.iter().copied().zip(distances[..wanted].iter().copied()),
                    sink,
                );
            }
        },
    );
    batch.flush(sink);
    work
}

/// Answers the queries that are still within their reach, and returns the places of the others.
#[inline(always)]
#[allow(clippy::too_many_arguments, reason = "`dim` must be an argument to become a constant")]
fn answer_from_kept<S: Simd, F: Real>(
    simd: S,
    job: &Job<F>,
    queries: Rows<F>,
    ghosts: &[F],
    kept: &[u32],
    batch: &mut Batch<F>,
    sink: &Sink<F>,
    dim: usize,
) -> (Vec<usize>, Work) {
    let (each, outward, targets) =
        (kept.len() / queries.len(), Outward::<F>::new(dim), job.targets.as_slice());
    let (mut best, mut others) = (Best::new(job.goal), Vec::new());
    let memory = ghosts.chunks_exact(dim + 1).zip(kept.chunks_exact(each));
    for (at, ((ghost, kept), point)) in memory.zip(queries.points.chunks_exact(dim)).enumerate() {
        let safe = outward.below(ghost[dim]) - outward.above(distance(simd, point, &ghost[..dim]));
        let mut least = job.goal.worst();
        best.clear();
        for &row in kept.iter().take_while(|&&row| row != NO_ROW) {
            let length = distance(simd, point, &targets[row as usize * dim..][..dim]);
            if job.goal.k == Some(1) {
                least = least.min(Rank::new(length, row))
            } else {
                best.offer(row, length)
            }
        }
        if outward.above(least.score().lesser(best.threshold())) >= safe {
            others.push(at);
        } else if job.goal.k == Some(1) {
            batch.push(
                queries.rows[at],
                (least.row() != NO_ROW).then_some((least.row(), least.score())).into_iter(),
                sink,
            );
        } else {
            batch.push(queries.rows[at], best.sorted(), sink);
        }
    }
    (
        others,
        Work {
            distances: kept.len() as u64,
            landmark_distances: queries.len() as u64,
            ..Work::default()
        },
    )
}
