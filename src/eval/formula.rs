//! Runs a formula a step at a time over a block of values, so that dispatch costs little per value.

use std::mem;

use top_lang::program::{Formula, Op, Step};

/// Fills `out` from blocks of inputs that are as long.
pub fn run(formula: &Formula, mut inputs: Vec<Vec<f64>>, out: &mut [f64]) {
    let mut blocks: Vec<Vec<f64>> = Vec::with_capacity(formula.steps.len());
    for step in &formula.steps {
        blocks.push(match step {
            Step::Input(input) => mem::take(&mut inputs[*input]),
            Step::Constant(value) => vec![*value; out.len()],
            Step::Apply(op, arguments) => apply(*op, arguments, &blocks),
        });
    }
    out.copy_from_slice(&blocks[blocks.len() - 1]);
}

fn apply(op: Op, arguments: &[usize], blocks: &[Vec<f64>]) -> Vec<f64> {
    /// An operation with one argument gets it as both.
    fn each<T: Into<f64>>((a, b): (&[f64], &[f64]), op: impl Fn(f64, f64) -> T) -> Vec<f64> {
        a.iter().zip(b).map(|(&a, &b)| op(a, b).into()).collect()
    }
    let ends = (&*blocks[arguments[0]], &*blocks[arguments[arguments.len() - 1]]);
    match op {
        Op::Add => each(ends, |a, b| a + b),
        Op::Sub => each(ends, |a, b| a - b),
        Op::Mul => each(ends, |a, b| a * b),
        Op::Div => each(ends, |a, b| a / b),
        Op::Rem => each(ends, f64::rem_euclid),
        Op::Pow => each(ends, f64::powf),
        Op::Neg => each(ends, |a, _| -a),
        Op::Eq => each(ends, |a, b| a == b),
        Op::Ne => each(ends, |a, b| a != b),
        Op::Lt => each(ends, |a, b| a < b),
        Op::Le => each(ends, |a, b| a <= b),
        Op::Gt => each(ends, |a, b| a > b),
        Op::Ge => each(ends, |a, b| a >= b),
        Op::And => each(ends, |a, b| a != 0.0 && b != 0.0),
        Op::Or => each(ends, |a, b| a != 0.0 || b != 0.0),
        Op::Not => each(ends, |a, _| a == 0.0),
        Op::Math(math) => each(ends, math.apply),
        Op::Select => {
            let rows = ends.0.iter().zip(&blocks[arguments[1]]).zip(ends.1);
            rows.map(|((&test, &then), &otherwise)| if test != 0.0 { then } else { otherwise })
                .collect()
        }
    }
}
