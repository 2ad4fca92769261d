//! Sharing work among the threads of the current pool.

use std::{iter::Sum, ops::Range};

use rayon::prelude::*;

/// Hands `0..len` to the threads in runs of `size`, and adds up what they return.
pub fn in_runs<T: Send + Sum>(
    len: usize,
    size: usize,
    task: &(dyn Fn(Range<usize>) -> T + Sync),
) -> T {
    let starts = (0..len).into_par_iter().step_by(size).with_max_len(1);
    starts.map(|start| task(start..len.min(start + size))).sum()
}

/// A size for such runs, at most `most`, with which all threads end together though items differ in cost.
pub fn uneven_run(len: usize, most: usize) -> usize {
    (len / (32 * rayon::current_num_threads())).clamp(1, most)
}
