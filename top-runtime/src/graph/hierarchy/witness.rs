//! Finds the shortcuts that contracting a node needs.
//!
//! The way `u, v, w` needs none if a *witness* is known: a path from `u` to `w` that avoids `v` and
//! is no longer. A missed witness costs a needless shortcut and no correctness, so the search is
//! short and keeps no queue: two hops out from `u`, and one back from `w`.

use super::{
    edge::Edge,
    remaining::{Shortcut, View},
};
use crate::graph::adjacency::{BACKWARD, FORWARD};

/// A third hop saves few shortcuts, and costs more than they do.
const HOPS: usize = 2;

#[derive(Default)]
pub(super) struct Witnesses {
    /// Infinite but for the nodes in `seen`.
    lengths: Vec<f64>,
    seen: Vec<u32>,
    /// The ways from one neighbor that have no witness yet: the edge to leave by, its end, and the length.
    open: Vec<(u32, u32, f64)>,
    /// For each two neighbors, the length of the shortcut from one to the other, or infinity.
    needed: Vec<f64>,
    /// Edges looked at.
    pub work: u64,
}

impl Witnesses {
    /// Appends the shortcuts around `node`, and gives the number of their directions. Witnesses
    /// avoid the nodes up to `node` that are `leaving`, as if those were contracted before it.
    pub fn shortcuts(
        &mut self,
        graph: View,
        node: u32,
        leaving: &[bool],
        out: &mut Vec<Shortcut>,
    ) -> u64 {
        let degree = graph.packed(node).len();
        if self.lengths.len() < graph.nodes.len() {
            self.lengths.resize(graph.nodes.len(), f64::INFINITY);
        }
        self.needed.clear();
        self.needed.resize(degree * degree, f64::INFINITY);
        self.work += (degree * degree) as u64;
        for (from, entry) in graph.edges(node).enumerate() {
            self.open.clear();
            for (to, exit) in graph.edges(node).enumerate() {
                let length = entry.weights[BACKWARD] + exit.weights[FORWARD];
                if to != from && length < f64::INFINITY {
                    self.open.push((to as u32, exit.node, length));
                }
            }
            // Between two neighbors, a shortcut never makes the graph denser.
            if degree > 2 && !self.open.is_empty() {
                let avoids =
                    |other: u32| other == node || (other < node && leaving[other as usize]);
                self.search(graph, entry.node, avoids, 2 * (degree + 4) * (degree + 4));
            }
            for &(to, _, length) in &self.open {
                self.needed[from * degree + to as usize] = length;
            }
        }
        let (via, mut directions) = (graph.nodes[node as usize].original, 0);
        for (from, entry) in graph.edges(node).enumerate() {
            for (to, exit) in graph.edges(node).enumerate().take(from) {
                let weights = [self.needed[from * degree + to], self.needed[to * degree + from]];
                let count = weights.iter().filter(|&&weight| weight < f64::INFINITY).count();
                if count > 0 {
                    out.push((entry.node, Edge { node: exit.node, weights, vias: [via; 2] }));
                    directions += count as u64;
                }
            }
        }
        directions
    }

    /// Closes the open ways from `source` that it finds a witness for among `allowance` edges.
    fn search(&mut self, graph: View, source: u32, avoids: impl Fn(u32) -> bool, allowance: usize) {
        let Self { lengths, seen, open, .. } = self;
        let (mut spent, mut expanded) = (0, 0);
        lengths[source as usize] = 0.0;
        seen.push(source);
        for hop in 1..=HOPS {
            let limit =
                open.iter().fold(0.0, |limit, way| if way.2 > limit { way.2 } else { limit });
            for at in std::mem::replace(&mut expanded, seen.len())..seen.len() {
                let (length, edges) = (lengths[seen[at] as usize], graph.edges(seen[at]));
                if length > limit || spent + edges.len() > allowance {
                    continue;
                }
                spent += edges.len();
                for edge in edges {
                    let (length, known) =
                        (length + edge.weights[FORWARD], &mut lengths[edge.node as usize]);
                    if (length <= limit) & (length < *known) && !avoids(edge.node) {
                        if *known == f64::INFINITY {
                            seen.push(edge.node);
                        }
                        *known = length;
                    }
                }
            }
            let last = hop == HOPS || expanded == seen.len();
            open.retain(|&(_, target, length)| {
                let edges = graph.edges(target);
                if lengths[target as usize] <= length {
                    return false;
                }
                if edges.len() > allowance || !last {
                    return true;
                }
                self.work += edges.len() as u64;
                !edges.fold(false, |found, edge| {
                    found | (lengths[edge.node as usize] + edge.weights[BACKWARD] <= length)
                })
            });
            if open.is_empty() || last {
                break;
            }
        }
        self.work += spent as u64;
        seen.drain(..).for_each(|node| lengths[node as usize] = f64::INFINITY);
    }
}
