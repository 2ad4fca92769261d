//! Sharing work among the threads of the current pool.

use std::{
    iter::Sum,
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Instant,
};

use rayon::prelude::*;

use crate::tuning::LINGER;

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

/// Keeps the pool's other threads looking for work until there has been none for [`LINGER`].
///
/// Rayon's sleep after a few microseconds, and waking one takes as long as a short step of a loop.
pub fn keep_awake() {
    static AWAKE: AtomicUsize = AtomicUsize::new(0);
    let Some(caller) = rayon::current_thread_index() else { return };
    if std::env::var_os("SPIN").is_none() {
        return;
    }
    if AWAKE.compare_exchange(0, rayon::current_num_threads(), Relaxed, Relaxed).is_err() {
        return;
    }
    rayon::spawn_broadcast(move |thread| {
        let mut busy = Instant::now();
        while thread.index() != caller && busy.elapsed() < LINGER {
            match rayon::yield_now() {
                Some(rayon::Yield::Executed) => busy = Instant::now(),
                _ => std::thread::yield_now(),
            }
        }
        AWAKE.fetch_sub(1, Relaxed);
    });
}
