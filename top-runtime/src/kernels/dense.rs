//! Every distance. It rests on no inequality, copies neither set, and is what all other plans must equal.

use fearless_simd::Simd;
use rayon::prelude::*;

use crate::{
    Points, Work,
    euclidean::distance,
    search::{Batch, Best, Job, Searcher, Sink},
    simd::{MAX_LANES, Real, dispatch},
    tile::{self, Rows, Tile, Walk},
    tuning::DENSE_TILES_FROM,
};

/// The targets whose row numbers are spelled out at one time.
const RUN: usize = 256;

pub struct Dense;

impl<F: Real> Searcher<F> for Dense {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        let (queries, dim) = (job.queries, job.dim());
        if queries.len() < DENSE_TILES_FROM && job.goal.k.is_some() {
            return (0..queries.len()).map(|query| lone(job, query, sink)).sum();
        }
        let size = tile::task_size(queries.len());
        let tasks = queries.as_slice().par_chunks(size * dim).enumerate().map(|(task, points)| {
            let rows: Vec<u32> =
                (task * size..).take(points.len() / dim).map(|row| row as u32).collect();
            tile::run(
                job,
                Rows { points, rows: &rows, dim },
                MAX_LANES,
                &mut Everything(job.targets),
                sink,
            )
        });
        tasks.sum()
    }
}

struct Everything<'a, F: Real>(&'a Points<'a, F>);

impl<F: Real> Walk<F> for Everything<'_, F> {
    #[inline(always)]
    fn walk<S: Simd>(&mut self, tile: &mut Tile<S, F>, _: usize) {
        let (mut rows, dim) = ([0; RUN], self.0.dim());
        for (run, points) in self.0.as_slice().chunks(RUN * dim).enumerate() {
            let rows = &mut rows[..RUN.min(self.0.len() - run * RUN)];
            for (at, row) in rows.iter_mut().enumerate() {
                *row = (run * RUN + at) as u32;
            }
            tile.scan(Rows { points, rows, dim });
        }
    }
}

/// One query, which would leave a tile's other lanes idle. The threads share out its targets.
fn lone<F: Real>(job: &Job<F>, query: usize, sink: &Sink<F>) -> Work {
    let (point, targets) = (job.queries.row(query), job.targets);
    let share = targets.len().div_ceil(rayon::current_num_threads()).max((1 << 16) / job.dim() + 1);
    let shares = targets.as_slice().par_chunks(share * job.dim()).enumerate().map(|(index, points)| {
        let mut best = Best::new(job.goal);
        dispatch!(simd => for (row, target) in (index * share..).zip(points.chunks_exact(job.dim())) {
            if !(job.distinct && row == query) {
                best.offer(row as u32, distance(simd, point, target));
            }
        });
        best
    });
    let merged = shares.reduce_with(|mut best, mut other| {
        other.sorted().for_each(|(row, distance)| best.offer(row, distance));
        best
    });
    let mut batch = Batch::default();
    batch.push(query as u32, merged.expect("there are targets").sorted(), sink);
    batch.flush(sink);
    Work { distances: targets.len() as u64, ..Work::default() }
}
