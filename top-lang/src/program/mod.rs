//! The checked program, which the emitter prints and the evaluator runs.

mod expr;
mod formula;
mod reduce;
mod tuple;
mod types;

pub use expr::{Expr, Field, Kind, Rule, Side};
pub use formula::{Formula, Math, Op, Step};
pub use reduce::{Reduce, Reduction, Route};
pub use tuple::{Clause, Constraint, Distance, Relation, Search, Tuple};
pub use types::{Element, Items, Rows, Type};

pub use crate::flow::{RelationId, VarId};
use crate::source::{Sources, Span};

/// A problem's place in [`Program::problems`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProblemId(pub usize);

/// A checked spec.
#[derive(Debug)]
pub struct Program {
    /// The texts that spans point into.
    pub sources: Sources,
    /// The spec's problems and the built-in ones that they call. A callee precedes its callers.
    pub problems: Vec<Problem>,
    /// The problem named like the file, or else the file's last.
    pub entry: ProblemId,
}

impl Program {
    /// What a run-time error calls the value of `expr`, which is part of `problem`.
    pub fn label(&self, problem: &Problem, expr: &Expr) -> String {
        match expr.variable() {
            Some(var) => problem[var].name.clone(),
            None => self.sources.excerpt(expr.span),
        }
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

impl std::ops::Index<ProblemId> for Program {
    type Output = Problem;

    fn index(&self, id: ProblemId) -> &Problem {
        &self.problems[id.0]
    }
}

/// One `problem`.
#[derive(Debug)]
pub struct Problem {
    /// Its name.
    pub name: String,
    /// The lines of its `///` comment.
    pub doc: Vec<String>,
    /// Whether it comes from a built-in spec that the user's spec calls.
    pub is_imported: bool,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// Its parameters, sets, variables and tables, by [`VarId`].
    pub variables: Vec<Variable>,
    /// Its tuple. A problem that only calls others has none.
    pub tuple: Option<Tuple>,
    /// Its statements, the sets' initializers included.
    pub body: Vec<Statement>,
    /// The names and types of what its last statement returns.
    pub results: Vec<(String, Type)>,
}

impl Problem {
    /// Its relations, by [`RelationId`].
    pub fn relations(&self) -> &[Relation] {
        self.tuple.as_ref().map_or(&[], |tuple| &tuple.relations)
    }

    /// The variable of each of its parameters.
    pub fn inputs(&self) -> impl Iterator<Item = &Variable> {
        self.parameters.iter().map(|parameter| &self[parameter.var])
    }

    /// Calls `visit` on the root of each of its expressions.
    pub(crate) fn for_each_root(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.parameters.iter_mut().flat_map(|p| &mut p.default).for_each(&mut *visit);
        if let Some(tuple) = &mut self.tuple {
            let relations = tuple.relations.iter_mut().flat_map(|r| &mut r.arguments);
            let constraints = tuple.constraints.iter_mut().flat_map(|c| &mut c.arguments);
            relations.chain(constraints).chain(&mut tuple.distance.arguments).for_each(&mut *visit);
        }
        fn block(statements: &mut [Statement], visit: &mut impl FnMut(&mut Expr)) {
            for statement in statements {
                statement.values.iter_mut().for_each(&mut *visit);
                if let Action::Repeat(body) = &mut statement.action {
                    block(body, visit);
                }
            }
        }
        block(&mut self.body, visit);
    }

    /// Calls `rewrite` on every expression, parts first.
    pub(crate) fn rewrite(&mut self, rewrite: &mut impl FnMut(&mut Expr)) {
        self.for_each_root(&mut |root| root.rewrite(rewrite));
    }

    /// Calls `visit` on every expression that running it may evaluate, parts included.
    pub(crate) fn visit(&self, visit: &mut impl FnMut(&Expr)) {
        let defaults = self.parameters.iter().flat_map(Parameter::computed_default);
        let relations = self.relations().iter().filter(|relation| relation.is_read());
        let arguments = relations.flat_map(|relation| &relation.arguments);
        let constraints = self.tuple.iter().flat_map(|tuple| &tuple.constraints);
        let is_searched = self.relations().iter().any(Relation::is_read);
        let constraints = constraints.filter(|_| is_searched).flat_map(|c| &c.arguments);
        let mut roots: Vec<_> = defaults.chain(arguments).chain(constraints).collect();
        Statement::visit(&self.body, &mut |statement| roots.extend(&statement.values));
        if is_searched || roots.iter().any(|root| root.has(|expr| expr.measured().is_some())) {
            roots.extend(self.tuple.iter().flat_map(|tuple| &tuple.distance.arguments));
        }
        roots.into_iter().for_each(|root| root.visit(visit));
    }

    /// Whether it computes in f64 whatever its inputs, as lengths in a graph do.
    pub fn needs_f64(&self) -> bool {
        self.inputs().any(|input| input.ty == Type::Graph)
    }
}

impl std::ops::Index<VarId> for Problem {
    type Output = Variable;

    fn index(&self, var: VarId) -> &Variable {
        &self.variables[var.0]
    }
}

/// A parameter of a problem.
#[derive(Debug)]
pub struct Parameter {
    /// The variable that holds it.
    pub var: VarId,
    /// The lines of its `///` comment.
    pub doc: Vec<String>,
    /// Its value when no argument is given.
    pub default: Option<Expr>,
}

impl Parameter {
    /// Its default, unless that is a column of a file, which only the command line can read.
    pub fn computed_default(&self) -> Option<&Expr> {
        self.default.as_ref().filter(|default| !matches!(default.kind, Kind::Attribute(_)))
    }
}

/// A named value.
#[derive(Debug)]
pub struct Variable {
    /// Its name, which a later variable may shadow.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// Where it is declared.
    pub span: Span,
    /// Whether anything assigns, updates or appends to it.
    pub is_mutated: bool,
}

/// One step of a body: it evaluates `values` in order, then acts.
#[derive(Debug)]
pub struct Statement {
    /// What it does with the values.
    pub action: Action,
    /// One value, unless the action says otherwise.
    pub values: Vec<Expr>,
    /// Where it is written; for a loop, its head.
    pub span: Span,
}

impl Statement {
    /// The variable and the input that reads it, if it assigns points a formula that can be computed
    /// in their place: one that reads them in no other way.
    pub fn overwrites(&self) -> Option<(VarId, usize)> {
        let (&Action::Assign(var), [value]) = (&self.action, &self.values[..]) else { return None };
        let mut reads = value.operands.iter().enumerate().filter(|(_, input)| input.reads(var));
        let (position, input) = reads.next().filter(|_| reads.next().is_none())?;
        let has_same_rows = matches!(input.ty, Type::Points(rows) if rows != Rows::One);
        (matches!(value.kind, Kind::Formula(_)) && input.kind == Kind::Var(var) && has_same_rows)
            .then_some((var, position))
    }

    /// Calls `visit` on each statement of a block and of the loops in it.
    pub(crate) fn visit<'a>(block: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
        for statement in block {
            visit(statement);
            if let Action::Repeat(body) = &statement.action {
                Self::visit(body, visit);
            }
        }
    }
}

/// What a statement does.
#[derive(Debug)]
pub enum Action {
    /// Gives a new variable its value.
    Let(VarId),
    /// Gives a variable another value.
    Assign(VarId),
    /// Moves a set to the value.
    Update(VarId),
    /// Runs a body at most as many times as the value says.
    Repeat(Vec<Statement>),
    /// Leaves the loop if the value holds.
    Until,
    /// Appends a row to a table, with a value for each column.
    Record(VarId),
    /// Returns, with a value for each of [`Problem::results`].
    Return,
    /// Stores the pairs of a relation for [`Kind::Pairs`] to read. It has no values.
    Search(RelationId),
}
