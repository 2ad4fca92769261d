//! Expressions, as stored values and as lazy arrays.

use std::borrow::Cow;
use std::sync::Arc;

use top_lang::builtins::Function;
use top_lang::program::{self, Expr, Field, Kind, Reduce, Route, Rows, Side, Type};
use top_runtime::array::{self, Array, Groups, Per, Reduction, Table};
use top_runtime::{Float, Transform};

use super::{At, Frame, Outcome, Value, call, formula::Machine};

impl<'a, F: Float> Frame<'a, F> {
    pub(super) fn number(&self, expr: &'a Expr) -> Outcome<f64> {
        Ok(self.value(expr)?.number())
    }

    pub(super) fn int(&self, expr: &'a Expr) -> Outcome<i64> {
        Ok(self.number(expr)? as i64)
    }

    pub(super) fn holds(&self, expr: &'a Expr) -> Outcome<bool> {
        Ok(self.number(expr)? != 0.0)
    }

    pub(super) fn value(&self, expr: &'a Expr) -> Outcome<Value<F>> {
        if expr.kind == Kind::Field(Field::Row(Side::Target))
            && let Value::Pairs(pairs) = self.value(&expr.operands[0])?
        {
            return Ok(Value::Targets(pairs));
        }
        if expr.is_lazy() {
            return Value::of_array(self.array(expr)?, &expr.ty).at(expr.span);
        }
        let scalar = |number| Value::of_number(number, &expr.ty).at(expr.span);
        Ok(match (&expr.kind, &expr.operands[..]) {
            (Kind::Literal(number), _) => scalar(*number)?,
            (Kind::Var(var), _) => self.variable(*var).clone(),
            (Kind::Pairs(id), _) => {
                Value::Pairs(self.pairs[id.0].clone().expect("a search came first"))
            }
            (Kind::EmptyTable, _) if let Type::Table(columns) = &expr.ty => {
                Value::Table(Arc::new(Table::new(columns)))
            }
            (Kind::Formula(formula), inputs) => {
                let inputs = inputs.iter().map(|input| Ok(vec![self.number(input)?].into()));
                let mut out = [0.0];
                Machine::new(formula).run(&inputs.collect::<Outcome<Vec<_>>>()?, &mut out);
                scalar(out[0])?
            }
            (Kind::If, _) => self.value(self.chosen_arm(expr)?)?,
            (Kind::Convert, [int]) if int.ty.is_scalar() => scalar(self.number(int)?)?,
            (Kind::Convert, [point]) => self.value(point)?,
            (Kind::Member(position), [call])
                if let Value::Results(results) = self.value(call)? =>
            {
                results[*position].clone()
            }
            (Kind::Function(function), _) => self.function_value(*function, expr)?,
            (Kind::Call(id), arguments) => {
                let arguments =
                    arguments.iter().map(|a| a.given().map(|a| self.value(a)).transpose());
                let arguments = arguments.collect::<Outcome<Vec<_>>>()?;
                Value::Results(call(self.program, *id, &arguments)?.into())
            }
            (other, _) => unreachable!("{other:?} is rewritten or not supported"),
        })
    }

