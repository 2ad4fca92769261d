//! The prover, against the formulas themselves and the triangle inequality.

use fastrand::Rng;
use serde_json::json;
use top_lang::Source;
use top_lang::program::{Distance, Program, Type};
use top_runtime::{Definition, Policy};
use topc::eval::{self, Value};

use crate::check::under;
use crate::convert::from_json;
use crate::family;

const ROWS: usize = 24;

fn compile(formula: &str) -> Program {
    let spec = Source { name: "spec.top".to_owned(), text: family::spec(formula) };
    top_lang::compile(spec, None).unwrap_or_else(|error| panic!("{error}"))
}

fn is_proven(program: &Program) -> bool {
    matches!(program[program.entry].tuple.as_ref().unwrap().distance.kind, Distance::Proven)
}

fn run(program: &Program, policy: Policy) -> Vec<Value<f64>> {
    let x = from_json(&json!({"clumps": ROWS}), &Type::Points(top_lang::program::Rows::Counted));
    let arguments = [Some(x), Some(Value::Floats(vec![0.5, 3.0].into())), None, None];
    under(policy, || eval::run(program, &arguments)).0.unwrap_or_else(|error| panic!("{error}"))
}

fn distances(results: &[Value<f64>]) -> &[f64] {
    let Value::Floats(distances) = &results[1] else { panic!("they are a column") };
    distances
}

#[test]
fn the_whole_family_is_proven_and_has_no_counterexample() {
    for seed in 0..150 {
        let formula = family::metric(&mut Rng::with_seed(seed), seed as u32 % 4);
        let (proven, plain) = (compile(&formula), compile(&format!("0 + ({formula})")));
        assert!(is_proven(&proven) && !is_proven(&plain), "{formula}");

        let results = run(&proven, Policy::Forced(Definition::Dense));
        assert_eq!(run(&proven, Policy::Auto), results, "{formula}");
        let (found, written) = (distances(&results), run(&plain, Policy::Auto));
        for (found, written) in found.iter().zip(distances(&written)) {
            assert!((found - written).abs() <= 1e-12 * written, "{formula}: {found}, {written}");
        }
        let d = |from: usize, to: usize| found[from * ROWS + to];
        for (a, b) in (0..ROWS * ROWS).map(|pair| (pair / ROWS, pair % ROWS)) {
            let is_shortest = (0..ROWS).all(|c| d(a, b) <= (d(a, c) + d(c, b)) * (1.0 + 1e-12));
            assert!(is_shortest && d(a, b) == d(b, a) && d(a, a) == 0.0, "{formula}: {a}, {b}");
        }
    }
}

#[test]
fn near_misses_are_not_proven() {
    for form in [
        "1 - D",
        "1 + D",
        "D ^ 2",
        "D ^ 0",
        "D ^ -1",
        "D * D",
        "-2 * D",
        "D / -2",
        "D / 0",
        "-D",
        "D - max(abs(a - b))",
        "min(D, max(abs(a - b)))",
        "min(D, -1)",
        "max(D, 1)",
        "D / (1 - D)",
        "D / (-1 + D)",
        "D / (1 + max(abs(a - b)))",
        "ln(2 + D)",
        "exp_m1(D)",
        "sum(-1 * abs(a - b))",
        "sum((1 - 2) * abs(a - b))",
        "sum(a * abs(a - b))",
        "sum(a - b)",
        "sum(abs(a + b))",
        "sum(abs(a - a))",
        "sum(abs(a - 2 * b))",
        "min(abs(a - b))",
        "sum((a - b) ^ 2)",
        "max((a - b) ^ 2)",
        "cbrt(sum((a - b) ^ 3))",
        "sqrt(sum(abs(a - b) ^ 3))",
        "sum(abs(a - b) ^ 0.5) ^ 2",
        "sum(abs(a - b) ^ p) ^ (1 / c)",
        "sum(abs(a - b) ^ p) ^ (2 / p)",
    ] {
        assert!(!is_proven(&compile(&form.replace('D', "sum(abs(a - b))"))), "{form}");
    }
}
