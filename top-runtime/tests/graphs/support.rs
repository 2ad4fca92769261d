//! Seeded graphs, and the naive answers.

use std::collections::HashMap;

use fastrand::Rng;
use top_runtime::{
    Definition, Options, Policy, Report, closest,
    graph::{Graph, NodeId, Nodes, path_length},
};

pub const PLANS: [Definition; 5] = [
    Definition::Dense,
    Definition::Bidirectional,
    Definition::Alt,
    Definition::Contraction,
    Definition::Labels,
];

pub fn policies() -> impl Iterator<Item = Policy> {
    [Policy::Auto, Policy::Paper].into_iter().chain(PLANS.map(Policy::Forced))
}

pub fn under<T: Send>(policy: Policy, job: impl FnOnce() -> T + Send) -> (T, Report) {
    Options { policy, ..Options::default() }.run(job).unwrap()
}

/// The length of each trip, if it has one.
pub fn lengths(graph: &Graph, origins: &Nodes, destinations: &Nodes) -> Vec<Option<f64>> {
    let relation = closest(origins, destinations, &path_length(graph).paired(), 1).unwrap();
    let pairs = relation.pairs().unwrap();
    (0..origins.len()).map(|trip| pairs.of(trip).1.first().copied()).collect()
}

pub fn random_nodes(graph: &Graph, len: usize, random: &mut Rng) -> Nodes {
    (0..len).map(|_| random.usize(..graph.node_count())).collect()
}

pub fn number(id: NodeId) -> usize {
    let NodeId::Number(number) = id else { panic!("{id} is no number") };
    number as usize
}

/// A town: a grid with some streets missing or one-way, and a fast road every eighth.
pub fn town(side: usize, random: &mut Rng) -> Graph {
    let mut arcs = Vec::new();
    for node in 0..side * side {
        let (x, y) = (node % side, node / side);
        for (next, along, line) in [(node + 1, x, y), (node + side, y, x)] {
            let is_fast = line % 8 == 0;
            if along + 1 < side && (is_fast || random.u8(..4) > 0) {
                let weight = random.u32(50..150) * if is_fast { 1 } else { 3 };
                arcs.push((node, next, weight));
                arcs.extend((is_fast || random.u8(..10) > 0).then_some((next, node, weight)));
            }
        }
    }
    Graph::numbered(0..(side * side) as i64, arcs).unwrap()
}

/// The lightest open arc between each two nodes.
pub fn lightest(graph: &Graph) -> HashMap<(usize, usize), f64> {
    let mut arcs = HashMap::new();
    for (from, to, weight) in graph.arcs() {
        let known = arcs.entry((number(from), number(to))).or_insert(weight);
        *known = weight.min(*known);
    }
    arcs
}

/// Floyd and Warshall's table of all lengths.
pub fn all_lengths(graph: &Graph) -> Vec<Vec<f64>> {
    let nodes = graph.node_count();
    let mut table = vec![vec![f64::INFINITY; nodes]; nodes];
    lightest(graph).into_iter().for_each(|((from, to), weight)| table[from][to] = weight);
    (0..nodes).for_each(|node| table[node][node] = 0.0);
    for via in 0..nodes {
        let onward = table[via].clone();
        for row in &mut table {
            let there = row[via];
            row.iter_mut().zip(&onward).for_each(|(length, on)| *length = length.min(there + on));
        }
    }
    table
}

pub fn is_close(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= 1e-13 * a.min(b)
}

/// Checks that `path` joins `ends` by open arcs, repeats no node and has this `length`.
#[track_caller]
pub fn assert_path(
    arcs: &HashMap<(usize, usize), f64>,
    path: impl Iterator<Item = NodeId>,
    ends: [NodeId; 2],
    length: f64,
) {
    let mut path: Vec<usize> = path.map(number).collect();
    assert_eq!([path[0], path[path.len() - 1]], ends.map(number));
    let walked: f64 = path.windows(2).map(|step| arcs[&(step[0], step[1])]).sum();
    assert!(is_close(walked, length), "{path:?} is {walked} long, not {length}");
    path.sort_unstable();
    assert!(path.windows(2).all(|two| two[0] != two[1]), "{path:?} repeats a node");
}
