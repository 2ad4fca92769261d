//! Between JSON, the evaluator's values, and the types of emitted code.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use top_lang::program::{Element, Items, Type};
use top_runtime::array::Table;
use top_runtime::graph::{Graph, NodeId, Nodes, Paths};
use top_runtime::stream::Stream;
use top_runtime::{Cell, Float, Pairs, Points, Strings, Transform};
use topc::eval::Value;

pub fn from_json<F: Float>(json: &Json, ty: &Type) -> Value<F> {
    let list = || json.as_array().unwrap().iter();
    match ty {
        Type::Items(Items::Strings, _) => {
            Value::Strings(Arc::new(list().map(|text| text.as_str().unwrap()).collect()))
        }
        Type::Items(..) => Value::Nodes(Arc::new(list().map(node).collect())),
        Type::Graph => {
            let arcs = list().map(|arc| (node(&arc[0]), node(&arc[1]), arc[2].as_f64().unwrap()));
            Value::Graph(Arc::new(Graph::from_arcs(arcs).unwrap()))
        }
        Type::Stream => Value::stream(points(json).into()),
        Type::Scalar(Element::Bool) => Value::Bool(json.as_bool().unwrap()),
        Type::Scalar(Element::Float) => Value::Float(json.as_f64().unwrap()),
        Type::Scalar(_) => Value::Int(json.as_i64().unwrap()),
        Type::Column(..) => Value::Floats(Arc::new(numbers(json))),
        Type::Cell => {
            let dim = json[0].as_array().map_or(1, Vec::len);
            Value::Cell(Cell::triclinic(&numbers(json), dim).unwrap())
        }
        Type::Transform => Value::Transform(Transform::from_matrix(&numbers(json)).unwrap()),
        _ => Value::Points(Arc::new(points(json))),
    }
}

fn points<F: Float>(json: &Json) -> Points<'static, F> {
    let dim = json[0].as_array().map_or(if json.is_object() { 2 } else { 1 }, Vec::len);
    Points::new(numbers(json), dim).unwrap()
}

fn node(json: &Json) -> NodeId {
    json.as_i64().map_or_else(|| json.as_str().unwrap().into(), NodeId::from)
}

fn numbers<F: Float>(json: &Json) -> Vec<F> {
    match json {
        Json::Array(parts) => parts.iter().flat_map(numbers).collect(),
        Json::Object(recipe) => {
            // A coarse grid gives many ties, and the gaps between clumps give much to prune.
            let rows = recipe["clumps"].as_u64().unwrap();
            let mut random = fastrand::Rng::with_seed(rows);
            (0..2 * rows)
                .map(|_| F::from_f64(f64::from(50 * random.u8(..4) + random.u8(..20))))
                .collect()
        }
        number => vec![F::from_f64(number.as_f64().unwrap())],
    }
}

/// Points of one coordinate are plain numbers, and what is not finite is a string.
pub fn to_json<F: Float>(value: &Value<F>) -> Json {
    let number =
        |value: f64| if value.is_finite() { json!(value) } else { json!(value.to_string()) };
    let list = |values: &[F]| values.iter().map(|value| number(value.to_f64())).collect::<Json>();
    match value {
        Value::Bool(value) => json!(value),
        Value::Int(value) => json!(value),
        Value::Float(value) => number(*value),
        Value::Bools(values) => json!(**values),
        Value::Ints(values) => json!(**values),
        Value::Targets(pairs) => json!(pairs.target()),
        Value::Floats(values) => list(values),
        Value::Points(points) if points.dim() == 1 => list(points.as_slice()),
        Value::Points(points) => points.rows().map(list).collect(),
        Value::Pairs(pairs) => {
            let pair = |at: usize| json!([pairs.target()[at], pairs.distance()[at].to_f64()]);
            (0..pairs.queries())
                .map(|query| pairs.range(query).map(pair).collect::<Json>())
                .collect()
        }
        Value::Transform(pose) => json!(pose.matrix().chunks(pose.dim() + 1).collect::<Vec<_>>()),
        Value::Cell(cell) => json!(cell.vectors().chunks(cell.dim()).collect::<Vec<_>>()),
        Value::Table(table) => table.columns().map(|(_, values)| json!(values)).collect(),
        Value::Strings(strings) => strings.iter().collect(),
        Value::Nodes(nodes) => nodes.iter().map(|node| node.to_string()).collect(),
        Value::Paths(paths) => {
            let path = |pair| paths.get(pair).map(|node| node.to_string()).collect::<Json>();
            (0..paths.len()).map(path).collect()
        }
        Value::Graph(_) | Value::Stream(_) | Value::Results(_) => unreachable!(),
    }
}

/// A parameter of an emitted function.
pub trait Argument<'a, F: Float> {
    fn of(value: &'a Option<Value<F>>) -> Self;
}

impl<'a, F: Float, T: Argument<'a, F>> Argument<'a, F> for Option<T> {
    fn of(value: &'a Option<Value<F>>) -> Self {
        value.is_some().then(|| T::of(value))
    }
}

macro_rules! arguments {
    ($($type:ty: $variant:ident($value:ident) => $argument:expr;)*) => {$(
        impl<'a, F: Float> Argument<'a, F> for $type {
            fn of(value: &'a Option<Value<F>>) -> Self {
                let Some(Value::$variant($value)) = value else { panic!("a case lacks an argument") };
                $argument
            }
        }
    )*};
}

arguments! {
    bool: Bool(value) => *value;
    i64: Int(value) => *value;
    f64: Float(value) => *value;
    &'a [F]: Floats(values) => values;
    &'a Points<'static, F>: Points(points) => points;
    &'a Strings: Strings(strings) => strings;
    &'a Nodes: Nodes(nodes) => nodes;
    &'a Graph: Graph(graph) => graph;
    Stream<'static, F>: Stream(stream) => stream.take().unwrap();
    &'a Cell: Cell(cell) => cell;
    &'a Transform: Transform(transform) => transform;
}

/// A result of an emitted function.
pub trait Returned<F: Float> {
    fn into_value(self) -> Value<F>;
}

macro_rules! returned {
    ($($float:ty),*) => {$(
        returned!($float: bool => Bool, i64 => Int, f64 => Float, Vec<bool> => Bools, Vec<i64> => Ints);
        returned!($float: Vec<$float> => Floats, Points<'static, $float> => Points);
        returned!($float: Arc<Pairs<$float>> => Pairs, Table => Table, Transform => Transform, Cell => Cell);
        returned!($float: Strings => Strings, Nodes => Nodes, Paths => Paths);
    )*};
    ($float:ty: $($type:ty => $variant:ident),*) => {$(
        impl Returned<$float> for $type {
            fn into_value(self) -> Value<$float> {
                Value::$variant(self.into())
            }
        }
    )*};
}

returned!(f32, f64);
