//! The types of the language.

use std::fmt;
use std::sync::Arc;

use super::{ProblemId, VarId};

/// The type of a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// One value.
    Scalar(Element),
    /// A value for each row.
    Column(Element, Rows),
    /// Several floats for each row.
    Points(Rows),
    /// An item for each row, where items have no arithmetic.
    Items(Items, Rows),
    /// The pairs of a relation.
    Pairs(Rows),
    /// Rows appended by `record`, under these column names.
    Table(Arc<[String]>),
    /// What a call of a problem returns.
    Results(ProblemId),
    /// A directed graph with weights.
    Graph,
    /// A periodic cell.
    Cell,
    /// A rigid motion.
    Transform,
    /// Points that arrive one by one.
    Stream,
    /// The points, weights and error of a summary, which a spec sees only one by one.
    Coreset,
    /// The type of what is absent or was reported as wrong. It fits everywhere, so that one fault
    /// makes one error.
    Unknown,
}

/// The type of a scalar, or of a column's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// True or false.
    Bool,
    /// A whole number.
    Int,
    /// An int that is known to number a row of this set, so that `by:` can count the groups.
    RowOf(VarId),
    /// A real number.
    Float,
}

/// Items that only a distance can compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Items {
    /// Texts.
    Strings,
    /// Nodes of a graph.
    Nodes,
    /// Sequences of nodes.
    Paths,
}

/// What the rows of an array stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    /// A single row, which is repeated to match any other array.
    One,
    /// Rows whose number is compared at run time.
    Counted,
    /// The pairs of one relation between two changes, which match no other rows.
    Pairs(usize),
}

impl Element {
    /// Whether it is an int, be that a row number or not.
    pub fn is_int(self) -> bool {
        matches!(self, Self::Int | Self::RowOf(_))
    }

    /// The narrowest type that holds the values of both.
    pub(crate) fn join(self, other: Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self),
            (Self::Bool, _) | (_, Self::Bool) => None,
            (Self::Float, _) | (_, Self::Float) => Some(Self::Float),
            _ => Some(Self::Int),
        }
    }
}

impl Type {
    pub(crate) const BOOL: Self = Self::Scalar(Element::Bool);
    pub(crate) const INT: Self = Self::Scalar(Element::Int);
    pub(crate) const FLOAT: Self = Self::Scalar(Element::Float);
    pub(crate) const POINTS: Self = Self::Points(Rows::Counted);
    pub(crate) const COLUMN: Self = Self::Column(Element::Float, Rows::Counted);
    pub(crate) const STRINGS: Self = Self::Items(Items::Strings, Rows::Counted);
    pub(crate) const NODES: Self = Self::Items(Items::Nodes, Rows::Counted);

    /// The types that a parameter can have, by name.
    pub(crate) const NAMED: [(&str, Self); 11] = [
        ("int", Self::INT),
        ("float", Self::FLOAT),
        ("bool", Self::BOOL),
        ("points", Self::POINTS),
        ("column", Self::COLUMN),
        ("strings", Self::STRINGS),
        ("graph", Self::Graph),
        ("nodes", Self::NODES),
        ("cell", Self::Cell),
        ("transform", Self::Transform),
        ("stream", Self::Stream),
    ];

    /// The type of its numbers or bools, if arithmetic applies to it.
    pub fn element(&self) -> Option<Element> {
        match self {
            Self::Scalar(element) | Self::Column(element, _) => Some(*element),
            Self::Points(_) => Some(Element::Float),
            _ => None,
        }
    }

    /// Its rows, if it has any.
    pub fn rows(&self) -> Option<Rows> {
        match self {
            Self::Column(_, rows) | Self::Points(rows) => Some(*rows),
            Self::Items(_, rows) | Self::Pairs(rows) => Some(*rows),
            _ => None,
        }
    }

    /// Whether it is a single number or bool.
    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Scalar(_))
    }

    /// The same kind of value for each of `rows`. A column of one row is a scalar.
    pub(crate) fn with_rows(&self, rows: Rows) -> Self {
        match self {
            Self::Scalar(element) | Self::Column(element, _) => match rows {
                Rows::One => Self::Scalar(*element),
                _ => Self::Column(*element, rows),
            },
            Self::Points(_) => Self::Points(rows),
            Self::Items(items, _) => Self::Items(*items, rows),
            Self::Pairs(_) => Self::Pairs(rows),
            other => other.clone(),
        }
    }

    /// The same shape, filled with `element`. Points stay floats.
    pub(crate) fn with_element(&self, element: Element) -> Self {
        match self {
            Self::Scalar(_) => Self::Scalar(element),
            Self::Column(_, rows) => Self::Column(element, *rows),
            other => other.clone(),
        }
    }

    /// Whether a variable or parameter of this type can take a `value`.
    pub(crate) fn accepts(&self, value: &Self) -> bool {
        let holds = |own: Element, other: Element| {
            own.join(other) == Some(own) || own.is_int() && other.is_int()
        };
        match (self, value) {
            (Self::Unknown, _) | (_, Self::Unknown) => true,
            (Self::Scalar(own), Self::Scalar(other)) => holds(*own, *other),
            (Self::Column(own, _), Self::Column(other, _)) => holds(*own, *other),
            (Self::Scalar(_) | Self::Column(..), _) => false,
            (Self::Points(Rows::One) | Self::Items(_, Rows::One), _) => self == value,
            (Self::Stream, Self::Points(_)) => true,
            _ => self.with_rows(Rows::Counted) == value.with_rows(Rows::Counted),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Scalar(Element::Bool) => "a bool",
            Self::Scalar(Element::Float) => "a float",
            Self::Scalar(_) => "an int",
            Self::Column(Element::Bool, _) => "a column of bools",
            Self::Column(Element::Float, _) => "a column of floats",
            Self::Column(..) => "a column of ints",
            Self::Points(Rows::One) => "one point",
            Self::Points(_) => "points",
            Self::Items(Items::Strings, Rows::One) => "one string",
            Self::Items(Items::Nodes, Rows::One) => "one node",
            Self::Items(Items::Strings, _) => "strings",
            Self::Items(Items::Nodes, _) => "nodes",
            Self::Items(Items::Paths, _) => "paths",
            Self::Pairs(_) => "a relation",
            Self::Table(_) => "a table",
            Self::Results(_) => "the results of a problem",
            Self::Graph => "a graph",
            Self::Cell => "a cell",
            Self::Transform => "a transform",
            Self::Stream => "a stream",
            Self::Coreset => "a coreset",
            Self::Unknown => "an unknown value",
        })
    }
}
