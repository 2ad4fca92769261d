//! From a relation to its answer: checks, planning, caching and reporting around the kernels.

mod batch;
mod best;
mod engine;
mod gather;
mod job;
mod range;
mod single;
mod spool;

pub use batch::{Batch, Sink};
pub use best::Best;
pub use engine::{Engine, Solver};
use gather::Run;
pub use job::{Goal, Job, Radial, Searcher};
pub use range::{check_coordinates, check_point, check_underflow, largest_coordinate};
