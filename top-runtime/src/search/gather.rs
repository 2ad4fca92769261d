//! From batches to results: pairs, counts and sums.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{Batch, Request, Sink, spool::Spool};
use crate::{
    Error, PairBlock, Pairs, Result, Shape, Work,
    buffer::Buffer,
    memory,
    pairs::Layout,
    periodic::Images,
    plan::expected_pairs,
    simd::{Real, prefetch},
    threads::in_runs,
    tile::task_size,
};

/// Runs the search into a sink. With `true`, counts are enough.
pub type Run<'a, F> = dyn FnMut(bool, &Sink<F>) -> Result<()> + 'a;

/// The terms of a fused sum.
pub type Term<'a> = dyn Fn(&PairBlock, &mut [f64]) + Sync + 'a;

/// Refuses a result that this machine cannot hold.
pub fn require_room<F>(pairs: usize) -> Result<()> {
    let (needs, limit) = (pairs.saturating_mul(4 + size_of::<F>()), memory::result_limit());
    if needs > limit {
        Err(Error::ResultTooLarge { pairs: pairs as u64, needs, limit })
    } else {
        Ok(())
    }
}

/// A request's pairs, in the way that suits what is known of their number.
pub fn pairs<F: Real>(request: &Request<F>, run: &mut Run<F>, spare: usize) -> Result<Pairs<F>> {
    let (shape, spare) = (request.question.shape::<F>(), spare.min(memory::result_limit() / 2));
    let (queries, k) = (shape.queries, shape.goal::<F>().k);
    if let Some(each) = request.question.pairs_each() {
        return laid_out(Layout::Even { queries, each }, run);
    }
    if k == Some(1) {
        return super::single::at_most_one(queries, run);
    }
    // Counting first takes groups whole, so a result that cannot be held is refused early.
    let overflows = |pairs: f64| pairs * (4 + size_of::<F>()) as f64 > spare as f64;
    // In a periodic space it is also cheaper than holding the pairs twice.
    let counts_first = || {
        shape.periodic
            || !shape.paired
                && overflows(queries as f64 * shape.targets as f64)
                && request.measure.job(&shape).is_some_and(|job| overflows(expected_pairs(&job)))
    };
    if k.is_none() && counts_first() {
        return laid_out(Layout::of_counts(&counts(queries, run)?), run);
    }
    ragged(queries, spare, run)
}

/// Pairs whose places are known beforehand go straight there.
fn laid_out<F: Real>(layout: Layout, run: &mut Run<F>) -> Result<Pairs<F>> {
    let pairs = layout.pairs();
    require_room::<F>(pairs)?;
    let (mut target, mut distance) =
        (Buffer::<u32>::zeroed_for_threads(pairs), Buffer::<F>::zeroed_for_threads(pairs));
    let (all_targets, all_distances) =
        (target.shared::<AtomicU32>(), distance.shared::<F::Atomic>());
    run(false, &|batch| {
        if let Layout::Even { each: 1, .. } = layout {
            for ((&[query, _], &target), distance) in
                batch.queries.iter().zip(&batch.targets).zip(&batch.distances)
            {
                all_targets[query as usize].store(target, Relaxed);
                distance.store(&all_distances[query as usize]);
            }
            return;
        }
        // Queries come in the order of their tiles, which scatters their places.
        let mut coming = batch.queries.iter().skip(8);
        for (query, targets, distances) in batch.lists() {
            if let Some(&[query, count]) = coming.next() {
                let (start, count) = (layout.start(query as usize), (count as usize).min(64));
                prefetch(&all_targets[start..][..count]);
                prefetch(&all_distances[start..][..count]);
            }
            let place = layout.start(query)..layout.start(query) + targets.len();
            all_targets[place.clone()]
                .iter()
                .zip(targets)
                .for_each(|(cell, &target)| cell.store(target, Relaxed));
            all_distances[place]
                .iter()
                .zip(distances)
                .for_each(|(cell, distance)| distance.store(cell));
        }
    })?;
    Ok(Pairs::new(layout, target, distance))
}

