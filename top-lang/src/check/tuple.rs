//! The five-part tuple at the head of a problem.

use super::scope::Binding;
use super::{Checked, Checker};
use crate::builtins::{Builtin, CONSTRAINTS, DISTANCES, Function, RELATIONS};
use crate::flow::Facts;
use crate::program::*;
use crate::source::Span;
use crate::syntax::ast::{self, FunctionKind, Name, StatementKind, TuplePart};
use crate::{Diagnostic, limits, name_list};

impl Checker {
    /// Checks the lines up to the tuple's last, and returns the statements among them.
    pub(super) fn tuple(&mut self, problem: &Name, lines: &[ast::Statement]) -> Vec<Statement> {
        if lines.is_empty() {
            return Vec::new();
        }
        let (mut statements, mut parts) = (Vec::new(), Vec::new());
        let (mut queries, mut targets, mut distances) = (Vec::new(), Vec::new(), Vec::new());
        for line in lines {
            match &line.kind {
                StatementKind::Tuple(TuplePart::Query(name, value)) => {
                    queries.push((self.set(name, value, &mut statements), line.span));
                }
                StatementKind::Tuple(TuplePart::Target(name, value)) => {
                    targets.push((self.set(name, value, &mut statements), line.span));
                }
                StatementKind::Tuple(TuplePart::Distance(call)) => {
                    distances.push((call, line.span))
                }
                StatementKind::Tuple(part) => parts.push((part, line.span)),
                StatementKind::Let(..) => statements.extend(self.statement(line)),
                _ => self.report(
                    Diagnostic::new(line.span, "only `let` may come before the end of the tuple")
                        .related(lines[lines.len() - 1].span, "the tuple ends here"),
                ),
            }
        }
        let query = self.only(problem, "query", queries);
        let target = self.only(problem, "target", targets);
        let distance = self.only(problem, "distance", distances);
        let replacement = self.distance.clone();
        let sets = query.zip(target);
        let distance = distance.zip(sets).and_then(|(call, sets)| {
            let checked = self.distance(replacement.as_deref().unwrap_or(call), sets);
            checked.map_err(|fault| self.report(fault)).ok()
        });
        match sets.zip(distance) {
            Some(((query, target), distance)) => {
                let (constraints, relations, variables) =
                    (vec![], vec![], self.scope.variables.len());
                let tuple = Tuple { query, target, distance, constraints, relations, variables };
                self.complete(problem, tuple, &parts);
            }
            None => parts.iter().for_each(|(part, _)| self.bind_as_unknown(part)),
        }
        statements
    }

    fn only<T>(&mut self, problem: &Name, word: &str, lines: Vec<(T, Span)>) -> Option<T> {
        match lines[..] {
            [] => self.report(missing(problem, word)),
            [_] => {}
            [(_, first), (_, second), ..] => self.report(
                Diagnostic::new(second, format!("a problem has one `{word}`"))
                    .related(first, "the first is here")
                    .help("for another tuple, call another problem"),
            ),
        }
        lines.into_iter().next().map(|(part, _)| part)
    }

    fn set(&mut self, name: &Name, value: &Option<ast::Expr>, body: &mut Vec<Statement>) -> VarId {
        let var = match (value, self.resolve(name)) {
            (None, Ok(&Binding::Variable(var))) => var,
            (None, unknown) => {
                unknown.err().into_iter().for_each(|fault| self.report(fault));
                self.declare(name, Type::Unknown)
            }
            (Some(value), _) => {
                let mut value = self.root(value);
                let var = self.define(name, &mut value);
                body.extend(self.scope.ahead.take());
                let span = name.span.to(value.span);
                body.push(Statement { action: Action::Let(var), values: vec![value], span });
                var
            }
        };
        let ty = &mut self.scope.variables[var.0].ty;
        if !ty.is_scalar() {
            *ty = ty.with_rows(Rows::Counted);
        }
        self.scope.sets.insert(var);
        var
    }

