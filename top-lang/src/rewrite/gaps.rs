//! In open space `.delta` is the query's row minus the target's. Over streamed pairs that becomes one
//! operation, which reads both rows where they lie.

use crate::builtins::Function;
use crate::program::{Expr, Field, Kind, Op, Problem, Side};

pub fn subtract_in_one_pass(problem: &mut Problem) {
    let Some(tuple) = &problem.tuple else { return };
    let ends = [Side::Query, Side::Target].map(|side| (tuple.set(side), side));
    problem.rewrite(&mut |expr| {
        let is_end = |(end, (set, side)): (&Expr, _)| {
            end.kind == Kind::Function(Function::Select)
                && end.operands[0].kind == Kind::Var(set)
                && end.operands[1].kind == Kind::Streamed(Field::Row(side))
        };
        if expr.kind == Kind::Op(Op::Sub) && expr.operands.iter().zip(ends).all(is_end) {
            expr.kind = Kind::Function(Function::Gaps);
            expr.operands.iter_mut().for_each(|end| *end = end.operands.swap_remove(0));
        }
    });
}
