//! A search among sharded targets. The targets move once, each to the process of its top-level
//! landmark. A query then visits only the processes that its bounds cannot rule out.

use std::{ops::Range, sync::atomic::Ordering::Relaxed};

use super::{Message, Shard, not_distributed, regions::Regions};
use crate::{
    Definition, Float, Keep, Pairs, Plan, PointMetric, Points, Problem, Report, Result, Shape,
    Work,
    buffer::Buffer,
    metric,
    pairs::Layout,
    search::{self, Ask, Best, Request, State},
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
    let mut found = Found {
        targets: Vec::new(),
        distances: Vec::new(),
        counts: Vec::with_capacity(queries.len()),
    };
    let each = shape.k().filter(|_| {
        matches!(shape.keep, Keep::Farthest { .. } | Keep::Closest { within: f64::INFINITY, .. })
    });
    if let Some(pairs) = each.map(|each| each.saturating_mul(queries.len())) {
        search::require_room::<F>(pairs)?;
        (found.targets, found.distances) = (Vec::with_capacity(pairs), Vec::with_capacity(pairs));
    }
    for start in (0..steps).map(|at| at * step) {
        let rows = start.min(queries.len())..queries.len().min(start + step);
        let mut trip = Trip { queries, own, shape, rows, replies: Vec::new() };
        trip.travel(&regions, &mut host)?;
        trip.merge(counting, &mut found);
        search::require_room::<F>(found.targets.len())?;
    }
    own.link.travels()[0].fetch_add(queries.len() as u64, Relaxed);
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
            let sent = processes.iter().zip(0..).skip(start).take(if sender == shard.rank {
                step
            } else {
                0
            });
            sent.for_each(|(&process, row)| parts[process as usize].push(row));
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

/// Answers the queries that come to this process.
struct Host<'a, F: Real> {
    request: &'a Request<'a, F>,
    metric: &'a PointMetric,
    held: Points<'static, F>,
    rows: Vec<u32>,
    like: Shape,
    counting: bool,
    kept: Option<(Plan, State)>,
    work: Work,
}

impl<F: Real> Host<'_, F> {
    fn answer(&mut self, mut asked: Vec<Message>) -> Result<Vec<Message>> {
        let parts = asked.iter_mut().map(Message::take).collect::<Result<Vec<Vec<F>>>>()?;
        let guests = Points::new(parts.concat(), self.held.dim())?;
        let measure = metric::measure(self.metric, &guests, &self.held)?;
        let shape = self.like.over(&measure.describe());
        // Only these kernels keep the targets' landmarks for queries of any number.
        let keeps = |plan: &Plan| {
            matches!(
                plan.definition,
                Definition::Hierarchy | Definition::Twins | Definition::Slices
            )
        };
        if !guests.is_empty() && !self.kept.as_ref().is_some_and(|(plan, _)| keeps(plan)) {
            let planner = |category| measure.plan(category, &shape);
            self.kept = Some((
                (self.request.pick)(&Problem { shape, planner: Some(&planner) })?,
                State::default(),
            ));
        }
        let mut run = |counting, sink: &search::Sink<F>| {
            let Some((plan, state)) = &mut self.kept else { return Ok(()) };
            self.work += search::search(&*measure, &Ask { plan, shape, counting }, state, sink)?;
            Ok(())
        };
        let mut end = 0;
        let ranges = parts.iter().map(|part| part.len() / guests.dim()).map(|len| {
            end += len;
            end - len..end
        });
        if self.counting {
            let counts = search::counts(guests.len(), &mut run)?;
            return Ok(ranges
                .map(|range| {
                    Message::default().with(&counts[range]).with::<u32>(&[]).with::<F>(&[])
                })
                .collect());
        }
        let pairs = search::ragged(guests.len(), usize::MAX, &mut run)?;
        let reply = |range: Range<usize>| {
            let counts: Vec<_> =
                range.clone().map(|guest| pairs.range(guest).len() as u32).collect();
            let range = pairs.offsets()[range.start]..pairs.offsets()[range.end];
            let rows: Vec<_> =
                pairs.target()[range.clone()].iter().map(|&at| self.rows[at as usize]).collect();
            Message::default().with(&counts).with(&rows).with(&pairs.distance()[range])
        };
        Ok(ranges.map(reply).collect())
    }
}

