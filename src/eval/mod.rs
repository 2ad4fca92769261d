//! Runs a checked program, by making the same calls of the runtime that emitted code makes.

mod expr;
mod formula;
mod library;
mod reduce;
mod search;
mod space;
mod value;

use std::cell::OnceCell;
use std::sync::Arc;

use top_lang::program::{Action, Expr, Problem, ProblemId, Program, RelationId, Statement, VarId};
use top_lang::{Diagnostic, Span};
use top_runtime::array::{Array, Rounds};
use top_runtime::{Float, Kernel, Pairs, Plan, Where};
pub use value::{Once, Value};

/// An error of the runtime, at the place in the spec that caused it.
type Outcome<T> = Result<T, Box<Diagnostic>>;

trait At<T> {
    fn at(self, span: Span) -> Outcome<T>;
}

impl<T> At<T> for top_runtime::Result<T> {
    fn at(self, span: Span) -> Outcome<T> {
        self.map_err(|error| Box::new(Diagnostic::new(span, error.to_string())))
    }
}

/// The results of the program's entry problem.
///
/// `arguments` has an entry for each parameter, which is a value of its type unless the parameter
/// has a default that is no column of a file. Panics otherwise.
pub fn run<F: Float>(
    program: &Program,
    arguments: &[Option<Value<F>>],
) -> Result<Vec<Value<F>>, top_lang::Error> {
    call(program, program.entry, arguments).map_err(|fault| program.sources.render(&[*fault]))
}

/// The plan for the first search of each relation of the entry problem. Only the sets are computed.
pub fn plans<F: Float>(
    program: &Program,
    arguments: &[Option<Value<F>>],
) -> Result<Vec<Plan>, top_lang::Error> {
    let plans = Frame::new(program, program.entry, arguments).and_then(Frame::plans);
    plans.map_err(|fault| program.sources.render(&[*fault]))
}

fn call<F: Float>(
    program: &Program,
    id: ProblemId,
    arguments: &[Option<Value<F>>],
) -> Outcome<Vec<Value<F>>> {
    let mut frame = Frame::new(program, id, arguments)?;
    let (exit, body) = program[id].body.split_last().expect("a problem ends with `return`");
    for statement in body {
        frame.execute(statement)?;
    }
    exit.values.iter().map(|result| frame.value(result)).collect()
}

/// One call of a problem.
struct Frame<'a, F: Float> {
    program: &'a Program,
    problem: &'a Problem,
    variables: Vec<Option<Value<F>>>,
    kernels: Vec<Kernel>,
    pairs: Vec<Option<Arc<Pairs<F>>>>,
    /// A distance and conditions that never change, so that every search sees the same stamps.
    steady: OnceCell<(space::Metric, Where<'static>)>,
}

impl<'a, F: Float> Frame<'a, F> {
    fn new(program: &'a Program, id: ProblemId, arguments: &[Option<Value<F>>]) -> Outcome<Self> {
        let problem = &program[id];
        let mut frame = Self {
            program,
            problem,
            variables: vec![None; problem.variables.len()],
            kernels: problem
                .relations()
                .iter()
                .map(|relation| Kernel::new(&relation.name))
                .collect(),
            pairs: vec![None; problem.relations().len()],
            steady: OnceCell::new(),
        };
        for (parameter, argument) in problem.parameters.iter().zip(arguments) {
            frame.variables[parameter.var.0] = match (argument, parameter.computed_default()) {
                (None, Some(default)) => Some(frame.value(default)?),
                _ => argument.clone(),
            };
        }
        Ok(frame)
    }

    fn variable(&self, var: VarId) -> &Value<F> {
        self.variables[var.0].as_ref().expect("a variable is declared before it is read")
    }

    fn execute(&mut self, statement: &'a Statement) -> Outcome<()> {
        let Statement { action, values, span } = statement;
        match action {
            _ if let Some((var, input)) = statement.overwrites() => {
                self.overwrite(var, input, &values[0])?
            }
            Action::Let(var) | Action::Assign(var) => {
                self.variables[var.0] = Some(self.value(&values[0])?);
            }
            Action::Update(set) => match (self.value(&values[0])?, &mut self.variables[set.0]) {
                (Value::Points(next), Some(Value::Points(set))) => {
                    let next = Arc::unwrap_or_clone(next);
                    Arc::make_mut(set).update(next).at(*span)?;
                }
                (Value::Strings(next), Some(Value::Strings(set))) => {
                    let next = Arc::unwrap_or_clone(next);
                    Arc::make_mut(set).update(next);
                }
                (next, set) => *set = Some(next),
            },
            Action::Record(table) => {
                let row =
                    values.iter().map(|value| self.number(value)).collect::<Outcome<Vec<_>>>()?;
                if let Some(Value::Table(table)) = &mut self.variables[table.0] {
                    Arc::make_mut(table).push(&row);
                }
            }
            Action::Search(id) => {
                self.pairs[id.0] = None;
                let pairs = self.relation(*id)?.pairs().at(self.span_of(*id))?;
                self.pairs[id.0] = Some(pairs);
            }
            Action::Repeat(body) => self.repeat(&values[0], body)?,
            Action::Until | Action::Return => unreachable!("its loop or problem runs it"),
        }
        Ok(())
    }

    /// Computes `expr` in the place of the points that are its input at `position`.
    fn overwrite(&mut self, var: VarId, position: usize, expr: &'a Expr) -> Outcome<()> {
        let input = |(at, input)| match at == position {
            true => Ok(Array::overwritten(self.label(input), self.variable(var).points())),
            false => self.array(input),
        };
        let inputs = expr.operands.iter().enumerate().map(input).collect::<Outcome<_>>()?;
        let Some(Value::Points(points)) = &mut self.variables[var.0] else {
            unreachable!("only points are overwritten")
        };
        formula::array(expr, inputs)?.overwrite(Arc::make_mut(points)).at(expr.span)
    }

    fn repeat(&mut self, limit: &'a Expr, body: &'a [Statement]) -> Outcome<()> {
        let mut rounds = Rounds::new(self.int(limit)?).at(limit.span)?;
        while rounds.begin() {
            for statement in body {
                match statement.action {
                    Action::Until if rounds.until(self.holds(&statement.values[0])?) => {
                        return Ok(());
                    }
                    Action::Until => {}
                    _ => self.execute(statement)?,
                }
            }
        }
        Ok(())
    }

    fn plans(mut self) -> Outcome<Vec<Plan>> {
        let Some(tuple) = &self.problem.tuple else { return Ok(Vec::new()) };
        for statement in &self.problem.body {
            if matches!(statement.action, Action::Let(var) if var.0 < tuple.variables) {
                self.execute(statement)?;
            }
        }
        let plan = |id| self.relation(id)?.plan().at(self.span_of(id));
        (0..tuple.relations.len()).map(RelationId).map(plan).collect()
    }
}
