//! Traces the rows of each result back to an input, whose ids and row numbers then apply to it.

use top_lang::builtins::Function;
use top_lang::program::{
    Action, Element, Expr, Kind, Problem, Program, Reduce, Reduction, Route, Rows, Side, Statement,
    Type,
};

/// Inputs are given by their place among the entry problem's parameters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    /// The input that it has a row for each row of. For a relation, that of the queries.
    pub rows: Option<usize>,
    /// The input whose row numbers its values are. For a relation, that of the targets.
    pub values: Option<usize>,
    /// For the results of a call, the origin of each.
    members: Vec<Origin>,
}

impl Origin {
    pub fn of_rows(rows: Option<usize>) -> Self {
        Self { rows, ..Self::default() }
    }

    /// What holds for both.
    fn shared(&self, other: &Self) -> Self {
        Self {
            rows: self.rows.filter(|_| self.rows == other.rows),
            values: self.values.filter(|_| self.values == other.values),
            members: self.members.iter().zip(&other.members).map(|(a, b)| a.shared(b)).collect(),
        }
    }
}

/// The origin of each result of `problem`, given that of each argument.
pub fn trace(program: &Program, problem: &Problem, arguments: Vec<Option<Origin>>) -> Vec<Origin> {
    let mut tracer = Tracer { program, problem, variables: vec![None; problem.variables.len()] };
    for (parameter, argument) in problem.parameters.iter().zip(arguments) {
        let default = || parameter.default.as_ref().map(|default| tracer.origin(default));
        tracer.variables[parameter.var.0] = argument.or_else(default);
    }
    // Each pass can only forget origins, so the passes end.
    loop {
        let before = tracer.variables.clone();
        tracer.pass(&problem.body);
        if tracer.variables == before {
            let results = problem.body.last().into_iter().flat_map(|exit| &exit.values);
            return results.map(|result| tracer.origin(result)).collect();
        }
    }
}

struct Tracer<'a> {
    program: &'a Program,
    problem: &'a Problem,
    /// What holds for every value that each variable has taken so far.
    variables: Vec<Option<Origin>>,
}

impl Tracer<'_> {
    fn pass(&mut self, block: &[Statement]) {
        for Statement { action, values, .. } in block {
            match action {
                Action::Let(var) | Action::Assign(var) | Action::Update(var) => {
                    let (new, old) = (self.origin(&values[0]), &mut self.variables[var.0]);
                    *old = Some(old.as_ref().map_or_else(|| new.clone(), |old| old.shared(&new)));
                }
                Action::Repeat(body) => self.pass(body),
                _ => {}
            }
        }
    }

    fn set(&self, side: Side) -> Option<usize> {
        self.variables[self.problem.tuple.as_ref()?.set(side).0].as_ref()?.rows
    }

    fn origin(&self, expr: &Expr) -> Origin {
        let operands: Vec<_> = expr.operands.iter().map(|operand| self.origin(operand)).collect();
        let (rows, values) = match &expr.kind {
            Kind::Var(var) => return self.variables[var.0].clone().unwrap_or_default(),
            Kind::Member(at) => return operands[0].members.get(*at).cloned().unwrap_or_default(),
            Kind::Call(callee) => {
                let given =
                    expr.operands.iter().zip(operands).map(|(e, origin)| e.given().map(|_| origin));
                let members = trace(self.program, &self.program[*callee], given.collect());
                return Origin { members, ..Origin::default() };
            }
            Kind::If => return operands[1].shared(&operands[2]),
            Kind::Pairs(_) => (self.set(Side::Query), self.set(Side::Target)),
            Kind::Field(_) | Kind::Components(_) => (self.set(Side::Query), None),
            Kind::Reduce(reduce) => self.of_reduction(*reduce, &operands),
            Kind::Function(Function::Select | Function::Take) => {
                (operands[1].rows, operands[0].values)
            }
            Kind::Function(Function::Filter) => (None, operands[0].values),
            Kind::Function(Function::Concat) => (
                None,
                operands[0]
                    .values
                    .filter(|_| operands.iter().all(|o| o.values == operands[0].values)),
            ),
            Kind::Function(Function::KmeansSeeds | Function::KmedianSeeds | Function::Coreset) => {
                (None, None)
            }
            Kind::Function(Function::RowNumbers) => (operands[0].rows, operands[0].rows),
            Kind::Function(Function::Beside) => (operands[0].rows, operands[0].values),
            Kind::Function(Function::Tie) => {
                (operands[1].rows.or(operands[0].rows), operands[0].values)
            }
            _ => (operands.iter().find_map(|operand| operand.rows), None),
        };
        let has_rows = matches!(expr.ty, Type::Pairs(_)) || expr.ty.rows() == Some(Rows::Counted);
        let numbered = match expr.ty.element() {
            Some(Element::RowOf(set)) => self.variables[set.0].as_ref().and_then(|set| set.rows),
            _ => None,
        };
        Origin { rows: rows.filter(|_| has_rows), values: values.or(numbered), members: Vec::new() }
    }

    fn of_reduction(&self, reduce: Reduce, operands: &[Origin]) -> (Option<usize>, Option<usize>) {
        let rows = match reduce.route {
            Route::Rows => operands[2].values,
            Route::Streamed(_, side) | Route::Radial(_, side) => {
                side.and_then(|side| self.set(side))
            }
            Route::Deltas(_) => self.set(Side::Query),
            Route::Incremental(_) => self.set(Side::Target),
        };
        let values = match reduce.reduction {
            Reduction::Argmin | Reduction::Argmax => operands[0].rows,
            Reduction::Min | Reduction::Max | Reduction::Mode => operands[0].values,
            _ => None,
        };
        (rows, values)
    }
}
