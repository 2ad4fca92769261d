//! The arcs of each node, side by side in memory.

use crate::buffer::{Buffer, footprint};

/// Marks a node number that is no node.
pub(super) const NO_NODE: u32 = u32::MAX;

/// Along the arcs. Pairs of things, one for each direction, are indexed by this and [`BACKWARD`].
pub(super) const FORWARD: usize = 0;
/// Against the arcs.
pub(super) const BACKWARD: usize = 1;

/// The arcs of each node in one direction. A closed arc weighs infinity.
#[derive(Clone)]
pub(super) struct Adjacency {
    starts: Buffer<u32>,
    /// The bits of a weight, then the arc's number above the node at its other end.
    links: Buffer<[u64; 2]>,
}

impl Adjacency {
    pub fn new(nodes: usize, near: &[u32], far: &[u32], weight: impl Fn(usize) -> f64) -> Self {
        let (mut all_starts, mut all_links) =
            (Buffer::zeroed(nodes + 2), Buffer::zeroed(near.len()));
        let (starts, links): (&mut [u32], &mut [[u64; 2]]) = (&mut all_starts, &mut all_links);
        near.iter().for_each(|&node| starts[node as usize + 2] += 1);
        (2..nodes + 2).for_each(|node| starts[node] += starts[node - 1]);
        for (arc, (&near, &far)) in near.iter().zip(far).enumerate() {
            let next = &mut starts[near as usize + 1];
            links[*next as usize] = [weight(arc).to_bits(), (arc as u64) << 32 | u64::from(far)];
            *next += 1;
        }
        all_starts.truncate(nodes + 1);
        Self { starts: all_starts, links: all_links }
    }

    pub fn bytes(nodes: usize, arcs: usize) -> usize {
        footprint(4 * (nodes + 2)) + footprint(16 * arcs)
    }

    #[inline]
    pub fn view(&self) -> Links<'_> {
        Links { starts: &self.starts, links: &self.links }
    }

    pub fn set_weight(&mut self, node: u32, arc: usize, weight: f64) {
        let range = self.view().range(node);
        let links = &mut self.links[range];
        let at = links.partition_point(|link| (link[1] >> 32) < arc as u64);
        links[at][0] = weight.to_bits();
    }
}

/// An [`Adjacency`] as plain slices, for inner loops.
#[derive(Clone, Copy)]
pub(super) struct Links<'a> {
    starts: &'a [u32],
    links: &'a [[u64; 2]],
}

impl<'a> Links<'a> {
    pub fn nodes(self) -> usize {
        self.starts.len() - 1
    }

    pub fn arcs(self) -> usize {
        self.links.len()
    }

    #[inline]
    fn range(self, node: u32) -> std::ops::Range<usize> {
        self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize
    }

    /// The other end and the weight of each of a node's arcs.
    #[inline]
    pub fn of(self, node: u32) -> impl ExactSizeIterator<Item = (u32, f64)> + use<'a> {
        self.links[self.range(node)].iter().map(|link| (link[1] as u32, f64::from_bits(link[0])))
    }

    /// The numbers of the arcs between two nodes, lowest first.
    pub fn between(self, node: u32, other: u32) -> impl Iterator<Item = usize> + use<'a> {
        let links = self.links[self.range(node)].iter();
        links.filter(move |link| link[1] as u32 == other).map(|link| (link[1] >> 32) as usize)
    }
}
