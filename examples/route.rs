//! The Rust twin of `route.top`. Run it with `cargo run --example route`.

use std::sync::Arc;

use top_runtime::graph::{Graph, Nodes, Paths, path_length};
use top_runtime::{Pairs, Result, closest, top_problem};

/// The shortest path from each origin to its own destination, unless there is none.
#[top_problem]
pub fn route(
    roads: &Graph,
    origins: &Nodes,
    destinations: &Nodes,
) -> Result<(Arc<Pairs<f64>>, Paths)> {
    let trips = closest(origins, destinations, &path_length(roads).paired(), 1)?;
    Ok((trips.pairs()?, trips.paths()?))
}

fn main() -> Result<()> {
    let roads =
        Graph::from_arcs([("mill", "inn", 4.0), ("inn", "port", 3.0), ("mill", "port", 9.0)])?;
    let (origins, destinations) =
        (Nodes::from_iter(["mill", "port"]), Nodes::from_iter(["port", "inn"]));
    let (trips, paths) = route(&roads, &origins, &destinations)?;
    for (pair, (trip, length)) in trips.query().iter().zip(trips.distance()).enumerate() {
        let stops: Vec<_> = paths.get(pair).map(|node| node.to_string()).collect();
        println!("trip {trip}: {length} by way of {}", stops.join(", "));
    }
    println!("{} of {} trips have no route", origins.len() - trips.len(), origins.len());
    Ok(())
}
