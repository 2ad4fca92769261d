//! The JSON report of a run.

use std::time::Duration;

use serde_json::{Map, Value as Json, json};
use top_runtime::{Float, LoopReport, RelationReport};

use super::outputs::Solution;
use crate::eval::Value;

pub struct Seconds {
    /// Parsing files, and nothing else.
    pub read: Duration,
    /// Everything from parsed inputs to results in memory.
    pub solve: Duration,
}

pub fn json<F: Float>(solution: &Solution<F>, write: Duration) -> String {
    let Solution { results, report, seconds, .. } = solution;
    let results: Map<_, _> = results
        .iter()
        .filter_map(|result| Some((result.name.to_owned(), scalar(&result.value)?)))
        .collect();
    let relations: Map<_, _> =
        report.relations.iter().map(|r| (r.name.clone(), relation(r))).collect();
    // Inner loops end first, so the last is an outermost one.
    let last_loop = report.loops.last();
    let loops =
        report.loops.iter().map(|l| json!({ "iterations": l.iterations, "stopped": stopped(l) }));
    let mut report = json!({
        "results": results,
        "seconds": {
            "read": seconds.read.as_secs_f64(),
            "solve": seconds.solve.as_secs_f64(),
            "write": write.as_secs_f64(),
        },
        "float": F::NAME,
        "iterations": last_loop.map(|last| last.iterations),
        "stopped": last_loop.map(stopped),
        "loops": loops.collect::<Vec<_>>(),
        "relations": relations,
        "notes": report.notes,
    });
    if let Some(traffic) = &solution.traffic {
        report["cluster"] = traffic.clone();
    }
    format!("{report:#}\n")
}

/// JSON has no infinity, so a float that is not finite is a string.
fn scalar<F: Float>(value: &Value<F>) -> Option<Json> {
    match *value {
        Value::Bool(value) => Some(value.into()),
        Value::Int(value) => Some(value.into()),
        Value::Float(value) if value.is_finite() => Some(value.into()),
        Value::Float(value) => Some(value.to_string().into()),
        _ => None,
    }
}

fn stopped(ending: &LoopReport) -> &'static str {
    if ending.converged { "until" } else { "limit" }
}

fn relation(relation: &RelationReport) -> Json {
    json!({
        "plan": relation.plan.definition.to_string(),
        "reason": relation.plan.reason,
        "memory": relation.plan.memory,
        "searches": relation.searches,
        "pairs": relation.pairs,
        "distances": relation.work.distances,
        "landmark_distances": relation.work.landmark_distances,
        "twin_distances": relation.work.twin_distances,
        "setup_distances": relation.work.setup_distances,
        "vertices": relation.work.vertices,
        "pruned": relation.pruned(),
    })
}
