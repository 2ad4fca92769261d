//! Proves a `metric` by finding it in a family that is closed under these rules.
//!
//! A weighted p-norm of `a - b` is a metric for p ≥ 1, by Minkowski's inequality. So are sums and
//! maxima of metrics, and `f(d)` for any `f` that is concave, never falls and has `f(0) = 0`.
//! A condition on a number that is written out is checked here, and any other at the search.

use super::operator;
use crate::program::{Expr, Kind, Math, Op, Reduction, Rule, Type};

/// `formula` as the steps of its proof, if there is one.
pub fn metric(formula: &Expr) -> Option<Expr> {
    let step =
        |rule, operands| Some(Expr::new(Kind::Norms(rule), operands, Type::FLOAT, formula.span));
    let number = |value| Expr::float(value, formula.span);
    let (op, operands) = match (&formula.kind, &formula.operands[..]) {
        (Kind::Convert, [inner]) => return metric(inner),
        (Kind::Reduce(reduce), _) => {
            let term = Term::reduced(formula).filter(|term| constant(&term.power) == Some(1.0))?;
            let p = if reduce.reduction == Reduction::Max { f64::INFINITY } else { 1.0 };
            return Term { power: number(p), ..term }.norm();
        }
        (Kind::Op(op), operands) => (*op, operands),
        _ => return None,
    };
    let method = if let Op::Math(math) = op { math.method } else { "" };
    match (op, method, operands) {
        (Op::Add, _, [d, e]) => step(Rule::Plus, vec![metric(d)?, metric(e)?]),
        (_, "max", [d, e]) => step(Rule::Max, vec![metric(d)?, metric(e)?]),
        (Op::Mul, _, _) | (_, "min", _) => {
            let (d, c) = with_factor(operands).filter(|(_, c)| may_be_weight(c))?;
            step(if op == Op::Mul { Rule::Times } else { Rule::Min }, vec![metric(d)?, c.clone()])
        }
        (Op::Div, _, [d, c]) if !c.is_streamed() => {
            step(Rule::Times, vec![metric(d)?, inverse(c)?])
        }
        (Op::Div, _, [d, sum]) => {
            let (_, c) = offset(sum).filter(|(same, _)| *same == d)?;
            let scaled = match constant(c) {
                Some(1.0) => metric(d)?,
                _ => step(Rule::Times, vec![metric(d)?, inverse(c)?])?,
            };
            step(Rule::Bounded, vec![scaled])
        }
        (_, "ln_1p", [d]) => step(Rule::Ln1p, vec![metric(d)?]),
        (_, "ln", [sum]) => {
            let (d, _) = offset(sum).filter(|(_, c)| constant(c) == Some(1.0))?;
            step(Rule::Ln1p, vec![metric(d)?])
        }
        (_, "sqrt", [base]) => root(base, &number(0.5)),
        (_, "cbrt", [base]) => root(base, &number(1.0 / 3.0)),
        (Op::Pow, _, [base, exponent]) if !exponent.is_streamed() => root(base, exponent),
        _ => None,
    }
}

/// `base ^ exponent`, where the base is a metric or the sum under the root of a norm.
fn root(base: &Expr, exponent: &Expr) -> Option<Expr> {
    let (d, exponent) = match Term::summed(base).filter(|sum| constant(&sum.power) != Some(1.0)) {
        None => (metric(base)?, exponent.clone()),
        Some(sum) => {
            let left = match (&exponent.kind, &exponent.operands[..]) {
                (Kind::Op(Op::Div), [over, under]) if *under == sum.power => over.clone(),
                _ => Expr::float(constant(&sum.power)? * constant(exponent)?, exponent.span),
            };
            (sum.norm()?, left)
        }
    };
    let step =
        |rule, operands| Some(Expr::new(Kind::Norms(rule), operands, Type::FLOAT, base.span));
    match constant(&exponent) {
        Some(p) if (p - 1.0).abs() <= f64::EPSILON => Some(d),
        Some(0.5) => step(Rule::Sqrt, vec![d]),
        Some(p) if !(p > 0.0 && p < 1.0) => None,
        _ => step(Rule::Pow, vec![d, exponent]),
    }
}

/// `weight * abs(a - b) ^ power`, for each coordinate. The weight is a scalar or a column.
struct Term {
    weight: Option<Expr>,
    power: Expr,
}

impl Term {
    fn of(expr: &Expr) -> Option<Self> {
        let Kind::Op(op) = expr.kind else { return None };
        match (op, &expr.operands[..]) {
            (Op::Math(Math { method: "abs", .. }), [gap]) => Self::size_of(gap),
            (Op::Mul, [a, b]) if a == b => {
                Self::size_of(a).or_else(|| Self::of(a))?.raised(&Expr::float(2.0, expr.span))
            }
            (Op::Pow, [base, power]) if power.ty.is_scalar() && !power.is_streamed() => {
                let is_even = constant(power).is_some_and(|power| power % 2.0 == 0.0);
                Self::size_of(base).filter(|_| is_even).or_else(|| Self::of(base))?.raised(power)
            }
            _ => Self::scaled(expr, Self::of),
        }
    }

