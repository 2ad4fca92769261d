//! What can go wrong in a search.

/// The result of anything in the runtime that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a problem has no answer. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("the queries have {queries} coordinates but the targets have {targets}")]
    Dimensions { queries: usize, targets: usize },

    #[error("row {row}, column {column} is {value}, but coordinates must be finite")]
    NotFinite { row: usize, column: usize, value: f64 },

    #[error(
        "row {row}, column {column} is {value:e}, out of range: {float} distances in {dim} dimensions \
         overflow above {limit:.1e}; rescale the data"
    )]
    TooLarge { row: usize, column: usize, value: f64, float: &'static str, dim: usize, limit: f64 },

    #[error(
        "the distance from query {query} to target {target} is out of range: they differ, but by too \
         little for {float} to square; rescale the data"
    )]
    TooClose { query: usize, target: usize, float: &'static str },

    #[error("group {group} is empty, so it has no mean; give it a value with `else:`")]
    EmptyGroup { group: usize },

    #[error("there are no matches to fit: allow a larger distance, or start from a better guess")]
    NoMatches,

    #[error("the fit is degenerate: {0}")]
    Degenerate(&'static str),

    #[error("plan {plan} needs {} of working memory, but the budget is {}", Bytes(*.needs), Bytes(*.budget))]
    OverBudget { plan: &'static str, needs: usize, budget: usize },

    #[error(
        "the result has {pairs} pairs and needs {}, but this machine can hold {}; ask for fewer \
         pairs, or for their count or sum",
        Bytes(*.needs), Bytes(*.limit)
    )]
    ResultTooLarge { pairs: u64, needs: usize, limit: usize },

    #[error("plan {plan} disagrees with the dense plan on query {query}; this is a bug in TOP")]
    Mismatch { plan: &'static str, query: usize },

    /// Another process failed, or could not be reached.
    #[error("{0}")]
    Cluster(String),

    /// An argument that makes no sense, with the reason.
    #[error("{0}")]
    Invalid(String),
}

/// Returns early with an [`Error::Invalid`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;

use crate::Bytes;
