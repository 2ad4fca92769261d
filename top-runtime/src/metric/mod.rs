//! The distances. Each gives the engine a [`Measure`](crate::search::Measure) of two sets.

mod bits;
mod builtin;
mod called;
mod counterexample;
mod custom;
mod edits;
mod euclid;
mod images;
mod mapped;
mod myers;
mod norm_gauge;
mod normed;
mod norms;
mod pairwise;
mod rough;
mod sets;
pub mod sphere;

pub(crate) use builtin::measure;
pub use builtin::{
    Chebyshev, Cosine, Euclidean, Hamming, Haversine, Jaccard, Kind, Manhattan, PointMetric,
    SquaredEuclidean, minkowski,
};
pub use counterexample::{Counterexample, find_counterexample};
pub use custom::{Custom, Formula, Metric};
pub(crate) use edits::edits_between;
pub use edits::{EditDistance, Levenshtein};
pub use norms::Norms;
pub(crate) use pairwise::{Pairwise, each_query};
