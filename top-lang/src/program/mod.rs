//! The checked program, which the emitter prints and the evaluator runs.

mod expr;
mod formula;
mod types;

pub use expr::{Expr, Field, Kind, Reduce, Reduction, Route, Side};
pub use formula::{Formula, Math, Op, Step};
pub use types::{Element, Items, Rows, Type};

use crate::flow::{self, Facts};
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
            Some(var) => problem.variables[var.0].name.clone(),
            None => self.sources.excerpt(expr.span),
        }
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
        let defaults = self.parameters.iter().flat_map(|parameter| &parameter.default);
        let relations = self.relations().iter().filter(|relation| relation.is_read());
        let arguments = relations.flat_map(|relation| &relation.arguments);
        let constraints = self.tuple.iter().flat_map(|tuple| &tuple.constraints);
        let is_searched = self.relations().iter().any(Relation::is_read);
        let constraints = constraints.filter(|_| is_searched).flat_map(|c| &c.arguments);
        defaults.chain(arguments).chain(constraints).for_each(|expr| expr.visit(visit));
        Statement::visit(&self.body, &mut |s| s.values.iter().for_each(|expr| expr.visit(visit)));
    }
}

/// A parameter of a problem.
#[derive(Debug)]
pub struct Parameter {
    /// The variable that holds it.
    pub var: VarId,
    /// Its value when no argument is given.
    pub default: Option<Expr>,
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

/// The paper's five parts: Q, T, D, C and R.
#[derive(Debug)]
pub struct Tuple {
    /// The query set.
    pub query: VarId,
    /// The target set, which may be the query set.
    pub target: VarId,
    /// The distance.
    pub distance: Clause<Distance>,
    /// The constraints.
    pub constraints: Vec<Clause<Constraint>>,
    /// The relations, by [`RelationId`].
    pub relations: Vec<Relation>,
    /// How many of the problem's variables are declared ahead of it, and so are all that it can name.
    pub variables: usize,
}

/// A distance or a constraint, with its arguments.
#[derive(Debug)]
pub struct Clause<K> {
    /// Which one it is.
    pub kind: K,
    /// Its arguments, which each search evaluates.
    pub arguments: Vec<Expr>,
    /// Where it is written.
    pub span: Span,
}

/// How far apart two items are.
#[derive(Debug)]
pub enum Distance {
    /// One of the language's own.
    Builtin(&'static crate::builtins::Distance),
    /// A `metric`. Its one argument is its formula, over [`Kind::Coordinates`].
    Declared {
        /// Whether the user vouches for the triangle inequality.
        assumed: bool,
    },
}

/// A limit on the pairs of a relation, or on the work of finding them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// At most this many bytes of working memory.
    Memory(u64),
    /// A point is not its own neighbor.
    Distinct,
    /// Query i goes with target i only.
    Paired,
    /// Space repeats with the cell in the argument.
    Periodic,
    /// Only the pairs for which the argument, over [`Kind::Streamed`] rows, holds.
    Where,
}

/// A live view of the pairs between Q and T.
#[derive(Debug)]
pub struct Relation {
    /// Its name.
    pub name: String,
    /// Which pairs it holds.
    pub search: Search,
    /// The arguments of the search, which each search evaluates.
    pub arguments: Vec<Expr>,
    /// Where the search is written.
    pub span: Span,
    /// How its sets move.
    pub facts: Facts<Span>,
}

impl Relation {
    /// Whether anything reads it. If not, it is never searched.
    pub(crate) fn is_read(&self) -> bool {
        !self.facts.reads.is_empty()
    }
}

/// The kinds of relation. Each is the runtime function of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    /// `closest(k)`
    Closest,
    /// `closest(k, within: r)`
    ClosestWithin,
    /// `farthest(k)`
    Farthest,
    /// `within(r)`
    Within,
    /// `beyond(r)`
    Beyond,
    /// `lower_bound()`
    LowerBound,
    /// `upper_bound()`
    UpperBound,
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

impl Tuple {
    /// The set on one side of the relations.
    pub fn set(&self, side: Side) -> VarId {
        match side {
            Side::Query => self.query,
            Side::Target => self.target,
        }
    }

    /// The cell that its space repeats, if it is periodic.
    pub fn cell(&self) -> Option<&Expr> {
        let periodic = self.constraints.iter().find(|c| c.kind == Constraint::Periodic)?;
        periodic.arguments.first()
    }

    /// Everything whose change leaves a relation stale.
    pub(crate) fn dependencies(&self, id: RelationId) -> flow::Relation {
        let constraints = self.constraints.iter().flat_map(|constraint| &constraint.arguments);
        let mut inputs = Vec::new();
        for expr in
            constraints.chain(&self.distance.arguments).chain(&self.relations[id.0].arguments)
        {
            expr.visit(&mut |part| inputs.extend(part.variable()));
        }
        inputs.sort_unstable();
        inputs.dedup();
        flow::Relation { id, query: self.query, target: self.target, inputs }
    }
}