/// Pairs of unknown number wait in `spare` bytes until all are counted. If they do not fit, a second
/// search puts them in place.
pub fn ragged<F: Real>(queries: usize, spare: usize, run: &mut Run<F>) -> Result<Pairs<F>> {
    ragged_up_to(usize::MAX, queries, spare, run).map(|pairs| pairs.expect("there is no limit"))
}

/// The same, or nothing if there are more than `most`.
pub fn ragged_up_to<F: Real>(
    most: usize,
    queries: usize,
    spare: usize,
    run: &mut Run<F>,
) -> Result<Option<Pairs<F>>> {
    let spool = Spool::new(spare);
    let counts = counts(queries, &mut |_, count| {
        run(false, &|batch| {
            count(batch);
            spool.push(batch);
        })
    })?;
    let layout = Layout::of_counts(&counts);
    if layout.pairs() > most {
        return Ok(None);
    }
    let pairs = match spool.into_complete() {
        Some(spooled) => laid_out(layout, &mut |_, sink| {
            spooled.replay(sink);
            Ok(())
        }),
        None => laid_out(layout, run),
    };
    pairs.map(Some)
}

pub fn counts<F: Real>(queries: usize, run: &mut Run<F>) -> Result<Vec<u32>> {
    let counts: Vec<AtomicU32> = (0..queries).map(|_| AtomicU32::new(0)).collect();
    run(true, &|batch| {
        batch
            .queries
            .iter()
            .for_each(|&[query, count]| counts[query as usize].store(count, Relaxed))
    })?;
    Ok(counts.into_iter().map(AtomicU32::into_inner).collect())
}

/// A row of `width` sums for each query.
pub fn sums<F: Real>(
    shape: &Shape,
    images: Option<&Images<F>>,
    width: usize,
    term: &Term,
    run: &mut Run<F>,
) -> Result<Vec<f64>> {
    let cells: Vec<<f64 as Real>::Atomic> =
        (0..shape.queries * width).map(|_| Default::default()).collect();
    run(false, &|batch| {
        let (mut query, mut distance) = ([0; PairBlock::MAX], [0.0; PairBlock::MAX]);
        let mut terms = vec![0.0; PairBlock::MAX * width];
        let (mut shifts, mut deltas) = (Vec::new(), Vec::new());
        if let Some(images) = images {
            batch.lists().for_each(|list| images.push_deltas(list, &mut shifts, &mut deltas));
        }
        let mut deltas = deltas.chunks(PairBlock::MAX * shape.dim.max(1));
        let mut owners = batch
            .queries
            .iter()
            .flat_map(|&[query, count]| std::iter::repeat_n(query, count as usize));
        for (target, distances) in
            batch.targets.chunks(PairBlock::MAX).zip(batch.distances.chunks(PairBlock::MAX))
        {
            let len = target.len();
            query.iter_mut().zip(&mut owners).for_each(|(query, owner)| *query = owner);
            distance
                .iter_mut()
                .zip(distances)
                .for_each(|(wide, distance)| *wide = distance.to_f64());
            let delta = deltas.next().unwrap_or_default();
            term(
                &PairBlock { query: &query[..len], target, distance: &distance[..len], delta },
                &mut terms[..len * width],
            );
            let mut start = 0;
            for run in query[..len].chunk_by(|a, b| a == b) {
                for (column, cell) in cells[run[0] as usize * width..][..width].iter().enumerate() {
                    let terms = &terms[column * len + start..][..run.len()];
                    terms
                        .iter()
                        .fold(f64::from_bits(cell.load(Relaxed)), |sum, term| sum + term)
                        .store(cell);
                }
                start += run.len();
            }
        }
    })?;
    Ok(cells.into_iter().map(|cell| f64::from_bits(cell.into_inner())).collect())
}

/// Hands on pairs that are already stored.
pub fn replay<F: Real>(pairs: &Pairs<F>) -> impl FnMut(bool, &Sink<F>) -> Result<()> {
    move |_, sink| {
        in_runs(pairs.queries(), task_size(pairs.queries()), &|run| {
            Batch::filling(sink, |batch| {
                for query in run {
                    let (targets, distances) = pairs.of(query);
                    let list = targets.iter().copied().zip(distances.iter().copied());
                    batch.push(query as u32, list, sink);
                }
            });
            Work::default()
        });
        Ok(())
    }
}
