//! Relations: their kernels, and the call that searches through one.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::{Emitter, names};

use crate::program::{Action, Constraint, Distance, Kind, RelationId, Search, Statement, Type};

impl Emitter<'_> {
    /// The space, and an empty kernel for each relation that is read, ahead of every loop.
    pub(super) fn kernels(&self) -> Option<TokenStream> {
        let tuple = self.problem.tuple.as_ref()?;
        let Distance::Builtin(distance) = tuple.distance.kind else { return None };
        let distance = names::ident(distance.meaning.space?);
        let constraints = tuple.constraints.iter().map(|constraint| match constraint.kind {
            Constraint::Memory(bytes) => {
                let bytes = bytes_of(bytes);
                quote!(.memory(#bytes))
            }
            Constraint::Distinct => quote!(.distinct()),
            Constraint::Paired => quote!(.paired()),
            // The cell may change, so each search applies it.
            Constraint::Periodic => quote!(),
            Constraint::Where => unreachable!("it is not supported"),
        });
        let read = tuple.relations.iter().enumerate().filter(|(_, r)| r.is_read());
        let kernels: Vec<_> = read
            .map(|(id, relation)| {
                let (name, kernel, pairs) =
                    (&relation.name, &self.locals.kernels[id], &self.locals.pairs[id]);
                let pairs = self
                    .searched_in_loops
                    .contains(&RelationId(id))
                    .then(|| quote!(let mut #pairs;));
                quote!(let #kernel = Kernel::new(#name); #pairs)
            })
            .collect();
        (!kernels.is_empty()).then(|| quote!(let space = #distance #(#constraints)*; #(#kernels)*))
    }

    /// The lazy relation between the sets as they are now.
    pub(super) fn relation(&self, id: RelationId) -> TokenStream {
        let tuple = self.problem.tuple.as_ref().expect("a relation is part of a tuple");
        let relation = &tuple.relations[id.0];
        let function = match relation.search {
            Search::Closest => quote!(closest),
            Search::ClosestWithin => quote!(closest_within),
            Search::Farthest => quote!(farthest),
            Search::Within => quote!(within),
            Search::Beyond => quote!(beyond),
            Search::LowerBound => quote!(lower_bound),
            Search::UpperBound => quote!(upper_bound),
        };
        let arguments = relation.arguments.iter().map(|argument| {
            let value = self.value(argument);
            match argument.kind {
                _ if argument.ty == Type::FLOAT => value,
                Kind::Literal(k) if (0.0..=f64::from(u32::MAX)).contains(&k) => value,
                _ => quote!(array::size("k", #value)?),
            }
        });
        let category = names::ident(&format!("{:?}", relation.facts.category));
        let kernel = &self.locals.kernels[id.0];
        let (query, target) =
            (self.borrow_variable(tuple.query), self.borrow_variable(tuple.target));
        let cell = tuple.cell().map(|cell| self.borrow(cell)).into_iter();
        quote! {
            #kernel.search(
                top::#function(#query, #target, &space #(.periodic(#cell))* #(, #arguments)*)?,
                |problem| pick_landmark_def(Category::#category, problem),
            )
        }
    }
}

/// The relations that some loop of `body` stores the pairs of.
pub(super) fn searched_in_loops(body: &[Statement]) -> Vec<RelationId> {
    let mut relations = Vec::new();
    for statement in body {
        if let Action::Repeat(body) = &statement.action {
            Statement::visit(body, &mut |inner| match inner.action {
                Action::Search(id) if !relations.contains(&id) => relations.push(id),
                _ => {}
            });
        }
    }
    relations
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
