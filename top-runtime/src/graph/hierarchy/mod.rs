//! A contraction hierarchy.
//!
//! Nodes are removed one by one, and shortcuts keep the lengths between the rest. Between any two
//! nodes there is then a shortest path that climbs to later and later nodes and then only descends,
//! so `d(s, t)` is the least `up(s, h) + down(h, t)`, and both searches are tiny.
//!
//! The last nodes cost the most to remove. For a few trips they are left as a *core*, which the
//! searches climb to and then cross from both sides.

mod contract;
mod edge;
mod remaining;
mod witness;

use edge::{Edge, Packed};

use super::{
    adjacency::{BACKWARD, FORWARD, Links, NO_NODE},
    bidirectional::{Unguided, advance},
    frontier::{Frontier, Meeting, facing},
};
use crate::buffer::{Buffer, footprint};

/// The [cost](super::effort::Effort::cost) of one edge that a contraction looks at.
pub(super) const STEP_COST: f64 = 13.0;

/// What a preparation may take.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    /// Edges looked at.
    pub work: u64,
    pub bytes: usize,
    /// The searches to come, in searches of the whole graph. Once a round costs more than it spares
    /// them, the rest is left as the core. Infinity leaves none.
    pub sweeps: f64,
}

/// Why a preparation stopped.
#[derive(Clone, Copy, Debug)]
pub(super) enum GaveUp {
    /// With the nodes that were left, and their mean number of neighbors.
    Work {
        spent: u64,
        left: usize,
        degree: f64,
    },
    Memory {
        needs: usize,
    },
}

/// Inside, a node goes by its rank: its place in the order of contraction.
pub(super) struct Hierarchy {
    pub ranks: Vec<u32>,
    /// The node of each rank.
    order: Vec<u32>,
    /// The first rank of each round, and that of the core. No edge joins two nodes of a round.
    pub rounds: Vec<u32>,
    starts: Vec<u32>,
    /// Each node's edges to higher ranks, or in the core to all its neighbors.
    edges: Buffer<Packed>,
    /// The edges that building it looked at, and the most memory that it took.
    pub work: u64,
    pub peak_bytes: usize,
}

impl Hierarchy {
    pub fn new(links: [Links; 2], allowance: Allowance) -> Result<Self, GaveUp> {
        let needs = Self::least_bytes(links[FORWARD].nodes(), links[FORWARD].arcs());
        if needs > allowance.bytes {
            return Err(GaveUp::Memory { needs });
        }
        contract::contract(links, allowance)
    }

    /// What its first round takes.
    pub fn least_bytes(nodes: usize, arcs: usize) -> usize {
        64 * nodes + footprint(72 * arcs) + footprint(48 * arcs)
    }

    pub fn bytes(&self) -> usize {
        12 * self.ranks.len() + footprint(size_of_val(&*self.edges))
    }

    /// The number of nodes that are not contracted.
    pub fn core(&self) -> usize {
        self.ranks.len() - self.rounds[self.rounds.len() - 1] as usize
    }

    pub fn edge_count(&self) -> usize {
        self.starts[self.ranks.len()] as usize
    }

    #[inline]
    pub fn edges(&self, rank: u32) -> impl ExactSizeIterator<Item = Edge> + Clone {
        let range = self.starts[rank as usize] as usize..self.starts[rank as usize + 1] as usize;
        self.edges[range].iter().map(Edge::unpack)
    }

    /// Offers the higher neighbors of a settled node, unless one of them shows a shorter way down
    /// to it: then no shortest path climbs through it, and the result is false.
    #[inline]
    fn expand(&self, frontier: &mut Frontier, side: usize, rank: u32, length: f64) -> bool {
        let edges = self.edges(rank);
        frontier.effort.scanned += edges.len() as u64;
        let undercuts = |edge: Edge| frontier.length(edge.node) + edge.weights[1 - side] < length;
        if edges.clone().fold(false, |stalled, edge| stalled | undercuts(edge)) {
            return false;
        }
        for edge in edges {
            let length = length + edge.weights[side];
            if length < frontier.length(edge.node) {
                frontier.reach(edge.node, length, rank, length);
            }
        }
        true
    }

    /// Gives `hub` each rank that a shortest path may climb to from `node`, within `limit`.
    /// It returns the limit from then on. There must be no core.
    pub fn climb(
        &self,
        frontier: &mut Frontier,
        side: usize,
        node: u32,
        mut limit: f64,
        hub: &mut dyn FnMut(u32, f64) -> f64,
    ) {
        frontier.start(self.ranks.len(), self.ranks[node as usize], 0.0);
        while frontier.queue.least() < limit.next_up() {
            if let Some((rank, length)) = frontier.pop()
                && self.expand(frontier, side, rank, length)
            {
                limit = hub(rank, length);
            }
        }
    }

    /// A rank on a shortest path between `ends`, if one is no longer than `limit`.
    pub fn meet(&self, frontiers: &mut [Frontier; 2], ends: [u32; 2], limit: f64) -> Meeting {
        for side in [FORWARD, BACKWARD] {
            frontiers[side].start(self.ranks.len(), self.ranks[ends[side] as usize], 0.0);
        }
        let (mut best, mut beaten) = (Meeting::NONE, limit.next_up());
        let core = (self.ranks.len() - self.core()) as u32;
        loop {
            let side =
                usize::from(frontiers[BACKWARD].queue.least() < frontiers[FORWARD].queue.least());
            let (own, other) = facing(frontiers, side);
            if own.queue.least() >= beaten {
                break;
            }
            let Some((rank, length)) = own.pop() else { continue };
            let through = length + other.length(rank);
            if through < beaten {
                (best, beaten) = (Meeting { length: through, node: rank }, through);
            }
            if rank < core {
                self.expand(own, side, rank, length);
            }
        }
        if self.core() == 0 {
            return best;
        }
        frontiers.iter_mut().for_each(|frontier| frontier.requeue(core));
        let arcs =
            |side: usize, rank| self.edges(rank).map(move |edge| (edge.node, edge.weights[side]));
        advance(arcs, frontiers, &Unguided, best, limit)
    }

    /// Appends the graph's nodes along the path that [`Self::meet`] found.
    pub fn push_path(&self, meeting: Meeting, frontiers: &[Frontier; 2], path: &mut Vec<u32>) {
        let mut ahead = Vec::new();
        meeting.push_path(frontiers, &mut ahead);
        ahead.reverse();
        let Some(mut at) = ahead.pop() else { return };
        path.push(self.order[at as usize]);
        while let Some(&next) = ahead.last() {
            let edge = self.edges(at.min(next)).find(|edge| edge.node == at.max(next));
            match edge.expect("a search took this edge").vias[usize::from(next < at)] {
                NO_NODE => {
                    path.push(self.order[next as usize]);
                    at = next;
                    ahead.pop();
                }
                via => ahead.push(self.ranks[via as usize]),
            }
        }
    }
}
