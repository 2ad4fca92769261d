//! The library functions that give a stored value.

use std::sync::Arc;

use top_lang::builtins::Function;
use top_lang::program::{Expr, Tuple};
use top_runtime::stream::Stream;
use top_runtime::{Float, Space, Transform, array};

use super::space::{Metric, between_points, budget, measured};
use super::{At, Frame, Outcome, Value};

/// Runs `$body` on rows of any kind, and gives rows of the same kind.
macro_rules! on_items {
    ($value:expr, |$items:ident, $variant:pat_param| $body:expr) => {
        on_items!($value, $items, $variant, $body, Strings, Nodes, Paths)
    };
    ($value:expr, $items:ident, $variant:pat_param, $body:expr, $($kind:ident),*) => {
        match $value {
            $(Value::$kind($items) => {
                let $variant = |value: Value<F>| match value {
                    Value::$kind(items) => items,
                    _ => unreachable!("all are of one kind"),
                };
                Value::$kind(Arc::new($body))
            })*
            _ => unreachable!("it is items"),
        }
    };
}

impl<'a, F: Float> Frame<'a, F> {
    pub(super) fn function_value(&self, function: Function, expr: &'a Expr) -> Outcome<Value<F>> {
        if let (Function::RigidFit, [from, onto, weights, normals]) = (function, &*expr.operands) {
            let (from, onto) = (self.array(from)?, self.array(onto)?);
            let fit =
                array::rigid_fit(from, onto, self.optional(weights)?, self.optional(normals)?);
            return Ok(Value::Transform(fit.at(expr.span)?));
        }
        Ok(match (function, self.value(&expr.operands[0])?, &expr.operands[1..]) {
            (Function::Len, Value::Points(set), _) => Value::Int(set.total_len() as i64),
            (Function::Len, rows, _) => Value::Int(rows.rows().expect("it has rows") as i64),
            (Function::Moved, Value::Strings(set), _) => Value::Float(set.moved()),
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
            (Function::KmedianSeeds, data, _) => self.kmedian_seeds(&data, expr)?,
            (Function::Coreset, Value::Stream(data), _) => {
                self.coreset(data.take().at(expr.span)?, expr)?
            }
            (Function::Lowercase, Value::Strings(text), _) => array::lowercase(&text).into(),
            (Function::Trim, Value::Strings(text), _) => array::trim(&text).into(),
            (Function::Take, items, [rows]) => {
                on_items!(items, |items, _| array::take(&*items, self.array(rows)?).at(expr.span)?)
            }
            (Function::Concat, first, rest) => on_items!(first, |first, items_of| {
                let rest = rest.iter().map(|part| self.value(part).map(items_of));
                let parts = [Ok(first)].into_iter().chain(rest).collect::<Outcome<Vec<_>>>()?;
                array::join(&parts.iter().map(|part| &**part).collect::<Vec<_>>()).at(expr.span)?
            }),
            _ => unreachable!("{function:?} gives an array"),
        })
    }

    fn kmedian_seeds(&self, data: &Value<F>, expr: &'a Expr) -> Outcome<Value<F>> {
        let [_, k, seed, weights] = expr.parts();
        let (k, seed, weights) = (self.int(k)?, self.int(seed)?, self.optional(weights)?);
        Ok(match data {
            Value::Points(data) => between_points!(self.distance()?, |space| {
                array::kmedian_seeds(data, &space, k, seed, weights).at(expr.span)?.into()
            }),
            _ => measured!(self, self.distance()?, |space, set| {
                array::kmedoid_seeds(set(data), &space, k, seed, weights).at(expr.span)?.into()
            }),
        })
    }

    fn coreset(&self, data: Stream<F>, expr: &'a Expr) -> Outcome<Value<F>> {
        let [_, k, eps, seed] = expr.parts();
        let (k, eps, seed) = (self.int(k)?, self.number(eps)?, self.int(seed)?);
        let bytes = self.problem.tuple.as_ref().and_then(Tuple::memory).map(budget);
        let summary = between_points!(self.distance()?, |space| {
            array::coreset(data, &bytes.into_iter().fold(space, Space::memory), k, eps, seed)
        });
        let array::Summary { points, weight, error } = summary.at(expr.span)?;
        Ok(Value::Results(
            [points.into(), Value::Floats(weight.into()), Value::Float(error)].into(),
        ))
    }
}
