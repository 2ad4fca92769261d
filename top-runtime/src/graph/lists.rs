//! Each query's list of targets, by Dijkstra's algorithm from the queries or from the targets.

use rayon::prelude::*;

use super::{
    adjacency::{BACKWARD, FORWARD},
    effort::Effort,
    frontier::Frontier,
    queue::Queue,
    task::{Scratch, Task, starts_of},
};
use crate::{buffer::Buffer, search::Sink};

/// The rows of one side that are at each node.
pub(super) struct Stops {
    /// A bit for each node that has any.
    marks: Vec<u64>,
    /// Each node above its row, in order.
    rows: Vec<u64>,
}

impl Stops {
    pub fn new(task: &Task, side: usize) -> Self {
        let numbered =
            task.ends[side].iter().zip(0..).map(|(&node, row)| u64::from(node) << 32 | row);
        let mut rows: Vec<u64> = numbered.collect();
        rows.par_sort_unstable();
        Self { marks: task.marks(side), rows }
    }

    #[inline]
    fn at(&self, node: u32) -> impl Iterator<Item = u32> {
        let is_stop = self.marks[node as usize / 64] >> (node % 64) & 1 == 1;
        let rows = if is_stop {
            &self.rows[self.rows.partition_point(|&row| row >> 32 < node.into())..]
        } else {
            &[]
        };
        rows.iter().take_while(move |&&row| row >> 32 == u64::from(node)).map(|&row| row as u32)
    }

    /// Lists the rows that a sweep from `source` reaches: the `nearest`, with those that tie.
    pub fn sweep(
        &self,
        task: &Task,
        side: usize,
        source: u32,
        nearest: usize,
        scratch: &mut Scratch,
    ) {
        let (Scratch { frontiers, found, .. }, mut limit) = (scratch, task.limit());
        found.clear();
        frontiers[side].sweep(
            task.graph.links()[side],
            source,
            |weight| weight,
            |_, node, length| {
                if length > limit {
                    return false;
                }
                found.extend(self.at(node).map(|row| (row, length)));
                if found.len() >= nearest {
                    limit = length;
                }
                found.len() < self.rows.len()
            },
        );
    }
}

/// The dense plan.
pub(super) fn forward(task: &Task, sink: &Sink<f64>) -> Effort {
    let targets = Stops::new(task, BACKWARD);
    task.each_query(sink, &|query, scratch| {
        targets.sweep(task, FORWARD, task.ends[FORWARD][query], task.nearest(), scratch);
        task.trim(query, &mut scratch.found);
    })
}

/// Whether one search from all targets at once is cheaper than one from each.
pub(super) fn floods(task: &Task) -> bool {
    task.nearest() <= 64 && 4 * task.nearest() <= task.ends[BACKWARD].len()
}

/// The most memory that [`backward`] takes.
pub(super) fn backward_bytes(task: &Task) -> usize {
    let [queries, targets] = task.ends.map(<[u32]>::len);
    match floods(task) {
        true => {
            task.nearest() * Frontier::bytes(task.graph.node_count(), task.graph.arc_count())
                + 32 * targets
        }
        false => queries
            .saturating_mul(targets)
            .saturating_mul(32)
            .saturating_add(32 * (queries + targets)),
    }
}

/// Searches against the arcs, from the targets.
pub(super) fn backward(task: &Task, sink: &Sink<f64>) -> Effort {
    if floods(task) {
        return flood(task, sink);
    }
    let queries = Stops::new(task, FORWARD);
    let from_target = |&target: &u32| {
        task.graph.scratch().with(|scratch| {
            queries.sweep(task, BACKWARD, target, usize::MAX, scratch);
            (scratch.found.clone(), scratch.take_effort())
        })
    };
    let (columns, efforts): (Vec<_>, Vec<_>) =
        task.ends[BACKWARD].par_iter().map(from_target).unzip();
    let starts = starts_of(queries.rows.len(), columns.iter().flatten().map(|&(query, _)| query));
    let (mut next, mut pairs) = (starts.clone(), vec![(0, 0.0); starts[queries.rows.len()]]);
    for (column, target) in columns.into_iter().zip(0..) {
        for (query, length) in column {
            pairs[next[query as usize]] = (target, length);
            next[query as usize] += 1;
        }
    }
    task.each_query(sink, &|query, scratch| {
        scratch.found.extend(&pairs[starts[query]..starts[query + 1]]);
        task.trim(query, &mut scratch.found);
    });
    efforts.into_iter().sum()
}

/// Every target spreads at once, and a node passes on only the first `k` that reach it: a target
/// that is not among a node's nearest is not among those of any node whose way leads through it.
fn flood(task: &Task, sink: &Sink<f64>) -> Effort {
    let (links, k, limit) = (task.graph.links()[BACKWARD], task.nearest(), task.limit());
    let (mut counts, mut queue, mut effort) =
        (vec![0u8; links.nodes()], Queue::default(), Effort::default());
    let (mut rows, mut lengths) =
        (Buffer::<u32>::zeroed(links.nodes() * k), Buffer::<f64>::zeroed(links.nodes() * k));
    let (rows, lengths) = (&mut *rows, &mut *lengths);
    let held = |counts: &[u8], node: u32| {
        node as usize * k..node as usize * k + usize::from(counts[node as usize])
    };
    let takes = |held: &[u32], row: u32| held.len() < k && !held.contains(&row);
    // Equal lengths leave the queue in order of row, as ties must.
    task.ends[BACKWARD]
        .iter()
        .zip(0..)
        .for_each(|(&node, row)| queue.push(0.0, row << 32 | u64::from(node)));
    while let Some((length, item)) = queue.pop() {
        let (row, node) = ((item >> 32) as u32, item as u32);
        let place = held(&counts, node);
        if !takes(&rows[place.clone()], row) {
            continue;
        }
        (rows[place.end], lengths[place.end]) = (row, length);
        counts[node as usize] += 1;
        effort.settled += 1;
        effort.scanned += links.of(node).len() as u64;
        for (next, weight) in links.of(node) {
            if length + weight < limit.next_up() && takes(&rows[held(&counts, next)], row) {
                queue.push(length + weight, u64::from(row) << 32 | u64::from(next));
            }
        }
    }
    task.each_query(sink, &|query, scratch| {
        scratch
            .found
            .extend(held(&counts, task.ends[FORWARD][query]).map(|at| (rows[at], lengths[at])));
        task.trim(query, &mut scratch.found);
    });
    effort
}
