//! Each query's list of targets, from a hierarchy or from labels.
//!
//! `d(q, t)` is the least `d(q, h) + d(h, t)` over common hubs. Each target leaves its length in a
//! bucket at each of its hubs, and a query reads the buckets at its own. A bucket is in order of
//! length, so a query for the `k` closest reads only `k` of each.

use rayon::prelude::*;

use super::{
    adjacency::{BACKWARD, FORWARD},
    effort::Effort,
    frontier::Frontier,
    hierarchy::Hierarchy,
    labels::{Labels, read},
    task::{Scratch, Task, starts_of},
};
use crate::{search::Sink, threads::uneven_run};

/// Where the hubs of a node come from.
#[derive(Clone, Copy)]
pub(super) struct Hubs<'a>(pub &'a Hierarchy, pub Option<&'a Labels>);

impl Hubs<'_> {
    /// Gives `hub` those within `limit`, and takes a new limit from it each time.
    pub fn of(
        self,
        node: u32,
        side: usize,
        mut limit: f64,
        frontier: &mut Frontier,
        hub: &mut dyn FnMut(u32, f64) -> f64,
    ) {
        let Some(labels) = self.1 else { return self.0.climb(frontier, side, node, limit, hub) };
        for (rank, length) in labels.label(self.0.ranks[node as usize], side).iter().map(read) {
            frontier.effort.looked_up += 1;
            if length <= limit {
                limit = hub(rank, length);
            }
        }
    }
}

/// The memory for targets that have so many hubs in all.
pub(super) fn bytes(hubs: usize, nodes: usize) -> usize {
    hubs.saturating_mul(48).saturating_add(8 * nodes)
}

pub(super) fn search(task: &Task, hubs: Hubs, sink: &Sink<f64>) -> Effort {
    let (targets, nearest) = (task.ends[BACKWARD], task.nearest());
    let size = uneven_run(targets.len(), 256);
    let fill = |(chunk, targets): (usize, &[u32])| {
        task.graph.scratch().with(|scratch| {
            let mut entries = Vec::new();
            for (&target, row) in targets.iter().zip(chunk * size..) {
                let mut leave = |hub: u32, length: f64| {
                    let key = u128::from(hub) << 96 | u128::from(length.to_bits()) << 32;
                    entries.push(key | row as u128);
                    task.limit()
                };
                hubs.of(
                    target,
                    BACKWARD,
                    task.limit(),
                    &mut scratch.frontiers[BACKWARD],
                    &mut leave,
                );
            }
            (entries, scratch.take_effort())
        })
    };
    let (parts, efforts): (Vec<_>, Vec<_>) = targets.par_chunks(size).enumerate().map(fill).unzip();
    let mut entries = parts.concat();
    drop(parts);
    entries.par_sort_unstable();
    let starts =
        starts_of(task.graph.node_count(), entries.iter().map(|entry| (entry >> 96) as u32));

    let effort = task.each_query(sink, &|query, scratch| {
        let Scratch { frontiers: [frontier, _], found, places, .. } = scratch;
        if places.len() < targets.len() {
            places.resize(targets.len(), 0);
        }
        let (mut limit, mut looked_up) = (task.limit(), 0);
        hubs.of(task.ends[FORWARD][query], FORWARD, limit, frontier, &mut |hub, to_hub| {
            let bucket = &entries[starts[hub as usize]..starts[hub as usize + 1]];
            for (&entry, count) in bucket.iter().zip(1..=nearest) {
                let (row, length) = (entry as u32, to_hub + f64::from_bits((entry >> 32) as u64));
                if length > limit {
                    break;
                }
                looked_up += 1;
                match found.get_mut(places[row as usize] as usize).filter(|known| known.0 == row) {
                    Some(known) => known.1 = if length < known.1 { length } else { known.1 },
                    None => {
                        places[row as usize] = found.len() as u32;
                        found.push((row, length));
                    }
                }
                if count == nearest {
                    limit = length;
                }
            }
            limit
        });
        frontier.effort.looked_up += looked_up;
        task.trim(query, found);
    });
    effort + efforts.into_iter().sum()
}
