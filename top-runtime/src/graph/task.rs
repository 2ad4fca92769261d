//! One search of a graph, and the ways to do it.

use std::{ops::Range, sync::Arc};

use super::{
    Graph,
    adjacency::{BACKWARD, FORWARD},
    effort::Effort,
    frontier::Frontier,
    hierarchy::Hierarchy,
    labels::{Labels, Table},
    landmarks::Landmarks,
};
use crate::{
    Definition,
    search::{Batch, Goal, Sink},
    threads::{in_runs, uneven_run},
};

/// A plan, with what was prepared for it.
#[derive(Clone)]
pub(super) enum Method {
    /// Dijkstra's algorithm from each origin, or backward from each destination.
    Sweeps(usize),
    Bidirectional,
    Alt(Arc<Landmarks>),
    Contraction(Arc<Hierarchy>),
    Labels(Arc<Hierarchy>, Arc<Labels>),
}

impl Method {
    pub fn definition(&self) -> Definition {
        match self {
            Self::Sweeps(FORWARD) => Definition::Dense,
            Self::Sweeps(_) | Self::Bidirectional => Definition::Bidirectional,
            Self::Alt(_) => Definition::Alt,
            Self::Contraction(_) => Definition::Contraction,
            Self::Labels(..) => Definition::Labels,
        }
    }
}

/// One thread's working memory.
#[derive(Default)]
pub(super) struct Scratch {
    pub frontiers: [Frontier; 2],
    pub table: Table,
    /// The ends of trips, as ranks.
    pub ranks: Vec<[u32; 2]>,
    /// Candidates for one query's list: each target's row and length.
    pub found: Vec<(u32, f64)>,
    /// For a row or node, its place in some list. Any value may be left here, so a reader checks it.
    pub places: Vec<u32>,
}

impl Scratch {
    /// What has been done with it since the last call.
    pub fn take_effort(&mut self) -> Effort {
        self.frontiers.iter_mut().map(|frontier| std::mem::take(&mut frontier.effort)).sum()
    }
}

/// The pairs wanted of two lists of nodes, neither of them empty.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub graph: &'a Graph,
    /// The queries' nodes and the targets'.
    pub ends: [&'a [u32]; 2],
    pub goal: Goal<f64>,
    pub distinct: bool,
    pub paired: bool,
}

impl<'a> Task<'a> {
    /// The length of each trip, however long.
    pub fn trips(graph: &'a Graph, ends: [&'a [u32]; 2]) -> Self {
        let goal = Goal { far: false, k: Some(1), radius: f64::INFINITY };
        Self { graph, ends, goal, distinct: false, paired: true }
    }

    /// No longer path is wanted.
    pub fn limit(&self) -> f64 {
        if self.goal.far { f64::INFINITY } else { self.goal.radius }
    }

    /// How many of a query's nearest targets are sure to hold its pairs.
    pub fn nearest(&self) -> usize {
        let k = self.goal.k.filter(|_| !self.goal.far).map(|k| k + usize::from(self.distinct));
        k.unwrap_or(usize::MAX).min(self.ends[BACKWARD].len())
    }

    /// A bit for each node of the graph, set for those of one side.
    pub fn marks(&self, side: usize) -> Vec<u64> {
        let mut marks = vec![0u64; self.graph.node_count().div_ceil(64)];
        self.ends[side].iter().for_each(|&node| marks[node as usize / 64] |= 1 << (node % 64));
        marks
    }

    /// The number of different nodes on one side.
    pub fn different(&self, side: usize) -> usize {
        self.marks(side).iter().map(|marks| marks.count_ones() as usize).sum()
    }

    /// Cuts a query's candidates down to its pairs, in their order.
    pub fn trim(&self, query: usize, found: &mut Vec<(u32, f64)>) {
        let is_own = |target: u32| self.distinct && target as usize == query;
        found.retain(|&(target, length)| self.goal.admits(length) && !is_own(target));
        let Some(k) = self.goal.k else { return found.sort_unstable_by_key(|&(target, _)| target) };
        let rank = |&(target, length): &(u32, f64)| (self.goal.score(length).to_bits(), target);
        if k < found.len() {
            found.select_nth_unstable_by_key(k, rank);
            found.truncate(k);
        }
        found.sort_unstable_by_key(rank);
    }

    /// Hands `sink` the list that `list` leaves in [`Scratch::found`] for each query.
    pub fn each_query(
        &self,
        sink: &Sink<f64>,
        list: &(dyn Fn(usize, &mut Scratch) + Sync),
    ) -> Effort {
        let queries = self.ends[FORWARD].len();
        let some = |queries: Range<usize>, scratch: &mut Scratch| {
            Batch::filling(sink, |batch| {
                for query in queries {
                    scratch.found.clear();
                    list(query, scratch);
                    batch.push(query as u32, scratch.found.iter().copied(), sink);
                }
            });
            scratch.take_effort()
        };
        in_runs(queries, uneven_run(queries, 256), &|run| {
            self.graph.scratch().with(|scratch| some(run, scratch))
        })
    }
}

/// Rows grouped by a key below `keys`: where each key's rows start, and then where the last end.
pub(super) fn starts_of(keys: usize, rows: impl Iterator<Item = u32>) -> Vec<usize> {
    let mut starts = vec![0; keys + 1];
    rows.for_each(|key| starts[key as usize + 1] += 1);
    (0..keys).for_each(|key| starts[key + 1] += starts[key]);
    starts
}
