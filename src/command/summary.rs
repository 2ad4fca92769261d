//! A run's results and work, for a person to read.

use std::fmt::Debug;

use top_runtime::graph::NodeId;
use top_runtime::{Definition, Float, Pairs, Report, Work};

use super::outputs::Solution;
use super::results::{Input, Returned};
use crate::eval::Value;

/// The rows of an array that are shown, and the values of a row.
const SHOWN: usize = 10;

/// The value as text, if it is a scalar. Floats print so that they read back exactly.
pub fn scalar<F: Float>(value: &Value<F>) -> Option<String> {
    match value {
        Value::Bool(value) => Some(value.to_string()),
        Value::Int(value) => Some(value.to_string()),
        Value::Float(value) => Some(format!("{value:?}")),
        _ => None,
    }
}

/// The results that have no file of their own.
pub fn scalars<F: Float>(solution: &Solution<F>) -> String {
    let line =
        |result: &Returned<F>| Some(format!("{} = {}\n", result.name, scalar(&result.value)?));
    solution.results.iter().filter_map(line).collect()
}

/// The start of each array, the scalars, and what finding them took.
pub fn all<F: Float>(solution: &Solution<F>) -> String {
    let arrays = solution
        .results
        .iter()
        .filter_map(|result| Some(format!("{}: {}", result.name, array(result)?)));
    let [read, solve] = [solution.seconds.read, solution.seconds.solve].map(|s| s.as_secs_f64());
    let (arrays, scalars, work) =
        (arrays.collect::<String>(), scalars(solution), work(&solution.report));
    format!("{arrays}{scalars}\n{work}read in {read:.4} s, solved in {solve:.4} s\n")
}

fn array<F: Float>(result: &Returned<F>) -> Option<String> {
    Some(match &result.value {
        Value::Bools(values) => column(values),
        Value::Ints(values) => column(values),
        Value::Targets(pairs) => column(result.targets(pairs.target())),
        Value::Strings(strings) => {
            lines(counted(strings.len(), "string"), strings.iter().map(|text| format!("{text:?}")))
        }
        Value::Nodes(nodes) => {
            let ids = first((0..nodes.len()).map(|row| node(&nodes.get(row)))).join(", ");
            lines(counted(nodes.len(), "node"), [ids].into_iter())
        }
        Value::Paths(paths) => {
            let path = |pair| first(Vec::from_iter(paths.get(pair)).iter().map(node)).join(" > ");
            lines(counted(paths.len(), "path"), (0..paths.len()).map(path))
        }
        Value::Floats(values) => column(values),
        Value::Points(points) => {
            let size = format!(
                "{} of {}",
                counted(points.len(), "point"),
                counted(points.dim(), "coordinate")
            );
            lines(size, points.rows().map(list))
        }
        Value::Pairs(pairs) => {
            let size = format!("{}, as query: target (distance)", counted(pairs.len(), "pair"));
            lines(size, (0..pairs.queries()).map(|query| neighbors(result, pairs, query)))
        }
        Value::Transform(pose) => {
            lines("a transform".to_owned(), pose.matrix().chunks(pose.dim() + 1).map(list))
        }
        Value::Cell(cell) => {
            lines("a cell".to_owned(), cell.vectors().chunks(cell.dim()).map(list))
        }
        Value::Table(table) => {
            let columns = table.columns().map(|(name, values)| format!("{name}: {}", list(values)));
            lines(counted(table.len(), "row"), columns.collect::<Vec<_>>().into_iter())
        }
        _ => return None,
    })
}

fn column(values: &[impl Debug]) -> String {
    lines(counted(values.len(), "value"), values.chunks(values.len().max(1)).map(list))
}

fn node(id: &NodeId) -> String {
    id.to_string().escape_debug().to_string()
}

fn neighbors<F: Float>(result: &Returned<F>, pairs: &Pairs<F>, query: usize) -> String {
    let label =
        |input: Option<Input<F>>, row: usize| input.map_or(row.to_string(), |i| i.label(row));
    let (targets, distances) = pairs.of(query);
    let pairs = targets.iter().zip(distances).map(|(&target, distance)| {
        format!("{} ({distance:?})", label(result.values, target as usize))
    });
    let pairs = if targets.is_empty() { "none".to_owned() } else { first(pairs).join(", ") };
    format!("{}: {pairs}", label(result.rows, query))
}

fn list(values: &[impl Debug]) -> String {
    first(values.iter().map(|value| format!("{value:?}"))).join(", ")
}

fn lines(title: String, rows: impl ExactSizeIterator<Item = String>) -> String {
    first(rows).iter().fold(title + "\n", |text, row| text + "  " + row + "\n")
}

/// The first few items, and how many more there are.
fn first(items: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let hidden = items.len().saturating_sub(SHOWN);
    items.take(SHOWN).chain((hidden > 0).then(|| format!("... {hidden} more"))).collect()
}

fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    let ending = match noun {
        _ if count == 1 => "",
        "search" => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

fn work(report: &Report) -> String {
    let ending = report.loops.last().map(|last| {
        let why = if last.converged { "its condition held" } else { "it reached its limit" };
        format!("the loop stopped after {}: {why}\n", counted(last.iterations, "iteration"))
    });
    let relations = report.relations.iter().map(|relation| {
        let Work { distances, vertices, .. } = relation.work;
        let work = match vertices {
            0 if relation.plan.definition == Definition::Labels => "no node visited".to_owned(),
            0 => {
                let (pairs, pruned) = (relation.pairs, 100.0 * relation.pruned());
                format!("{distances} of {pairs} distances computed, {pruned:.1}% pruned")
            }
            _ => format!("{} visited", counted(vertices, "node")),
        };
        let (plan, searches) = (relation.plan.definition, counted(relation.searches, "search"));
        format!("{}: plan {plan}, {searches}, {work}\n", relation.name)
    });
    ending.into_iter().chain(relations).collect()
}
