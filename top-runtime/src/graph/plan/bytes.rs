//! The memory that each plan takes.

use super::{Demand, cost::bucket_bytes};
use crate::{
    buffer::footprint,
    graph::{
        adjacency::{Adjacency, BACKWARD},
        frontier::Frontier,
        hierarchy::Hierarchy,
        labels::Table,
        landmarks::Landmarks,
        lists,
        task::Method,
        trips,
    },
    search::Batch,
};

impl Demand<'_> {
    /// What every plan takes: the arcs by node, the rows' nodes, and each thread's search.
    pub(super) fn plain_bytes(&self) -> usize {
        let ((nodes, arcs), [queries, targets]) = (self.size(), self.task.ends.map(<[u32]>::len));
        let (shared, listed) = match self.task.paired {
            true => (trips::bytes(queries, nodes) + 32 * queries, 0),
            false => (8 * targets + nodes / 8, targets),
        };
        let thread = 2 * Frontier::bytes(nodes, arcs) + 36 * listed + Batch::<f64>::bytes(listed);
        let rows = footprint(4 * queries) + footprint(4 * targets);
        2 * Adjacency::bytes(nodes, arcs) + rows + shared + rayon::current_num_threads() * thread
    }

    pub(super) fn landmark_bytes(&self) -> usize {
        let (nodes, arcs) = self.size();
        self.plain_bytes() + Landmarks::bytes(nodes, arcs, rayon::current_num_threads())
    }

    /// The most memory that a method takes, while it is built or searched.
    pub(super) fn bytes(&self, method: &Method) -> usize {
        let building = match method {
            Method::Contraction(hierarchy) | Method::Labels(hierarchy, _) => hierarchy.peak_bytes,
            _ => 0,
        };
        self.searching_bytes(method).max(self.plain_bytes() + building)
    }

    pub(super) fn searching_bytes(&self, method: &Method) -> usize {
        let with = |hierarchy: &Hierarchy| {
            let buckets = if self.task.paired { 0 } else { bucket_bytes(&self.task, hierarchy) };
            (self.plain_bytes() + hierarchy.bytes()).saturating_add(buckets)
        };
        match method {
            Method::Sweeps(BACKWARD) if !self.task.paired => {
                self.plain_bytes().saturating_add(lists::backward_bytes(&self.task))
            }
            Method::Sweeps(_) | Method::Bidirectional => self.plain_bytes(),
            Method::Alt(_) => self.landmark_bytes(),
            Method::Contraction(hierarchy) => with(hierarchy),
            Method::Labels(hierarchy, labels) => {
                let tables = rayon::current_num_threads() * Table::bytes(self.size().0);
                with(hierarchy).saturating_add(labels.bytes() + tables)
            }
        }
    }
}
