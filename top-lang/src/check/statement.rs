//! The statements of a body.

use std::collections::BTreeSet;

use super::scope::Binding;
use super::{Checked, Checker};
use crate::program::{Action, Element, Expr, Kind, Reduction, Statement, Type, VarId};
use crate::source::Span;
use crate::syntax::ast::{self, Labeled, Name, StatementKind};
use crate::{Diagnostic, name_list};

type Step = (Action, Vec<Expr>);

impl Checker {
    pub(super) fn block(&mut self, lines: &[ast::Statement]) -> Vec<Statement> {
        let is_return = |line: &ast::Statement| matches!(line.kind, StatementKind::Return(_));
        if let Some([exit, next]) = lines.windows(2).find(|pair| is_return(&pair[0])) {
            let fault = Diagnostic::new(next.span, "this statement never runs");
            self.report(fault.related(exit.span, "the problem ends here"));
        }
        lines.iter().flat_map(|line| self.statement(line)).collect()
    }

    pub(super) fn statement(&mut self, line: &ast::Statement) -> Vec<Statement> {
        if self.has_given_up() {
            return Vec::new();
        }
        let step = self.step(line).map_err(|fault| self.report(fault));
        let own = step.map(|(action, values)| Statement { action, values, span: line.span });
        self.scope.ahead.take().into_iter().chain(own).collect()
    }

    fn step(&mut self, line: &ast::Statement) -> Checked<Step> {
        let (span, in_loop) = (line.span, self.scope.loops > 0);
        match &line.kind {
            StatementKind::Tuple(_) => {
                Err(Diagnostic::new(span, "the tuple cannot be inside a loop").help(
                    "a relation is a live view: declare it once, and it follows each `update`",
                ))
            }
            StatementKind::Let(name, value) => {
                let mut value = self.root(value);
                Ok((Action::Let(self.define(name, &mut value)), vec![value]))
            }
            StatementKind::Assign(name, value) => self.assign(name, value),
            StatementKind::Update(name, value) => self.update(name, value),
            StatementKind::Repeat(count, body) => Ok(self.repeat(count, body)),
            StatementKind::Until(_) if !in_loop => {
                Err(Diagnostic::new(span, "`until` belongs inside `repeat`"))
            }
            StatementKind::Until(test) => {
                Ok((Action::Until, vec![self.root_as(test, &Type::BOOL)]))
            }
            StatementKind::Record(table, columns) => self.record(table, columns, span),
            StatementKind::Return(_) if in_loop => {
                self.scope.results = Some(Vec::new());
                Err(Diagnostic::new(span, "`return` cannot be inside a loop")
                    .help("leave the loop with `until`, and return after it"))
            }
            StatementKind::Return(results) => Ok(self.results(results)),
        }
    }

    fn variable(&self, name: &Name) -> Checked<VarId> {
        match self.resolve(name)? {
            Binding::Variable(var) => Ok(*var),
            _ => Err(Diagnostic::new(name.span, format!("`{}` is a relation", name.text))
                .help("a relation changes only with its sets and arguments")),
        }
    }

    fn change(&mut self, var: VarId) {
        self.scope.variables[var.0].is_mutated = true;
        self.outdate(var);
    }

    fn assign(&mut self, name: &Name, value: &ast::Expr) -> Checked<Step> {
        let value = self.root(value);
        let var = self.variable(name)?;
        if self.scope.sets.contains(&var) {
            return Err(Diagnostic::new(name.span, format!("`{}` is a set", name.text))
                .help(format!("only `update {} = ...;` changes a set", name.text)));
        }
        let variable = &mut self.scope.variables[var.0];
        let (given, declared) = (value.ty.clone(), variable.span);
        let value = super::expr::convert(value, &variable.ty).map_err(|fault| {
            let fault = fault.related(declared, format!("declared as {}", variable.ty));
            match (variable.ty.element(), given.element()) {
                (Some(own), Some(Element::Float)) if own.is_int() => {
                    fault.help("start it as a float, such as `0.0`, or round with `int(...)`")
                }
                _ if matches!((&variable.ty, &given), (Type::Points(_), Type::Points(_))) => {
                    fault.help("start it as a list of one point, with `concat(...)`")
                }
                _ => fault,
            }
        })?;
        // From here on it has the rows of its new value, and numbers the rows of the same set.
        if !value.is_unknown() {
            variable.ty = value.ty.clone();
        }
        self.change(var);
        Ok((Action::Assign(var), vec![value]))
    }

