//! Reductions, by each of their routes.

use top_lang::program::{self, Expr, Reduce, Route, Side};
use top_runtime::Float;
use top_runtime::array::{self, Array, Groups, Per, Reduction};

use super::space::{Metric, between_points, measured};
use super::{At, Frame, Outcome, Value};

impl<'a, F: Float> Frame<'a, F> {
    fn groups(&self, by: &'a Expr, groups: &'a Expr) -> Outcome<Groups<'static>> {
        Ok(match self.optional(by)? {
            None => Groups::All,
            Some(by) => Groups::By(by, self.int(groups)?),
        })
    }

    pub(super) fn medoids(&self, reduce: Reduce, expr: &'a Expr) -> Outcome<Value<F>> {
        let [values, weights, by, groups, fallback] = expr.parts();
        let (items, weights) = (self.value(values)?, self.optional(weights)?);
        let groups = self.groups(by, groups)?;
        Ok(measured!(self, self.distance()?, |space, set| {
            let found = array::medoids(self.label(values), set(&items), &space, weights, groups);
            let found = found.at(expr.span)?;
            let filled = match fallback.given().map(|rows| self.value(rows)).transpose()? {
                None => found.finish(),
                Some(rows) if reduce.keeps => found.or_keep(self.label(fallback), set(&rows)),
                Some(rows) => found.or(set(&rows)),
            };
            filled.at(expr.span)?.into()
        }))
    }

    pub(super) fn reduce(&self, reduce: Reduce, expr: &'a Expr) -> Outcome<Array<'static>> {
        let [values, weights, by, groups, fallback] = expr.parts();
        let reduction = runtime_reduction(reduce.reduction);
        let reduced = match reduce.route {
            Route::Rows => {
                let (values, weights) = (self.array(values)?, self.optional(weights)?);
                let groups = self.groups(by, groups)?;
                match expr.measured() {
                    Some(_) => {
                        between_points!(self.distance()?, |space| array::medians(
                            values, &space, weights, groups
                        ))
                    }
                    None => array::reduce(reduction, values, weights, groups),
                }
            }
            Route::Streamed(id, side) => {
                let (values, weights) = (self.array(values)?, self.optional(weights)?);
                let mut relation = self.relation(id)?;
                if reduce.shares {
                    relation = array::shared(relation).at(expr.span)?;
                }
                array::reduce_pairs(reduction, values, weights, relation, per(side))
            }
            Route::Radial(id, side) => {
                array::reduce_radial(self.array(values)?, self.relation(id)?, per(side))
            }
            Route::Deltas(id) => array::reduce_deltas(self.array(values)?, self.relation(id)?),
            Route::Incremental(id) => {
                let values = self.value(values)?;
                array::reduce_by_target(
                    reduction,
                    values.points(),
                    self.optional(weights)?,
                    self.relation(id)?,
                )
            }
        };
        let reduced = reduced.at(expr.span)?;
        let filled = match self.optional(fallback)? {
            None => reduced.finish(),
            Some(set) if reduce.keeps => reduced.or_keep(set),
            Some(fallback) => reduced.or(fallback),
        };
        filled.at(expr.span)
    }
}

fn per(side: Option<Side>) -> Per {
    match side {
        None => Per::Relation,
        Some(Side::Query) => Per::Query,
        Some(Side::Target) => Per::Target,
    }
}

pub(super) fn runtime_reduction(reduction: program::Reduction) -> Reduction {
    match reduction {
        program::Reduction::Sum => Reduction::Sum,
        program::Reduction::Mean => Reduction::Mean,
        program::Reduction::Count => Reduction::Count,
        program::Reduction::Min => Reduction::Min,
        program::Reduction::Max => Reduction::Max,
        program::Reduction::Argmin => Reduction::Argmin,
        program::Reduction::Argmax => Reduction::Argmax,
        program::Reduction::Median => Reduction::Median,
        program::Reduction::Medoid => unreachable!("medoids are no array"),
        program::Reduction::Mode => Reduction::Mode,
        program::Reduction::Normal => Reduction::Normal,
    }
}
