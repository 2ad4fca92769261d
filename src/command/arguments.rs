//! Makes parsed inputs the arguments of a problem.

use std::sync::Arc;

use top_lang::Error;
use top_runtime::io::Values;
use top_runtime::{Float, Points};

use super::Result;
use super::cluster::Member;
use super::inputs::{Input, Inputs};
use super::requests::Literal;
use crate::eval::Value;

/// The arguments of a problem, in the one float type that it computes in.
pub enum Arguments {
    F32(Vec<Option<Value<f32>>>),
    F64(Vec<Option<Value<f64>>>),
}

impl Inputs {
    /// Nothing is narrowed: the problem computes in f32 only if every file holds f32.
    pub fn arguments(&mut self, member: Option<&Member>) -> Result<Arguments> {
        let is_narrow = |input: &Input| match input {
            Input::Column(values) | Input::Points(values) => Some(matches!(values, Values::F32(_))),
            Input::Stream(feed) => Some(feed.is_narrow()),
            Input::Graph(_) => Some(false),
            _ => None,
        };
        if self.inputs.iter().flatten().filter_map(is_narrow).min() != Some(true) {
            return self.convert(Values::widen, member).map(Arguments::F64);
        }
        let narrow = |values| match values {
            Values::F32(points) => points,
            Values::F64(_) => unreachable!("no file is wide"),
        };
        self.convert(narrow, member).map(Arguments::F32)
    }

    fn convert<F: Float>(
        &mut self,
        floats: fn(Values) -> Points<'static, F>,
        member: Option<&Member>,
    ) -> Result<Vec<Option<Value<F>>>> {
        let value = |input| match input {
            Input::Literal(Literal::Bool(value)) => Value::Bool(value),
            Input::Literal(Literal::Int(value)) => Value::Int(value),
            Input::Literal(Literal::Float(value)) => Value::Float(value),
            Input::Column(values) => Value::Floats(Arc::new(floats(values).into_vec())),
            Input::Points(values) => Value::Points(Arc::new(floats(values))),
            Input::Strings(strings) => Value::Strings(Arc::new(strings)),
            Input::Nodes(nodes) => Value::Nodes(Arc::new(nodes)),
            Input::Graph(graph) => Value::Graph(Arc::new(graph)),
            Input::Stream(feed) => Value::stream(feed.into_stream(floats)),
            Input::Transform(transform) => Value::Transform(transform),
            Input::Cell(cell) => Value::Cell(cell),
        };
        let argument = |(at, input)| {
            Ok(match (input, member.filter(|member| member.share(at).is_some())) {
                (Some(Input::Points(values)), Some(Member { cluster, .. })) => Some(Value::Points(
                    Arc::new(cluster.shard(floats(values)).map_err(Error::plain)?),
                )),
                (Some(Input::Stream(feed)), Some(Member { cluster, .. })) => {
                    Some(Value::stream(cluster.shard_stream(feed.into_stream(floats))))
                }
                (input, _) => input.map(value),
            })
        };
        self.inputs.drain(..).enumerate().map(argument).collect()
    }
}
