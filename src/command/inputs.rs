//! From `NAME=VALUE` on the command line to the arguments of a problem.

use std::sync::Arc;

use top_lang::program::{Element, Problem, Type, Variable};
use top_lang::{Error, limits, name_list};
use top_runtime::io::{self, Selection, Table, Values};
use top_runtime::{Cell, Float, Points, Transform};

use super::{Assignment, Job, Result, note, unknown};
use crate::eval::Value;

/// What is given for each parameter, with its files parsed.
pub struct Inputs(Vec<Option<Input>>);

enum Input {
    Bool(bool),
    Int(i64),
    Float(f64),
    Column(Table),
    Points(Table),
    Transform(Transform),
    Cell(Cell),
}

/// The arguments of a problem, in the one float type that it computes in.
pub enum Arguments {
    F32(Vec<Option<Value<f32>>>),
    F64(Vec<Option<Value<f64>>>),
}

impl Inputs {
    /// Checks all names and literals before it reads a file.
    pub fn read(problem: &Problem, job: &Job) -> Result<Self> {
        let variables: Vec<_> =
            problem.parameters.iter().map(|p| &problem.variables[p.var.0]).collect();
        let (values, columns) =
            (by_parameter(&variables, &job.arguments)?, by_parameter(&variables, &job.columns)?);
        let is_missing =
            |at: &usize| values[*at].is_none() && problem.parameters[*at].default.is_none();
        let missing: Vec<_> =
            (0..values.len()).filter(is_missing).map(|at| usage(variables[at])).collect();
        if !missing.is_empty() {
            let missing = name_list(missing.iter().map(String::as_str));
            return Err(Error::plain(format!("`{}` needs {missing}", problem.name)));
        }
        if values.iter().filter(|value| **value == Some("-")).count() > 1 {
            return Err(Error::plain("only one parameter can read standard input"));
        }

        let mut inputs = Vec::new();
        for ((variable, value), columns) in variables.iter().zip(&values).zip(&columns) {
            if columns.is_some() && (value.is_none() || variable.ty.is_scalar()) {
                return Err(Error::plain(format!(
                    "--columns needs a file for `{}`",
                    variable.name
                )));
            }
            let text = value.filter(|_| variable.ty.is_scalar());
            inputs.push(text.map(|text| literal(variable, text)).transpose()?);
        }
        let mut axes = None;
        let sides = |at: usize| sides(values[at].filter(|_| variables[at].ty == Type::Cell)?);
        for (at, input) in inputs.iter_mut().enumerate() {
            if let (None, None, Some(path)) = (&input, sides(at), values[at]) {
                *input = Some(file(variables[at], path, columns[at], &mut axes)?);
            }
        }
        // One side serves every axis of the points, which are known only now.
        let dim = inputs.iter().flatten().find_map(|input| match input {
            Input::Points(table) => Some(table.columns),
            _ => None,
        });
        for (at, sides) in (0..values.len()).filter_map(|at| Some((at, sides(at)?))) {
            let cell = match sides[..] {
                [side] => Cell::cube(side, dim.unwrap_or(3)),
                _ => Cell::orthogonal(&sides),
            };
            let unfit = |cause| Error::plain(format!("`{}`: {cause}", variables[at].name));
            inputs[at] = Some(Input::Cell(cell.map_err(unfit)?));
        }
        Ok(Self(inputs))
    }

    /// Nothing is narrowed: the problem computes in f32 only if every file holds f32.
    pub fn into_arguments(self) -> Result<Arguments> {
        let is_wide = |input: &Input| matches!(input, Input::Column(table) | Input::Points(table) if matches!(table.values, Values::F64(_)));
        let has_files =
            self.0.iter().flatten().any(|i| matches!(i, Input::Column(_) | Input::Points(_)));
        if !has_files || self.0.iter().flatten().any(is_wide) {
            return self.convert(Values::widen).map(Arguments::F64);
        }
        let narrow = |values| match values {
            Values::F32(values) => values,
            Values::F64(_) => unreachable!("no file is wide"),
        };
        self.convert(narrow).map(Arguments::F32)
    }

