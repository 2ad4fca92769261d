//! Formulas as Rust arithmetic. A step that is used once is printed where it is used.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::{Emitter, operand};
use crate::program::{Element, Expr, Formula, Kind, Op, Step, Type};

/// A printed step, which Rust types as either `f64` or `bool`.
#[derive(Clone)]
enum Term {
    Constant(f64),
    Number(TokenStream),
    Test(TokenStream),
}

impl Term {
    fn number(&self) -> TokenStream {
        operand(match self {
            Self::Constant(value) => float(*value),
            Self::Number(number) => number.clone(),
            Self::Test(test) => quote!(f64::from(#test)),
        })
    }

    fn test(&self) -> TokenStream {
        let number = self.number();
        operand(match self {
            Self::Constant(value) => (*value != 0.0).to_token_stream(),
            Self::Number(_) => quote!(#number != 0.0),
            Self::Test(test) => test.clone(),
        })
    }
}

pub(super) fn float(value: f64) -> TokenStream {
    match value {
        f64::INFINITY => quote!(f64::INFINITY),
        f64::NEG_INFINITY => quote!(f64::NEG_INFINITY),
        _ => format!("{value:?}")
            .parse::<Literal>()
            .expect("a float prints as a literal")
            .to_token_stream(),
    }
}

impl Emitter<'_> {
    pub(super) fn scalar_formula(&self, formula: &Formula, expr: &Expr) -> TokenStream {
        let input = |input| self.scalar_term(input);
        let is_cheap = |input: usize| expr.operands[input].variable().is_some();
        let (lets, last) = self.steps(formula, expr.operands.iter().map(input).collect(), is_cheap);
        let number = last.number();
        let value = match expr.ty.element() {
            Some(Element::Bool) => last.test(),
            Some(Element::Float) => number,
            _ => quote!(array::int(#number)?),
        };
        if lets.is_empty() { value } else { quote!({ #lets #value }) }
    }

    /// The closure captures the inputs that are scalar variables. The input at `overwritten` is the
    /// variable that the result replaces.
    pub(super) fn array_formula(&self, expr: &Expr, overwritten: Option<usize>) -> TokenStream {
        let Kind::Formula(formula) = &expr.kind else { unreachable!("it is a formula") };
        let (mut arrays, mut names, mut terms) = (Vec::new(), Vec::new(), Vec::new());
        for (position, step) in formula.steps.iter().enumerate() {
            let Step::Input(at) = *step else { continue };
            let input = &expr.operands[at];
            let name = match input.variable() {
                Some(_) if input.ty.is_scalar() => {
                    terms.push(self.scalar_term(input));
                    continue;
                }
                Some(var) => self.variable(var).clone(),
                None => format_ident!("{}{position}", self.locals.temporary),
            };
            arrays.push(match overwritten == Some(at) {
                true => {
                    let label = self.program.label(self.problem, input);
                    quote!(Array::overwritten(#label, &#name))
                }
                false => self.array(input),
            });
            terms.push(Term::Number(name.to_token_stream()));
            names.push(name);
        }
        let captures = (names.len() < terms.len()).then(|| quote!(move));
        let (lets, last) = self.steps(formula, terms, |_| true);
        let value = last.number();
        let body = if lets.is_empty() { value } else { quote!({ #lets #value }) };
        let check = expr.may_overflow().then(|| quote!(.ints()));
        quote!(array::map([#(#arrays),*], #captures |[#(#names),*]| #body)? #check)
    }

    fn scalar_term(&self, scalar: &Expr) -> Term {
        match scalar.ty {
            Type::BOOL => Term::Test(self.value(scalar)),
            _ => Term::Number(self.number(scalar)),
        }
    }

    /// A `let` for each step that is used more than once, and the last step.
    fn steps(
        &self,
        formula: &Formula,
        inputs: Vec<Term>,
        is_cheap: impl Fn(usize) -> bool,
    ) -> (TokenStream, Term) {
        let mut uses = vec![0; formula.steps.len()];
        for step in &formula.steps {
            if let Step::Apply(_, arguments) = step {
                arguments.iter().for_each(|&argument| uses[argument] += 1);
            }
        }
        let (mut lets, mut terms) = (TokenStream::new(), Vec::<Term>::new());
        for (position, step) in formula.steps.iter().enumerate() {
            let (mut term, is_cheap) = match step {
                Step::Input(input) => (inputs[*input].clone(), is_cheap(*input)),
                Step::Constant(value) => (Term::Constant(*value), true),
                Step::Apply(op, arguments) => {
                    (apply(*op, &arguments.iter().map(|&a| &terms[a]).collect::<Vec<_>>()), false)
                }
            };
            if let Term::Number(value) | Term::Test(value) = &mut term
                && uses[position] > 1
                && !is_cheap
            {
                let name = format_ident!("{}{position}", self.locals.temporary);
                lets.extend(quote!(let #name = #value;));
                *value = name.to_token_stream();
            }
            terms.push(term);
        }
        (lets, terms.pop().expect("a formula has a step"))
    }
}

fn apply(op: Op, arguments: &[&Term]) -> Term {
    let numbers: Vec<_> = arguments.iter().map(|argument| argument.number()).collect();
    let (a, b) = (&numbers[0], &numbers[numbers.len() - 1]);
    let (p, q) = (arguments[0].test(), arguments[arguments.len() - 1].test());
    let tokens = match op {
        Op::Add => quote!(#a + #b),
        Op::Sub => quote!(#a - #b),
        Op::Mul => quote!(#a * #b),
        Op::Div => quote!(#a / #b),
        Op::Rem => quote!(f64::rem_euclid(#a, #b)),
        Op::Pow => quote!(f64::powf(#a, #b)),
        Op::Neg => quote!(-#a),
        Op::Eq => quote!(#a == #b),
        Op::Ne => quote!(#a != #b),
        Op::Lt => quote!(#a < #b),
        Op::Le => quote!(#a <= #b),
        Op::Gt => quote!(#a > #b),
        Op::Ge => quote!(#a >= #b),
        Op::And => quote!(#p && #q),
        Op::Or => quote!(#p || #q),
        Op::Not => quote!(!#p),
        Op::Select => {
            let then = &numbers[1];
            quote!(if #p { #then } else { #b })
        }
        Op::Math(math) => {
            let method = format_ident!("{}", math.method);
            quote!(f64::#method(#(#numbers),*))
        }
    };
    if op.is_test() { Term::Test(tokens) } else { Term::Number(tokens) }
}
