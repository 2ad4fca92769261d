//! From a relation of the spec to one of the runtime.

use top_lang::program::{Constraint, RelationId, Search};
use top_lang::{Span, flow};
use top_runtime::{
    self as top, AnyRelation, Category, Float, Keep, Relation, array, pick_landmark_def,
};

use super::space::{Metric, measured};
use super::{At, Frame, Outcome, Value};

impl<'a, F: Float> Frame<'a, F> {
    pub(super) fn span_of(&self, id: RelationId) -> Span {
        self.problem.relations()[id.0].span
    }

    /// The lazy relation between the sets as they are now.
    pub(super) fn relation(&self, id: RelationId) -> Outcome<AnyRelation<'_, F>> {
        let tuple = self.problem.tuple.as_ref().expect("a relation is part of a tuple");
        let relation = &tuple.relations[id.0];
        let ((mut metric, allowed), arguments) = (self.space(tuple)?, &relation.arguments);
        if let (Some(cell), Metric::Points(space)) = (tuple.cell(), &mut metric)
            && let Value::Cell(cell) = self.value(cell)?
        {
            *space = space.periodic(&cell);
        }
        let k = || array::size("k", self.int(&arguments[0])?).at(arguments[0].span);
        let r = || self.number(&arguments[arguments.len() - 1]);
        let keep = match relation.search {
            Search::Closest => Keep::Closest { k: k()?, within: f64::INFINITY },
            Search::ClosestWithin => Keep::Closest { k: k()?, within: r()? },
            Search::Farthest => Keep::Farthest { k: k()? },
            Search::Within => Keep::Within { r: r()? },
            Search::Beyond => Keep::Beyond { r: r()? },
            Search::LowerBound => Keep::LowerBound,
            Search::UpperBound => Keep::UpperBound,
        };
        let (queries, targets) = (self.variable(tuple.query), self.variable(tuple.target));
        let lazy = measured!(self, metric, |space, set| {
            let space =
                tuple.constraints.iter().fold(space, |space, constraint| match constraint.kind {
                    Constraint::Memory(bytes) => space.memory(super::space::budget(bytes)),
                    Constraint::Distinct => space.distinct(),
                    Constraint::Paired => space.paired(),
                    _ => space,
                });
            Relation::new(set(queries), set(targets), &space.filter(allowed), keep)
                .map(Relation::erased)
        });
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
}
