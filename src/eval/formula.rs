//! Runs a formula over a strip of values at a time, so that dispatch costs little per value.
//!
//! Stores are what limits such an interpreter. So the latest value stays in an accumulator, which
//! the compiler keeps in vector registers, and a step is stored only if it is read from memory later.

use std::array::from_fn;
use std::cell::RefCell;

use top_lang::program::{Expr, Formula, Kind, Math, Op, Step};
use top_runtime::array::{Array, View, map_blocks, vectorized};

use super::{At, Outcome};

/// The values in a strip: eight vectors of AVX2.
const STRIP: usize = 32;

/// Aligned, so that no vector straddles two cache lines.
#[derive(Clone)]
#[repr(align(64))]
struct Strip([f64; STRIP]);

thread_local! {
    /// A strip for each step.
    static STRIPS: RefCell<Vec<Strip>> = const { RefCell::new(Vec::new()) };
}

/// The formula `expr` over the arrays of its `inputs`.
pub fn array(expr: &Expr, inputs: Vec<Array<'static>>) -> Outcome<Array<'static>> {
    let Kind::Formula(formula) = &expr.kind else { unreachable!("it is a formula") };
    let machine = Machine::new(formula);
    let array = map_blocks(inputs, move |inputs, out| machine.run(inputs, out)).at(expr.span)?;
    Ok(if expr.may_overflow() { array.ints() } else { array })
}

/// A formula, as instructions for the accumulator.
pub struct Machine {
    steps: Vec<Step>,
    /// The step of each input.
    inputs: Vec<usize>,
    code: Vec<Instruction>,
}

struct Instruction {
    /// The step that the accumulator takes first, unless it has the right one.
    load: Option<usize>,
    action: Action,
    /// The step that this computes, and whether its strip must have it.
    step: usize,
    is_stored: bool,
}

/// What happens to the accumulator. Operands are steps.
#[derive(Clone, Copy)]
enum Action {
    Add(usize),
    Sub(usize),
    Mul(usize),
    Div(usize),
    /// A product with a number, or a quotient by one whose inverse is exact.
    Scale(f64),
    Square,
    Sqrt,
    /// It takes the value of its step's operation on stored steps.
    Other,
}

impl Machine {
    pub fn new(Formula { steps }: &Formula) -> Self {
        let (mut code, mut is_read) = (Vec::<Instruction>::new(), vec![false; steps.len()]);
        for (step, kind) in steps.iter().enumerate() {
            let Step::Apply(op, arguments) = kind else { continue };
            let held = code.last().map(|last| last.step);
            let constant = |step: usize| match steps[step] {
                Step::Constant(value) => Some(value),
                _ => None,
            };
            let (a, b) = match (op, arguments[0], arguments[arguments.len() - 1]) {
                (Op::Add | Op::Mul, a, b) if held == Some(b) || constant(a).is_some() => (b, a),
                (_, a, b) => (a, b),
            };
            let (first, action, read) = match op {
                Op::Mul if a == b => (Some(a), Action::Square, &[][..]),
                Op::Mul if let Some(factor) = constant(b) => {
                    (Some(a), Action::Scale(factor), &[][..])
                }
                Op::Div if let Some(inverse) = constant(b).and_then(exact_inverse) => {
                    (Some(a), Action::Scale(inverse), &[][..])
                }
                Op::Neg => (Some(a), Action::Scale(-1.0), &[][..]),
                Op::Math(math) if *math == Math::SQRT => (Some(a), Action::Sqrt, &[][..]),
                Op::Add => (Some(a), Action::Add(b), &[b][..]),
                Op::Sub => (Some(a), Action::Sub(b), &[b][..]),
                Op::Mul => (Some(a), Action::Mul(b), &[b][..]),
                Op::Div => (Some(a), Action::Div(b), &[b][..]),
                _ => (None, Action::Other, &arguments[..]),
            };
            let load = first.filter(|_| first != held);
            read.iter().chain(&load).for_each(|&step| is_read[step] = true);
            code.push(Instruction { load, action, step, is_stored: false });
        }
        code.iter_mut().for_each(|instruction| instruction.is_stored = is_read[instruction.step]);
        let inputs = (0..steps.len()).filter(|&at| matches!(steps[at], Step::Input(_))).collect();
        Self { steps: steps.clone(), inputs, code }
    }

    /// Fills `out` from blocks of inputs that are as long.
    pub fn run(&self, inputs: &[View], out: &mut [f64]) {
        STRIPS.with_borrow_mut(|strips| {
            strips.resize(strips.len().max(self.steps.len()), Strip([0.0; STRIP]));
            vectorized(
                #[inline(always)]
                || self.run_strips(inputs, strips, out),
            );
        });
    }

    #[inline(always)]
    fn run_strips(&self, inputs: &[View], strips: &mut [Strip], out: &mut [f64]) {
        for (strip, step) in strips.iter_mut().zip(&self.steps) {
            if let Step::Constant(value) = step {
                strip.0 = [*value; STRIP];
            }
        }
        for (first, out) in (0..).step_by(STRIP).zip(out.chunks_mut(STRIP)) {
            for (&step, input) in self.inputs.iter().zip(inputs) {
                match input[first..].first_chunk() {
                    Some(whole) => strips[step].0 = *whole,
                    None => strips[step].0[..out.len()].copy_from_slice(&input[first..]),
                }
            }
            let values = self.run_strip(strips, out.len());
            match out.first_chunk_mut() {
                Some(whole) => *whole = values,
                None => {
                    strips[self.steps.len() - 1].0 = values;
                    out.copy_from_slice(&strips[self.steps.len() - 1].0[..out.len()]);
                }
            }
        }
    }

    /// Only the first `len` values matter.
    #[inline(always)]
    fn run_strip(&self, strips: &mut [Strip], len: usize) -> [f64; STRIP] {
        let mut held = [0.0; STRIP];
        for &Instruction { load, action, step, is_stored } in &self.code {
            if let Some(step) = load {
                held = strips[step].0;
            }
            match action {
                Action::Add(b) => update(&mut held, &strips[b], |a, b| a + b),
                Action::Sub(b) => update(&mut held, &strips[b], |a, b| a - b),
                Action::Mul(b) => update(&mut held, &strips[b], |a, b| a * b),
                Action::Div(b) => update(&mut held, &strips[b], |a, b| a / b),
                Action::Scale(factor) => held.iter_mut().for_each(|a| *a *= factor),
                Action::Square => held.iter_mut().for_each(|a| *a = *a * *a),
                Action::Sqrt => held.iter_mut().for_each(|a| *a = a.sqrt()),
                Action::Other => {
                    apply(&self.steps[step], &mut strips[..=step], len);
                    held = strips[step].0;
                }
            }
            if is_stored {
                strips[step].0 = held;
            }
        }
        held
    }
}

/// Only a power of two has one.
fn exact_inverse(number: f64) -> Option<f64> {
    let is_power_of_two = number.is_normal() && number.to_bits() << 12 == 0;
    Some(number.recip()).filter(|inverse| is_power_of_two && inverse.is_normal())
}

#[inline(always)]
fn update(held: &mut [f64; STRIP], operand: &Strip, op: impl Fn(f64, f64) -> f64) {
    for (held, &operand) in held.iter_mut().zip(&operand.0) {
        *held = op(*held, operand);
    }
}

/// Computes the last of the `strips` from the others. An operation with one argument gets it as both.
#[inline(never)]
fn apply(step: &Step, strips: &mut [Strip], len: usize) {
    fn each<T: Into<f64>>((a, b): (&Strip, &Strip), op: impl Fn(f64, f64) -> T) -> [f64; STRIP] {
        from_fn(|at| op(a.0[at], b.0[at]).into())
    }
    let &Step::Apply(op, ref arguments) = step else { unreachable!("only operations are code") };
    let ends = (&strips[arguments[0]], &strips[arguments[arguments.len() - 1]]);
    let call = |function: fn(f64, f64) -> f64| {
        from_fn(|at| if at < len { function(ends.0.0[at], ends.1.0[at]) } else { 0.0 })
    };
    strips[strips.len() - 1].0 = match op {
        Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Neg => {
            unreachable!("the accumulator does arithmetic")
        }
        Op::Eq => each(ends, |a, b| a == b),
        Op::Ne => each(ends, |a, b| a != b),
        Op::Lt => each(ends, |a, b| a < b),
        Op::Le => each(ends, |a, b| a <= b),
        Op::Gt => each(ends, |a, b| a > b),
        Op::Ge => each(ends, |a, b| a >= b),
        Op::And => each(ends, |a, b| (a != 0.0) & (b != 0.0)),
        Op::Or => each(ends, |a, b| (a != 0.0) | (b != 0.0)),
        Op::Not => each(ends, |a, _| a == 0.0),
        Op::Math(math) => call(math.apply),
        Op::Rem => call(f64::rem_euclid),
        Op::Pow => call(f64::powf),
        Op::Select => {
            let (test, then, otherwise) = (&ends.0.0, &strips[arguments[1]].0, &ends.1.0);
            from_fn(|at| if test[at] != 0.0 { then[at] } else { otherwise[at] })
        }
    };
}