    fn convert<F: Float>(
        self,
        floats: impl Fn(Values) -> Points<'static, F>,
    ) -> Result<Vec<Option<Value<F>>>> {
        let value = |input| {
            Ok(match input {
                Input::Bool(value) => Value::Bool(value),
                Input::Int(value) => Value::Int(value),
                Input::Float(value) => Value::Float(value),
                Input::Transform(transform) => Value::Transform(transform),
                Input::Cell(cell) => Value::Cell(cell),
                Input::Column(table) => Value::Floats(Arc::new(floats(table.values).into_vec())),
                Input::Points(table) => Value::Points(Arc::new(floats(table.values))),
            })
        };
        self.0.into_iter().map(|input| input.map(value).transpose()).collect()
    }
}

/// The value that `assignments` give to each of the `parameters`.
fn by_parameter<'a>(
    parameters: &[&Variable],
    assignments: &'a [Assignment],
) -> Result<Vec<Option<&'a str>>> {
    let names = || parameters.iter().map(|parameter| parameter.name.as_str());
    let mut values = vec![None; parameters.len()];
    for Assignment { name, value } in assignments {
        let at = names()
            .position(|known| known == name)
            .ok_or_else(|| unknown("parameter", name, names()))?;
        if values[at].replace(value.as_str()).is_some() {
            return Err(Error::plain(format!("`{name}` is given twice")));
        }
    }
    Ok(values)
}

fn usage(parameter: &Variable) -> String {
    let value = match parameter.ty {
        Type::Scalar(Element::Bool) => "true|false",
        Type::Scalar(_) => "NUMBER",
        Type::Cell => "SIDE|SIDE,SIDE,SIDE|FILE",
        _ => "FILE",
    };
    format!("{}={value}", parameter.name)
}

fn number(text: &str) -> Option<f64> {
    let digits = text.trim().replace('_', "");
    digits.parse::<f64>().ok().filter(|value| value.is_finite() || digits.contains("inf"))
}

/// The sides of a cell, unless `text` names a file.
fn sides(text: &str) -> Option<Vec<f64>> {
    text.split(',').map(number).collect()
}

fn literal(parameter: &Variable, text: &str) -> Result<Input> {
    let float = number(text);
    let (input, expected) = match parameter.ty.element() {
        Some(Element::Bool) => (text.to_lowercase().parse().ok().map(Input::Bool), "true or false"),
        Some(Element::Float) => (float.map(Input::Float), "a number, such as 0.5, 1e-3 or inf"),
        _ => {
            let whole =
                float.filter(|value| value.fract() == 0.0 && value.abs() <= limits::INT as f64);
            (whole.map(|value| Input::Int(value as i64)), "a whole number whose size is below 2^53")
        }
    };
    input.ok_or_else(|| {
        Error::plain(format!(
            "`{}` must be {expected}, but it is `{}`",
            parameter.name,
            text.escape_debug()
        ))
    })
}

/// `axes` are the column names of the first file of points that has a header. Later files follow
/// their order, unless the user has chosen the `columns`.
fn file(
    parameter: &Variable,
    path: &str,
    columns: Option<&str>,
    axes: &mut Option<Vec<String>>,
) -> Result<Input> {
    let names = columns.into_iter().flat_map(|list| list.split(',')).map(str::to_owned).collect();
    let mut table = io::read(path, &Selection { columns: names, ..Selection::default() })
        .map_err(Error::plain)?;
    match (&parameter.ty, &axes) {
        (Type::Points(_), None) => axes.clone_from(&table.names),
        (Type::Points(_), Some(axes)) if columns.is_none() => table.align_with(axes),
        _ => {}
    }
    table.notes.iter().for_each(|text| note(&format!("{path}: {text}")));
    let (name, unfit) = (&parameter.name, |cause| Error::plain(format!("{path}: {cause}")));
    match parameter.ty {
        Type::Points(_) => Ok(Input::Points(table)),
        Type::Cell => {
            Cell::triclinic(&table.values.into_f64(), table.columns).map(Input::Cell).map_err(unfit)
        }
        Type::Transform => {
            // A list of 9 or 16 values may be in either order, so only a square is taken.
            let values = if table.rows == table.columns { table.values.into_f64() } else { vec![] };
            Transform::from_matrix(&values).map(Input::Transform).map_err(unfit)
        }
        _ if table.columns == 1 => Ok(Input::Column(table)),
        _ => Err(Error::plain(format!(
            "{path}: `{name}` is one column, but the file has {}; pick one with --columns {name}=COLUMN",
            table.columns
        ))),
    }
}
