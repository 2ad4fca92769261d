//! Gathers a result in which no query has more than one pair.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::Run;
use crate::{Pairs, Result, buffer::Buffer, pairs::Layout, simd::Real};

/// Each pair goes to its query's own place, and then the gaps are closed.
pub fn at_most_one<F: Real>(queries: usize, run: &mut Run<F>) -> Result<Pairs<F>> {
    let (mut target, mut distance) = (Buffer::<u32>::zeroed(queries), Buffer::<F>::zeroed(queries));
    let (marks, lengths) = (target.shared::<AtomicU32>(), distance.shared::<F::Atomic>());
    run(false, &|batch| {
        let matched = batch.queries.iter().filter(|[_, count]| *count > 0);
        for ((&[query, _], &target), distance) in matched.zip(&batch.targets).zip(&batch.distances)
        {
            // Until the gaps are closed, 0 stands for no target.
            marks[query as usize].store(target + 1, Relaxed);
            distance.store(&lengths[query as usize]);
        }
    })?;
    let (targets, distances, mut len) = (&mut *target, &mut *distance, 0);
    let starts = (0..=queries).map(|query| {
        let (start, mark) = (len, targets.get(query).copied().unwrap_or(0));
        if mark > 0 {
            (targets[len], distances[len], len) = (mark - 1, distances[query], len + 1);
        }
        start
    });
    let layout = Layout::Ragged(starts.collect());
    target.truncate(len);
    distance.truncate(len);
    Ok(Pairs::new(layout, target, distance))
}
