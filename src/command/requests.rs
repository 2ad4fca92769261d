//! What the command line asks for each parameter. All of it is checked before a file is read.

use top_lang::program::{Element, Items, Kind, Problem, Type, Variable};
use top_lang::{Error, limits, name_list};

use super::{Assignment, Job, Result, unknown};

/// The name of standard input, where a file is expected.
const STANDARD_INPUT: &str = "-";

pub struct Request<'a> {
    pub variable: &'a Variable,
    pub source: Source<'a>,
    pub columns: Vec<String>,
    pub id: Option<&'a str>,
    pub weights: Option<&'a str>,
    pub error: f64,
    pub is_two_way: bool,
}

/// Where an argument comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source<'a> {
    Default,
    Literal(Literal),
    /// A file, or the sides of a cell, or some nodes.
    Text(&'a str),
    /// A column of the file of the parameter at `host`.
    Column {
        host: usize,
        name: &'a str,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Literal {
    Bool(bool),
    Int(i64),
    Float(f64),
}

/// A request for each parameter of `problem`.
pub fn requests<'a>(problem: &'a Problem, job: &'a Job) -> Result<Vec<Request<'a>>> {
    let variables: Vec<_> = problem.inputs().collect();
    let each = |assignments| by_parameter(&variables, assignments);
    let (values, columns, ids) = (each(&job.arguments)?, each(&job.columns)?, each(&job.id)?);
    let (weights, errors, two_way) = (each(&job.weights)?, each(&job.error)?, each(&job.two_way)?);

    let (mut requests, mut missing) = (Vec::<Request>::new(), Vec::new());
    for (at, (parameter, &variable)) in problem.parameters.iter().zip(&variables).enumerate() {
        let source = match (values[at], &parameter.default) {
            (Some(text), _) if variable.ty.is_scalar() => Source::Literal(literal(variable, text)?),
            (Some(text), _) => {
                let holds = |host: &usize| {
                    matches!(variables[*host].ty, Type::Points(_)) && values[*host] == Some(text)
                };
                match ((0..values.len()).find(holds), columns[at]) {
                    (Some(host), Some(name))
                        if is_one_column(&variable.ty) && !name.contains(',') =>
                    {
                        Source::Column { host, name }
                    }
                    _ => Source::Text(text),
                }
            }
            (None, Some(default)) if let Kind::Attribute(name) = &default.kind => {
                let file = default.operands[0].variable();
                let host = problem.parameters[..at].iter().position(|p| Some(p.var) == file);
                match host.map(|host| (host, requests[host].source)) {
                    Some((host, Source::Text(_)) | (_, Source::Column { host, .. })) => {
                        Source::Column { host, name: columns[at].unwrap_or(name) }
                    }
                    _ => {
                        // A file that is itself missing is named already.
                        missing.extend(missing.is_empty().then(|| usage(variable)));
                        Source::Default
                    }
                }
            }
            (None, default) => {
                missing.extend(default.is_none().then(|| usage(variable)));
                Source::Default
            }
        };
        let error =
            errors[at].map_or(Some(0.0), number).filter(|e| (0.0..f64::INFINITY).contains(e));
        requests.push(Request {
            variable,
            source,
            columns: columns[at]
                .iter()
                .flat_map(|list| list.split(','))
                .map(str::to_owned)
                .collect(),
            id: ids[at],
            weights: weights[at],
            error: error.ok_or_else(|| Error::plain("--error must be a number, 0 or more"))?,
            is_two_way: two_way[at].is_some(),
        });
    }
    if !missing.is_empty() {
        let missing = name_list(missing.iter().map(String::as_str));
        return Err(Error::plain(format!("`{}` needs {missing}", problem.name)));
    }
    if requests.iter().filter(|r| r.source == Source::Text(STANDARD_INPUT)).count() > 1 {
        return Err(Error::plain("only one parameter can read standard input"));
    }
    for (at, Request { variable, source, .. }) in requests.iter().enumerate() {
        let (ty, is_file) = (&variable.ty, matches!(source, Source::Text(_)));
        let is_read = is_file || matches!(source, Source::Column { .. });
        let has_ids = is_file && matches!(ty, Type::Points(_) | Type::Items(..));
        for (option, given, fits, needs) in [
            ("columns", &columns, is_read, "a file"),
            ("id", &ids, has_ids, "a file of points, strings or nodes"),
            ("weights", &weights, *ty == Type::Stream, "a stream"),
            ("error", &errors, *ty == Type::Stream, "a stream"),
            ("two-way", &two_way, *ty == Type::Graph, "a graph"),
        ] {
            if given[at].is_some() && !fits {
                return Err(Error::plain(format!(
                    "--{option} needs {needs} for `{}`",
                    variable.name
                )));
            }
        }
    }
    Ok(requests)
}

fn is_one_column(ty: &Type) -> bool {
    matches!(ty, Type::Column(..) | Type::Items(Items::Strings | Items::Nodes, _))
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

/// Such as `k=NUMBER`.
pub fn usage(parameter: &Variable) -> String {
    let value = match parameter.ty {
        Type::Scalar(Element::Bool) => "true|false",
        Type::Scalar(_) => "NUMBER",
        Type::Cell => "SIDE|SIDE,SIDE,SIDE|FILE",
        Type::Items(Items::Nodes, _) => "FILE|NODE,NODE",
        _ => "FILE",
    };
    format!("{}={value}", parameter.name)
}

pub fn number(text: &str) -> Option<f64> {
    let digits = text.trim().replace('_', "");
    digits.parse::<f64>().ok().filter(|value| value.is_finite() || digits.contains("inf"))
}

fn literal(parameter: &Variable, text: &str) -> Result<Literal> {
    let float = number(text);
    let (literal, expected) = match parameter.ty.element() {
        Some(Element::Bool) => {
            (text.to_lowercase().parse().ok().map(Literal::Bool), "true or false")
        }
        Some(Element::Float) => (float.map(Literal::Float), "a number, such as 0.5, 1e-3 or inf"),
        _ => {
            let whole =
                float.filter(|value| value.fract() == 0.0 && value.abs() <= limits::INT as f64);
            (
                whole.map(|value| Literal::Int(value as i64)),
                "a whole number whose size is below 2^53",
            )
        }
    };
    literal.ok_or_else(|| {
        Error::plain(format!(
            "`{}` must be {expected}, but it is `{}`",
            parameter.name,
            text.escape_debug()
        ))
    })
}
