//! The distance of a problem, and the conditions on its pairs.

use top_lang::program::{Constraint, Distance, Expr, Kind, Rule, Side, Tuple, VarId};
use top_runtime::array::{self, Distances};
use top_runtime::{self as top, Custom, Float, Formula, Norms, Space, Where};

use super::{At, Frame, Outcome};

/// A distance of any type.
#[derive(Clone)]
pub enum Metric {
    Points(Space),
    Formula(Space<Custom<Formula<Distances>>>),
    Edits,
    /// Over the graph in this variable.
    Paths(VarId),
}

/// Runs `$body` with a [`Metric`]'s space, and with a function that gives a value as its kind of set.
macro_rules! measured {
    ($frame:expr, $metric:expr, |$space:ident, $set:ident| $body:expr) => {
        match $metric {
            Metric::Points($space) => {
                let $set = Value::points;
                $body
            }
            Metric::Formula($space) => {
                let $set = Value::points;
                $body
            }
            Metric::Edits => {
                let ($space, $set) = (top_runtime::Levenshtein, Value::strings);
                $body
            }
            Metric::Paths(graph) => {
                let Value::Graph(graph) = $frame.variable(graph) else {
                    unreachable!("it is a graph")
                };
                let ($space, $set) = (top_runtime::graph::path_length(graph), Value::nodes);
                $body
            }
        }
    };
}
pub(super) use measured;

/// Runs `$body` with the space of a [`Metric`] between points.
macro_rules! between_points {
    ($metric:expr, |$space:ident| $body:expr) => {
        match $metric {
            Metric::Points($space) => $body,
            Metric::Formula($space) => $body,
            _ => unreachable!("it measures points"),
        }
    };
}
pub(super) use between_points;

pub fn budget(bytes: u64) -> usize {
    usize::try_from(bytes).unwrap_or(usize::MAX)
}

impl<'a, F: Float> Frame<'a, F> {
    pub(super) fn space(&self, tuple: &'a Tuple) -> Outcome<(Metric, Where<'static>)> {
        if let Some(steady) = self.steady.get() {
            return Ok(steady.clone());
        }
        let space = (self.distance()?, self.conditions(tuple)?);
        if tuple.is_steady(&self.problem.variables) {
            self.steady.get_or_init(|| space.clone());
        }
        Ok(space)
    }

    /// A problem with no tuple is Euclidean.
    pub(super) fn distance(&self) -> Outcome<Metric> {
        let Some(Tuple { distance, .. }) = &self.problem.tuple else {
            return Ok(Metric::Points(top::Euclidean));
        };
        let builtin = match &distance.kind {
            Distance::Builtin(builtin) => builtin,
            Distance::Proven => {
                return Ok(Metric::Points(self.norms(&distance.arguments[0])?.into()));
            }
            Distance::Formula { name, assumed } => {
                let formula = array::formula(name, self.array(&distance.arguments[0])?);
                return Ok(Metric::Formula(Space::of(if *assumed {
                    formula.assumed()
                } else {
                    formula
                })));
            }
        };
        Ok(Metric::Points(match builtin.name {
            "euclidean" => top::Euclidean,
            "manhattan" => top::Manhattan,
            "chebyshev" => top::Chebyshev,
            "minkowski" => top::minkowski(self.number(&distance.arguments[0])?),
            "squared_euclidean" => top::SquaredEuclidean,
            "cosine" => top::Cosine,
            "haversine" => top::Haversine,
            "hamming" => top::Hamming,
            "jaccard" => top::Jaccard,
            "levenshtein" => return Ok(Metric::Edits),
            "path_length" => return self.graph(&distance.arguments[0]).map(Metric::Paths),
            other => unreachable!("{other} is no distance"),
        }))
    }

    /// A graph is a variable, or a choice between graphs.
    fn graph(&self, expr: &'a Expr) -> Outcome<VarId> {
        expr.variable().map_or_else(|| self.graph(self.chosen_arm(expr)?), Ok)
    }

    fn norms(&self, step: &'a Expr) -> Outcome<Norms> {
        let Kind::Norms(rule) = step.kind else { unreachable!("a proof is made of steps") };
        let (first, last) = (&step.operands[0], &step.operands[step.operands.len() - 1]);
        Ok(match rule {
            Rule::Norm => array::norm(self.number(first)?, self.optional(last)?).at(step.span)?,
            Rule::Times => self.norms(first)?.times(self.number(last)?),
            Rule::Plus => self.norms(first)?.plus(self.norms(last)?),
            Rule::Max => self.norms(first)?.max(self.norms(last)?),
            Rule::Sqrt => self.norms(first)?.sqrt(),
            Rule::Pow => self.norms(first)?.pow(self.number(last)?),
            Rule::Min => self.norms(first)?.min(self.number(last)?),
            Rule::Bounded => self.norms(first)?.bounded(),
            Rule::Ln1p => self.norms(first)?.ln_1p(),
        })
    }

    fn conditions(&self, tuple: &'a Tuple) -> Outcome<Where<'static>> {
        tuple.conditions().try_fold(Where::all(), |allowed, condition| {
            let (first, span) = (self.array(&condition.arguments[0])?, condition.span);
            Ok(match condition.kind {
                Constraint::Mask(Side::Query) => allowed.queries(array::mask(first).at(span)?),
                Constraint::Mask(Side::Target) => allowed.targets(array::mask(first).at(span)?),
                Constraint::Equal => {
                    let queries = array::keys(first).at(span)?;
                    allowed
                        .equal(queries, array::keys(self.array(&condition.arguments[1])?).at(span)?)
                }
                _ => allowed.test_blocks(array::test(first)),
            })
        })
    }
}
