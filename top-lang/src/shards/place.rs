//! Where the rows of an expression's value are, on a cluster.

use super::{Flow, Refusal};
use crate::builtins::Function;
use crate::program::{Expr, Field, Kind, Reduce, Reduction, Route, Rows, Side, Type};

/// Where the rows of a value are.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// Every process has all of them.
    Whole,
    Shard,
    /// A shard whose values number the process's own queries.
    OwnRows,
}

impl Flow<'_> {
    pub(super) fn whole(&self, expr: &Expr, why: &'static str) -> Result<(), Refusal> {
        if self.place(expr)? == Place::Whole { Ok(()) } else { Err((expr.span, why)) }
    }

    /// The place of what combines operands row by row.
    fn zipped<'e>(&self, operands: impl IntoIterator<Item = &'e Expr>) -> Result<Place, Refusal> {
        let (mut is_shard, mut whole) = (false, None);
        for operand in operands {
            match self.place(operand)? {
                Place::Whole if operand.ty.rows().is_some_and(|rows| rows != Rows::One) => {
                    whole = Some(operand.span)
                }
                Place::Whole => {}
                _ => is_shard = true,
            }
        }
        match (is_shard, whole) {
            (true, Some(span)) => {
                Err((span, "these rows are whole, but meet a shard; pick them with `.query`"))
            }
            (true, None) => Ok(Place::Shard),
            (false, _) => Ok(Place::Whole),
        }
    }

    pub(super) fn place(&self, expr: &Expr) -> Result<Place, Refusal> {
        const ELSEWHERE: &str = "this needs rows that other processes have";
        let of_queries =
            if self.is_sharded(self.tuple.query) { Place::Shard } else { Place::Whole };
        let field = |field: Field, pairs: Place| match (pairs, field) {
            (Place::Whole, _) => Ok(Place::Whole),
            (_, Field::Row(Side::Query)) => Ok(Place::OwnRows),
            (_, Field::Row(Side::Target) | Field::Distance | Field::Square) => Ok(Place::Shard),
            _ => Err((expr.span, ELSEWHERE)),
        };
        match (&expr.kind, &expr.operands[..]) {
            (Kind::Var(var), _) => Ok(self.places[var.0]),
            (Kind::Pairs(_), _) => Ok(of_queries),
            (Kind::Streamed(name), _) => field(*name, of_queries),
            (Kind::Field(name), [pairs]) => field(*name, self.place(pairs)?),
            (Kind::Components(_), _) if of_queries == Place::Shard => Err((expr.span, ELSEWHERE)),
            (kind, operands) if kind.is_row_by_row() => self.zipped(operands),
            (Kind::Function(Function::Select), [array, rows]) => {
                match (self.place(array)?, self.place(rows)?) {
                    (Place::Whole, Place::Whole) => Ok(Place::Whole),
                    (Place::Whole, _) | (_, Place::OwnRows) if expr.ty.element().is_some() => {
                        Ok(Place::Shard)
                    }
                    _ => Err((expr.span, ELSEWHERE)),
                }
            }
            (Kind::Function(Function::Gaps), [queries, targets]) => self
                .whole(targets, ELSEWHERE)
                .and(self.place(queries))
                .map_err(|(_, why)| (expr.span, why)),
            (Kind::Function(Function::Tie | Function::Beside), [array, set]) => {
                self.place(set).and(self.place(array))
            }
            (Kind::Function(Function::Len), [set]) if matches!(set.ty, Type::Points(_)) => {
                self.place(set).and(Ok(Place::Whole))
            }
            (Kind::Function(Function::Apply), [_, points]) => self.place(points),
            (Kind::Function(Function::RigidFit), operands) => {
                self.zipped(operands).map(|_| Place::Whole)
            }
            (
                Kind::Function(
                    Function::Moved
                    | Function::Identity
                    | Function::KmeansSeeds
                    | Function::Coreset,
                ),
                operands,
            ) => operands
                .iter()
                .try_for_each(|operand| self.place(operand).map(drop))
                .map(|()| Place::Whole),
            (Kind::Reduce(reduce), _) => self.reduced(*reduce, expr),
            (Kind::Call(_), operands) => {
                let why = "a shard cannot be passed to another problem";
                operands
                    .iter()
                    .try_for_each(|operand| self.whole(operand, why))
                    .map(|()| Place::Whole)
            }
            (_, operands) => operands
                .iter()
                .try_for_each(|operand| self.whole(operand, ELSEWHERE))
                .map(|()| Place::Whole),
        }
    }

    fn reduced(
        &self,
        Reduce { reduction, route, .. }: Reduce,
        expr: &Expr,
    ) -> Result<Place, Refusal> {
        let [values, weights, by, groups, fallback] = expr.parts();
        let is_total = matches!(reduction, Reduction::Sum | Reduction::Mean | Reduction::Count);
        let is_local = !matches!(reduction, Reduction::Argmin | Reduction::Argmax)
            && expr.measured().is_none();
        let are_queries_sharded = self.is_sharded(self.tuple.query);
        let place = match route {
            Route::Rows => match (self.zipped([values, weights, by])?, self.place(by)?) {
                (_, Place::OwnRows) if is_local => Place::Shard,
                (rows, _) if rows == Place::Whole || is_total => {
                    self.whole(groups, "the groups would be rows that other processes have")?;
                    Place::Whole
                }
                _ => {
                    return Err((
                        expr.span,
                        "only `sum`, `mean` and `count` combine rows of several processes",
                    ));
                }
            },
            Route::Incremental(_) if !self.is_sharded(self.tuple.target) => {
                if (self.place(values)? == Place::Whole) == are_queries_sharded {
                    return Err((values.span, "these rows are whole, but the queries are a shard"));
                }
                self.place(weights).map(|_| Place::Whole)?
            }
            Route::Streamed(_, side @ (None | Some(Side::Query)))
            | Route::Radial(_, side @ (None | Some(Side::Query))) => {
                self.zipped([values, weights])?;
                if side.is_some() && are_queries_sharded { Place::Shard } else { Place::Whole }
            }
            _ if are_queries_sharded => {
                return Err((
                    expr.span,
                    "this sum needs pairs or points that other processes have",
                ));
            }
            _ => Place::Whole,
        };
        let is_one_row = fallback.ty.rows().is_none_or(|rows| rows == Rows::One);
        if !is_one_row && (self.place(fallback)? == Place::Whole) != (place == Place::Whole) {
            return Err((fallback.span, "only one of the groups and their `else:` is a shard"));
        }
        Ok(place)
    }
}
