//! Every distance. It rests on no inequality, copies neither set, and is what all other plans must equal.

use std::{ops::Range, sync::Mutex};

use fearless_simd::Simd;
use rayon::prelude::*;

use crate::{
    Work,
    search::{Batch, Best, Job, Searcher, Sink},
    simd::{MAX_LANES, Real, dispatch},
    tile::{self, Gauge, Rows, Squares, Tile, Walk},
    tuning::{DENSE_FEW_QUERIES, DENSE_SHARE_VALUES, DENSE_TILES_FROM},
};

/// The targets whose row numbers are spelled out at one time.
const RUN: usize = 256;

pub struct Dense;

impl<F: Real> Searcher<F> for Dense {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        dense_search(Squares, job, sink)
    }
}

pub fn dense_search<F: Real>(gauge: impl Gauge<F>, job: &Job<F>, sink: &Sink<F>) -> Work {
    let (queries, targets) = (job.queries.len(), job.targets.len());
    let share =
        targets.div_ceil(rayon::current_num_threads()).max(DENSE_SHARE_VALUES / job.dim() + 1);
    if queries <= DENSE_FEW_QUERIES && share < targets && job.goal.k.is_some() {
        return share_out_targets(gauge, job, share, sink);
    }
    let size = tile::task_size(queries);
    let starts = (0..queries).into_par_iter().step_by(size);
    starts.map(|start| block(gauge, job, start..queries.min(start + size), 0..targets, sink)).sum()
}

/// Too few tiles would not keep the threads busy, so each takes `share` targets for all queries.
fn share_out_targets<F: Real>(
    gauge: impl Gauge<F>,
    job: &Job<F>,
    share: usize,
    sink: &Sink<F>,
) -> Work {
    let (queries, targets) = (job.queries.len(), job.targets.len());
    let merged = Mutex::new((0..queries).map(|_| Best::new(job.goal)).collect::<Vec<_>>());
    let merge = |batch: &Batch<F>| {
        let mut merged = merged.lock().expect("merging does not panic");
        for (query, rows, distances) in batch.lists() {
            rows.iter()
                .zip(distances)
                .for_each(|(&row, &distance)| merged[query].offer(row, distance));
        }
    };
    let starts = (0..targets).into_par_iter().step_by(share);
    let work = starts
        .map(|start| block(gauge, job, 0..queries, start..targets.min(start + share), &merge))
        .sum();
    let mut batch = Batch::default();
    for (query, mut best) in (0..).zip(merged.into_inner().expect("merging does not panic")) {
        batch.push(query, best.sorted(), sink);
    }
    batch.flush(sink);
    work
}

/// Searches among some targets for some queries, on this thread.
fn block<F: Real>(
    gauge: impl Gauge<F>,
    job: &Job<F>,
    queries: Range<usize>,
    targets: Range<usize>,
    sink: &Sink<F>,
) -> Work {
    let dim = job.dim();
    if queries.len() >= DENSE_TILES_FROM || job.goal.k.is_none() {
        let (points, rows) = (
            &job.queries.as_slice()[queries.start * dim..queries.end * dim],
            queries.map(|row| row as u32),
        );
        let mut walk = Everything { values: job.targets.as_slice(), targets };
        return tile::run_by(
            gauge,
            job,
            Rows { points, rows: &rows.collect::<Vec<_>>(), dim },
            MAX_LANES,
            &mut walk,
            sink,
        );
    }
    // So few queries would leave most of a tile's lanes idle.
    let mut batch = Batch::default();
    for query in queries.clone() {
        let (mut best, point) = (Best::new(job.goal), job.queries.row(query));
        dispatch!(simd => for run in scattered_runs(targets.clone()) {
            for (row, target) in run.clone().zip(job.targets.as_slice()[run.start * dim..].chunks_exact(dim)) {
                if !(job.distinct && row == query) {
                    best.offer(row as u32, gauge.reference(simd, point, target));
                }
            }
        });
        batch.push(query as u32, best.sorted(), sink);
    }
    batch.flush(sink);
    Work { distances: (queries.len() * targets.len()) as u64, ..Work::default() }
}

/// All of `rows`, in runs that are spread evenly from the start. In row order, sorted targets would
/// each beat the one before.
#[inline(always)]
fn scattered_runs(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let turns = rows.len().div_ceil(RUN).next_power_of_two();
    let starts = (0..turns)
        .map(move |turn| rows.start + RUN * (turn.reverse_bits() >> 1 >> turns.leading_zeros()));
    starts.filter(move |&start| start < rows.end).map(move |start| start..rows.end.min(start + RUN))
}

struct Everything<'a, F> {
    values: &'a [F],
    targets: Range<usize>,
}

impl<F: Real, G: Gauge<F>> Walk<F, G> for Everything<'_, F> {
    #[inline(always)]
    fn walk<S: Simd>(&mut self, tile: &mut Tile<S, F, G>, _: usize) {
        let (mut rows, dim) = ([0; RUN], tile.axes.len());
        for Range { start, end } in scattered_runs(self.targets.clone()) {
            rows.iter_mut().zip(start..end).for_each(|(to, row)| *to = row as u32);
            tile.scan(Rows {
                points: &self.values[start * dim..end * dim],
                rows: &rows[..end - start],
                dim,
            });
        }
    }
}
