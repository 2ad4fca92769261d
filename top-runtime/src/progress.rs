//! How far the work of this process has come, for a progress bar on another thread.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

static IS_WATCHED: AtomicBool = AtomicBool::new(false);
static LOOP: Gauge = Gauge::new();
static SEARCH: Gauge = Gauge::new();

/// The state of the outermost loop and search. Fields are 0 where none is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The round of the loop, from 1.
    pub round: u64,
    /// The loop's limit.
    pub rounds: u64,
    /// The queries that the search has found pairs for.
    pub done: u64,
    /// All its queries.
    pub queries: u64,
}

impl Progress {
    /// Makes later loops and searches count their progress, which they otherwise do not.
    pub fn watch() {
        IS_WATCHED.store(true, Relaxed);
    }

    /// The present state.
    pub fn now() -> Self {
        let [round, rounds, done, queries] =
            [&LOOP.done, &LOOP.total, &SEARCH.done, &SEARCH.total].map(|count| count.load(Relaxed));
        Self { round, rounds, done, queries }
    }
}

#[derive(Debug)]
struct Gauge {
    done: AtomicU64,
    /// 0 while no task holds the gauge.
    total: AtomicU64,
}

impl Gauge {
    const fn new() -> Self {
        Self { done: AtomicU64::new(0), total: AtomicU64::new(0) }
    }

    fn claim(&'static self, total: u64) -> Task {
        let is_wanted = IS_WATCHED.load(Relaxed) && total > 0;
        let is_won = is_wanted && self.total.compare_exchange(0, total, Relaxed, Relaxed).is_ok();
        Task(is_won.then_some(self))
    }
}

/// A loop or a search, which counts its steps if it is watched and is the outermost of its kind.
#[derive(Debug)]
pub(crate) struct Task(Option<&'static Gauge>);

impl Task {
    pub fn of_loop(rounds: u64) -> Self {
        LOOP.claim(rounds)
    }

    pub fn of_search(queries: usize) -> Self {
        SEARCH.claim(queries as u64)
    }

    pub fn advance(&self, steps: usize) {
        self.0.inspect(|gauge| _ = gauge.done.fetch_add(steps as u64, Relaxed));
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0
            .inspect(|gauge| [&gauge.done, &gauge.total].iter().for_each(|n| n.store(0, Relaxed)));
    }
}
