//! What only a whole problem shows: where it uses its distance, and how often it reads a stream.

use crate::Diagnostic;
use crate::builtins::Function;
use crate::program::{Action, Expr, Kind, Problem, Statement, Type, VarId};
use crate::source::Span;

/// The faults of a problem whose names and types are right.
pub fn faults(problem: &Problem) -> Vec<Diagnostic> {
    let mut uses = Uses { problem, streams: Vec::new(), faults: Vec::new() };
    for parameter in &problem.parameters {
        parameter.default.iter().for_each(|default| uses.expr(default, parameter.var, false));
    }
    if let Some(tuple) = &problem.tuple {
        tuple.distance.arguments.iter().for_each(|argument| uses.distance_argument(argument));
        let relations = tuple.relations.iter().flat_map(|relation| &relation.arguments);
        let constraints = tuple.constraints.iter().flat_map(|constraint| &constraint.arguments);
        for argument in relations.chain(constraints).chain(&tuple.distance.arguments) {
            uses.expr(argument, VarId(tuple.variables), true);
        }
    }
    uses.block(&problem.body, false);
    uses.faults
}

struct Uses<'a> {
    problem: &'a Problem,
    /// The streams that are read so far, and where.
    streams: Vec<(VarId, Span)>,
    faults: Vec<Diagnostic>,
}

impl Uses<'_> {
    fn block(&mut self, statements: &[Statement], repeats: bool) {
        for statement in statements {
            let next = match statement.action {
                Action::Let(var) => var,
                _ => VarId(self.problem.variables.len()),
            };
            statement.values.iter().for_each(|value| self.expr(value, next, repeats));
            if let Action::Assign(var) = statement.action
                && self.problem[var].ty == Type::Stream
            {
                self.faults.push(Diagnostic::new(statement.span, "a stream cannot be assigned"));
            }
            if let Action::Repeat(body) = &statement.action {
                self.block(body, true);
            }
        }
    }

    /// `next` is the first variable that has no value yet when `expr` runs.
    fn expr(&mut self, expr: &Expr, next: VarId, repeats: bool) {
        if expr.ty == Type::Stream && expr.kind != Kind::Convert {
            let message = "a stream can only be passed to `coreset` or to a problem";
            self.faults.push(Diagnostic::new(expr.span, message));
        }
        if let Some(items) = expr.measured() {
            self.measure(expr.span, &items, next);
        }
        let takes_streams = matches!(expr.kind, Kind::Call(_) | Kind::Function(Function::Coreset));
        for operand in &expr.operands {
            match operand.variable().filter(|_| takes_streams && operand.ty == Type::Stream) {
                Some(stream) => self.read(stream, operand.span, repeats),
                None => self.expr(operand, next, repeats),
            }
        }
    }

    fn read(&mut self, stream: VarId, span: Span, repeats: bool) {
        let fault = Diagnostic::new(span, "a stream can be read only once")
            .help("keep its summary: `let summary = coreset(...);`");
        match self.streams.iter().find(|(read, _)| *read == stream) {
            Some(&(_, first)) => self.faults.push(fault.related(first, "first read here")),
            None if repeats => self.faults.push(fault),
            None => self.streams.push((stream, span)),
        }
    }

    fn measure(&mut self, span: Span, items: &Type, next: VarId) {
        let distance = self.problem.tuple.as_ref().map(|tuple| &tuple.distance);
        let sets = distance.map_or(Type::POINTS, |distance| distance.kind.sets());
        if sets != *items {
            let message = format!("this needs a distance between {items}");
            self.faults.push(match distance {
                Some(distance) => Diagnostic::new(span, message)
                    .related(distance.span, format!("the problem's measures {sets}")),
                None => Diagnostic::new(span, message).help("give the problem a tuple"),
            });
        }
        for argument in distance.iter().flat_map(|distance| &distance.arguments) {
            argument.visit(&mut |part| {
                let Some(late) = part.variable().filter(|&var| var >= next) else { return };
                let late = &self.problem[late];
                let message = format!("this uses the distance, which needs `{}`", late.name);
                self.faults
                    .push(Diagnostic::new(span, message).related(late.span, "declared later"));
            });
        }
    }

    fn distance_argument(&mut self, argument: &Expr) {
        argument.visit(&mut |part| {
            let fault = || Diagnostic::new(part.span, "a distance cannot use itself");
            self.faults.extend(part.measured().map(|_| fault()));
        });
    }
}