    fn distance(&mut self, call: &ast::Call, sets: (VarId, VarId)) -> Checked<Clause<Distance>> {
        self.scope.nodes = 0;
        let (kind, arguments) = match self.item(&call.name).as_deref() {
            Some(ast::Item::Function(metric @ ast::Function { kind, .. })) => {
                let FunctionKind::Metric { assumed } = *kind else {
                    let message =
                        format!("`{}` is a `fn`, but a distance is a `metric`", metric.name.text);
                    return Err(Diagnostic::new(call.span, message));
                };
                let formula = self.metric(metric, call)?;
                match super::prove::metric(&formula) {
                    Some(proof) => (Distance::Proven, vec![proof]),
                    None => {
                        let name = metric.name.text.clone();
                        (
                            Distance::Formula { name, assumed },
                            vec![super::metric::by_block(formula)?],
                        )
                    }
                }
            }
            _ => {
                let builtin = find("distance", DISTANCES, &call.name)?;
                let arguments = self.builtin_arguments(builtin, call)?;
                (Distance::Builtin(builtin), arguments)
            }
        };
        let measures = kind.sets();
        for set in [sets.0, sets.1] {
            let Variable { name, ty, span, .. } = &self.scope.variables[set.0];
            if !measures.accepts(ty) {
                let message =
                    format!("`{}` measures {measures}, but `{name}` is {ty}", call.name.text);
                return Err(Diagnostic::new(call.span, message).related(*span, "declared here"));
            }
        }
        Ok(Clause { kind, arguments, span: call.span })
    }

    /// Adds the constraints and relations. No relation is in view yet, so none can depend on one.
    fn complete(&mut self, problem: &Name, mut tuple: Tuple, parts: &[(&TuplePart, Span)]) {
        let (mut names, mut broken) = (Vec::new(), Vec::new());
        for &(part, span) in parts {
            self.scope.nodes = 0;
            let added = match part {
                _ if tuple.relations.len().max(tuple.constraints.len()) >= limits::LIST => {
                    let limit = limits::LIST;
                    let message = format!("a tuple has at most {limit} relations or constraints");
                    Err(Diagnostic::new(span, message))
                }
                TuplePart::Relation(name, call) => self.relation(name, call).map(|relation| {
                    tuple.relations.push(relation);
                    names.push(name);
                }),
                _ => self.constraint(part, span, &tuple).map(|c| tuple.constraints.push(c)),
            };
            if let Err(fault) = added {
                self.report(fault);
                broken.push(part);
            }
        }
        if !parts.iter().any(|(part, _)| matches!(part, TuplePart::Relation(..))) {
            self.report(missing(problem, "relation"));
        }
        if let Some(cell) = tuple.cell() {
            let ends =
                |search| matches!(search, Search::Closest | Search::ClosestWithin | Search::Within);
            for relation in tuple.relations.iter().filter(|relation| !ends(relation.search)) {
                let message = "images have no end, so only `closest` and `within` can be periodic";
                self.report(Diagnostic::new(relation.span, message).related(cell.span, "the cell"));
            }
        }
        broken.into_iter().for_each(|part| self.bind_as_unknown(part));
        for (id, name) in (0..).map(RelationId).zip(names) {
            let matches_all = has_the_rows_of_the_queries(&tuple, &tuple.relations[id.0]);
            let rows = if matches_all { Rows::Counted } else { self.new_pair_space() };
            self.scope.views.push((tuple.dependencies(id), rows));
            self.bind(name, Binding::Relation(id));
        }
        self.scope.tuple = Some(tuple);
    }

    fn bind_as_unknown(&mut self, part: &TuplePart) {
        if let TuplePart::Relation(name, _) = part {
            self.declare(name, Type::Unknown);
        }
    }

    fn constraint(
        &mut self,
        part: &TuplePart,
        span: Span,
        tuple: &Tuple,
    ) -> Checked<Clause<Constraint>> {
        let (kind, arguments) = match part {
            TuplePart::Memory(bytes) => (Constraint::Memory(*bytes), Vec::new()),
            TuplePart::Where(predicate) => {
                (Constraint::Where, vec![self.predicate(predicate, tuple)?])
            }
            TuplePart::Constraint(call) => {
                let builtin = find("constraint", CONSTRAINTS, &call.name)
                    .map_err(|fault| fault.suggest(&call.name.text, ["memory", "where"]))?;
                (builtin.meaning, self.builtin_arguments(builtin, call)?)
            }
            _ => unreachable!("the other parts of a tuple are no constraints"),
        };
        if kind == Constraint::Distinct && tuple.query != tuple.target {
            let query = &self.scope.variables[tuple.query.0].name;
            return Err(Diagnostic::new(span, "`distinct` needs one set as both query and target")
                .help(format!("write `target {query};`")));
        }
        if let Some(first) = tuple.cell().filter(|_| kind == Constraint::Periodic) {
            return Err(Diagnostic::new(span, "a problem has one periodic cell")
                .related(first.span, "the first is here"));
        }
        if kind == Constraint::Periodic && !tuple.distance.kind.is_euclidean() {
            return Err(Diagnostic::new(span, "only a `euclidean` space can be periodic")
                .related(tuple.distance.span, "the distance"));
        }
        let is_memory = |kind| matches!(kind, Constraint::Memory(_));
        match tuple.constraints.iter().find(|first| is_memory(first.kind) && is_memory(kind)) {
            Some(first) => Err(Diagnostic::new(span, "a problem has one memory budget")
                .related(first.span, "the first is here")),
            None => Ok(Clause { kind, arguments, span }),
        }
    }

