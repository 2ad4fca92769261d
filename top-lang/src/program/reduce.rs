//! Reductions, and the routes by which their rows come.

use super::{Expr, Kind, RelationId, Side};

/// How a reduction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduce {
    /// What it computes.
    pub reduction: Reduction,
    /// Where its rows come from.
    pub route: Route,
    /// Whether its fallback is the set being updated, so that an empty group keeps its row.
    pub keeps: bool,
    /// On [`Route::Streamed`], whether a later reduction can use the same search.
    pub shares: bool,
}

/// The reductions over rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the built-in of its name")]
pub enum Reduction {
    Sum,
    Mean,
    Count,
    Min,
    Max,
    Argmin,
    Argmax,
    Median,
    Medoid,
    Mode,
    Normal,
}

/// Where the rows of a reduction come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// From its operands.
    Rows,
    /// From the search of a relation, block by block, so that no pairs are stored. Values and
    /// weights are over [`Kind::Streamed`]; the side, if any, takes the place of `by`.
    Streamed(RelationId, Option<Side>),
    /// Like [`Streamed`](Self::Streamed), for a sum over a set against itself whose values depend on
    /// [`Square`](super::Field::Square) alone.
    Radial(RelationId, Option<Side>),
    /// Like [`Radial`](Self::Radial), by query, with each value multiplied by its pair's delta.
    Deltas(RelationId),
    /// From a relation's kernel, which keeps sums by target and corrects them for the queries that
    /// switch. Values and weights have a row for each query.
    Incremental(RelationId),
}

impl Reduce {
    /// The reduction `original` by a `route` that finds its own groups, over other values and weights.
    pub(crate) fn rerouted(
        self,
        original: &Expr,
        route: Route,
        [values, weights]: [Expr; 2],
    ) -> Expr {
        let ([.., fallback], span) = (original.parts::<5>(), original.span);
        let operands =
            vec![values, weights, Expr::absent(span), Expr::absent(span), fallback.clone()];
        Expr::new(Kind::Reduce(Self { route, ..self }), operands, original.ty.clone(), span)
    }
}
