//! The pairs of some queries, on their way from a kernel to a result.

use crate::{
    simd::{MAX_LANES, Real},
    tuning::INSERTED_MAX_K,
};

/// Receives batches, from any thread. Each query comes once, with all its pairs in order.
pub type Sink<'a, F> = dyn Fn(&Batch<F>) + Sync + 'a;

/// A batch is handed on at this size, while it is still in the first-level cache.
const FULL: usize = 2048;

/// Queries with their pairs. When only counts are wanted, the pairs may be missing.
#[derive(Clone, Default)]
pub struct Batch<F> {
    /// Each query's row and its number of pairs.
    pub queries: Vec<[u32; 2]>,
    pub targets: Vec<u32>,
    pub distances: Vec<F>,
}

impl<F: Real> Batch<F> {
    /// The most that a batch holds when no query has more than `pairs`, spare capacity included.
    pub fn bytes(pairs: usize) -> usize {
        2 * (FULL * 8 + (FULL + pairs.max(MAX_LANES * INSERTED_MAX_K)) * (4 + size_of::<F>()))
    }

    /// Lets `fill` use a new batch, and hands on what it leaves there.
    #[inline(always)]
    pub fn filling<T>(sink: &Sink<F>, fill: impl FnOnce(&mut Self) -> T) -> T {
        let mut batch = Self::default();
        let result = fill(&mut batch);
        batch.flush(sink);
        result
    }

    /// Adds a query, and hands the batch on if it is full.
    #[inline(always)]
    pub fn push(
        &mut self,
        query: u32,
        pairs: impl Iterator<Item = (u32, F)> + Clone,
        sink: &Sink<F>,
    ) {
        let before = self.targets.len();
        self.targets.extend(pairs.clone().map(|(target, _)| target));
        self.distances.extend(pairs.map(|(_, distance)| distance));
        self.close(&[query], self.targets.len() - before, sink);
    }

    /// Room for `pairs` more pairs, to be written in place.
    #[inline(always)]
    pub fn reserve(&mut self, pairs: usize) -> (&mut [u32], &mut [F]) {
        let start = self.targets.len();
        self.targets.resize(start + pairs, 0);
        self.distances.resize(start + pairs, F::ZERO);
        (&mut self.targets[start..], &mut self.distances[start..])
    }

    /// Drops the last `pairs` of that room.
    #[inline(always)]
    pub fn give_back(&mut self, pairs: usize) {
        self.targets.truncate(self.targets.len() - pairs);
        self.distances.truncate(self.targets.len());
    }

    /// Adds queries with `count` pairs each, which are in place already or are not wanted.
    #[inline(always)]
    pub fn close(&mut self, queries: &[u32], count: usize, sink: &Sink<F>) {
        self.queries.extend(queries.iter().map(|&query| [query, count as u32]));
        if self.targets.len().max(self.queries.len()) >= FULL {
            self.flush(sink);
        }
    }

    pub fn flush(&mut self, sink: &Sink<F>) {
        if !self.queries.is_empty() {
            sink(self);
        }
        self.queries.clear();
        self.targets.clear();
        self.distances.clear();
    }

    /// Whether there is more here than counts.
    pub fn has_pairs(&self) -> bool {
        !self.targets.is_empty()
    }

    /// Each query with its targets and distances.
    pub fn lists(&self) -> impl Iterator<Item = (usize, &[u32], &[F])> {
        let mut end = 0;
        self.queries.iter().map(move |&[query, count]| {
            let start = end;
            end += count as usize;
            (query as usize, &self.targets[start..end], &self.distances[start..end])
        })
    }
}
