//! Runs a formula a step at a time over a strip of values, so that dispatch costs little per value.

use std::borrow::Cow;
use std::cell::RefCell;

use top_lang::program::{Formula, Math, Op, Step};
use top_runtime::array::vectorized;

/// The values in a strip: few enough for all steps to stay in the nearest cache.
const STRIP: usize = 256;

/// Aligned, so that no vector straddles two cache lines.
#[derive(Clone)]
#[repr(align(64))]
struct Strip([f64; STRIP]);

thread_local! {
    /// A strip for each step.
    static STRIPS: RefCell<Vec<Strip>> = const { RefCell::new(Vec::new()) };
}

/// Fills `out` from blocks of inputs that are as long.
pub fn run(formula: &Formula, inputs: &[Cow<[f64]>], out: &mut [f64]) {
    STRIPS.with_borrow_mut(|strips| {
        strips.resize(strips.len().max(formula.steps.len()), Strip([0.0; STRIP]));
        vectorized(
            #[inline(always)]
            || run_steps(&formula.steps, inputs, strips, out),
        );
    });
}

#[inline(always)]
fn run_steps(steps: &[Step], inputs: &[Cow<[f64]>], strips: &mut [Strip], out: &mut [f64]) {
    for (first, out) in (0..).step_by(STRIP).zip(out.chunks_mut(STRIP)) {
        let len = out.len();
        for (at, step) in steps.iter().enumerate() {
            let (earlier, later) = strips.split_at_mut(at);
            let own = if at + 1 == steps.len() { &mut *out } else { &mut later[0].0[..len] };
            let values = |step: usize| match steps[step] {
                Step::Input(input) => &inputs[input][first..][..len],
                _ => &earlier[step].0[..len],
            };
            match step {
                Step::Constant(value) if first == 0 => own.fill(*value),
                Step::Apply(op, arguments) => {
                    let ends = (values(arguments[0]), values(arguments[arguments.len() - 1]));
                    apply(*op, ends, values(arguments[arguments.len() / 2]), own);
                }
                _ => {}
            }
        }
    }
}

/// `ends` are the first and the last argument, so an operation with one gets it as both.
#[inline(always)]
fn apply(op: Op, ends: (&[f64], &[f64]), middle: &[f64], out: &mut [f64]) {
    #[inline(always)]
    fn each<T: Into<f64>>((a, b): (&[f64], &[f64]), out: &mut [f64], op: impl Fn(f64, f64) -> T) {
        for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
            *out = op(a, b).into();
        }
    }
    match op {
        Op::Add => each(ends, out, |a, b| a + b),
        Op::Sub => each(ends, out, |a, b| a - b),
        Op::Mul => each(ends, out, |a, b| a * b),
        Op::Div => each(ends, out, |a, b| a / b),
        Op::Rem => each(ends, out, f64::rem_euclid),
        Op::Pow => each(ends, out, f64::powf),
        Op::Neg => each(ends, out, |a, _| -a),
        Op::Eq => each(ends, out, |a, b| a == b),
        Op::Ne => each(ends, out, |a, b| a != b),
        Op::Lt => each(ends, out, |a, b| a < b),
        Op::Le => each(ends, out, |a, b| a <= b),
        Op::Gt => each(ends, out, |a, b| a > b),
        Op::Ge => each(ends, out, |a, b| a >= b),
        Op::And => each(ends, out, |a, b| a != 0.0 && b != 0.0),
        Op::Or => each(ends, out, |a, b| a != 0.0 || b != 0.0),
        Op::Not => each(ends, out, |a, _| a == 0.0),
        Op::Math(math) if math == Math::SQRT => each(ends, out, |a, _| a.sqrt()),
        Op::Math(math) => each(ends, out, math.apply),
        Op::Select => {
            for (((out, &test), &then), &otherwise) in
                out.iter_mut().zip(ends.0).zip(middle).zip(ends.1)
            {
                *out = if test != 0.0 { then } else { otherwise };
            }
        }
    }
}
