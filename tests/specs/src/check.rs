//! Runs cases in every way, and compares.

use std::path::Path;

use serde_json::{Value as Json, json};
use top_lang::Source;
use top_lang::program::Program;
use top_runtime::{Definition, Float, Options, Policy, Report};
use topc::eval::{self, Value};

use crate::case::{self, Case};
use crate::convert::{from_json, to_json};

type Emitted<F> = fn(&[Option<Value<F>>]) -> top_runtime::Result<Vec<Value<F>>>;

pub fn run_cases<F: Float>(spec: &str, cases: &str, emitted: Emitted<F>) {
    let program = top_lang::compile(Source::read(Path::new(spec)).unwrap(), None).unwrap();
    for case in case::parse(&Source::read(Path::new(cases)).unwrap().text) {
        if case.only.as_ref().is_none_or(|only| only == F::NAME) {
            println!("{}, in {}", case.title, F::NAME);
            run_case(&program, &case, emitted);
        }
    }
}

pub fn under<T: Send>(policy: Policy, job: impl FnOnce() -> T + Send) -> (T, Report) {
    Options { policy, ..Options::default() }.run(job).unwrap()
}

fn run_case<F: Float>(program: &Program, case: &Case, emitted: Emitted<F>) {
    let problem = &program[program.entry];
    let parameters: Vec<_> = problem.inputs().collect();
    // A run uses up its streams, so each gets arguments of its own.
    let arguments = || {
        let mut arguments = vec![None; parameters.len()];
        for (name, json) in &case.given {
            let at = parameters.iter().position(|parameter| parameter.name == *name).expect(name);
            arguments[at] = Some(from_json(json, &parameters[at].ty));
        }
        arguments
    };

    let evaluate = || eval::run(program, &arguments());
    let (dense, report) = under(Policy::Forced(Definition::Dense), evaluate);
    let (evaluated, evaluated_work) = under(Policy::Auto, evaluate);
    for (policy, found) in [("paper", &under(Policy::Paper, evaluate).0), ("auto", &evaluated)] {
        match (found, &dense) {
            (Ok(found), Ok(dense)) if case.rounding => assert!(
                is_close::<F>(&all_json(found), &all_json(dense), 1.0),
                "policy {policy} gives {found:?}, but the dense plan {dense:?}"
            ),
            _ => assert_eq!(found, &dense, "policy {policy} differs from the dense plan"),
        }
    }
    let (compiled, compiled_work) = under(Policy::Auto, || emitted(&arguments()));
    assert_eq!(
        format!("{compiled_work:?}"),
        format!("{evaluated_work:?}"),
        "emitted code works differently"
    );

    match (evaluated, &case.error) {
        (Ok(results), None) => {
            assert_eq!(
                all_json(&compiled.unwrap()),
                all_json(&results),
                "emitted code differs from the evaluator"
            );
            for (name, expected) in &case.expected {
                let at = problem.results.iter().position(|(known, _)| known == name).expect(name);
                let found = to_json(&results[at]);
                assert!(is_close::<F>(&found, expected, 0.0), "{name} is {found}, not {expected}");
            }
        }
        (Err(error), Some(text)) => {
            let (error, cause) = (error.to_string(), compiled.unwrap_err().to_string());
            assert!(cause.contains(text), "`{text}` is not in: {cause}");
            assert!(
                error.contains(&cause) && error.contains(".top:"),
                "`{cause}` and a line are not in: {error}"
            );
        }
        (outcome, _) => panic!("expected the error {:?}, but found {outcome:?}", case.error),
    }
    if let Some(text) = &case.note {
        assert!(
            report.notes.iter().any(|note| note.contains(text)),
            "no `{text}` in {:?}",
            report.notes
        );
    }
    if let Some(expected) = &case.loops {
        let loops: Json = report.loops.iter().map(|l| json!([l.iterations, l.converged])).collect();
        assert_eq!(loops, *expected);
    }
}

fn all_json<F: Float>(values: &[Value<F>]) -> Json {
    values.iter().map(to_json).collect()
}

/// Whole numbers must be met exactly, and others to the digits that `F` has or that a case shows.
/// For 0.0 and for sizes below `floor`, those are decimal places.
fn is_close<F: Float>(found: &Json, expected: &Json, floor: f64) -> bool {
    match (found, expected) {
        (Json::Array(found), Json::Array(expected)) => {
            found.len() == expected.len()
                && found.iter().zip(expected).all(|(a, b)| is_close::<F>(a, b, floor))
        }
        (Json::Number(found), Json::Number(expected)) => {
            let tolerance = match F::NAME {
                _ if expected.is_i64() => 0.0,
                "f32" => 1e-6,
                _ => 1e-9,
            };
            let (found, expected) = (found.as_f64().unwrap(), expected.as_f64().unwrap());
            (found - expected).abs()
                <= tolerance * if expected == 0.0 { 1.0 } else { expected.abs().max(floor) }
        }
        _ => found == expected,
    }
}
