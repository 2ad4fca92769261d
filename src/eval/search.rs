//! From a relation of the spec to one of the runtime.

use top_lang::program::{Constraint, RelationId, Search, Tuple};
use top_lang::{Span, flow};
use top_runtime::{
    self as top, Category, Euclidean, Float, Relation, Space, array, pick_landmark_def,
};

use super::{At, Frame, Outcome, Value};

impl<'a, F: Float> Frame<'a, F> {
    pub(super) fn span_of(&self, id: RelationId) -> Span {
        self.problem.relations()[id.0].span
    }

    /// The lazy relation between the sets as they are now.
    pub(super) fn relation(&self, id: RelationId) -> Outcome<Relation<'_, F>> {
        let tuple = self.problem.tuple.as_ref().expect("a relation is part of a tuple");
        let relation = &tuple.relations[id.0];
        let (queries, targets) =
            (self.variable(tuple.query).points(), self.variable(tuple.target).points());
        let (space, arguments) = (&self.space(tuple)?, &relation.arguments);
        let k = || array::size("k", self.int(&arguments[0])?).at(arguments[0].span);
        let r = || self.number(&arguments[arguments.len() - 1]);
        let lazy = match relation.search {
            Search::Closest => top::closest(queries, targets, space, k()?),
            Search::ClosestWithin => top::closest_within(queries, targets, space, k()?, r()?),
            Search::Farthest => top::farthest(queries, targets, space, k()?),
            Search::Within => top::within(queries, targets, space, r()?),
            Search::Beyond => top::beyond(queries, targets, space, r()?),
            Search::LowerBound => top::lower_bound(queries, targets, space),
            Search::UpperBound => top::upper_bound(queries, targets, space),
        };
        let pick: fn(&top::Problem) -> _ = match relation.facts.category {
            flow::Category::Fixed => |problem| pick_landmark_def(Category::Fixed, problem),
            flow::Category::TargetMoves => {
                |problem| pick_landmark_def(Category::TargetMoves, problem)
            }
            flow::Category::QueryMoves => {
                |problem| pick_landmark_def(Category::QueryMoves, problem)
            }
            flow::Category::BothMove => |problem| pick_landmark_def(Category::BothMove, problem),
            flow::Category::SelfMoves => |problem| pick_landmark_def(Category::SelfMoves, problem),
        };
        Ok(self.kernels[id.0].search(lazy.at(relation.span)?, pick))
    }

    fn space(&self, tuple: &'a Tuple) -> Outcome<Space> {
        tuple.constraints.iter().try_fold(Euclidean, |space, constraint| {
            Ok(match constraint.kind {
                Constraint::Memory(bytes) => {
                    space.memory(usize::try_from(bytes).unwrap_or(usize::MAX))
                }
                Constraint::Distinct => space.distinct(),
                Constraint::Paired => space.paired(),
                Constraint::Periodic
                    if let Value::Cell(cell) = self.value(&constraint.arguments[0])? =>
                {
                    space.periodic(&cell)
                }
                other => unreachable!("{other:?} is not supported"),
            })
        })
    }
}
