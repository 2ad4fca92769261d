//! The distance and its constraints.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::expr::optional;
use super::{Emitter, names};
use crate::program::{Action, Constraint, Distance, Expr, Kind, Rule, Side, Tuple};

impl Emitter<'_> {
    /// How many statements declare what the space needs.
    pub(super) fn statements_ahead_of_space(&self) -> usize {
        let inputs: Vec<_> = self.problem.tuple.iter().flat_map(Tuple::space_inputs).collect();
        let mut actions = self.problem.body.iter().map(|statement| &statement.action);
        let last = actions.rposition(|a| matches!(a, Action::Let(var) if inputs.contains(var)));
        last.map_or(0, |last| last + 1)
    }

    /// The space of one search.
    pub(super) fn space_now(&self, tuple: &Tuple) -> TokenStream {
        let is_steady = tuple.is_steady(&self.problem.variables);
        let cell = tuple.cell().map(|cell| self.borrow(cell)).into_iter();
        let cell = quote!(#(.periodic(#cell))*);
        if is_steady { quote!(space #cell) } else { self.space(tuple, cell) }
    }

    /// The distance with its constraints, of which `cell` applies the periodic one.
    pub(super) fn space(&self, tuple: &Tuple, cell: TokenStream) -> TokenStream {
        let mut space = self.distance();
        let mut conditions = TokenStream::new();
        for constraint in &tuple.constraints {
            let arrays = constraint.arguments.iter().map(|argument| self.array(argument));
            match constraint.kind {
                Constraint::Memory(bytes) => space.extend(memory(bytes)),
                Constraint::Distinct => space.extend(quote!(.distinct())),
                Constraint::Paired => space.extend(quote!(.paired())),
                Constraint::Periodic => {}
                Constraint::Mask(Side::Query) => {
                    conditions.extend(quote!(.queries(array::mask(#(#arrays)*)?)));
                }
                Constraint::Mask(Side::Target) => {
                    conditions.extend(quote!(.targets(array::mask(#(#arrays)*)?)));
                }
                Constraint::Equal => conditions.extend(quote!(.equal(#(array::keys(#arrays)?),*))),
                Constraint::Where => {
                    conditions.extend(quote!(.test_blocks(array::test(#(#arrays)*))))
                }
            }
        }
        space.extend(cell);
        if conditions.is_empty() { space } else { quote!(#space.filter(Where::all() #conditions)) }
    }

    pub(super) fn budgeted_distance(&self) -> TokenStream {
        let budget = self.problem.tuple.as_ref().and_then(Tuple::memory).map(memory);
        let distance = self.distance();
        quote!(#distance #budget)
    }

    /// A problem with no tuple is Euclidean.
    pub(super) fn distance(&self) -> TokenStream {
        let Some(Tuple { distance, .. }) = &self.problem.tuple else { return quote!(Euclidean) };
        match (&distance.kind, &distance.arguments[..]) {
            (kind, _) if kind.is_euclidean() => quote!(Euclidean),
            (Distance::Builtin(builtin), arguments) => {
                let path = builtin.meaning.space.split("::").map(names::ident);
                let arguments = arguments.iter().map(|argument| self.borrow(argument));
                let call = (arguments.len() > 0).then(|| quote!((#(#arguments),*)));
                quote!(top #(::#path)* #call)
            }
            (Distance::Proven, arguments) => {
                let norms = self.norms(&arguments[0]);
                quote!(top::Space::from(#norms))
            }
            (Distance::Formula { name, assumed }, arguments) => {
                let (values, assumed) =
                    (self.array(&arguments[0]), assumed.then(|| quote!(.assumed())));
                quote!(top::Space::of(array::formula(#name, #values) #assumed))
            }
        }
    }

    /// A step of a proof, or a number in one.
    fn norms(&self, expr: &Expr) -> TokenStream {
        let Kind::Norms(rule) = expr.kind else { return self.number(expr) };
        let (first, rest) = (self.norms(&expr.operands[0]), &expr.operands[1..]);
        let method = match rule {
            Rule::Norm => {
                let weights = optional(&rest[0], |weights| self.array(weights));
                return quote!(array::norm(#first, #weights)?);
            }
            Rule::Ln1p => names::ident("ln_1p"),
            _ => names::ident(&format!("{rule:?}").to_lowercase()),
        };
        let rest = rest.iter().map(|operand| self.norms(operand));
        quote!(#first.#method(#(#rest),*))
    }
}

fn memory(bytes: u64) -> TokenStream {
    let bytes = bytes_of(bytes);
    quote!(.memory(#bytes))
}

fn bytes_of(bytes: u64) -> TokenStream {
    let units = [(1 << 30, quote!(top::GIB)), (1 << 20, quote!(top::MIB))];
    match units.into_iter().find(|(size, _)| bytes.is_multiple_of(*size)) {
        Some((size, unit)) if size == bytes => unit,
        Some((size, unit)) => {
            let count = Literal::u64_unsuffixed(bytes / size);
            quote!(#count * #unit)
        }
        None => {
            let bytes = Literal::u64_unsuffixed(bytes);
            quote!(#bytes)
        }
    }
}
