//! A search among sharded targets. The targets move once, each to the process of its top-level
//! landmark. A query then visits only the processes that its bounds cannot rule out.

use std::sync::atomic::Ordering::Relaxed;

use super::{
    Message, Shard,
    host::Host,
    not_distributed,
    regions::Regions,
    trip::{Found, Trip},
};
use crate::{
    Float, Keep, Pairs, PointMetric, Points, Report, Result, Shape, Work,
    buffer::Buffer,
    pairs::Layout,
    search::{self, Request},
    simd::Real,
};

/// About so many pairs, or coordinates, travel from a process at one time.
const IN_FLIGHT: usize = 3 << 16;

/// For the queries of this process. When counting, there are no pairs.
pub struct Joined<F: Float> {
    pub pairs: Pairs<F>,
    pub counts: Vec<u32>,
}

pub fn join<F: Real>(
    request: &Request<F>,
    metric: &PointMetric,
    [queries, targets]: [&Points<F>; 2],
    counting: bool,
) -> Result<Joined<F>> {
    let (Some(own), Some(shard)) = (queries.shard(), targets.shard()) else {
        return Err(not_distributed("the targets are sharded, but the queries are not"));
    };
    let shape = Shape { targets: shard.total(), ..request.question.shape::<F>() };
    if shape.paired || shape.periodic || shape.keep.is_bound() {
        return Err(not_distributed(
            "`paired`, `periodic` and bounds need targets that are not sharded",
        ));
    }
    request.measure.check()?;
    let (regions, processes) = Regions::new(metric.kind(), targets, shard)?;
    let (held, rows) = spread(targets, shard, processes)?;
    // A query's own row comes back with the others, and is dropped at home.
    let keep = shape.keep.with_k(shape.keep.k().unwrap_or(0).saturating_add(shape.distinct.into()));
    let counting = counting && shape.k().is_none() && (!shape.distinct || shape.self_join);
    let like = Shape { keep, distinct: false, nodes: shard.processes(), ..shape };
    let mut host =
        Host { request, metric, held, rows, like, counting, kept: None, work: Work::default() };

    let step = (IN_FLIGHT / queries.dim().max(shape.k().unwrap_or(32))).max(64);
    let steps =
        own.starts.windows(2).map(|rows| (rows[1] - rows[0]).div_ceil(step)).max().unwrap_or(0);
    let mut found = Found { counts: Vec::with_capacity(queries.len()), ..Found::default() };
    let each = shape.k().filter(|_| {
        matches!(shape.keep, Keep::Farthest { .. } | Keep::Closest { within: f64::INFINITY, .. })
    });
    if let Some(pairs) = each.map(|each| each.saturating_mul(queries.len())) {
        search::require_room::<F>(pairs)?;
        (found.targets, found.distances) = (Vec::with_capacity(pairs), Vec::with_capacity(pairs));
    }
    for start in (0..steps).map(|at| at * step) {
        let rows = start.min(queries.len())..queries.len().min(start + step);
        let mut trip = Trip::new(queries, own, shape, rows);
        trip.travel(&regions, &mut host)?;
        trip.merge(counting, &mut found);
        search::require_room::<F>(found.targets.len())?;
    }
    own.link.travels().queries.fetch_add(queries.len() as u64, Relaxed);
    if let Some((plan, _)) = &host.kept {
        let pairs = Some(queries.len() as u64 * shard.total() as u64);
        Report::record(|report| report.add_search(request.name, plan, pairs, host.work));
    }
    let Found { targets, distances, counts } = found;
    let layout = match each.map(|k| k.min(shard.total().saturating_sub(shape.distinct.into()))) {
        Some(each) if targets.len() == each * queries.len() => {
            Layout::Even { queries: queries.len(), each }
        }
        _ => Layout::of_counts(if counting { &[] } else { &counts }),
    };
    let pairs = Pairs::new(layout, Buffer::Heap(targets), Buffer::Heap(distances))
        .in_shard(Some(own.clone()));
    Ok(Joined { pairs, counts })
}

/// The targets of this process's region, and their rows. These rise, so ties fall as in one process.
fn spread<F: Real>(
    targets: &Points<F>,
    shard: &Shard,
    processes: Vec<u32>,
) -> Result<(Points<'static, F>, Vec<u32>)> {
    let mut sizes = vec![0; shard.processes()];
    processes.iter().for_each(|&process| sizes[process as usize] += 1);
    let count =
        shard.gather::<usize>(&sizes)?.iter().filter_map(|sizes| sizes.get(shard.rank)).sum();
    let (mut values, mut rows) =
        (Vec::with_capacity(count * targets.dim()), Vec::with_capacity(count));
    // One sender at a time keeps the rows in order, and little in flight.
    let step = IN_FLIGHT.div_ceil(targets.dim());
    for (sender, range) in shard.starts.windows(2).enumerate() {
        for start in (0..range[1] - range[0]).step_by(step) {
            let mut parts = vec![Vec::new(); shard.processes()];
            if sender == shard.rank {
                let sent = processes.iter().zip(0..).skip(start).take(step);
                sent.for_each(|(&process, row)| parts[process as usize].push(row));
            }
            let message =
                |part: &Vec<u32>| Message::default().with(&targets.gather(part)).with(part);
            let mut message =
                shard.link.exchange(parts.iter().map(message).collect())?.swap_remove(sender);
            values.extend(message.take::<F>()?);
            rows.extend(message.take::<u32>()?.iter().map(|row| row + range[0] as u32));
        }
    }
    Ok((Points::new(values, targets.dim())?, rows))
}
