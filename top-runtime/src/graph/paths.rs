//! The nodes along each pair's path.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{
    NodeId, Nodes, Routes,
    adjacency::{BACKWARD, FORWARD},
    nodes::List,
    plan::{self, Demand},
    task::Task,
    trips::{Trails, in_groups},
};
use crate::{Error, Float, Relation, Result, error::require, memory, relation::Sets};

/// A shortest path for each pair of a relation, in the order of the pairs.
#[derive(Clone, Debug, PartialEq)]
pub struct Paths {
    offsets: Vec<usize>,
    nodes: Nodes,
}

impl Paths {
    /// The number of paths.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The nodes of one pair's path, from its query to its target. None comes twice.
    ///
    /// # Panics
    ///
    /// If there is no such pair.
    pub fn get(&self, pair: usize) -> impl ExactSizeIterator<Item = NodeId> {
        (self.offsets[pair]..self.offsets[pair + 1]).map(|at| self.nodes.get(at))
    }

    /// Each path in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = impl ExactSizeIterator<Item = NodeId>> {
        (0..self.len()).map(|pair| self.get(pair))
    }

    /// Where each path starts in [`nodes`](Self::nodes), and then where the last ends.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// All paths, end to end.
    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    /// Some paths, in this order.
    ///
    /// # Panics
    ///
    /// If there is no such pair.
    #[must_use]
    pub fn select(&self, pairs: &[u32]) -> Self {
        pairs.iter().map(|&pair| self.get(pair as usize)).collect()
    }
}

impl<P: IntoIterator<Item = NodeId>> FromIterator<P> for Paths {
    fn from_iter<T: IntoIterator<Item = P>>(paths: T) -> Self {
        let (mut offsets, mut nodes) = (vec![0], List::default());
        for path in paths {
            path.into_iter().for_each(|id| nodes.push(id));
            offsets.push(nodes.len());
        }
        Self { offsets, nodes: nodes.into() }
    }
}

impl<F: Float, B: Sets<F>> Relation<'_, F, B> {
    /// A shortest path for each of the [`pairs`](Self::pairs). Where there are several, which one
    /// is given depends on the plan.
    ///
    /// # Errors
    ///
    /// If the distance is not [`path_length`](super::path_length), or the relation is a bound.
    pub fn paths(&self) -> Result<Paths> {
        let measure = self.sets.measure(false)?;
        let Some(routes) = measure.routes() else {
            return Err(Error::Invalid("only the distance `path_length` has paths".into()));
        };
        require!(!self.keep.is_bound(), "a bound has no path; ask for `closest` instead");
        let pairs = self.pairs()?;
        routes.paths([pairs.query(), pairs.target()], self.rules.memory)
    }
}

impl Routes<'_> {
    /// The paths from the rows of some queries to those of as many targets.
    fn paths(&self, [queries, targets]: [&[u32]; 2], budget: Option<usize>) -> Result<Paths> {
        let (pairs, ends, graph) = (queries.len(), self.ends()?, self.graph);
        if pairs == 0 {
            return Ok(Paths { offsets: vec![0], nodes: Nodes::default() });
        }
        crate::Shape::check_rows(pairs)?;
        let nodes = |side: usize, rows: &[u32]| -> Vec<u32> {
            rows.iter().map(|&row| ends[side][row as usize]).collect()
        };
        let (origins, destinations) = (nodes(FORWARD, queries), nodes(BACKWARD, targets));
        let task = Task::trips(graph, [&origins, &destinations]);
        let demand = Demand { wants_paths: true, ..Demand::under_options(task, budget) };
        let (method, _) = plan::choose(&demand)?;

        let (steps, limit) = (AtomicUsize::new(0), memory::result_limit());
        let needs = || steps.load(Relaxed) * (4 + size_of::<NodeId>());
        let runs = in_groups(&task, &method, &|trips, scratch| {
            let mut trails = Trails::default();
            if needs() <= limit {
                let lengths = &mut vec![0.0; trips.len()];
                method.travel(graph, trips, f64::INFINITY, scratch, lengths, Some(&mut trails));
                steps.fetch_add(trails.nodes.len(), Relaxed);
                scratch.take_effort();
            }
            (trips.iter().map(|trip| trip[2]).collect::<Vec<_>>(), trails)
        });
        if needs() > limit {
            return Err(Error::ResultTooLarge { pairs: pairs as u64, needs: needs(), limit });
        }
        let mut paths = vec![&[][..]; pairs];
        for (rows, trails) in &runs {
            let starts = std::iter::once(&0).chain(&trails.ends);
            for (&row, (&start, &end)) in rows.iter().zip(starts.zip(&trails.ends)) {
                paths[row as usize] = &trails.nodes[start..end];
            }
        }
        Ok(paths.iter().map(|path| path.iter().map(|&node| graph.ids().id(node))).collect())
    }
}
