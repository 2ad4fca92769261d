//! Shortest paths in a directed graph, as a distance like any other.
//!
//! ```
//! use top_runtime::{closest, graph::{Graph, NodeId, Nodes, path_length}};
//!
//! let mut roads = Graph::from_arcs([("s", "t", 10.0), ("s", "a", 6.0), ("a", "t", 6.0)])?;
//! let (origins, destinations) = (Nodes::from_iter(["s", "t"]), Nodes::from_iter(["t", "s"]));
//! let trips = closest(&origins, &destinations, &path_length(&roads).paired(), 1)?.pairs()?;
//! assert_eq!(trips.of(0).1, [10.0]);
//! assert!(trips.of(1).1.is_empty());
//!
//! roads.set_weight("a", "t", 1.0)?;
//! let paths = closest(&origins, &destinations, &path_length(&roads).paired(), 1)?.paths()?;
//! assert!(paths.get(0).eq(["s", "a", "t"].map(NodeId::from)));
//! # Ok::<(), top_runtime::Error>(())
//! ```

mod adjacency;
mod arcs;
mod bidirectional;
mod bounds;
mod buckets;
mod effort;
mod frontier;
mod hierarchy;
mod ids;
mod labels;
mod landmarks;
mod lists;
mod measure;
mod network;
mod nodes;
mod paths;
mod plan;
mod pool;
mod prepared;
mod queue;
mod router;
mod task;
mod trips;

#[cfg(feature = "io")]
pub(crate) use arcs::Arcs;
pub(crate) use ids::Ids;
pub(crate) use measure::Routes;
pub use measure::{PathLength, path_length};
pub use network::Graph;
pub use nodes::{NodeId, Nodes};
pub use paths::Paths;
pub use router::Router;
