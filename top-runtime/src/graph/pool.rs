//! Working memory that is as large as the graph, and so must outlive a search.

use std::sync::{
    Mutex,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use crate::lock::lock;

/// Threads beyond this many share their shelves.
const SHELVES: usize = 64;

/// On a cache line of its own, so that threads do not slow each other.
#[repr(align(128))]
struct Shelf<T>(Mutex<Vec<Box<T>>>);

/// Values that threads borrow in turn.
pub(super) struct Pool<T>(Vec<Shelf<T>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self((0..SHELVES).map(|_| Shelf(Mutex::default())).collect())
    }
}

impl<T: Default> Pool<T> {
    /// No lock is held during `job`, which may therefore wait for rayon.
    pub fn with<R>(&self, job: impl FnOnce(&mut T) -> R) -> R {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static SHELF: usize = THREADS.fetch_add(1, Relaxed) % SHELVES);
        let shelf = &self.0[SHELF.with(|&shelf| shelf)].0;
        let own = lock(shelf).pop();
        let any = || self.0.iter().find_map(|shelf| lock(&shelf.0).pop());
        let mut value = own.or_else(any).unwrap_or_default();
        let result = job(&mut value);
        lock(shelf).push(value);
        result
    }
}