    fn predicate(&mut self, predicate: &ast::Expr, tuple: &Tuple) -> Checked<Expr> {
        let rows = self.new_pair_space();
        let checked = self.in_block(|checker| {
            for (name, side) in [("query", Side::Query), ("target", Side::Target)] {
                let ty = Type::Column(Element::RowOf(tuple.set(side)), rows);
                let row = Expr::leaf(Kind::Streamed(Field::Row(side)), ty, predicate.span);
                checker.scope.names.bind(name, Binding::Value(row));
            }
            checker.expr(predicate)
        });
        super::operator::require_condition(&checked)?;
        if checked.ty.rows().is_some_and(|own| own != rows) {
            return Err(Diagnostic::new(checked.span, "this does not have a row for each pair")
                .help("pick the pair's row, as in `open[target]`"));
        }
        require_pair_by_pair(&checked)?;
        Ok(checked)
    }

    fn relation(&mut self, name: &Name, call: &ast::Call) -> Checked<Relation> {
        let builtin = find("relation", RELATIONS, &call.name)?;
        let mut arguments = self.builtin_arguments(builtin, call)?;
        arguments.retain(|argument| argument.given().is_some());
        let search = match builtin.meaning {
            Search::Closest if arguments.len() == 2 => Search::ClosestWithin,
            search => search,
        };
        let (name, span) = (name.text.clone(), call.span);
        Ok(Relation { name, search, arguments, span, facts: Facts::default() })
    }
}

/// A `where` sees the pairs in no order and never all of them.
fn require_pair_by_pair(expr: &Expr) -> Checked<()> {
    match (&expr.kind, &expr.operands[..]) {
        _ if !expr.is_streamed() => Ok(()),
        (Kind::Function(Function::Select), [array, rows]) if !array.is_streamed() => {
            require_pair_by_pair(rows)
        }
        (Kind::Streamed(_), _) => Ok(()),
        (kind, operands) if kind.is_row_by_row() => {
            operands.iter().try_for_each(require_pair_by_pair)
        }
        _ => Err(Diagnostic::new(expr.span, "`where` tests each pair by itself").help(
            "compute this in a `let` ahead of it, and pick rows of that by `query` or `target`",
        )),
    }
}

/// `closest(1)` does, when nothing can leave a query unmatched.
fn has_the_rows_of_the_queries(tuple: &Tuple, relation: &Relation) -> bool {
    let excludes = |c: &Clause<_>| matches!(c.kind, Constraint::Distinct | Constraint::Where);
    let may_be_unreachable = tuple.distance.kind.sets() == Type::NODES;
    relation.search == Search::Closest
        && relation.arguments[0].kind == Kind::Literal(1.0)
        && !tuple.constraints.iter().any(excludes)
        && !may_be_unreachable
}

fn missing(problem: &Name, word: &str) -> Diagnostic {
    Diagnostic::new(problem.span, format!("`{}` has no `{word}`", problem.text))
        .help("a tuple needs `query`, `target`, `distance` and at least one `relation`")
}

fn find<M>(what: &str, table: &'static [Builtin<M>], name: &Name) -> Checked<&'static Builtin<M>> {
    table.iter().find(|builtin| builtin.name == name.text).ok_or_else(|| {
        let known = || table.iter().map(|builtin| builtin.name);
        Diagnostic::new(name.span, format!("unknown {what} `{}`", name.text))
            .help(format!("the built-in ones are {}", name_list(known())))
            .suggest(&name.text, known())
    })
}
