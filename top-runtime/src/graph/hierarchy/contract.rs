//! Builds a hierarchy in rounds.
//!
//! Each round takes the nodes that come before all their neighbors. No two of them are adjacent, so
//! their shortcuts are found side by side, and the result does not depend on the threads. Leaves and
//! chains add the fewest shortcuts, and so go first.

use rayon::prelude::*;

use super::{
    Allowance, GaveUp, Hierarchy, STEP_COST,
    edge::{Edge, Packed},
    remaining::{Node, Remaining, Shortcut, View, ways_and_arcs},
    witness::Witnesses,
};
use crate::{
    buffer::{Buffer, footprint},
    graph::{
        adjacency::{FORWARD, Links, NO_NODE},
        effort::Effort,
        pool::Pool,
    },
};

/// A node with more edges is never tried just to learn its priority.
const SURVEY_MAX_DEGREE: u32 = 64;

/// Orders nodes. A hash breaks ties, so that a chain loses a third of its nodes in a round.
#[inline]
fn key(node: &Node) -> u64 {
    let mixed = node.original.wrapping_mul(0x9e37_79b1);
    u64::from(node.priority.to_bits()) << 32
        | u64::from((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b))
}

/// What trying some nodes found.
#[derive(Default)]
struct Trial {
    /// Each node, with its new share and priority, and whether it is contracted.
    nodes: Vec<(u32, Node, bool)>,
    shortcuts: Vec<Shortcut>,
    work: u64,
}

struct Builder {
    graph: Remaining,
    spare: Remaining,
    witnesses: Pool<Witnesses>,
    /// The edges of contracted nodes, which lead to the graph's own node numbers.
    edges: Buffer<Packed>,
    starts: Vec<u32>,
    order: Vec<u32>,
    rounds: Vec<u32>,
    work: u64,
    peak_bytes: usize,
}

pub(super) fn contract(links: [Links; 2], allowance: Allowance) -> Result<Hierarchy, GaveUp> {
    let (nodes, arcs) = (links[FORWARD].nodes(), links[FORWARD].arcs());
    let mut builder = Builder {
        graph: Remaining::new(links),
        spare: Remaining::default(),
        witnesses: Pool::default(),
        edges: Buffer::zeroed(arcs + arcs / 2),
        starts: Vec::with_capacity(nodes + 1),
        order: Vec::with_capacity(nodes),
        rounds: vec![0],
        work: 0,
        peak_bytes: 0,
    };
    builder.starts.push(0);
    // Degrees alone order the bottom of the hierarchy well enough.
    let mut survey_at = if allowance.sweeps.is_finite() { 0 } else { nodes / 8 };
    while !builder.graph.nodes.is_empty() {
        if builder.graph.nodes.len() <= survey_at {
            survey_at = builder.graph.nodes.len() / 2;
            builder.survey();
        }
        let (before, work) = (builder.sweep_cost(), builder.work);
        builder.round(allowance)?;
        let spared = (before - builder.sweep_cost()) * allowance.sweeps;
        if allowance.sweeps.is_finite() && spared < (builder.work - work) as f64 * STEP_COST {
            break;
        }
    }
    (0..builder.graph.nodes.len() as u32).for_each(|core| builder.record(core));
    Ok(builder.finish())
}

impl Builder {
    /// Of a search of all that remains.
    fn sweep_cost(&self) -> f64 {
        Effort {
            settled: self.graph.nodes.len() as u64,
            scanned: self.graph.edge_count(),
            looked_up: 0,
        }
        .cost()
    }

    /// Finds the shortcuts around each of `nodes`, and keeps those of the nodes that `accepts` takes.
    fn try_out(
        &mut self,
        nodes: &[u32],
        leaving: &[bool],
        accepts: &(dyn Fn(View, u32, &Node) -> bool + Sync),
    ) -> Vec<Trial> {
        let graph = self.graph.view();
        let try_some = |nodes: &[u32], witnesses: &mut Witnesses| {
            let mut trial = Trial { nodes: Vec::with_capacity(nodes.len()), ..Trial::default() };
            for &at in nodes {
                let (mut node, before) = (graph.nodes[at as usize], trial.shortcuts.len());
                let added = witnesses.shortcuts(graph, at, leaving, &mut trial.shortcuts);
                node.share = added as f32 / ways_and_arcs(graph.packed(at)).0.max(1) as f32;
                node.prioritize(graph.packed(at));
                let accepted = accepts(graph, at, &node);
                if !accepted {
                    trial.shortcuts.truncate(before);
                }
                trial.nodes.push((at, node, accepted));
            }
            Trial { work: std::mem::take(&mut witnesses.work), ..trial }
        };
        let chunks =
            nodes.par_chunks(nodes.len().div_ceil(8 * rayon::current_num_threads()).max(2));
        let trials: Vec<Trial> =
            chunks.map(|nodes| self.witnesses.with(|own| try_some(nodes, own))).collect();
        for trial in &trials {
            self.work += trial.work;
            trial.nodes.iter().for_each(|&(at, node, _)| self.graph.nodes[at as usize] = node);
        }
        trials
    }