    /// The absolute value of `gap`, if that is `a - b` times what does not depend on them.
    fn size_of(gap: &Expr) -> Option<Self> {
        let Kind::Op(op) = gap.kind else { return None };
        let size = |factor: &Expr| arithmetic(Op::Math(Math::ABS), vec![factor.clone()]);
        match (op, &gap.operands[..]) {
            (
                Op::Sub,
                [Expr { kind: Kind::Coordinates(a), .. }, Expr { kind: Kind::Coordinates(b), .. }],
            ) => (a != b).then(|| Self { weight: None, power: Expr::float(1.0, gap.span) }),
            (Op::Neg, [gap]) => Self::size_of(gap),
            (Op::Mul, operands) => {
                let (gap, factor) = with_factor(operands)?;
                Self::size_of(gap)?.times(size(factor)?)
            }
            (Op::Div, [gap, by]) if !by.is_streamed() => {
                Self::size_of(gap)?.times(inverse(&size(by)?)?)
            }
            _ => None,
        }
    }

    /// What `read` finds in `expr` once a factor or a divisor is taken off.
    fn scaled(expr: &Expr, read: fn(&Expr) -> Option<Self>) -> Option<Self> {
        match (&expr.kind, &expr.operands[..]) {
            (Kind::Op(Op::Mul), operands) => {
                let (rest, factor) = with_factor(operands)?;
                read(rest)?.times(factor.clone())
            }
            (Kind::Op(Op::Div), [rest, by]) if !by.is_streamed() => read(rest)?.times(inverse(by)?),
            _ => None,
        }
    }

    /// The term that `expr` is the sum or the maximum of.
    fn reduced(expr: &Expr) -> Option<Self> {
        let Kind::Reduce(reduce) = expr.kind else { return None };
        let [values, weights, by, ..] = expr.parts::<5>();
        match (reduce.reduction, weights.given(), by.given()) {
            (Reduction::Sum | Reduction::Max, None, None) => Self::of(values),
            (Reduction::Sum, Some(weights), None) if !weights.is_streamed() => {
                Self::of(values)?.times(weights.clone())
            }
            _ => None,
        }
    }

    /// The term that `expr` is the sum of.
    fn summed(expr: &Expr) -> Option<Self> {
        match expr.kind {
            Kind::Reduce(reduce) if reduce.reduction == Reduction::Sum => Self::reduced(expr),
            _ => Self::scaled(expr, Self::summed),
        }
    }

    fn times(self, factor: Expr) -> Option<Self> {
        let weight = match self.weight {
            _ if !may_be_weight(&factor) => return None,
            Some(weight) => arithmetic(Op::Mul, vec![weight, factor])?,
            None => factor,
        };
        Some(Self { weight: Some(weight), ..self })
    }

    fn raised(self, exponent: &Expr) -> Option<Self> {
        let weight = match self.weight {
            Some(weight) => Some(arithmetic(Op::Pow, vec![weight, exponent.clone()])?),
            None => None,
        };
        let power = match constant(&self.power) {
            Some(1.0) => exponent.clone(),
            _ => arithmetic(Op::Mul, vec![self.power, exponent.clone()])?,
        };
        constant(exponent).is_none_or(f64::is_finite).then_some(Self { weight, power })
    }

    /// The root of the sum of these terms.
    fn norm(self) -> Option<Expr> {
        let (is_convex, span) = (constant(&self.power).is_none_or(|p| p >= 1.0), self.power.span);
        let operands = vec![self.power, self.weight.unwrap_or(Expr::absent(span))];
        is_convex.then(|| Expr::new(Kind::Norms(Rule::Norm), operands, Type::FLOAT, span))
    }
}

/// Of two operands in either order, the one that depends on the points and the one that does not.
fn with_factor(operands: &[Expr]) -> Option<(&Expr, &Expr)> {
    let [a, b] = operands else { return None };
    [(a, b), (b, a)].into_iter().find(|(_, factor)| !factor.is_streamed())
}

/// The parts of `d + c`.
fn offset(sum: &Expr) -> Option<(&Expr, &Expr)> {
    with_factor(&sum.operands).filter(|_| sum.kind == Kind::Op(Op::Add))
}

fn may_be_weight(factor: &Expr) -> bool {
    constant(factor).is_none_or(|value| (0.0..f64::INFINITY).contains(&value))
}

fn inverse(divisor: &Expr) -> Option<Expr> {
    arithmetic(Op::Div, vec![Expr::float(1.0, divisor.span), divisor.clone()]).filter(may_be_weight)
}

fn arithmetic(op: Op, operands: Vec<Expr>) -> Option<Expr> {
    let span = operands[0].span;
    operator::apply(op, operands, span).ok()
}

/// Its value, if it is plain arithmetic on numbers that are written out.
fn constant(expr: &Expr) -> Option<f64> {
    let values: Vec<_> = expr.operands.iter().map(constant).collect::<Option<_>>()?;
    Some(match (&expr.kind, &values[..]) {
        (&Kind::Literal(value), _) | (Kind::Convert, &[value]) => value,
        (Kind::Op(Op::Neg), [a]) => -a,
        (Kind::Op(Op::Add), [a, b]) => a + b,
        (Kind::Op(Op::Sub), [a, b]) => a - b,
        (Kind::Op(Op::Mul), [a, b]) => a * b,
        (Kind::Op(Op::Div), [a, b]) => a / b,
        (Kind::Op(Op::Pow), [a, b]) => a.powf(*b),
        (Kind::Op(Op::Math(math)), [a, ..]) => (math.apply)(*a, values[values.len() - 1]),
        _ => return None,
    })
}
