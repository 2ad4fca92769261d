//! The values of the evaluator.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use top_lang::program::{Element, Type};
use top_runtime::array::{Array, Table};
use top_runtime::graph::{Graph, Nodes, Paths};
use top_runtime::stream::Stream;
use top_runtime::{Cell, Error, Float, Pairs, Points, Result, Strings, Transform};

/// A value of the language. A clone shares its rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<F: Float> {
    /// A `bool`.
    Bool(bool),
    /// An `int`.
    Int(i64),
    /// A `float`.
    Float(f64),
    /// A column of bools.
    Bools(Arc<Vec<bool>>),
    /// A column of ints.
    Ints(Arc<Vec<i64>>),
    /// A column of ints that is the `.target` of these pairs, such as labels, with no copy of it.
    Targets(Arc<Pairs<F>>),
    /// A column of floats.
    Floats(Arc<Vec<F>>),
    /// Points, or one point.
    Points(Arc<Points<'static, F>>),
    /// Strings, or one string.
    Strings(Arc<Strings>),
    /// Nodes of a graph, or one node.
    Nodes(Arc<Nodes>),
    /// The `.path` of each pair.
    Paths(Arc<Paths>),
    /// A `graph`, which is never a result.
    Graph(Arc<Graph>),
    /// A `stream`, which is never a result.
    Stream(Once<F>),
    /// The pairs of a relation.
    Pairs(Arc<Pairs<F>>),
    /// A `transform`.
    Transform(Transform),
    /// A `cell`.
    Cell(Cell),
    /// What `record` has appended.
    Table(Arc<Table>),
    /// What a call of a problem returned, or the parts of a coreset.
    Results(Arc<[Value<F>]>),
}

/// A stream that all its clones share, and that only one of them can read.
#[derive(Clone)]
pub struct Once<F: Float>(Arc<Mutex<Option<Stream<'static, F>>>>);

impl<F: Float> Once<F> {
    /// The stream, unless it was taken before.
    pub fn take(&self) -> Result<Stream<'static, F>> {
        let stream = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        stream.ok_or_else(|| Error::Invalid("a stream can be read only once".into()))
    }
}

impl<F: Float> fmt::Debug for Once<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Once").finish_non_exhaustive()
    }
}

impl<F: Float> PartialEq for Once<F> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<F: Float> From<Points<'static, F>> for Value<F> {
    fn from(points: Points<'static, F>) -> Self {
        Self::Points(Arc::new(points))
    }
}

impl<F: Float> From<Strings> for Value<F> {
    fn from(strings: Strings) -> Self {
        Self::Strings(Arc::new(strings))
    }
}

impl<F: Float> From<Nodes> for Value<F> {
    fn from(nodes: Nodes) -> Self {
        Self::Nodes(Arc::new(nodes))
    }
}

/// The checker has seen to it that each of these is called on a value of the right type.
impl<F: Float> Value<F> {
    /// The argument for a `stream`.
    pub fn stream(stream: Stream<'static, F>) -> Self {
        Self::Stream(Once(Arc::new(Mutex::new(Some(stream)))))
    }

    pub(super) fn of_number(number: f64, ty: &Type) -> Result<Self> {
        Ok(match ty.element() {
            Some(Element::Bool) => Self::Bool(number != 0.0),
            Some(Element::Float) => Self::Float(number),
            _ => Self::Int(top_runtime::array::int(number)?),
        })
    }

    pub(super) fn of_array(array: Array, ty: &Type) -> Result<Self> {
        Ok(match ty {
            Type::Scalar(Element::Bool) => Self::Bool(array.into_scalar()?),
            Type::Scalar(Element::Float) => Self::Float(array.into_scalar()?),
            Type::Scalar(_) => Self::Int(array.into_scalar()?),
            Type::Column(Element::Bool, _) => Self::Bools(array.into_column()?.into()),
            Type::Column(Element::Float, _) => Self::Floats(array.into_column()?.into()),
            Type::Column(..) => Self::Ints(array.into_column()?.into()),
            _ => Self::Points(array.into_points()?.into()),
        })
    }

    pub(super) fn number(&self) -> f64 {
        match *self {
            Self::Bool(value) => value.into(),
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
            _ => unreachable!("it is a scalar"),
        }
    }

    pub(super) fn into_array(self, name: String) -> Array<'static> {
        match self {
            Self::Bools(values) => Array::shared_column(name, values),
            Self::Ints(values) => Array::shared_column(name, values),
            Self::Targets(pairs) => Array::targets(name, &pairs),
            Self::Floats(values) => Array::shared_column(name, values),
            Self::Points(points) => Array::points::<F>(name, points),
            scalar => Array::scalar(scalar.number()),
        }
    }

    /// Its rows, or the queries of a relation.
    pub(crate) fn rows(&self) -> Option<usize> {
        Some(match self {
            Self::Bools(values) => values.len(),
            Self::Ints(values) => values.len(),
            Self::Targets(pairs) => pairs.len(),
            Self::Floats(values) => values.len(),
            Self::Points(points) => points.len(),
            Self::Strings(strings) => strings.len(),
            Self::Nodes(nodes) => nodes.len(),
            Self::Paths(paths) => paths.len(),
            Self::Pairs(pairs) => pairs.queries(),
            Self::Table(table) => table.len(),
            _ => return None,
        })
    }

    pub(super) fn nodes(&self) -> &Nodes {
        let Self::Nodes(nodes) = self else { unreachable!("it is nodes") };
        nodes
    }

    pub(super) fn strings(&self) -> &Strings {
        let Self::Strings(strings) = self else { unreachable!("it is strings") };
        strings
    }

    pub(super) fn points(&self) -> &Points<'static, F> {
        let Self::Points(points) = self else { unreachable!("it is points") };
        points
    }

    pub(super) fn into_points(self) -> Arc<Points<'static, F>> {
        let Self::Points(points) = self else { unreachable!("it is points") };
        points
    }
}
