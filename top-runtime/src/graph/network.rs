//! A directed graph whose weights may change.

use std::{
    fmt,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, OnceLock},
};

use super::{
    Ids, NodeId, Nodes,
    adjacency::{Adjacency, BACKWARD, FORWARD, Links},
    arcs::{Arcs, checked},
    pool::Pool,
    prepared::Prepared,
    task::Scratch,
};
use crate::{Error, Result, Stamp, error::require, lock::lock};

/// Sums of integers are exact up to here, with room for the halves in ALT's keys.
const EXACT_UP_TO: f64 = (1u64 << 50) as f64;

struct Inner {
    arcs: Arcs,
    closed: Vec<bool>,
    stamp: Stamp,
    /// The weights that are no integers.
    fractions: usize,
    /// No weight has been greater.
    heaviest: f64,
    /// Made by the first search.
    adjacency: OnceLock<[Adjacency; 2]>,
    prepared: Mutex<Prepared>,
    scratch: Pool<Scratch>,
}

impl Clone for Inner {
    fn clone(&self) -> Self {
        Self {
            arcs: self.arcs.clone(),
            closed: self.closed.clone(),
            adjacency: self.adjacency.clone(),
            prepared: Mutex::new(lock(&self.prepared).clone()),
            scratch: Pool::default(),
            ..*self
        }
    }
}

/// A directed graph with weights of 0 or more. Parallel arcs and loops are allowed.
///
/// A graph keeps what its searches prepare, so that later ones are faster. A clone shares all of
/// that until one of the two changes.
#[derive(Clone)]
pub struct Graph(Arc<Inner>);

impl From<Arcs> for Graph {
    fn from(arcs: Arcs) -> Self {
        Self(Arc::new(Inner {
            closed: vec![false; arcs.len()],
            stamp: Stamp::fresh(),
            fractions: arcs.weights.iter().filter(|weight| weight.fract() != 0.0).count(),
            heaviest: arcs.weights.iter().copied().fold(0.0, f64::max),
            adjacency: OnceLock::new(),
            prepared: Mutex::default(),
            scratch: Pool::default(),
            arcs,
        }))
    }
}

impl Graph {
    /// The graph of these arcs, each `(from, to, weight)`. Its nodes are those that they name.
    ///
    /// # Errors
    ///
    /// If a weight is negative or not finite. The message names its row, counted from 0.
    pub fn from_arcs<I: Into<NodeId>, W: Into<f64>>(
        arcs: impl IntoIterator<Item = (I, I, W)>,
    ) -> Result<Self> {
        Self::fill(Arcs::default(), arcs)
    }

    /// Like [`from_arcs`](Self::from_arcs), for the nodes with the `ids`, whether arcs name them or
    /// not. Such ids are the fastest to look up.
    pub fn numbered<I: Into<NodeId>, W: Into<f64>>(
        ids: Range<i64>,
        arcs: impl IntoIterator<Item = (I, I, W)>,
    ) -> Result<Self> {
        let len = ids.end.max(ids.start).abs_diff(ids.start);
        Self::fill(Arcs::counted(ids.start, len).map_err(Error::Invalid)?, arcs)
    }

    /// The paper's dense form: `costs[i * nodes + j]` is the weight from node `i` to node `j`, and
    /// a negative or infinite one is no arc.
    pub fn from_cost_matrix(costs: &[f64], nodes: usize) -> Result<Self> {
        let len = costs.len();
        require!(
            nodes.checked_mul(nodes) == Some(len),
            "{len} costs are not {nodes} rows of {nodes}"
        );
        let mut arcs = Arcs::counted(0, nodes as u64).map_err(Error::Invalid)?;
        for (at, &cost) in costs.iter().enumerate().filter(|&(_, &cost)| Self::is_arc(cost)) {
            let (row, column) = (at / nodes, at % nodes);
            let located = |cause| Error::Invalid(format!("row {row}, column {column}: {cause}"));
            arcs.push(row.into(), column.into(), cost).map_err(located)?;
        }
        Ok(arcs.into())
    }

    /// Whether an entry of a cost matrix claims to be an arc.
    pub(crate) fn is_arc(cost: f64) -> bool {
        !(cost < 0.0 || cost == f64::INFINITY)
    }

    fn fill<I: Into<NodeId>, W: Into<f64>>(
        mut arcs: Arcs,
        rows: impl IntoIterator<Item = (I, I, W)>,
    ) -> Result<Self> {
        for (row, (from, to, weight)) in rows.into_iter().enumerate() {
            let located = |cause| Error::Invalid(format!("row {row}: {cause}"));
            arcs.push(from.into(), to.into(), weight.into()).map_err(located)?;
        }
        Ok(arcs.into())
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.ids().len()
    }

    /// The number of arcs, open or closed.
    pub fn arc_count(&self) -> usize {
        self.0.arcs.len()
    }

    /// Every node.
    pub fn nodes(&self) -> Nodes {
        (0..self.node_count() as u32).map(|node| self.ids().id(node)).collect()
    }

    /// Whether there is such a node.
    pub fn contains(&self, id: impl Into<NodeId>) -> bool {
        self.ids().find(&id.into()).is_some()
    }

