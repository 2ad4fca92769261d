//! The library functions that give a stored value.

use proc_macro2::TokenStream;
use quote::quote;

use super::Emitter;
use super::expr::optional;
use crate::builtins::Function;
use crate::program::{Expr, Type};

impl Emitter<'_> {
    pub(super) fn function_value(&self, function: Function, operands: &[Expr]) -> TokenStream {
        match (function, operands) {
            (Function::Len, [rows]) => {
                let len = if matches!(rows.ty, Type::Points(_)) {
                    quote!(total_len)
                } else {
                    quote!(len)
                };
                let rows = self.place(rows);
                quote!(#rows.#len() as i64)
            }
            (Function::Moved, [set]) => {
                let set = self.place(set);
                quote!(#set.moved())
            }
            (Function::KmeansSeeds, [data, k, seed, weights]) => {
                let (data, k, seed) = (self.borrow(data), self.value(k), self.value(seed));
                let weights = optional(weights, |weights| self.array(weights));
                quote!(array::kmeans_seeds(#data, #k, #seed, #weights)?)
            }
            (Function::Identity, [like]) => {
                let like = self.place(like);
                quote!(Transform::identity(#like.dim())?)
            }
            (Function::RigidFit, [from, onto, weights, normals]) => {
                let (from, onto) = (self.array(from), self.array(onto));
                let [weights, normals] = [weights, normals].map(|a| optional(a, |a| self.array(a)));
                quote!(array::rigid_fit(#from, #onto, #weights, #normals)?)
            }
            (Function::Apply, [transform, points]) => {
                let (transform, points) = (self.place(transform), self.borrow(points));
                quote!(#transform.apply(#points)?)
            }
            (Function::Compose, [second, first]) => {
                let (second, first) = (self.place(second), self.borrow(first));
                quote!(#second.after(#first)?)
            }
            (Function::Scale, [cell, factor]) => {
                let (cell, factor) = (self.place(cell), self.value(factor));
                quote!(#cell.scaled(#factor)?)
            }
            (Function::KmedianSeeds, [data, k, seed, weights]) => {
                let (k, seed, space) = (self.value(k), self.value(seed), self.distance());
                let weights = optional(weights, |weights| self.array(weights));
                let seeds = match data.ty {
                    Type::Points(_) => quote!(kmedian_seeds),
                    _ => quote!(kmedoid_seeds),
                };
                let data = self.borrow(data);
                quote!(array::#seeds(#data, &#space, #k, #seed, #weights)?)
            }
            (Function::Coreset, [data, k, eps, seed]) => {
                let [data, k, eps, seed] = [data, k, eps, seed].map(|a| self.borrow(a));
                let space = self.budgeted_distance();
                quote!(array::coreset(#data, &#space, #k, #eps, #seed)?)
            }
            (Function::Lowercase, [text]) => {
                let text = self.borrow(text);
                quote!(array::lowercase(#text))
            }
            (Function::Trim, [text]) => {
                let text = self.borrow(text);
                quote!(array::trim(#text))
            }
            (Function::Take, [items, rows]) => {
                let (items, rows) = (self.borrow(items), self.array(rows));
                quote!(array::take(#items, #rows)?)
            }
            (Function::Concat, parts) => {
                let parts = parts.iter().map(|part| self.borrow(part));
                quote!(array::join(&[#(#parts),*])?)
            }
            _ => unreachable!("{function:?} gives an array"),
        }
    }
}