    /// Renews every node's priority, which rounds do only for the nodes that they try.
    fn survey(&mut self) {
        let nodes = &self.graph.nodes;
        let is_tried = |&at: &u32| (3..=SURVEY_MAX_DEGREE).contains(&nodes[at as usize].degree);
        let tried: Vec<u32> = (0..nodes.len() as u32).filter(is_tried).collect();
        self.try_out(&tried, &vec![false; nodes.len()], &|_, _, _| false);
    }

    fn round(&mut self, allowance: Allowance) -> Result<(), GaveUp> {
        let graph = self.graph.view();
        let comes_first = |graph: View, at: u32, node: &Node| {
            let own = key(node);
            graph.edges(at).all(|edge| own < key(&graph.nodes[edge.node as usize]))
        };
        let nodes = graph.nodes.par_iter().enumerate().with_min_len(1024);
        let leaving: Vec<bool> =
            nodes.map(|(at, node)| comes_first(graph, at as u32, node)).collect();
        let tried: Vec<u32> =
            (0..leaving.len() as u32).filter(|&at| leaving[at as usize]).collect();
        self.check(&tried, allowance)?;

        // A node whose priority proves far too hopeful waits. Its next try finds the same one.
        let trials = self.try_out(&tried, &leaving, &|graph, at, node| {
            node.priority <= graph.nodes[at as usize].priority * 1.3 || comes_first(graph, at, node)
        });
        let mut numbers = vec![0; leaving.len()];
        for &(at, ..) in trials.iter().flat_map(|trial| &trial.nodes).filter(|tried| tried.2) {
            numbers[at as usize] = NO_NODE;
            self.record(at);
        }
        self.rounds.push(self.order.len() as u32);
        let shortcuts = trials.iter().flat_map(|trial| &trial.shortcuts);
        self.spare.succeed(self.graph.view(), &mut numbers, shortcuts);
        std::mem::swap(&mut self.graph, &mut self.spare);
        Ok(())
    }

    /// Gives up before a round that would pass the allowance, or once the rest is sure to.
    fn check(&mut self, tried: &[u32], allowance: Allowance) -> Result<(), GaveUp> {
        let nodes = &self.graph.nodes;
        let edges = self.graph.edge_count();
        let squares = tried.iter().map(|&at| u64::from(nodes[at as usize].degree).pow(2));
        let (ways, widest) = squares.fold((0, 0), |(sum, most), ways| (sum + ways, ways.max(most)));
        let degrees: u64 = tried.iter().map(|&at| u64::from(nodes[at as usize].degree)).sum();
        self.work += 2 * edges + 4 * nodes.len() as u64;
        // A node costs about the cube of its degree, and degrees rise as long as the graph is large.
        let degree = edges as f64 / nodes.len() as f64;
        let to_try = if allowance.sweeps.is_finite() { tried.len() } else { nodes.len() };
        let to_come = to_try as f64 * degree.powi(3) / 4.0;
        let most_edges = (edges + ways).max(self.edges.len() as u64 + edges);
        if self.work as f64 + to_come > allowance.work as f64
            || most_edges > u64::from(u32::MAX / 2)
        {
            return Err(GaveUp::Work { spent: self.work, left: nodes.len(), degree });
        }
        let all_nodes = self.order.len() + nodes.len();
        let next = footprint((edges + ways) as usize * 9 / 8 * size_of::<Packed>());
        let recorded = self.starts[self.order.len()] as usize + degrees as usize;
        let grown = if recorded > self.edges.len() { 2 * recorded } else { 0 };
        let needs = self.graph.bytes()
            + self.spare.bytes().max(next + size_of_val(&**nodes))
            + footprint(size_of_val(&*self.edges))
            + footprint(grown * size_of::<Packed>())
            + ways as usize * size_of::<Shortcut>()
            + all_nodes * 64
            + rayon::current_num_threads() * (16 * all_nodes + 16 * widest as usize);
        self.peak_bytes = self.peak_bytes.max(needs);
        if needs > allowance.bytes { Err(GaveUp::Memory { needs }) } else { Ok(()) }
    }

    fn record(&mut self, node: u32) {
        let (graph, start) = (self.graph.view(), self.starts[self.order.len()] as usize);
        let end = start + graph.packed(node).len();
        if end > self.edges.len() {
            let mut larger = Buffer::zeroed(end.max(2 * self.edges.len()));
            larger[..start].copy_from_slice(&self.edges[..start]);
            self.edges = larger;
        }
        for (place, edge) in self.edges[start..end].iter_mut().zip(graph.edges(node)) {
            *place = Edge { node: graph.nodes[edge.node as usize].original, ..edge }.pack();
        }
        self.order.push(graph.nodes[node as usize].original);
        self.starts.push(end as u32);
    }

    fn finish(self) -> Hierarchy {
        let Self { mut edges, starts, order, rounds, work, peak_bytes, .. } = self;
        let mut ranks = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&node, rank)| ranks[node as usize] = rank);
        let used = starts[order.len()] as usize;
        edges[..used].par_iter_mut().with_min_len(4096).for_each(|packed| {
            let edge = Edge::unpack(packed);
            *packed = Edge { node: ranks[edge.node as usize], ..edge }.pack();
        });
        Hierarchy { ranks, order, rounds, starts, edges, work, peak_bytes }
    }
}
