//! Every distance. It rests on no inequality, copies neither set, and is what all other plans must equal.

use std::{ops::Range, sync::Mutex};

use fearless_simd::Simd;

use crate::{
    MIB, Work,
    euclidean::{square, wide_squares},
    lock::lock,
    search::{Batch, Best, Job, Searcher, Sink},
    simd::{MAX_LANES, Real, dispatch, prefetch},
    threads::in_runs,
    tile::{self, Gauge, Rows, Squares, Tile, Walk},
    tuning::{
        DENSE_CACHED_BYTES, DENSE_FEW_QUERIES, DENSE_SHARE_VALUES, DENSE_TILES_FROM,
        PREFETCHED_BYTES, dense_goes_along_rows, dense_least_task,
    },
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
    let size = tile::task_size(queries).max(dense_least_task(targets, job.dim()));
    in_runs(queries, size, &|run| block(gauge, job, run, 0..targets, sink))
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
        let mut merged = lock(&merged);
        for (query, rows, distances) in batch.lists() {
            rows.iter()
                .zip(distances)
                .for_each(|(&row, &distance)| merged[query].offer(row, distance));
        }
    };
    let work = in_runs(targets, share, &|run| block(gauge, job, 0..queries, run, &merge));
    hand_on(0, &mut lock(&merged), sink);
    work
}

/// Hands on the pairs of the queries from the `first`.
fn hand_on<F: Real>(first: usize, kept: &mut [Best<F>], sink: &Sink<F>) {
    Batch::filling(sink, |batch| {
        (first as u32..).zip(kept).for_each(|(query, best)| batch.push(query, best.sorted(), sink));
    });
}

/// Searches among some targets for some queries, on this thread.
fn block<F: Real, G: Gauge<F>>(
    gauge: G,
    job: &Job<F>,
    queries: Range<usize>,
    targets: Range<usize>,
    sink: &Sink<F>,
) -> Work {
    let dim = job.dim();
    if job.goal.k.is_some() && G::SQUARED && dense_goes_along_rows(job.queries.len(), dim) {
        return by_rows(job, queries, targets, sink, &|point, rows, distances| {
            dispatch!(simd => wide_distances(simd, point, rows, distances));
        });
    }
    if job.goal.k.is_some() && queries.len() < DENSE_TILES_FROM {
        return by_rows(job, queries, targets, sink, &|point, rows, distances| {
            dispatch!(simd => for (distance, row) in distances.iter_mut().zip(rows.chunks_exact(dim)) {
                *distance = gauge.reference(simd, point, row);
            });
        });
    }
    let points = &job.queries.as_slice()[queries.start * dim..queries.end * dim];
    let rows: Vec<_> = queries.map(|row| row as u32).collect();
    let mut walk = Everything { values: job.targets.as_slice(), targets };
    tile::run_by(gauge, job, Rows { points, rows: &rows, dim }, MAX_LANES, &mut walk, sink)
}

/// Writes the distances from a point to some rows.
type Distances<'a, F> = dyn Fn(&[F], &[F], &mut [F]) + 'a;

/// For queries too few to fill tiles. Each takes its turn at some targets while they are in cache.
fn by_rows<F: Real>(
    job: &Job<F>,
    queries: Range<usize>,
    targets: Range<usize>,
    sink: &Sink<F>,
    measure: &Distances<F>,
) -> Work {
    let (dim, values, mut distances) = (job.dim(), job.targets.as_slice(), [F::ZERO; RUN]);
    let mut kept: Vec<_> = queries.clone().map(|_| Best::new(job.goal)).collect();
    for (piece, next) in pieces(values, dim, targets.clone(), DENSE_CACHED_BYTES) {
        let mut next = next.chunks(next.len().div_ceil(queries.len()).max(1));
        let (rows, distances) =
            (&values[piece.start * dim..piece.end * dim], &mut distances[..piece.len()]);
        for (query, best) in queries.clone().zip(&mut kept) {
            prefetch(next.next().unwrap_or_default());
            measure(job.queries.row(query), rows, distances);
            best.offer_run(piece.start as u32, distances, job.distinct.then_some(query as u32));
        }
    }
    hand_on(queries.start, &mut kept, sink);
    Work { distances: (queries.len() * targets.len()) as u64, ..Work::default() }
}

/// Euclidean distances, with the lanes along the coordinates.
#[inline(always)]
fn wide_distances<S: Simd, F: Real>(simd: S, point: &[F], rows: &[F], distances: &mut [F]) {
    let (dim, (fours, rest)) = (point.len(), distances.as_chunks_mut::<4>());
    for (squares, rows) in fours.iter_mut().zip(rows.chunks_exact(4 * dim)) {
        *squares = wide_squares(simd, point, [0, 1, 2, 3].map(|at| &rows[at * dim..]));
    }
    for (last, row) in rest.iter_mut().rev().zip(rows.rchunks_exact(dim)) {
        *last = square(simd, point, row);
    }
    distances.iter_mut().for_each(|square| *square = square.sqrt());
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

/// Those runs in pieces of about so many `bytes`, each with the values of the next.
#[inline(always)]
fn pieces<F>(
    values: &[F],
    dim: usize,
    rows: Range<usize>,
    bytes: usize,
) -> impl Iterator<Item = (Range<usize>, &[F])> {
    let size = (bytes / (dim * size_of::<F>())).clamp(8, RUN) / 8 * 8;
    let cut = move |run: Range<usize>| {
        run.clone().step_by(size).map(move |at| at..run.end.min(at + size))
    };
    let mut pieces = scattered_runs(rows).flat_map(cut).peekable();
    std::iter::from_fn(move || {
        let (piece, next) = (pieces.next()?, pieces.peek().cloned().unwrap_or_default());
        Some((piece, &values[next.start * dim..next.end * dim]))
    })
}

struct Everything<'a, F> {
    values: &'a [F],
    targets: Range<usize>,
}

impl<F: Real, G: Gauge<F>> Walk<F, G> for Everything<'_, F> {
    #[inline(always)]
    fn walk<S: Simd>(&mut self, tile: &mut Tile<S, F, G>, _: usize) {
        let (mut rows, dim) = ([0; RUN], tile.axes.len());
        let is_uncached = self.targets.len() * dim * size_of::<F>() > MIB;
        for (Range { start, end }, next) in
            pieces(self.values, dim, self.targets.clone(), 2 * PREFETCHED_BYTES)
        {
            if is_uncached {
                prefetch(next);
            }
            rows.iter_mut().zip(start..end).for_each(|(to, row)| *to = row as u32);
            tile.scan(Rows {
                points: &self.values[start * dim..end * dim],
                rows: &rows[..end - start],
                dim,
            });
        }
    }
}