    fn chosen_arm(&self, choice: &'a Expr) -> Outcome<&'a Expr> {
        let [test, then, otherwise] = choice.parts();
        Ok(if self.holds(test)? { then } else { otherwise })
    }

    fn function_value(&self, function: Function, expr: &'a Expr) -> Outcome<Value<F>> {
        if let (Function::RigidFit, [from, onto, weights, normals]) = (function, &*expr.operands) {
            let (from, onto) = (self.array(from)?, self.array(onto)?);
            let fit =
                array::rigid_fit(from, onto, self.optional(weights)?, self.optional(normals)?);
            return Ok(Value::Transform(fit.at(expr.span)?));
        }
        Ok(match (function, self.value(&expr.operands[0])?, &expr.operands[1..]) {
            (Function::Len, Value::Table(table), _) => Value::Int(table.len() as i64),
            (Function::Len, Value::Points(points), _) => Value::Int(points.len() as i64),
            (Function::Moved, Value::Points(set), _) => Value::Float(set.moved()),
            (Function::KmeansSeeds, Value::Points(data), [k, seed, weights]) => {
                let seeds = array::kmeans_seeds(
                    &data,
                    self.int(k)?,
                    self.int(seed)?,
                    self.optional(weights)?,
                );
                Value::Points(Arc::new(seeds.at(expr.span)?))
            }
            (Function::Identity, Value::Points(like), _) => {
                Value::Transform(Transform::identity(like.dim()).at(expr.span)?)
            }
            (Function::Apply, Value::Transform(transform), [points]) => {
                Value::Points(transform.apply(self.value(points)?.points()).at(expr.span)?.into())
            }
            (Function::Compose, Value::Transform(second), [first])
                if let Value::Transform(first) = self.value(first)? =>
            {
                Value::Transform(second.after(&first).at(expr.span)?)
            }
            (Function::Scale, Value::Cell(cell), [factor]) => {
                Value::Cell(cell.scaled(self.number(factor)?).at(expr.span)?)
            }
            _ => unreachable!("{function:?} gives an array or is not supported"),
        })
    }

    fn optional(&self, expr: &'a Expr) -> Outcome<Option<Array<'a>>> {
        expr.given().map(|expr| self.array(expr)).transpose()
    }

    fn arrays(&self, exprs: &'a [Expr]) -> Outcome<Vec<Array<'a>>> {
        exprs.iter().map(|expr| self.array(expr)).collect()
    }

    fn array(&self, expr: &'a Expr) -> Outcome<Array<'a>> {
        let name = |expr: &Expr| self.program.label(self.problem, expr);
        if !expr.is_lazy() {
            let array = self.value(expr)?.into_array(&name(expr));
            return Ok(if expr.ty == Type::Points(Rows::One) { array.repeated() } else { array });
        }
        Ok(match (&expr.kind, &expr.operands[..]) {
            (Kind::Field(field @ (Field::Delta | Field::Shift)), [base])
                if let (&Kind::Pairs(id), Value::Pairs(pairs)) =
                    (&base.kind, self.value(base)?) =>
            {
                let of = if *field == Field::Delta { Array::deltas } else { Array::shifts };
                of(&name(base), &pairs, self.relation(id)?).at(expr.span)?
            }
            (Kind::Field(field), [base]) if let Value::Pairs(pairs) = self.value(base)? => {
                match field {
                    Field::Row(Side::Query) => Array::queries(&name(base), &pairs),
                    Field::Row(Side::Target) => Array::targets(&name(base), &pairs),
                    Field::Distance => Array::distances(&name(base), &pairs),
                    other => unreachable!("stored pairs have no {other:?}"),
                }
            }
            (Kind::Streamed(Field::Row(Side::Query)), _) => Array::streamed_queries(),
            (Kind::Streamed(Field::Row(Side::Target)), _) => Array::streamed_targets(),
            (Kind::Streamed(Field::Distance), _) => Array::streamed_distances(),
            (Kind::Streamed(Field::Square), _) => Array::streamed_squares(),
            (Kind::Streamed(Field::Delta), _) if let Some(tuple) = &self.problem.tuple => {
                Array::streamed_deltas(self.variable(tuple.query).points())
            }
            (Kind::Formula(formula), inputs) => {
                let machine = Machine::new(formula);
                let run = move |inputs: &[Cow<[f64]>], out: &mut [f64]| machine.run(inputs, out);
                let array = array::map_blocks(self.arrays(inputs)?, run).at(expr.span)?;
                if expr.may_overflow() { array.ints() } else { array }
            }
            (Kind::Convert, [ints]) => self.array(ints)?,
            (Kind::If, _) => self.array(self.chosen_arm(expr)?)?,
            (Kind::Member(position), [base]) if let Value::Table(table) = self.value(base)? => {
                table.array(*position)
            }
            (Kind::Function(Function::Concat), parts) => {
                array::concat(self.arrays(parts)?).at(expr.span)?
            }
            (Kind::Function(function), [a, b]) => {
                let (a, b) = (self.array(a)?, self.array(b)?);
                let array = match function {
                    Function::Select => array::select(a, b),
                    Function::Filter => array::filter(a, b),
                    Function::Tie => array::tie(a, b),
                    Function::Dot => array::dot(a, b),
                    other => unreachable!("{other:?} is not lazy"),
                };
                array.at(expr.span)?
            }
            (Kind::Reduce(reduce), _) => self.reduce(*reduce, expr)?,
            (other, _) => unreachable!("{other:?} is not lazy"),
        })
    }

    fn reduce(&self, reduce: Reduce, expr: &'a Expr) -> Outcome<Array<'a>> {
        let [values, weights, by, groups, fallback] = expr.parts();
        let reduction = runtime_reduction(reduce.reduction);
        let reduced = match reduce.route {
            Route::Rows => {
                let (values, weights) = (self.array(values)?, self.optional(weights)?);
                let groups = match self.optional(by)? {
                    None => Groups::All,
                    Some(by) => Groups::By(by, self.int(groups)?),
                };
                array::reduce(reduction, values, weights, groups)
            }
            Route::Streamed(id, side) => array::reduce_pairs(
                reduction,
                self.array(values)?,
                self.optional(weights)?,
                self.relation(id)?,
                per(side),
            ),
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

fn runtime_reduction(reduction: program::Reduction) -> Reduction {
    match reduction {
        program::Reduction::Sum => Reduction::Sum,
        program::Reduction::Mean => Reduction::Mean,
        program::Reduction::Count => Reduction::Count,
        program::Reduction::Min => Reduction::Min,
        program::Reduction::Max => Reduction::Max,
        program::Reduction::Argmin => Reduction::Argmin,
        program::Reduction::Argmax => Reduction::Argmax,
        program::Reduction::Median => Reduction::Median,
        program::Reduction::Mode => Reduction::Mode,
        program::Reduction::Normal => Reduction::Normal,
    }
}