    /// Each open arc as `(from, to, weight)`, in the order given.
    pub fn arcs(&self) -> impl Iterator<Item = (NodeId, NodeId, f64)> {
        let Arcs { ids, ends: [tails, heads], weights } = &self.0.arcs;
        let open = (0..weights.len()).filter(|&arc| !self.0.closed[arc]);
        open.map(|arc| (ids.id(tails[arc]), ids.id(heads[arc]), weights[arc]))
    }

    /// Gives every arc from one node to another a new weight. A closed one stays closed.
    ///
    /// # Errors
    ///
    /// If there is no such arc, or the weight is negative or not finite. Nothing changes then.
    pub fn set_weight(
        &mut self,
        from: impl Into<NodeId>,
        to: impl Into<NodeId>,
        weight: f64,
    ) -> Result<()> {
        self.change([from.into(), to.into()], Some(checked(weight).map_err(Error::Invalid)?), None)
    }

    /// Closes every arc from one node to another.
    pub fn close(&mut self, from: impl Into<NodeId>, to: impl Into<NodeId>) -> Result<()> {
        self.change([from.into(), to.into()], None, Some(true))
    }

    /// Opens them again, with the weights that they have.
    pub fn reopen(&mut self, from: impl Into<NodeId>, to: impl Into<NodeId>) -> Result<()> {
        self.change([from.into(), to.into()], None, Some(false))
    }

    /// Frees all that searches have prepared.
    pub fn forget(&mut self) {
        let inner = Arc::make_mut(&mut self.0);
        (inner.prepared, inner.scratch, inner.adjacency) = Default::default();
    }

    fn change(
        &mut self,
        ids: [NodeId; 2],
        weight: Option<f64>,
        closed: Option<bool>,
    ) -> Result<()> {
        let ends @ [tail, head] = [self.number(&ids[0])?, self.number(&ids[1])?];
        let arcs: Vec<usize> = self.links()[FORWARD].between(tail, head).collect();
        require!(!arcs.is_empty(), "the graph has no arc from `{}` to `{}`", ids[0], ids[1]);
        let inner = Arc::make_mut(&mut self.0);
        let adjacency = inner.adjacency.get_mut().expect("the arcs were just found in it");
        for arc in arcs {
            let (stored, is_closed) = (&mut inner.arcs.weights[arc], &mut inner.closed[arc]);
            let old = effective(*stored, *is_closed);
            inner.fractions -= usize::from(stored.fract() != 0.0);
            (*stored, *is_closed) = (weight.unwrap_or(*stored), closed.unwrap_or(*is_closed));
            inner.fractions += usize::from(stored.fract() != 0.0);
            inner.heaviest = inner.heaviest.max(*stored);
            let new = effective(*stored, *is_closed);
            if new != old {
                adjacency
                    .iter_mut()
                    .zip(ends)
                    .for_each(|(side, node)| side.set_weight(node, arc, new));
                inner.stamp = Stamp::fresh();
                lock(&inner.prepared).follow(
                    adjacency.each_ref().map(Adjacency::view),
                    ends,
                    old,
                    new,
                );
            }
        }
        Ok(())
    }

    /// Names the present arcs and weights.
    pub(super) fn stamp(&self) -> Stamp {
        self.0.stamp
    }

    pub(super) fn ids(&self) -> &Ids {
        &self.0.arcs.ids
    }

    pub(super) fn number(&self, id: &NodeId) -> Result<u32> {
        self.ids().find(id).ok_or_else(|| Error::Invalid(self.ids().lacks(id)))
    }

    pub(super) fn links(&self) -> [Links<'_>; 2] {
        let Inner { arcs: Arcs { ids, ends, weights }, closed, adjacency, .. } = &*self.0;
        // One thread does this, since waiting for rayon inside the cell could wait for the cell.
        let weight = |arc: usize| effective(weights[arc], closed[arc]);
        let side = |side: usize| Adjacency::new(ids.len(), &ends[side], &ends[1 - side], weight);
        adjacency.get_or_init(|| [FORWARD, BACKWARD].map(side)).each_ref().map(Adjacency::view)
    }

    /// Nothing may wait for rayon while it holds this.
    pub(super) fn prepared(&self) -> MutexGuard<'_, Prepared> {
        lock(&self.0.prepared)
    }

    pub(super) fn scratch(&self) -> &Pool<Scratch> {
        &self.0.scratch
    }

    /// The relative amount by which two orders of adding up a path may differ.
    pub(super) fn tolerance(&self) -> f64 {
        let hops = self.node_count() as f64;
        let is_exact = self.0.fractions == 0 && hops * self.0.heaviest <= EXACT_UP_TO;
        if is_exact { 0.0 } else { (hops + 4.0) * 2.0 * f64::EPSILON }
    }
}

fn effective(weight: f64, closed: bool) -> f64 {
    if closed { f64::INFINITY } else { weight }
}

impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.0.arcs == other.0.arcs && self.0.closed == other.0.closed)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Graph");
        fields.field("nodes", &self.node_count()).field("arcs", &self.arc_count()).finish()
    }
}
