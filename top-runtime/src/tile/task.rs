//! One thread's run of tiles: its size, its memory and its loop.

use super::{Gauge, Rows, Squares, Tile, Walk, sketch::SKETCH_BYTES};
use crate::{
    Work,
    search::{Batch, Best, Job, Sink},
    simd::{MAX_LANES, Real, dispatch},
    tuning::{DENSE_FEW_QUERIES, has_network},
};

/// How many of `queries` to give each task: whole tiles, and several tasks for each thread.
pub fn task_size(queries: usize) -> usize {
    (queries / (8 * rayon::current_num_threads())).clamp(1, 1024).next_multiple_of(MAX_LANES)
}

/// The most queries that a task copies together.
pub const GATHERED: usize = 4 * MAX_LANES;

/// The working memory of all threads' tasks, when each of `queries` has at most `pairs` pairs.
pub fn task_bytes<F: Real>(queries: usize, dim: usize, pairs: usize) -> usize {
    let few = if queries <= DENSE_FEW_QUERIES { queries * Best::<F>::bytes(pairs) } else { 0 };
    let keeper = match has_network(pairs, queries) {
        true => MAX_LANES * pairs * 3 * size_of::<F>() + Batch::<F>::bytes(MAX_LANES * pairs),
        false => queries.min(MAX_LANES) * Best::<F>::bytes(pairs) + Batch::<F>::bytes(pairs),
    };
    let task =
        keeper + dim * (GATHERED + 2 * MAX_LANES) * size_of::<F>() + SKETCH_BYTES + (64 << 10);
    few + rayon::current_num_threads() * (task + few)
}

/// Searches for `queries` on this thread, `per_tile` at a time or as many as there are lanes.
pub fn run<F: Real>(
    job: &Job<F>,
    queries: Rows<F>,
    per_tile: usize,
    walk: &mut impl Walk<F>,
    sink: &Sink<F>,
) -> Work {
    run_by(Squares, job, queries, per_tile, walk, sink)
}

/// The same under any metric.
pub fn run_by<F: Real, G: Gauge<F>>(
    gauge: G,
    job: &Job<F>,
    queries: Rows<F>,
    per_tile: usize,
    walk: &mut impl Walk<F, G>,
    sink: &Sink<F>,
) -> Work {
    dispatch!(simd => {
        let (mut tile, mut batch) = (Tile::new(simd, gauge, job), Batch::default());
        let per_tile = per_tile.min(tile.width());
        for start in (0..queries.len()).step_by(per_tile) {
            tile.load(queries.slice(start..queries.len().min(start + per_tile)));
            walk.walk(&mut tile, start);
            tile.emit(&mut batch, sink);
        }
        batch.flush(sink);
        tile.work
    })
}
