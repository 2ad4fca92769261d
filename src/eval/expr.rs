//! Expressions, as stored values and as lazy arrays.

use std::sync::Arc;

use top_lang::builtins::Function;
use top_lang::program::{Expr, Field, Kind, Rows, Side, Type};
use top_runtime::array::{self, Array, Table, View};
use top_runtime::{Float, Strings};

use super::reduce::runtime_reduction;
use super::{At, Frame, Outcome, Value, call, formula, formula::Machine};

impl<'a, F: Float> Frame<'a, F> {
    /// What an error calls the value of `expr`.
    pub(super) fn label(&self, expr: &Expr) -> String {
        self.program.label(self.problem, expr)
    }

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
            (Kind::Text(text), _) => Strings::from_iter([text]).into(),
            (Kind::Var(var), _) => self.variable(*var).clone(),
            (Kind::Pairs(id), _) => {
                Value::Pairs(self.pairs[id.0].clone().expect("a search came first"))
            }
            (Kind::EmptyTable, _) if let Type::Table(columns) = &expr.ty => {
                Value::Table(Arc::new(Table::new(columns)))
            }
            (Kind::Formula(formula), inputs) => {
                let inputs = inputs.iter().map(|input| self.number(input));
                let (inputs, mut out) = (inputs.collect::<Outcome<Vec<_>>>()?, [0.0]);
                Machine::new(formula)
                    .run(&Vec::from_iter(inputs.chunks(1).map(View::Lent)), &mut out);
                scalar(out[0])?
            }
            (Kind::If, _) => self.value(self.chosen_arm(expr)?)?,
            (Kind::Convert, [int]) if int.ty.is_scalar() => scalar(self.number(int)?)?,
            (Kind::Convert, [points]) if expr.ty == Type::Stream => {
                Value::stream(Arc::unwrap_or_clone(self.value(points)?.into_points()).into())
            }
            (Kind::Convert, [single]) => self.value(single)?,
            (Kind::Paths(id), _) => Value::Paths(self.relation(*id)?.paths().at(expr.span)?.into()),
            (Kind::Reduce(reduce), _) => self.medoids(*reduce, expr)?,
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
            (other, _) => unreachable!("{other:?} is rewritten"),
        })
    }

    pub(super) fn chosen_arm(&self, choice: &'a Expr) -> Outcome<&'a Expr> {
        let [test, then, otherwise] = choice.parts();
        Ok(if self.holds(test)? { then } else { otherwise })
    }

    pub(super) fn optional(&self, expr: &'a Expr) -> Outcome<Option<Array<'static>>> {
        expr.given().map(|expr| self.array(expr)).transpose()
    }

    fn arrays(&self, exprs: &'a [Expr]) -> Outcome<Vec<Array<'static>>> {
        exprs.iter().map(|expr| self.array(expr)).collect()
    }

    pub(super) fn array(&self, expr: &'a Expr) -> Outcome<Array<'static>> {
        let name = |expr| self.label(expr);
        if !expr.is_lazy() {
            let array = self.value(expr)?.into_array(name(expr));
            return Ok(if expr.ty == Type::Points(Rows::One) { array.repeated() } else { array });
        }
        Ok(match (&expr.kind, &expr.operands[..]) {
            (Kind::Field(field @ (Field::Delta | Field::Shift)), [base])
                if let (&Kind::Pairs(id), Value::Pairs(pairs)) =
                    (&base.kind, self.value(base)?) =>
            {
                let of = if *field == Field::Delta { Array::deltas } else { Array::shifts };
                of(name(base), &pairs, self.relation(id)?).at(expr.span)?
            }
            (Kind::Field(field), [base]) if let Value::Pairs(pairs) = self.value(base)? => {
                match field {
                    Field::Row(Side::Query) => Array::queries(name(base), &pairs),
                    Field::Row(Side::Target) => Array::targets(name(base), &pairs),
                    Field::Distance => Array::distances(name(base), &pairs),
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
            (Kind::Coordinates(Side::Query), _) => Array::query_coordinates(),
            (Kind::Coordinates(Side::Target), _) => Array::target_coordinates(),
            (Kind::Components(id), _) => array::components(self.relation(*id)?).at(expr.span)?,
            (Kind::Formula(_), inputs) => formula::array(expr, self.arrays(inputs)?)?,
            (Kind::Convert, [ints]) => self.array(ints)?,
            (Kind::If, _) => self.array(self.chosen_arm(expr)?)?,
            (Kind::Member(position), [base]) if let Value::Table(table) = self.value(base)? => {
                table.array(*position)
            }
            (Kind::Function(Function::Concat), parts) => {
                array::concat(self.arrays(parts)?).at(expr.span)?
            }
            (Kind::Function(Function::RowNumbers), [rows]) => {
                Array::row_numbers(name(rows), self.value(rows)?.rows().expect("it has rows"))
            }
            (Kind::Function(Function::Codes), [strings, dictionary]) => {
                let (own, dictionary) = (self.value(strings)?, self.value(dictionary)?);
                array::codes(name(strings), own.strings(), dictionary.strings())
            }
            (Kind::Function(function), [a]) => {
                let a = self.array(a)?;
                let array = match function {
                    Function::Stored => array::stored(a),
                    Function::Spread => array::spread(a),
                    Function::PerCoordinate => array::per_coordinate(a),
                    Function::Across(reduction) => array::across(runtime_reduction(*reduction), a),
                    other => unreachable!("{other:?} is not lazy"),
                };
                array.at(expr.span)?
            }
            (Kind::Function(function), [a, b]) => {
                let (a, b) = (self.array(a)?, self.array(b)?);
                let array = match function {
                    Function::Select => array::select(a, b),
                    Function::Filter => array::filter(a, b),
                    Function::Tie => array::tie(a, b),
                    Function::Beside => array::beside(a, b),
                    Function::Coordinate => array::coordinate(a, b),
                    Function::Gaps => array::gaps(a, b),
                    Function::Dot => array::dot(a, b),
                    other => unreachable!("{other:?} is not lazy"),
                };
                array.at(expr.span)?
            }
            (Kind::Reduce(reduce), _) => self.reduce(*reduce, expr)?,
            (other, _) => unreachable!("{other:?} is not lazy"),
        })
    }
}
