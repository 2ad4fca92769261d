//! Gathers nested arithmetic into flat formulas, so that it takes one pass over the rows.

use std::mem::{self, discriminant};

use crate::program::{Expr, Formula, Kind, Op, Problem, Rows, Step};

/// The largest whole power that becomes multiplications.
const LARGEST_POWER: f64 = 64.0;

pub fn gather(problem: &mut Problem) {
    problem.for_each_root(&mut gather_in);
}

fn gather_in(expr: &mut Expr) {
    if let Kind::Op(op) = expr.kind {
        let mut builder = Builder::default();
        builder.operation(op, expr);
        (expr.kind, expr.operands) =
            (Kind::Formula(Formula { steps: builder.steps }), builder.inputs);
    }
    expr.operands.iter_mut().for_each(gather_in);
}

#[derive(Default)]
struct Builder {
    steps: Vec<Step>,
    inputs: Vec<Expr>,
}

/// The position of `item` in `list`, which gains it if need be.
fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

impl Builder {
    fn apply(&mut self, op: Op, arguments: Vec<usize>) -> usize {
        intern(&mut self.steps, Step::Apply(op, arguments))
    }

    fn operation(&mut self, op: Op, expr: &mut Expr) -> usize {
        let mut operands = mem::take(&mut expr.operands);
        if let (Op::Pow, Some(&Kind::Literal(power))) = (op, operands.last().map(|last| &last.kind))
            && power.fract() == 0.0
            && ((2.0..=LARGEST_POWER).contains(&power.abs()) || power == -1.0)
        {
            let base = self.operand(operands.swap_remove(0), expr);
            return self.power(base, power as i32);
        }
        let arguments = operands.into_iter().map(|operand| self.operand(operand, expr)).collect();
        self.apply(op, arguments)
    }

    /// An operand of a smaller shape stays a formula of its own, and so is computed once for all
    /// the values that it is repeated over. So does an int that must be checked.
    fn operand(&mut self, mut operand: Expr, parent: &Expr) -> usize {
        let shape = |expr: &Expr| (discriminant(&expr.ty), expr.ty.rows() == Some(Rows::One));
        let step = match operand.kind {
            Kind::Literal(value) => Step::Constant(value),
            Kind::Op(op) if shape(&operand) == shape(parent) && !operand.may_overflow() => {
                return self.operation(op, &mut operand);
            }
            _ => Step::Input(intern(&mut self.inputs, operand)),
        };
        intern(&mut self.steps, step)
    }

    fn power(&mut self, base: usize, power: i32) -> usize {
        match power {
            1 => base,
            _ if power < 0 => {
                let one = intern(&mut self.steps, Step::Constant(1.0));
                let inverse = self.apply(Op::Div, vec![one, base]);
                self.power(inverse, -power)
            }
            _ => {
                let half = self.power(base, power / 2);
                let square = self.apply(Op::Mul, vec![half, half]);
                if power % 2 == 0 { square } else { self.apply(Op::Mul, vec![square, base]) }
            }
        }
    }
}
