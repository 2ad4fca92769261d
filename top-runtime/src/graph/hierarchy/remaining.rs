//! The graph that is still to be contracted. It is copied without gaps after every round, so that
//! the many searches near the top of the hierarchy stay in the cache.

use rayon::prelude::*;

use super::edge::{Edge, Packed, merge_parallel};
use crate::{
    buffer::{Buffer, footprint},
    graph::adjacency::{BACKWARD, FORWARD, Links, NO_NODE},
};

/// The nodes that one task rewrites.
const CHUNK: usize = 512;

#[derive(Clone, Copy)]
pub(super) struct Node {
    start: u32,
    pub degree: u32,
    /// Its number in the graph.
    pub original: u32,
    /// The longest chain of contracted nodes below it.
    pub level: u32,
    /// The share of the ways through it that needed a shortcut, when that was last tried.
    pub share: f32,
    /// Lower goes first.
    pub priority: f32,
}

impl Node {
    /// Prefers a node that adds few arcs for those it removes, and keeps the hierarchy shallow.
    pub fn prioritize(&mut self, edges: &[Packed]) {
        let (ways, arcs) = ways_and_arcs(edges);
        self.priority = 0.3 * self.level as f32 + self.share * ways as f32 / arcs.max(1) as f32;
    }
}

/// The paths of two arcs through a node with these edges, and the number of its arcs.
pub(super) fn ways_and_arcs(edges: &[Packed]) -> (u64, u64) {
    let (mut leaving, mut entering, mut both) = (0, 0, 0);
    for edge in edges.iter().map(Edge::unpack) {
        let [leaves, enters] = edge.weights.map(|weight| u64::from(weight < f64::INFINITY));
        (leaving, entering, both) = (leaving + leaves, entering + enters, both + (leaves & enters));
    }
    (leaving * entering - both, leaving + entering)
}

/// A new edge, and the node that it starts from.
pub(super) type Shortcut = (u32, Edge);

#[derive(Default)]
pub(super) struct Remaining {
    pub nodes: Vec<Node>,
    edges: Buffer<Packed>,
}

/// A [`Remaining`] as plain slices, for inner loops.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub nodes: &'a [Node],
    edges: &'a [Packed],
}

impl<'a> View<'a> {
    #[inline]
    pub fn packed(self, node: u32) -> &'a [Packed] {
        let Node { start, degree, .. } = self.nodes[node as usize];
        &self.edges[start as usize..][..degree as usize]
    }

    #[inline]
    pub fn edges(self, node: u32) -> impl ExactSizeIterator<Item = Edge> + use<'a> {
        self.packed(node).iter().map(Edge::unpack)
    }
}

impl Remaining {
    /// Leaves out loops and closed arcs.
    pub fn new(links: [Links; 2]) -> Self {
        let node = |original: u32| {
            let degree = links.iter().map(|links| links.of(original).len() as u32).sum();
            Node { start: 0, degree, original, level: 0, share: 1.0, priority: 0.0 }
        };
        let nodes = (0..links[FORWARD].nodes() as u32).map(node).collect();
        let mut graph = Self { nodes, edges: Buffer::default() };
        graph.lay_out();
        graph.rewrite(|_, node, room| {
            let mut len = 0;
            for side in [FORWARD, BACKWARD] {
                for (other, weight) in links[side].of(node.original) {
                    room[len] = Edge::arc(other, side, weight).pack();
                    len += usize::from(other != node.original && weight < f64::INFINITY);
                }
            }
            node.degree = merge_parallel(&mut room[..len], 0) as u32;
            node.prioritize(&room[..node.degree as usize]);
        });
        graph
    }

    #[inline]
    pub fn view(&self) -> View<'_> {
        View { nodes: &self.nodes, edges: &self.edges }
    }

    /// Each edge counts at both its ends.
    pub fn edge_count(&self) -> u64 {
        self.nodes.iter().map(|node| u64::from(node.degree)).sum()
    }

    pub fn bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<Node>() + footprint(size_of_val(&*self.edges))
    }

    /// Gives each node room for `degree` edges.
    fn lay_out(&mut self) {
        let mut total = 0;
        for node in &mut self.nodes {
            (node.start, total) = (total, total + node.degree);
        }
        if self.edges.len() < total as usize {
            self.edges = Buffer::default();
            self.edges = Buffer::zeroed_for_threads(total as usize + total as usize / 8);
        }
    }

    /// Calls `write` on every node with its number and room, in parallel.
    fn rewrite(&mut self, write: impl Fn(usize, &mut Node, &mut [Packed]) + Sync) {
        let (mut rest, mut tasks) = (&mut *self.edges, Vec::new());
        for nodes in self.nodes.chunks_mut(CHUNK) {
            let (first, last) = (nodes[0], nodes[nodes.len() - 1]);
            let room;
            (room, rest) = rest.split_at_mut((last.start + last.degree - first.start) as usize);
            tasks.push((nodes, room));
        }
        tasks.into_par_iter().enumerate().for_each(|(task, (nodes, room))| {
            let first = nodes[0].start;
            for (node, number) in nodes.iter_mut().zip(task * CHUNK..) {
                let room = &mut room[(node.start - first) as usize..][..node.degree as usize];
                write(number, node, room);
            }
        });
    }

    /// Becomes `old` with the `shortcuts`, and without the nodes that `numbers` marks as
    /// [`NO_NODE`]. The others' entries become their new numbers.
    pub fn succeed<'a>(
        &mut self,
        old: View,
        numbers: &mut [u32],
        shortcuts: impl Iterator<Item = &'a Shortcut> + Clone,
    ) {
        self.nodes.clear();
        let mut sources = Vec::with_capacity(old.nodes.len());
        for (source, (node, number)) in old.nodes.iter().zip(&mut *numbers).enumerate() {
            if *number != NO_NODE {
                *number = self.nodes.len() as u32;
                self.nodes.push(*node);
                sources.push((source as u32, node.degree));
            }
        }
        let numbers = &*numbers;
        let number = |node: u32| numbers[node as usize];
        for &(from, edge) in shortcuts.clone() {
            self.nodes[number(from) as usize].degree += 1;
            self.nodes[number(edge.node) as usize].degree += 1;
        }
        self.lay_out();
        // Shortcuts wait at the end of each node's room.
        let edges = &mut *self.edges;
        for &(from, edge) in shortcuts {
            let (from, to) = (number(from), number(edge.node));
            for (at, edge) in [(from, Edge { node: to, ..edge }), (to, edge.turned(from))] {
                let filled = &mut sources[at as usize].1;
                edges[(self.nodes[at as usize].start + *filled) as usize] = edge.pack();
                *filled += 1;
            }
        }
        self.rewrite(|at, node, room| {
            let (source, mut len) = (sources[at].0, 0);
            for edge in old.edges(source) {
                let other = number(edge.node);
                if other == NO_NODE {
                    node.level = node.level.max(old.nodes[edge.node as usize].level + 1);
                } else {
                    room[len] = Edge { node: other, ..edge }.pack();
                    len += 1;
                }
            }
            let before = old.packed(source).len();
            if len < before {
                room.copy_within(before.., len);
                let filled = room.len() - (before - len);
                node.degree = merge_parallel(&mut room[..filled], len) as u32;
                node.prioritize(&room[..node.degree as usize]);
            }
        });
    }
}
