//! Splits `where` into the parts that narrow a search, masks and equalities, and a test of the rest.

use std::mem;

use crate::builtins::Function;
use crate::program::{
    Clause, Constraint, Expr, Field, Kind, Op, Problem, Rows, Side, Type, Variable,
};
use crate::program::{Tuple, VarId};

pub fn split(problem: &mut Problem) {
    let Some(tuple) = &mut problem.tuple else { return };
    let mut parts: Vec<Clause<Constraint>> = Vec::new();
    for clause in mem::take(&mut tuple.constraints) {
        if clause.kind != Constraint::Where {
            parts.push(clause);
            continue;
        }
        let sets = Sets { tuple, variables: &problem.variables };
        for test in clause.arguments.into_iter().flat_map(conjuncts) {
            let (kind, mut arguments) = sets.classify(test);
            match parts.iter_mut().find(|part| part.kind == kind && kind != Constraint::Equal) {
                Some(part) => {
                    arguments.insert(0, part.arguments.remove(0));
                    part.arguments = vec![Expr::operation(Op::And, arguments, Type::BOOL)];
                }
                None => parts.push(Clause { kind, arguments, span: clause.span }),
            }
        }
    }
    tuple.constraints = parts;
}

fn conjuncts(test: Expr) -> Vec<Expr> {
    match test.kind {
        Kind::Op(Op::And) => test.operands.into_iter().flat_map(conjuncts).collect(),
        _ => vec![test],
    }
}

/// The one set whose rows `expr` depends on, if there is just one.
fn side_of(expr: &Expr) -> Option<Side> {
    let reads = |side| expr.has(|part| part.kind == Kind::Streamed(Field::Row(side)));
    match (reads(Side::Query), reads(Side::Target)) {
        (true, false) => Some(Side::Query),
        (false, true) => Some(Side::Target),
        _ => None,
    }
}

/// With all that is the same for every pair computed ahead of the search.
fn with_stored_inputs(expr: Expr) -> Expr {
    if !expr.is_streamed() {
        return expr.stored();
    }
    Expr { operands: expr.operands.into_iter().map(with_stored_inputs).collect(), ..expr }
}

struct Sets<'a> {
    tuple: &'a Tuple,
    variables: &'a [Variable],
}

impl Sets<'_> {
    fn classify(&self, mut test: Expr) -> (Constraint, Vec<Expr>) {
        let sides: Vec<_> = test.operands.iter().map(side_of).collect();
        match (side_of(&test), &test.kind, &sides[..]) {
            (Some(side), ..) => (Constraint::Mask(side), vec![self.per_row(test)]),
            (_, Kind::Op(Op::Eq), [Some(first), Some(_)]) => {
                if *first == Side::Target {
                    test.operands.reverse();
                }
                (
                    Constraint::Equal,
                    test.operands.into_iter().map(|keys| self.per_row(keys)).collect(),
                )
            }
            _ => (Constraint::Where, vec![with_stored_inputs(test)]),
        }
    }

    /// `expr`, which depends on one set, with a row for each row of that set in place of each pair.
    fn per_row(&self, mut expr: Expr) -> Expr {
        let read =
            |var: VarId| Expr::leaf(Kind::Var(var), self.variables[var.0].ty.clone(), expr.span);
        match (&expr.kind, expr.operands.last().map(|last| &last.kind)) {
            _ if !expr.is_streamed() => expr,
            (&Kind::Streamed(Field::Row(side)), _) => read(self.tuple.set(side)).row_numbers(),
            (Kind::Function(Function::Select), Some(&Kind::Streamed(Field::Row(side)))) => {
                let (set, array) = (self.tuple.set(side), expr.operands.swap_remove(0));
                // Naming a set that moves would rebuild the space at each search, which checks
                // the length itself.
                if self.variables[set.0].is_mutated { array } else { array.tied_to(&read(set)) }
            }
            _ => {
                let operands = expr.operands.into_iter().map(|part| self.per_row(part)).collect();
                Expr { operands, ty: expr.ty.with_rows(Rows::Counted), ..expr }
            }
        }
    }
}
