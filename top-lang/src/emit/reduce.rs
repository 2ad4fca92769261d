//! Reductions, by each of their routes.

use proc_macro2::TokenStream;
use quote::quote;

use super::expr::optional;
use super::{Emitter, names};
use crate::program::{Expr, Reduce, Reduction, Route, Side};

impl Emitter<'_> {
    /// A lazy array, except that medoids are stored.
    pub(super) fn reduce(&self, reduce: Reduce, expr: &Expr) -> TokenStream {
        let [values, weights, by, groups, fallback] = expr.parts();
        let reduction = names::ident(&format!("{:?}", reduce.reduction));
        let (reduction, weights) =
            (quote!(Reduction::#reduction), optional(weights, |w| self.array(w)));
        let is_medoid = reduce.reduction == Reduction::Medoid;
        let reduced = match reduce.route {
            Route::Rows => {
                let groups = by.given().map_or(quote!(Groups::All), |by| {
                    let (by, groups) = (self.array(by), self.value(groups));
                    quote!(Groups::By(#by, #groups))
                });
                if is_medoid {
                    let (name, space) = (self.program.label(self.problem, values), self.distance());
                    let values = self.borrow(values);
                    quote!(array::medoids(#name, #values, &#space, #weights, #groups)?)
                } else if expr.measured().is_some() {
                    let (values, space) = (self.array(values), self.distance());
                    quote!(array::medians(#values, &#space, #weights, #groups)?)
                } else {
                    let values = self.array(values);
                    quote!(array::reduce(#reduction, #values, #weights, #groups)?)
                }
            }
            Route::Streamed(relation, side) => {
                let (values, mut relation, per) =
                    (self.array(values), self.relation(relation), per(side));
                if reduce.shares {
                    relation = quote!(array::shared(#relation)?);
                }
                quote!(array::reduce_pairs(#reduction, #values, #weights, #relation, #per)?)
            }
            Route::Radial(relation, side) => {
                let (terms, relation, per) =
                    (self.array(values), self.relation(relation), per(side));
                quote!(array::reduce_radial(#terms, #relation, #per)?)
            }
            Route::Deltas(relation) => {
                let (factors, relation) = (self.array(values), self.relation(relation));
                quote!(array::reduce_deltas(#factors, #relation)?)
            }
            Route::Incremental(relation) => {
                let (values, relation) = (self.borrow(values), self.relation(relation));
                quote!(array::reduce_by_target(#reduction, #values, #weights, #relation)?)
            }
        };
        let name = self.program.label(self.problem, fallback);
        let print = |fallback| if is_medoid { self.borrow(fallback) } else { self.array(fallback) };
        match fallback.given().map(print) {
            Some(set) if reduce.keeps && is_medoid => quote!(#reduced.or_keep(#name, #set)?),
            None => quote!(#reduced.finish()?),
            Some(set) if reduce.keeps => quote!(#reduced.or_keep(#set)?),
            Some(fallback) => quote!(#reduced.or(#fallback)?),
        }
    }
}

fn per(side: Option<Side>) -> TokenStream {
    match side {
        None => quote!(Per::Relation),
        Some(Side::Query) => quote!(Per::Query),
        Some(Side::Target) => quote!(Per::Target),
    }
}
