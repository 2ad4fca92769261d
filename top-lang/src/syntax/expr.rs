//! Expressions, and the precedence of their operators.

use std::sync::LazyLock;

use pest::pratt_parser::{Assoc, Op as Operator, PrattParser};

use super::ast::{Call, Expr, ExprKind, Labeled};
use super::{Builder, Node, Parsed, Parts, Rule};
use crate::program::Op;
use crate::{Diagnostic, limits};

/// From the loosest to the tightest. As in mathematics, `-x ^ 2` is `-(x ^ 2)`.
static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    use Rule::*;
    let left = |rule| Operator::infix(rule, Assoc::Left);
    PrattParser::new()
        .op(left(or))
        .op(left(and))
        .op(left(eq) | left(ne) | left(lt) | left(le) | left(gt) | left(ge))
        .op(left(add) | left(sub))
        .op(left(mul) | left(div) | left(rem))
        .op(Operator::prefix(negate) | Operator::prefix(not))
        .op(Operator::infix(pow, Assoc::Right))
        .op(Operator::postfix(index) | Operator::postfix(member))
});

fn operation(rule: Rule) -> Op {
    match rule {
        Rule::or => Op::Or,
        Rule::and => Op::And,
        Rule::eq => Op::Eq,
        Rule::ne => Op::Ne,
        Rule::lt => Op::Lt,
        Rule::le => Op::Le,
        Rule::gt => Op::Gt,
        Rule::ge => Op::Ge,
        Rule::add => Op::Add,
        Rule::sub => Op::Sub,
        Rule::mul => Op::Mul,
        Rule::div => Op::Div,
        Rule::rem => Op::Rem,
        Rule::pow => Op::Pow,
        Rule::negate => Op::Neg,
        Rule::not => Op::Not,
        other => unreachable!("{other:?} is no operator"),
    }
}

impl Builder<'_> {
    pub(super) fn expr(&self, node: Node, depth: usize) -> Parsed<Expr> {
        let is_operator = |node: &Node| matches!(node.as_rule(), Rule::operator | Rule::prefix);
        let is_postfix = |node: &Node| matches!(node.as_rule(), Rule::index | Rule::member);
        let levels = node.clone().into_inner().filter(|n| is_operator(n) || is_postfix(n)).count();
        let depth = self.descend(&node, depth, levels + 1)?;

        let tokens = node.into_inner();
        PRECEDENCE
            .map_primary(|node| self.primary(node, depth))
            .map_prefix(|operator, operand| {
                let operand = operand?;
                let span = self.span(&operator).to(operand.span);
                Ok(Expr { kind: ExprKind::Op(operation(operator.as_rule()), vec![operand]), span })
            })
            .map_infix(|left, operator, right| {
                let (left, right) = (left?, right?);
                let (op, span) = (operation(operator.as_rule()), left.span.to(right.span));
                Ok(Expr { kind: ExprKind::Op(op, vec![left, right]), span })
            })
            .map_postfix(|base, suffix| {
                let (base, rule) = (base?, suffix.as_rule());
                let span = base.span.to(self.span(&suffix));
                let inner = Parts::of(suffix).take();
                let kind = match rule {
                    Rule::index => ExprKind::Index(Box::new([base, self.expr(inner, depth)?])),
                    _ => ExprKind::Member(Box::new(base), self.name(inner)?),
                };
                Ok(Expr { kind, span })
            })
            .parse(
                tokens.map(|node| if is_operator(&node) { Parts::of(node).take() } else { node }),
            )
    }

    fn primary(&self, node: Node, depth: usize) -> Parsed<Expr> {
        let span = self.span(&node);
        let kind = match node.as_rule() {
            Rule::expr => return self.expr(node, depth),
            Rule::group => self.expr(Parts::of(node).take(), depth)?.kind,
            Rule::number => number(node.as_str()).map_err(|cause| Diagnostic::new(span, cause))?,
            Rule::text => ExprKind::Text(unquote(node.as_str())),
            Rule::boolean => ExprKind::Bool(node.as_str() == "true"),
            Rule::infinity => ExprKind::Float(f64::INFINITY),
            Rule::if_ => {
                let depth = self.descend(&node, depth, 1)?;
                let mut parts = Parts::of(node);
                let mut part = || self.primary(parts.take(), depth);
                ExprKind::If(Box::new([part()?, part()?, part()?]))
            }
            _ if node.clone().into_inner().len() == 1 => {
                ExprKind::Name(self.name(Parts::of(node).take())?)
            }
            _ => ExprKind::Call(self.call(node, depth)?),
        };
        Ok(Expr { kind, span })
    }

    pub(super) fn call(&self, node: Node, depth: usize) -> Parsed<Call> {
        let span = self.span(&node);
        let mut parts = Parts::of(node);
        let name = self.name(parts.take())?;
        let arguments = match parts.take_if(Rule::arguments) {
            Some(list) => self.list(list, |node| self.labeled(node, depth))?,
            None => Vec::new(),
        };
        Ok(Call { name, arguments, span })
    }

    pub(super) fn labeled(&self, node: Node, depth: usize) -> Parsed<Labeled> {
        let mut parts = Parts::of(node);
        let label = parts.take_if(Rule::label).or_else(|| parts.take_if(Rule::name));
        let label = label.map(|node| self.name(node)).transpose()?;
        Ok(Labeled { label, value: self.expr(parts.take(), depth)? })
    }
}

fn unquote(text: &str) -> String {
    let mut characters = text[1..text.len() - 1].chars();
    let next =
        || characters.next().and_then(|c| if c == '\\' { characters.next() } else { Some(c) });
    std::iter::from_fn(next).collect()
}

fn number(text: &str) -> Result<ExprKind, String> {
    let text = text.replace('_', "");
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        let int = text.parse().ok().filter(|int| *int <= limits::INT);
        int.map(ExprKind::Int).ok_or_else(|| format!("an int is at most {}", limits::INT))
    } else {
        let float = text.parse().ok().filter(|float: &f64| float.is_finite());
        float.map(ExprKind::Float).ok_or_else(|| "this is too large for a float".to_owned())
    }
}
