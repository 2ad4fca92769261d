//! The values of the evaluator.

use std::sync::Arc;

use top_lang::program::{Element, Type};
use top_runtime::array::{Array, Table};
use top_runtime::{Cell, Float, Pairs, Points, Result, Transform};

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
    /// The pairs of a relation.
    Pairs(Arc<Pairs<F>>),
    /// A `transform`.
    Transform(Transform),
    /// A `cell`.
    Cell(Cell),
    /// What `record` has appended.
    Table(Arc<Table>),
    /// What a call of a problem returned.
    Results(Arc<[Value<F>]>),
}

/// The checker has seen to it that each of these is called on a value of the right type.
impl<F: Float> Value<F> {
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

    pub(super) fn into_array(self, name: &str) -> Array<'static> {
        match self {
            Self::Bools(values) => Array::shared_column(name, values),
            Self::Ints(values) => Array::shared_column(name, values),
            Self::Targets(pairs) => Array::targets(name, &pairs),
            Self::Floats(values) => Array::shared_column(name, values),
            Self::Points(points) => Array::points::<F>(name, points),
            scalar => Array::scalar(scalar.number()),
        }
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
