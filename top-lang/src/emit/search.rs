//! Relations: their kernels, and the call that searches through one.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Emitter, names};

use crate::program::{Action, Kind, RelationId, Search, Statement, Type};

impl Emitter<'_> {
    /// The space, and an empty kernel for each relation that is read, ahead of every loop.
    pub(super) fn kernels(&self) -> Option<TokenStream> {
        let tuple = self.problem.tuple.as_ref()?;
        let read = tuple.relations.iter().enumerate().filter(|(_, r)| r.is_read());
        let kernels: Vec<_> = read
            .map(|(id, relation)| {
                let (name, kernel, pairs) =
                    (&relation.name, &self.locals.kernels[id], &self.locals.pairs[id]);
                let pairs = self.outer_pairs[id].then(|| quote!(let mut #pairs;));
                quote!(let #kernel = Kernel::new(#name); #pairs)
            })
            .collect();
        let space = tuple
            .is_steady(&self.problem.variables)
            .then(|| self.space(tuple, quote!()))
            .into_iter();
        (!kernels.is_empty()).then(|| quote!(#(let space = #space;)* #(#kernels)*))
    }

    /// The lazy relation between the sets as they are now.
    pub(super) fn relation(&self, id: RelationId) -> TokenStream {
        let tuple = self.problem.tuple.as_ref().expect("a relation is part of a tuple");
        let relation = &tuple.relations[id.0];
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
        let (space, arguments) = (self.space_now(tuple), arguments.collect::<Vec<_>>());
        let (first, last) = (arguments.first(), arguments.last());
        let (function, keep) = match relation.search {
            Search::Closest => {
                (quote!(closest), quote!(Closest { k: #first, within: f64::INFINITY }))
            }
            Search::ClosestWithin => {
                (quote!(closest_within), quote!(Closest { k: #first, within: #last }))
            }
            Search::Farthest => (quote!(farthest), quote!(Farthest { k: #first })),
            Search::Within => (quote!(within), quote!(Within { r: #first })),
            Search::Beyond => (quote!(beyond), quote!(Beyond { r: #first })),
            Search::LowerBound => (quote!(lower_bound), quote!(LowerBound)),
            Search::UpperBound => (quote!(upper_bound), quote!(UpperBound)),
        };
        // Strings have no float type of their own, so the problem's is named.
        let float = self.float();
        let lazy = match tuple.distance.kind.sets() {
            Type::STRINGS => {
                quote!(Relation::<#float, _>::new(#query, #target, &#space, top::Keep::#keep))
            }
            _ => quote!(#function(#query, #target, &#space #(, #arguments)*)),
        };
        quote! {
            #kernel.search(
                top::#lazy?,
                |problem| pick_landmark_def(Category::#category, problem),
            )
        }
    }
}

/// Whether the pairs that a loop stores of a relation may be read outside the block of their search.
/// If not, they are freed at its end, ahead of the next search.
pub(super) fn pairs_outlive_their_block(body: &[Statement], id: RelationId) -> bool {
    let has_loop_that_searches = body.iter().any(|statement| is_loop_that_searches(statement, id));
    has_loop_that_searches && reads_from_elsewhere(body, id)
}

fn is_loop_that_searches(statement: &Statement, id: RelationId) -> bool {
    let (Action::Repeat(body), mut found) = (&statement.action, false) else { return false };
    Statement::visit(body, &mut |inner| {
        found |= matches!(inner.action, Action::Search(of) if of == id)
    });
    found
}

/// Whether a read in `block` or in its loops may see pairs that its own block did not store.
fn reads_from_elsewhere(block: &[Statement], id: RelationId) -> bool {
    let mut has_own = false;
    for statement in block {
        if !has_own && statement.values.iter().any(|v| v.has(|part| part.kind == Kind::Pairs(id))) {
            return true;
        }
        match &statement.action {
            Action::Search(searched) => has_own |= *searched == id,
            Action::Repeat(body) if reads_from_elsewhere(body, id) => return true,
            _ => has_own &= !is_loop_that_searches(statement, id),
        }
    }
    false
}
