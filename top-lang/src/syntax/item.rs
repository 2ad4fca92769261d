//! Problems, functions and statements.

use super::ast::*;
use super::{Builder, Node, Parsed, Parts, Rule, parse_size};
use crate::Diagnostic;

impl Builder<'_> {
    pub(super) fn items(&self, file: Node) -> Parsed<Vec<Item>> {
        let mut previous_end = 0;
        let item = |node: Node| {
            let comments = &self.text[previous_end..node.as_span().start()];
            previous_end = node.as_span().end();
            match node.as_rule() {
                Rule::problem => self.problem(node, doc_lines(comments)).map(Item::Problem),
                _ => self.function(node).map(Item::Function),
            }
        };
        Parts::of(file).0.map(item).collect()
    }

    fn problem(&self, node: Node, doc: Vec<String>) -> Parsed<Problem> {
        let mut parts = Parts::of(node);
        let (name, list) = (self.name(parts.take())?, parts.take());
        let mut previous_end = list.as_span().start();
        let parameters = self.list(list, |node| {
            let comments = &self.text[previous_end..node.as_span().start()];
            previous_end = node.as_span().end();
            self.parameter(node, doc_lines(comments))
        })?;
        Ok(Problem { doc, name, parameters, body: self.block(parts.take(), 0)? })
    }

    fn parameter(&self, node: Node, doc: Vec<String>) -> Parsed<Parameter> {
        let mut parts = Parts::of(node);
        let (name, ty) = (self.name(parts.take())?, self.name(parts.take())?);
        Ok(Parameter { doc, name, ty, default: self.initializer(parts)? })
    }

    fn initializer(&self, mut parts: Parts) -> Parsed<Option<Expr>> {
        parts.take_if(Rule::expr).map(|node| self.expr(node, 0)).transpose()
    }

    fn function(&self, node: Node) -> Parsed<Function> {
        let rule = node.as_rule();
        let mut parts = Parts::of(node);
        let kind = match rule {
            Rule::metric => FunctionKind::Metric { assumed: parts.take_if(Rule::assume).is_some() },
            _ => FunctionKind::Helper,
        };
        Ok(Function {
            kind,
            name: self.name(parts.take())?,
            parameters: self.list(parts.take(), |node| self.name(node))?,
            body: self.expr(parts.take(), 0)?,
        })
    }

    fn block(&self, node: Node, depth: usize) -> Parsed<Vec<Statement>> {
        let depth = self.descend(&node, depth, 1)?;
        Parts::of(node).0.map(|node| self.statement(Parts::of(node).take(), depth)).collect()
    }

    fn statement(&self, node: Node, depth: usize) -> Parsed<Statement> {
        let (rule, mut span) = (node.as_rule(), self.span(&node));
        let mut parts = Parts::of(node);
        let expr = |node| self.expr(node, depth);
        let results = |node| self.list(node, |node| self.labeled(node, depth));
        let kind = match rule {
            Rule::let_ => StatementKind::Let(self.name(parts.take())?, expr(parts.take())?),
            Rule::assign => StatementKind::Assign(self.name(parts.take())?, expr(parts.take())?),
            Rule::update => StatementKind::Update(self.name(parts.take())?, expr(parts.take())?),
            Rule::until => StatementKind::Until(expr(parts.take())?),
            Rule::record => StatementKind::Record(self.name(parts.take())?, results(parts.take())?),
            Rule::return_ => StatementKind::Return(results(parts.take())?),
            Rule::repeat => {
                let count = expr(parts.take())?;
                span = span.to(count.span);
                StatementKind::Repeat(count, self.block(parts.take(), depth)?)
            }
            _ => StatementKind::Tuple(self.tuple_part(rule, parts)?),
        };
        Ok(Statement { kind, span })
    }

    fn tuple_part(&self, rule: Rule, mut parts: Parts) -> Parsed<TuplePart> {
        let first = parts.take();
        Ok(match (rule, first.as_rule()) {
            (Rule::query | Rule::target, _) => {
                let mut binding = Parts::of(first);
                let side = if rule == Rule::query { TuplePart::Query } else { TuplePart::Target };
                side(self.name(binding.take())?, self.initializer(binding)?)
            }
            (Rule::distance, _) => TuplePart::Distance(self.call(first, 0)?),
            (Rule::relation, _) => {
                TuplePart::Relation(self.name(first)?, self.call(parts.take(), 0)?)
            }
            (_, Rule::where_) => TuplePart::Where(self.expr(Parts::of(first).take(), 0)?),
            (_, Rule::memory) => {
                let size = Parts::of(first).take();
                let fault = |cause| Diagnostic::new(self.span(&size), cause);
                TuplePart::Memory(parse_size(size.as_str()).map_err(fault)?)
            }
            _ => TuplePart::Constraint(self.call(first, 0)?),
        })
    }
}

/// The text of the `///` lines among the comments ahead of an item.
fn doc_lines(comments: &str) -> Vec<String> {
    let lines = comments.trim_start_matches('\u{feff}').split(['\r', '\n']);
    let doc = lines.filter_map(|line| line.trim().strip_prefix("///"));
    doc.map(|line| line.trim().to_owned()).collect()
}
