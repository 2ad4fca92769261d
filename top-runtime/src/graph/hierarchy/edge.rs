//! Both directions between two nodes in one record, since most roads run both ways.

use crate::graph::adjacency::NO_NODE;

/// An [`Edge`] as a buffer holds it.
pub(super) type Packed = [u64; 4];

/// The shortest arcs or shortcuts from a node to `node` and back.
#[derive(Clone, Copy)]
pub(in crate::graph) struct Edge {
    pub node: u32,
    /// Infinite for a direction that has none.
    pub weights: [f64; 2],
    /// The node that each shortcut passes by, or [`NO_NODE`] for an arc of the graph.
    pub vias: [u32; 2],
}

impl Edge {
    /// One arc, in the direction `side`.
    #[inline]
    pub(super) fn arc(node: u32, side: usize, weight: f64) -> Self {
        let mut weights = [f64::INFINITY; 2];
        weights[side] = weight;
        Self { node, weights, vias: [NO_NODE; 2] }
    }

    /// The same edge as its other end sees it, which leads to `node`.
    #[inline]
    pub(super) fn turned(self, node: u32) -> Self {
        let Self { weights: [out, back], vias: [via_out, via_back], .. } = self;
        Self { node, weights: [back, out], vias: [via_back, via_out] }
    }

    /// The better of two parallel edges, in each direction.
    #[inline]
    pub(super) fn merged(mut self, other: Self) -> Self {
        for side in 0..2 {
            if other.weights[side] < self.weights[side] {
                (self.weights[side], self.vias[side]) = (other.weights[side], other.vias[side]);
            }
        }
        self
    }

    #[inline]
    pub(super) fn pack(self) -> Packed {
        let [out, back] = self.weights.map(f64::to_bits);
        [self.node.into(), out, back, u64::from(self.vias[1]) << 32 | u64::from(self.vias[0])]
    }

    #[inline]
    pub(super) fn unpack(&[head, out, back, vias]: &Packed) -> Self {
        Self {
            node: head as u32,
            weights: [f64::from_bits(out), f64::from_bits(back)],
            vias: [vias as u32, (vias >> 32) as u32],
        }
    }
}

/// Merges those of `edges[distinct..]` that lead to a node twice, and gives the number left.
#[inline]
pub(super) fn merge_parallel(edges: &mut [Packed], mut distinct: usize) -> usize {
    let node = |edge: &Packed| edge[0] as u32;
    let sorts = (edges.len() - distinct) * edges.len() > 4096;
    if sorts {
        edges.sort_by_key(node);
        distinct = 1;
    }
    let unmerged = distinct..edges.len();
    for next in unmerged {
        let (edge, first) = (edges[next], if sorts { distinct - 1 } else { 0 });
        match edges[first..distinct].iter_mut().find(|known| node(known) == node(&edge)) {
            Some(known) => *known = Edge::unpack(known).merged(Edge::unpack(&edge)).pack(),
            None => {
                edges[distinct] = edge;
                distinct += 1;
            }
        }
    }
    distinct
}