struct Found<F> {
    counts: Vec<u32>,
    targets: Vec<u32>,
    distances: Vec<F>,
}

/// What one process found for some queries, in rising order of query.
struct Reply<F> {
    queries: Vec<u32>,
    found: Found<F>,
}

/// Some consecutive queries of this process, on their way.
struct Trip<'a, F: Real> {
    queries: &'a Points<'a, F>,
    own: &'a Shard,
    shape: Shape,
    rows: Range<usize>,
    replies: Vec<Reply<F>>,
}

impl<F: Real> Trip<'_, F> {
    /// For `closest`, a query goes to its own region first, whose answer limits the others.
    fn travel(&mut self, regions: &Regions, host: &mut Host<F>) -> Result<()> {
        let (goal, mut place) = (self.shape.goal::<F>(), Vec::new());
        let (mut limits, mut homes) =
            (vec![goal.radius.to_f64(); self.rows.len()], vec![usize::MAX; self.rows.len()]);
        if let Some(k) = goal.k.filter(|_| !goal.far) {
            let mut bound = vec![Vec::new(); self.own.processes()];
            for (row, home) in self.rows.clone().zip(&mut homes) {
                regions.place(self.queries.row(row), &mut place);
                *home = regions.home(&place);
                bound[*home].push(row as u32);
            }
            self.visit(bound, host)?;
            let last = (k + usize::from(self.shape.distinct)).saturating_sub(1);
            for Reply { queries, found } in &self.replies {
                let mut start = 0;
                for (&query, &count) in queries.iter().zip(&found.counts) {
                    if last < count as usize {
                        limits[query as usize - self.rows.start] =
                            found.distances[start + last].to_f64();
                    }
                    start += count as usize;
                }
            }
        }
        let mut bound = vec![Vec::new(); self.own.processes()];
        for ((row, home), limit) in self.rows.clone().zip(homes).zip(limits) {
            regions.place(self.queries.row(row), &mut place);
            for (process, queries) in bound.iter_mut().enumerate() {
                if process != home && (goal.far || regions.may_reach(process, &place, limit)) {
                    queries.push(row as u32);
                }
            }
        }
        self.visit(bound, host)
    }

    /// Sends each process the queries that are `bound` for it, and answers those that come here.
    fn visit(&mut self, bound: Vec<Vec<u32>>, host: &mut Host<F>) -> Result<()> {
        let link = &self.own.link;
        link.travels()[1]
            .fetch_add(bound.iter().map(|queries| queries.len() as u64).sum(), Relaxed);
        let asked = link.exchange(
            bound.iter().map(|rows| Message::default().with(&self.queries.gather(rows))).collect(),
        )?;
        for (queries, mut reply) in bound.into_iter().zip(link.exchange(host.answer(asked)?)?) {
            let found =
                Found { counts: reply.take()?, targets: reply.take()?, distances: reply.take()? };
            self.replies.push(Reply { queries, found });
        }
        Ok(())
    }

    fn merge(&self, counting: bool, all: &mut Found<F>) {
        let (goal, first) = (self.shape.goal::<F>(), self.own.rows().start);
        // For each reply, its next query and that query's first pair.
        let (mut best, mut next) = (Best::new(goal), vec![(0, 0); self.replies.len()]);
        for row in self.rows.clone() {
            let mut count = 0;
            best.clear();
            for (Reply { queries, found }, (at, start)) in self.replies.iter().zip(&mut next) {
                if queries.get(*at) == Some(&(row as u32)) {
                    let pairs = found
                        .targets
                        .iter()
                        .zip(&found.distances)
                        .skip(*start)
                        .take(found.counts[*at] as usize);
                    let others = pairs.filter(|(target, _)| {
                        !(self.shape.distinct && **target as usize == first + row)
                    });
                    others.for_each(|(&target, &distance)| best.offer(target, distance));
                    count += found.counts[*at];
                    (*at, *start) = (*at + 1, *start + found.counts[*at] as usize);
                }
            }
            let (pairs, own) =
                (best.sorted(), u32::from(self.shape.distinct && goal.admits(F::ZERO)));
            all.counts.push(if counting { count - own } else { pairs.len() as u32 });
            all.targets.extend(pairs.clone().map(|(target, _)| target));
            all.distances.extend(pairs.map(|(_, distance)| distance));
        }
    }
}
