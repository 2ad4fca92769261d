//! The five-part tuple of a problem.

use super::{Expr, RelationId, Side, Type, VarId, Variable};
use crate::flow::{self, Facts};
use crate::source::Span;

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
    /// A `metric` that is proven one. Its one argument is a [`Norms`](super::Kind::Norms).
    Proven,
    /// Any other. Its one argument is its formula, over [`Coordinates`](super::Kind::Coordinates).
    Formula {
        /// The name that it is declared with.
        name: String,
        /// Whether the user vouches for the triangle inequality.
        assumed: bool,
    },
}

impl Distance {
    /// The type of the sets that it measures.
    pub fn sets(&self) -> Type {
        match self {
            Self::Builtin(builtin) => builtin.meaning.sets.clone(),
            Self::Proven | Self::Formula { .. } => Type::POINTS,
        }
    }

    pub(crate) fn is_euclidean(&self) -> bool {
        matches!(self, Self::Builtin(builtin) if builtin.name == "euclidean")
    }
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
    /// Only the pairs for which the argument, over [`Streamed`](super::Kind::Streamed) rows, holds.
    Where,
    /// Only the rows of one set where the argument, a column, holds. It is split off a `where`.
    Mask(Side),
    /// Only the pairs whose query has the value in the first argument that its target has in the
    /// second. It is split off a `where`.
    Equal,
}

impl Constraint {
    /// Whether it is a `where`, or a part of one.
    pub fn is_condition(self) -> bool {
        matches!(self, Self::Where | Self::Mask(_) | Self::Equal)
    }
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

    /// Its budget in bytes, if it has one.
    pub fn memory(&self) -> Option<u64> {
        self.constraints.iter().find_map(|constraint| match constraint.kind {
            Constraint::Memory(bytes) => Some(bytes),
            _ => None,
        })
    }

    /// Its `where` constraints, or their parts.
    pub fn conditions(&self) -> impl Iterator<Item = &Clause<Constraint>> {
        self.constraints.iter().filter(|constraint| constraint.kind.is_condition())
    }

    /// The variables that its distance and its conditions name.
    pub(crate) fn space_inputs(&self) -> Vec<VarId> {
        variables_in(self.conditions().flat_map(|c| &c.arguments).chain(&self.distance.arguments))
    }

    /// Whether its distance and conditions never change, and so are built once for all searches.
    pub fn is_steady(&self, variables: &[Variable]) -> bool {
        // A cell, which each search applies, comes ahead of the conditions.
        (self.cell().is_none() || self.conditions().next().is_none())
            && self.space_inputs().iter().all(|var| !variables[var.0].is_mutated)
    }

    /// Everything whose change leaves a relation stale.
    pub(crate) fn dependencies(&self, id: RelationId) -> flow::Relation {
        let constraints = self.constraints.iter().flat_map(|constraint| &constraint.arguments);
        let arguments = self.distance.arguments.iter().chain(&self.relations[id.0].arguments);
        let inputs = variables_in(constraints.chain(arguments));
        flow::Relation { id, query: self.query, target: self.target, inputs }
    }
}

fn variables_in<'a>(exprs: impl Iterator<Item = &'a Expr>) -> Vec<VarId> {
    let mut variables = Vec::new();
    exprs.for_each(|expr| expr.visit(&mut |part| variables.extend(part.variable())));
    variables.sort_unstable();
    variables.dedup();
    variables
}
