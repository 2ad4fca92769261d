//! From a relation to its answer: checks, planning, caching and reporting around the kernels.

mod batch;
mod best;
mod components;
pub mod deepen;
mod engine;
mod filtered;
mod gather;
mod growth;
mod job;
mod measure;
mod question;
mod range;
mod single;
mod spool;

pub use batch::{Batch, Sink};
pub use best::Best;
pub use components::Forest;
pub use engine::{Engine, Solver};
pub use filtered::filtered;
use gather::Run;
pub use gather::{counts, ragged, require_room};
pub use job::{Goal, Job, Radial, Searcher};
pub use measure::{Ask, Description, Measure, State, narrowing, search, search_once};
pub use question::{Question, Request};
pub use range::{
    Underflow, check_coordinates, check_point, check_underflow, largest_coordinate, may_underflow,
};
