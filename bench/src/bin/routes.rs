//! Each plan of a graph on random trips: its preparation, its memory and what a trip costs.
//!
//! Usage: `routes GRAPH...`

use std::{error::Error, time::Instant};

use top_bench::{best_of, random_nodes};
use top_runtime::{
    Bytes, Definition, Options, Policy, closest,
    graph::{Graph, Router, path_length},
    io::{Selection, graph::read_graph},
};

/// The first three share their trips, so that their vertices compare.
const PLANS: [(Definition, usize); 5] = [
    (Definition::Dense, 200),
    (Definition::Bidirectional, 200),
    (Definition::Alt, 200),
    (Definition::Contraction, 10_000),
    (Definition::Labels, 1_000_000),
];

fn measure(graph: &mut Graph, plan: Definition, trips: usize) -> top_runtime::Result<()> {
    let (origins, destinations) = (random_nodes(graph, trips, 1), random_nodes(graph, trips, 2));
    let options = Options { policy: Policy::Forced(plan), ..Options::default() };
    graph.forget();
    let start = Instant::now();
    let router = options.run(|| Router::new(graph.clone(), trips))?.0?;
    let preparation = start.elapsed().as_secs_f64();

    let space = path_length(graph).paired();
    let batch = |threads| {
        Options { threads, ..options }.run(|| closest(&origins, &destinations, &space, 1)?.pairs())
    };
    let (pairs, report) = batch(None)?;
    pairs?;
    let singles = || {
        origins
            .iter()
            .zip(destinations.iter())
            .filter_map(|(from, to)| router.length(from, to).ok()?)
            .sum::<f64>()
    };
    let [all, one, single] =
        [best_of(3, || batch(None)), best_of(3, || batch(Some(1))), best_of(3, singles)]
            .map(|seconds| seconds * 1e6 / trips as f64);
    let (plan, work) = (&report.relations[0].plan, report.relations[0].work);
    println!(
        "{:14} {:8.1} {:>10} {all:10.3} {one:10.3} {single:10.3} {:9.0}",
        plan.definition,
        preparation * 1e3,
        Bytes(plan.memory),
        work.vertices as f64 / trips as f64
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    Options::warm_up();
    for path in std::env::args().skip(1) {
        let (mut graph, _) = read_graph(&path, &Selection::default(), false)?;
        println!("{path}: {} nodes, {} arcs", graph.node_count(), graph.arc_count());
        println!("plan        prepare, ms    at most  batch, µs  1 thread      single  vertices");
        for (plan, trips) in PLANS {
            measure(&mut graph, plan, trips)?;
        }
    }
    Ok(())
}
