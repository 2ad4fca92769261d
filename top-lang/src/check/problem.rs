//! A problem as a whole: parameters, tuple, body.

use std::mem;

use super::scope::Scope;
use super::{Checked, Checker, SPEC};
use crate::program::{Action, Expr, Kind, Parameter, Problem, ProblemId, Statement, Type};
use crate::source::Span;
use crate::syntax::ast::{self, StatementKind};
use crate::{Diagnostic, limits, name_list};

impl Checker {
    /// Checks a problem, the first time that it is met.
    pub(super) fn problem(&mut self, problem: &ast::Problem, call: Span) -> Checked<ProblemId> {
        let key = (problem.name.span.file, problem.name.text.clone());
        if let Some(&id) = self.checked.get(&key) {
            return Ok(id);
        }
        let caller = mem::take(&mut self.scope);
        // The caller's depth carries over, since it is the same stack that both checks use.
        self.scope.depth = caller.depth;
        let checked = self.enter(&problem.name, call, |checker| checker.new_problem(problem));
        let scope = mem::replace(&mut self.scope, caller);

        let id = ProblemId(self.problems.len());
        self.problems.push(checked?);
        self.call_depths.push(scope.call_depth + 1);
        self.checked.insert(key, id);
        Ok(id)
    }

    /// Counts a call towards the limit on chains of calls.
    pub(super) fn note_call(&mut self, callee: ProblemId, call: Span) -> Checked<()> {
        if self.call_depths[callee.0] >= limits::CALL_DEPTH {
            let limit = limits::CALL_DEPTH;
            return Err(Diagnostic::new(call, format!("problems nest at most {limit} calls deep")));
        }
        self.scope.call_depth = self.scope.call_depth.max(self.call_depths[callee.0]);
        Ok(())
    }

    fn new_problem(&mut self, problem: &ast::Problem) -> Problem {
        self.report_repeats(problem.parameters.iter().map(|parameter| &parameter.name));
        let parameters = problem.parameters.iter().map(|p| self.parameter(p)).collect();

        let is_tuple = |line: &ast::Statement| matches!(line.kind, StatementKind::Tuple(_));
        let head = problem.body.iter().rposition(is_tuple).map_or(0, |last| last + 1);
        let (head, rest) = problem.body.split_at(head);
        let mut body = self.tuple(&problem.name, head);
        body.extend(self.block(rest));

        if self.scope.results.is_none() {
            let name = &problem.name;
            let fault = Diagnostic::new(name.span, format!("`{}` returns nothing", name.text));
            self.report(fault.help("end it with `return`"));
        }
        // A table outlives the loop that fills it, and is empty if that loop never runs.
        let tables = self.scope.tables.iter().map(|&table| {
            let Expr { ty, span, .. } = self.scope.read(table, self.scope.variables[table.0].span);
            let values = vec![Expr::leaf(Kind::EmptyTable, ty, span)];
            Statement { action: Action::Let(table), values, span }
        });
        body.splice(0..0, tables);

        let Scope { variables, tuple, results, .. } = &mut self.scope;
        let problem = Problem {
            name: problem.name.text.clone(),
            doc: problem.doc.clone(),
            is_imported: problem.name.span.file != SPEC,
            parameters,
            variables: mem::take(variables),
            tuple: tuple.take(),
            body,
            results: results.take().unwrap_or_default(),
        };
        if self.diagnostics.is_empty() {
            super::uses::faults(&problem).into_iter().for_each(|fault| self.report(fault));
        }
        problem
    }

    fn parameter(&mut self, parameter: &ast::Parameter) -> Parameter {
        let ty = named_type(&parameter.ty).unwrap_or_else(|fault| {
            self.report(fault);
            Type::Unknown
        });
        let default = parameter.default.as_ref().map(|default| match &default.kind {
            ast::ExprKind::Member(file, column) if self.is_file(file) => {
                if ![Type::COLUMN, Type::STRINGS, Type::Unknown].contains(&ty) {
                    let message =
                        format!("a column of a file is a `column` or `strings`, not {ty}");
                    self.report(Diagnostic::new(default.span, message));
                }
                let kind = Kind::Attribute(column.text.clone());
                Expr::new(kind, vec![self.root(file)], ty.clone(), default.span)
            }
            _ => self.root_as(default, &ty),
        });
        Parameter { var: self.declare(&parameter.name, ty), doc: parameter.doc.clone(), default }
    }

    /// Whether it names a parameter that the command line reads from a file with columns.
    fn is_file(&mut self, expr: &ast::Expr) -> bool {
        matches!(expr.kind, ast::ExprKind::Name(_))
            && [Type::POINTS, Type::STRINGS, Type::NODES].contains(&self.root(expr).ty)
    }
}

fn named_type(name: &ast::Name) -> Checked<Type> {
    let known = Type::NAMED.map(|(name, _)| name);
    let found = Type::NAMED.into_iter().find(|(known, _)| *known == name.text);
    found.map(|(_, ty)| ty).ok_or_else(|| {
        Diagnostic::new(name.span, format!("unknown type `{}`", name.text))
            .help(format!("the types are {}", name_list(known)))
            .suggest(&name.text, known)
    })
}
