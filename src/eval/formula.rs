//! Runs a formula a step at a time over a strip of values, so that dispatch costs little per value.

use std::array::from_fn;
use std::borrow::Cow;
use std::cell::RefCell;

use top_lang::program::{Formula, Math, Op, Step};
use top_runtime::array::vectorized;

/// The values in a strip: so few that each step is a straight run of vector instructions.
const STRIP: usize = 64;
/// The values in the widest vector.
const LANES: usize = 8;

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
        for (at, step) in steps.iter().enumerate() {
            let (earlier, later) = strips.split_at_mut(at);
            let own = &mut later[0].0;
            match step {
                Step::Apply(op, arguments) => apply(*op, arguments, earlier, own, out.len()),
                Step::Input(input) => copy(&inputs[*input][first..][..out.len()], own),
                Step::Constant(value) if first == 0 => own.fill(*value),
                Step::Constant(_) => {}
            }
        }
        copy(&strips[steps.len() - 1].0[..out.len()], out);
    }
}

/// A whole strip takes no call.
#[inline(always)]
fn copy(from: &[f64], to: &mut [f64]) {
    match (from.first_chunk::<STRIP>(), to.first_chunk_mut()) {
        (Some(from), Some(to)) => each((from, from), to, |value, _| value),
        _ => to[..from.len()].copy_from_slice(from),
    }
}

/// Only the first `len` values matter. An operation with one argument gets it as both.
#[inline(always)]
fn apply(op: Op, arguments: &[usize], earlier: &[Strip], out: &mut [f64; STRIP], len: usize) {
    let ends = (&earlier[arguments[0]].0, &earlier[arguments[arguments.len() - 1]].0);
    let call = |out: &mut [f64], function: fn(f64, f64) -> f64| {
        (0..len).for_each(|at| out[at] = function(ends.0[at], ends.1[at]));
    };
    match op {
        Op::Add => each(ends, out, |a, b| a + b),
        Op::Sub => each(ends, out, |a, b| a - b),
        Op::Mul => each(ends, out, |a, b| a * b),
        Op::Div => each(ends, out, |a, b| a / b),
        Op::Neg => each(ends, out, |a, _| -a),
        Op::Eq => each(ends, out, |a, b| a == b),
        Op::Ne => each(ends, out, |a, b| a != b),
        Op::Lt => each(ends, out, |a, b| a < b),
        Op::Le => each(ends, out, |a, b| a <= b),
        Op::Gt => each(ends, out, |a, b| a > b),
        Op::Ge => each(ends, out, |a, b| a >= b),
        Op::And => each(ends, out, |a, b| (a != 0.0) & (b != 0.0)),
        Op::Or => each(ends, out, |a, b| (a != 0.0) | (b != 0.0)),
        Op::Not => each(ends, out, |a, _| a == 0.0),
        Op::Math(math) if math == Math::SQRT => each(ends, out, |a, _| a.sqrt()),
        Op::Math(math) => call(out, math.apply),
        Op::Rem => call(out, f64::rem_euclid),
        Op::Pow => call(out, f64::powf),
        Op::Select => {
            let ((test, otherwise), then) = (ends, &earlier[arguments[1]].0);
            *out = from_fn(|at| if test[at] != 0.0 { then[at] } else { otherwise[at] });
        }
    }
}

#[inline(always)]
fn each<T: Into<f64>>(
    (a, b): (&[f64; STRIP], &[f64; STRIP]),
    out: &mut [f64; STRIP],
    op: impl Fn(f64, f64) -> T,
) {
    let (a, b) = (a.as_chunks::<LANES>().0, b.as_chunks::<LANES>().0);
    for (vector, out) in out.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        // Reading a whole vector first spares the compiler any worry that `out` overlaps it.
        let (mut a, b) = (a[vector], b[vector]);
        for lane in 0..LANES {
            a[lane] = op(a[lane], b[lane]).into();
        }
        *out = a;
    }
}
