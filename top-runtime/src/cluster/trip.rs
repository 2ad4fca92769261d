//! Sends queries to the processes that may hold their pairs, and merges the replies.

use std::{ops::Range, sync::atomic::Ordering::Relaxed};

use super::{Message, Shard, host::Host, regions::Regions};
use crate::{Points, Result, Shape, search::Best, simd::Real};

/// Each query's number of pairs, and unless they are only counted, the pairs.
#[derive(Default)]
pub struct Found<F> {
    pub counts: Vec<u32>,
    pub targets: Vec<u32>,
    pub distances: Vec<F>,
}

/// What one process found for some queries, in rising order of query.
struct Reply<F> {
    queries: Vec<u32>,
    found: Found<F>,
}

/// Some consecutive queries of this process, on their way.
pub struct Trip<'a, F: Real> {
    queries: &'a Points<'a, F>,
    own: &'a Shard,
    shape: Shape,
    rows: Range<usize>,
    replies: Vec<Reply<F>>,
}

impl<'a, F: Real> Trip<'a, F> {
    pub fn new(
        queries: &'a Points<'a, F>,
        own: &'a Shard,
        shape: Shape,
        rows: Range<usize>,
    ) -> Self {
        Self { queries, own, shape, rows, replies: Vec::new() }
    }

    /// For `closest`, a query goes to its own region first, whose answer limits the others.
    pub fn travel(&mut self, regions: &Regions, host: &mut Host<F>) -> Result<()> {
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
        link.travels()
            .visits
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

    pub fn merge(&self, counting: bool, all: &mut Found<F>) {
        let (goal, first) = (self.shape.goal::<F>(), self.own.rows().start);
        // For each reply, its next query and that query's first pair.
        let (mut best, mut next) = (Best::new(goal), vec![(0, 0); self.replies.len()]);
        for row in self.rows.clone() {
            let mut count = 0;
            best.clear();
            for (Reply { queries, found }, (at, start)) in self.replies.iter().zip(&mut next) {
                if queries.get(*at) == Some(&(row as u32)) {
                    let pairs = found.targets.iter().zip(&found.distances);
                    let pairs = pairs.skip(*start).take(found.counts[*at] as usize);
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
