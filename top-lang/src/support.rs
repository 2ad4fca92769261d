//! The parts of the language that are checked and explained, but that the runtime lacks.

use crate::builtins::Function;
use crate::program::{Constraint, Distance, Kind, Problem, ProblemId, Program, Reduction, Type};
use crate::{Diagnostic, Error, Span, limits};

impl Program {
    /// Fails unless the runtime has all that the `roots`, and the problems that they call, need.
    pub fn require_support(&self, roots: impl IntoIterator<Item = ProblemId>) -> Result<(), Error> {
        let mut faults = Vec::new();
        for (_, problem) in self.reachable(roots) {
            find_unsupported(problem, &mut |span, what| {
                let fault = Diagnostic::new(span, format!("{what} is not supported yet"));
                if faults.len() < limits::ERRORS && !faults.contains(&fault) {
                    faults.push(fault);
                }
            });
        }
        if faults.is_empty() { Ok(()) } else { Err(self.sources.render(&faults)) }
    }

    /// The `roots` and every problem that they call, callees first.
    pub fn reachable(
        &self,
        roots: impl IntoIterator<Item = ProblemId>,
    ) -> Vec<(ProblemId, &Problem)> {
        let mut is_reached = vec![false; self.problems.len()];
        roots.into_iter().for_each(|root| is_reached[root.0] = true);
        for (id, problem) in self.problems.iter().enumerate().rev() {
            if is_reached[id] {
                problem.visit(&mut |expr| {
                    if let Kind::Call(callee) = expr.kind {
                        is_reached[callee.0] = true;
                    }
                });
            }
        }
        (0..).map(ProblemId).zip(&self.problems).filter(|(id, _)| is_reached[id.0]).collect()
    }
}

fn find_unsupported(problem: &Problem, report: &mut impl FnMut(Span, &str)) {
    for parameter in &problem.parameters {
        let variable = &problem.variables[parameter.var.0];
        if variable.ty.element().is_none() && !matches!(variable.ty, Type::Transform | Type::Cell) {
            report(variable.span, &format!("a parameter that is {}", variable.ty));
        }
    }
    if let Some(tuple) = &problem.tuple {
        match tuple.distance.kind {
            Distance::Builtin(builtin) if builtin.meaning.space.is_some() => {}
            Distance::Builtin(builtin) => {
                report(tuple.distance.span, &format!("the distance `{}`", builtin.name));
            }
            Distance::Declared { .. } => report(tuple.distance.span, "a declared `metric`"),
        }
        for constraint in tuple.constraints.iter().filter(|c| c.kind == Constraint::Where) {
            report(constraint.span, "`where`");
        }
    }
    problem.visit(&mut |expr| match &expr.kind {
        Kind::Function(Function::Unsupported(name)) => report(expr.span, &format!("`{name}`")),
        Kind::Attribute(name) => report(expr.span, &format!("`.{name}` of points")),
        Kind::Reduce(reduce)
            if reduce.reduction == Reduction::Median && matches!(expr.ty, Type::Points(_)) =>
        {
            report(expr.span, "`median` of points");
        }
        _ => {}
    });
}