    fn update(&mut self, name: &Name, value: &ast::Expr) -> Checked<Step> {
        let var = self.variable(name)?;
        if !self.scope.sets.contains(&var) {
            let message = format!("`{}` is neither the query set nor the target set", name.text);
            return Err(Diagnostic::new(name.span, message)
                .help(format!("assign to it with `{} = ...;`", name.text)));
        }
        let set = self.scope.read(var, name.span);
        let mut value = self.root_as(value, &set.ty);
        if let (Kind::Reduce(reduce), [_, _, by, _, fallback]) =
            (&mut value.kind, &mut *value.operands)
            && by.given().is_some()
            && fallback.given().is_none()
            && reduce.reduction != Reduction::Sum
        {
            (reduce.keeps, *fallback) = (true, set);
        }
        self.change(var);
        Ok((Action::Update(var), vec![value]))
    }

    fn repeat(&mut self, count: &ast::Expr, body: &[ast::Statement]) -> Step {
        let count = self.root_as(count, &Type::INT);
        // Pairs from before a round, or from inside the loop, may not be those of after it.
        let mut changed = BTreeSet::new();
        self.find_changes(body, &mut changed);
        changed.iter().for_each(|&var| self.outdate(var));
        self.scope.loops += 1;
        let body = self.in_block(|checker| checker.block(body));
        self.scope.loops -= 1;
        changed.iter().for_each(|&var| self.outdate(var));
        (Action::Repeat(body), vec![count])
    }

    fn find_changes(&self, body: &[ast::Statement], changed: &mut BTreeSet<VarId>) {
        for line in body {
            match &line.kind {
                StatementKind::Repeat(_, body) => self.find_changes(body, changed),
                StatementKind::Assign(name, _) | StatementKind::Update(name, _) => {
                    if let Some(Binding::Variable(var)) = self.scope.names.get(&name.text) {
                        changed.insert(*var);
                    }
                }
                _ => {}
            }
        }
    }

    fn record(&mut self, name: &Name, columns: &[Labeled], span: Span) -> Checked<Step> {
        let (names, values) = self.named_values(columns);
        for value in values.iter().filter(|value| !value.ty.is_scalar() && !value.is_unknown()) {
            let message = format!("a table holds single numbers, but this is {}", value.ty);
            self.report(Diagnostic::new(value.span, message));
        }
        let ty = Type::Table(names.into());
        let table = if self.scope.names.get(&name.text).is_some() {
            self.variable(name)?
        } else {
            let table = self.scope.add_variable(name, ty.clone());
            self.scope.names.bind_for_good(&name.text, Binding::Variable(table));
            self.scope.tables.push(table);
            table
        };
        let variable = &self.scope.variables[table.0];
        let message = match &variable.ty {
            known if known.accepts(&ty) => {
                self.change(table);
                return Ok((Action::Record(table), values));
            }
            Type::Table(columns) => {
                let columns = name_list(columns.iter().map(String::as_str));
                format!("the columns of `{}` are {columns}, in that order", name.text)
            }
            other => format!("`{}` is {other}, not a table", name.text),
        };
        Err(Diagnostic::new(span, message).related(variable.span, "declared here"))
    }

    fn results(&mut self, results: &[Labeled]) -> Step {
        let (names, values) = self.named_values(results);
        for value in values.iter().filter(|value| matches!(value.ty, Type::Results(_))) {
            let fault = Diagnostic::new(value.span, "a result cannot be all the results of a call");
            self.report(fault.help("return its parts, such as `fit.centers`"));
        }
        for value in values.iter().filter(|value| value.ty == Type::Graph) {
            self.report(Diagnostic::new(value.span, "a result cannot be a graph"));
        }
        // A caller cannot see the sets that row numbers refer to.
        let outside = |value: &Expr| match value.ty.element() {
            Some(Element::RowOf(_)) => value.ty.with_element(Element::Int),
            _ => value.ty.clone(),
        };
        self.scope.results = Some(names.into_iter().zip(values.iter().map(outside)).collect());
        (Action::Return, values)
    }

    /// Without a label, `centers` and `fit.centers` are both named `centers`.
    fn named_values(&mut self, list: &[Labeled]) -> (Vec<String>, Vec<Expr>) {
        let (mut names, mut values) = (Vec::new(), Vec::new());
        for Labeled { label, value } in list {
            match (label, &value.kind) {
                (Some(name), _)
                | (_, ast::ExprKind::Name(name) | ast::ExprKind::Member(_, name)) => {
                    names.push(name);
                    values.push(self.root(value));
                }
                _ => self.report(
                    Diagnostic::new(value.span, "this value needs a name")
                        .help("write `name = ...`"),
                ),
            }
        }
        self.report_repeats(names.iter().copied());
        (names.into_iter().map(|name| name.text.clone()).collect(), values)
    }
}
