//! Searches again, for more targets, where a query's first few did not settle its answer.

use std::{hash::BuildHasher, sync::Mutex};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Batch, Measure, Sink, search_once};
use crate::{Points, Result, Shape, Work, lock::lock, simd::Real};

/// Each round asks for this many times as many targets.
const GROWTH: usize = 4;

/// Hands on the answers that a batch settles, and returns its other queries. A list is all that the
/// query has if it is shorter than the given length.
pub type Settle<'a, F> = dyn Fn(&Batch<F>, usize) -> Vec<u32> + Sync + 'a;

/// Searches between some rows of a measure, and numbers them as the measure does.
pub fn search_among<F: Real>(
    measure: &dyn Measure<F>,
    [queries, targets]: [&[u32]; 2],
    like: &Shape,
    counting: bool,
    sink: &Sink<F>,
) -> Result<Work> {
    let sink = renumbering([queries, targets], sink);
    search_once(&*measure.select(queries, targets)?, like, like.keep, counting, &sink)
}

/// Turns places among some queries and targets into their rows.
pub fn renumbering<F: Real>([queries, targets]: [&[u32]; 2], sink: &Sink<F>) -> impl Fn(&Batch<F>) {
    move |batch| {
        sink(&Batch {
            queries: batch.queries.iter().map(|&[at, n]| [queries[at as usize], n]).collect(),
            targets: batch.targets.iter().map(|&at| targets[at as usize]).collect(),
            distances: batch.distances.clone(),
        });
    }
}

/// The next round's search among so many targets. Its rows are renumbered, so it cannot be `distinct`.
pub fn deeper(like: &Shape, targets: usize) -> Shape {
    let k = like.keep.k().unwrap_or(usize::MAX).saturating_mul(GROWTH);
    let keep = like.keep.with_k(if k > targets / GROWTH { targets } else { k });
    Shape { keep, distinct: false, ..*like }
}

/// Runs `search`, which asks for `k` of `targets` targets, and returns the queries left open.
pub fn round<F: Real>(
    k: usize,
    targets: usize,
    settle: &Settle<F>,
    search: impl FnOnce(&Sink<F>) -> Result<Work>,
) -> Result<(Vec<u32>, Work)> {
    let open = Mutex::new(Vec::new());
    let work = search(&|batch| {
        let left = settle(batch, if k < targets { k } else { usize::MAX });
        lock(&open).extend(left);
    })?;
    let mut open = std::mem::take(&mut *lock(&open));
    open.sort_unstable();
    Ok((open, work))
}

/// Searches among `targets` with ever larger multiples of the `k` of `like`, until no query is open.
pub fn deepen<F: Real>(
    measure: &dyn Measure<F>,
    mut open: Vec<u32>,
    targets: &[u32],
    like: &Shape,
    settle: &Settle<F>,
) -> Result<Work> {
    let (mut like, mut work) = (*like, Work::default());
    while !open.is_empty() {
        like = deeper(&like, targets.len());
        let k = like.keep.k().unwrap_or(usize::MAX);
        let search = |sink: &Sink<F>| search_among(measure, [&open, targets], &like, false, sink);
        let (left, more) = round(k, targets.len(), settle, search)?;
        (open, work) = (left, work + more);
    }
    Ok(work)
}

/// The rows of a set, but for those that follow `copies` equal ones, and so can win no tie.
pub fn first_copies<F: Real>(set: &Points<F>, copies: usize) -> Vec<u32> {
    // By hash: the first row that has it, and how many equal that row.
    let mut seen = FxHashMap::with_capacity_and_hasher(set.len(), FxBuildHasher);
    let is_early = |&row: &u32| {
        let hash = FxBuildHasher.hash_one(zerocopy::IntoBytes::as_bytes(set.row(row as usize)));
        let (first, count) = seen.entry(hash).or_insert((row, 0u32));
        let is_copy = set.row(*first as usize) == set.row(row as usize);
        *count += u32::from(is_copy);
        !is_copy || *count as usize <= copies
    };
    (0..set.len() as u32).filter(is_early).collect()
}
