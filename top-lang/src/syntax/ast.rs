//! A spec as it was written.

use crate::program::Op;
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub enum Item {
    Problem(Problem),
    Function(Function),
}

impl Item {
    pub fn name(&self) -> &Name {
        match self {
            Self::Problem(problem) => &problem.name,
            Self::Function(function) => &function.name,
        }
    }
}

#[derive(Debug)]
pub struct Problem {
    pub doc: Vec<String>,
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub body: Vec<Statement>,
}

#[derive(Debug)]
pub struct Parameter {
    pub doc: Vec<String>,
    pub name: Name,
    pub ty: Name,
    pub default: Option<Expr>,
}

/// A helper `fn` or a `metric`.
#[derive(Debug)]
pub struct Function {
    pub kind: FunctionKind,
    pub name: Name,
    pub parameters: Vec<Name>,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FunctionKind {
    Helper,
    Metric { assumed: bool },
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Tuple(TuplePart),
    Let(Name, Expr),
    Assign(Name, Expr),
    Update(Name, Expr),
    Repeat(Expr, Vec<Statement>),
    Until(Expr),
    Record(Name, Vec<Labeled>),
    Return(Vec<Labeled>),
}

/// One line of the five-part tuple.
#[derive(Debug)]
pub enum TuplePart {
    Query(Name, Option<Expr>),
    Target(Name, Option<Expr>),
    Distance(Call),
    Memory(u64),
    Where(Expr),
    Constraint(Call),
    Relation(Name, Call),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    Name(Name),
    Call(Call),
    Op(Op, Vec<Expr>),
    If(Box<[Expr; 3]>),
    Index(Box<[Expr; 2]>),
    Member(Box<Expr>, Name),
}

/// `name(arguments)`. In a tuple, a bare `name` is a call too.
#[derive(Debug)]
pub struct Call {
    pub name: Name,
    pub arguments: Vec<Labeled>,
    pub span: Span,
}

/// An argument `label: value` or a result `label = value`, either of which may lack its label.
#[derive(Debug)]
pub struct Labeled {
    pub label: Option<Name>,
    pub value: Expr,
}
