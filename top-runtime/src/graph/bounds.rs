//! The relations `lower_bound` and `upper_bound`, which search for no pair.
//!
//! For a landmark `L`, `d(q, t)` is at least `d(L, t) - d(L, q)` and `d(q, L) - d(t, L)`, and at most
//! `d(q, L) + d(L, t)`. A pair has no row if its bound is infinite: a lower bound then proves that
//! there is no path, and an upper bound knows of none.

use rayon::prelude::*;

use super::{
    adjacency::{BACKWARD, FORWARD},
    effort::Effort,
    landmarks::LANDMARKS,
    task::Task,
};
use crate::search::Sink;

/// By direction: the lengths from each landmark to a node, and from the node to each.
type Row = [[f64; LANDMARKS]; 2];

pub(super) fn bytes(rows: usize, nodes: usize) -> usize {
    rows.min(nodes) * (2 * size_of::<Row>() + 8) + 5 * nodes
}

fn lower(query: &Row, target: &Row, slack: f64) -> f64 {
    let from_landmarks = target[FORWARD].iter().zip(&query[FORWARD]);
    let differences = from_landmarks.chain(query[BACKWARD].iter().zip(&target[BACKWARD]));
    // Two infinities say nothing, and their difference, NaN, is never greater.
    let bounds =
        differences.map(|(longer, shorter)| longer * (1.0 - slack) - shorter * (1.0 + slack));
    bounds.fold(0.0, |best, bound| if bound > best { bound } else { best })
}

fn upper(query: &Row, target: &Row, slack: f64) -> f64 {
    let ways = query[BACKWARD].iter().zip(&target[FORWARD]).map(|(to, from)| to + from);
    ways.fold(f64::INFINITY, f64::min) * (1.0 + slack)
}

pub(super) fn search(task: &Task, is_upper: bool, sink: &Sink<f64>) -> Effort {
    let (graph, [queries, targets]) = (task.graph, task.ends);
    let (landmarks, slack) = (graph.landmarks(true), graph.tolerance());
    let (mut places, mut nodes) = (vec![u32::MAX; graph.node_count()], Vec::new());
    for &node in queries.iter().chain(targets) {
        if places[node as usize] == u32::MAX {
            places[node as usize] = nodes.len() as u32;
            nodes.push(node);
        }
    }
    let column = |lane: usize| {
        let (side, landmark) = (lane / LANDMARKS, landmarks.nodes[lane % LANDMARKS]);
        graph.scratch().with(|scratch| {
            let frontier = &mut scratch.frontiers[side];
            frontier.sweep_to(graph.links()[side], landmark, nodes.iter().copied(), f64::INFINITY);
            let lengths = nodes.iter().map(|&node| frontier.length(node)).collect::<Vec<_>>();
            (lengths, scratch.take_effort())
        })
    };
    let (columns, efforts): (Vec<_>, Vec<_>) =
        (0..2 * LANDMARKS).into_par_iter().map(column).unzip();
    let row = |place: usize| {
        [FORWARD, BACKWARD]
            .map(|side| std::array::from_fn(|at| columns[side * LANDMARKS + at][place]))
    };
    let rows: Vec<Row> = (0..nodes.len()).into_par_iter().map(row).collect();
    let row = |node: u32| &rows[places[node as usize] as usize];

    let effort = task.each_query(sink, &|query, scratch| {
        let partners = if task.paired { query..query + 1 } else { 0..targets.len() };
        scratch.frontiers[FORWARD].effort.looked_up += (partners.len() * LANDMARKS) as u64;
        for target in partners.filter(|&target| !(task.distinct && target == query)) {
            let bound = match [queries[query], targets[target]] {
                [from, to] if from == to => 0.0,
                [from, to] if is_upper => upper(row(from), row(to), slack),
                [from, to] => lower(row(from), row(to), slack),
            };
            scratch.found.extend((bound < f64::INFINITY).then_some((target as u32, bound)));
        }
    });
    effort + efforts.into_iter().sum()
}
