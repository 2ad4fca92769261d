//! The code that the emitter writes is clean under clippy, but the logic and the numbers in it are
//! the spec's. A function is excused from just the lints that its spec could raise.

use proc_macro2::TokenStream;
use quote::quote;

use super::holds_floats;
use crate::program::{Action, Expr, Kind, Op, Problem, Statement, Step, Type};

/// The most parameters that clippy accepts.
const FEW_PARAMETERS: usize = 7;

pub fn allowed(problem: &Problem) -> Option<TokenStream> {
    let has = |test: fn(&Expr) -> bool| {
        let mut found = false;
        problem.visit(&mut |expr| found |= test(expr));
        found
    };
    let mut assigns = false;
    Statement::visit(&problem.body, &mut |statement| match statement.action {
        Action::Assign(_) => assigns = true,
        Action::Update(set) => assigns |= problem[set].ty == Type::NODES,
        _ => {}
    });
    let parameters = problem.inputs().map(|input| &input.ty);
    let is_generic = parameters.chain(problem.results.iter().map(|(_, ty)| ty)).any(holds_floats);
    let searches_strings = problem.tuple.iter().any(|t| t.distance.kind.sets() == Type::STRINGS);

    let lints = [
        (problem.parameters.len() > FEW_PARAMETERS, quote!(clippy::too_many_arguments)),
        (!is_generic && !problem.needs_f64(), quote!(clippy::extra_unused_type_parameters)),
        (searches_strings, quote!(clippy::redundant_field_names)),
        (assigns, quote!(unused_assignments, clippy::assign_op_pattern)),
        (has(is_logic), quote!(clippy::all)),
        (has(has_long_number), quote!(clippy::approx_constant)),
        (has(has_equal_operands), quote!(clippy::eq_op)),
    ];
    let lints: Vec<_> =
        lints.into_iter().filter_map(|(applies, lint)| applies.then_some(lint)).collect();
    (!lints.is_empty()).then(|| quote!(#[allow(#(#lints),*)]))
}

fn steps(expr: &Expr) -> impl Iterator<Item = &Step> {
    if let Kind::Formula(formula) = &expr.kind { formula.steps.iter() } else { [].iter() }
}

fn is_logic(expr: &Expr) -> bool {
    let is_logic =
        |step: &Step| matches!(step, Step::Apply(Op::And | Op::Or | Op::Not | Op::Select, _));
    expr.kind == Kind::If || steps(expr).any(is_logic)
}

/// Clippy takes a number such as 3.14 for a constant of mathematics.
fn has_long_number(expr: &Expr) -> bool {
    let is_long = |value: f64| (0.3..7.0).contains(&value.abs()) && (value * 4.0).fract() != 0.0;
    matches!(expr.kind, Kind::Literal(value) if is_long(value))
        || steps(expr).any(|step| matches!(step, Step::Constant(value) if is_long(*value)))
}

fn has_equal_operands(expr: &Expr) -> bool {
    steps(expr).any(|step| match step {
        Step::Apply(Op::Add | Op::Mul, _) => false,
        Step::Apply(_, arguments) => matches!(arguments[..], [a, b] if a == b),
        _ => false,
    })
}
