//! The TOP runtime: exact searches that skip distances by the triangle inequality.
//!
//! ```
//! use top_runtime::{Euclidean, Points, closest};
//!
//! let queries = Points::from(vec![[0.0, 0.0]]);
//! let targets = Points::from(vec![[6.0, 8.0], [3.0, 4.0], [9.0, 9.0]]);
//! let pairs = closest(&queries, &targets, &Euclidean, 2)?.pairs()?;
//! assert_eq!(pairs.of(0), (&[1, 0][..], &[5.0, 10.0][..]));
//! # Ok::<(), top_runtime::Error>(())
//! ```

pub mod array;
mod buffer;
pub mod cluster;
mod compiled;
mod error;
mod euclidean;
mod filter;
mod float;
pub mod graph;
mod index;
#[cfg(feature = "io")]
pub mod io;
mod items;
mod kernel;
mod kernels;
mod lock;
mod magnitudes;
mod memory;
mod metric;
mod options;
mod pages;
mod pairs;
mod periodic;
mod plan;
mod points;
mod prepared;
mod progress;
mod relation;
mod report;
mod rigid;
#[doc(hidden)]
pub mod route;
mod search;
mod seeds;
mod set;
mod simd;
mod space;
mod stamp;
pub mod stream;
mod strings;
mod sums;
mod threads;
mod tile;
mod tuning;
mod twins;
mod vector;

pub use error::{Error, Result};
pub use filter::{Filtered, Where};
pub use float::Float;
pub use items::Items;
pub use kernel::Kernel;
pub use memory::{GIB, KIB, MIB};
pub use metric::{
    Chebyshev, Cosine, Counterexample, Custom, EditDistance, Euclidean, Formula, Hamming,
    Haversine, Jaccard, Levenshtein, Manhattan, Metric, Norms, PointMetric, SquaredEuclidean,
    find_counterexample, minkowski,
};
pub use options::Options;
pub use pairs::{PairBlock, Pairs};
pub use periodic::Cell;
pub use plan::{Category, Definition, Landmarks, Plan, Policy, Problem, pick_landmark_def};
pub use points::Points;
pub use prepared::{Neighbor, Prepared};
pub use relation::{
    Between, Relation, Sets, beyond, closest, closest_within, farthest, lower_bound, upper_bound,
    within,
};
pub use report::{LoopReport, RelationReport, Report, Work};
pub use rigid::{Transform, normals};
pub use seeds::kmeans_seeds;
pub use set::Set;
pub use space::{Distance, Space};
pub use strings::Strings;
pub use sums::Totals;
pub use top_macros::{include_top, top_problem};

// For `topc`, emitted code, the benchmarks and the tests.
#[doc(hidden)]
pub use self::{
    memory::Bytes,
    metric::Kind,
    pages::take_mapped_peak,
    plan::Shape,
    progress::Progress,
    relation::{AnyRelation, Keep},
    simd::instruction_set,
    stamp::Stamp,
};
