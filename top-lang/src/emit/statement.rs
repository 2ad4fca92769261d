//! Parameters and statements.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Emitter, operand, scalar_type};
use crate::program::{Action, Expr, Kind, Statement, Type};

impl Emitter<'_> {
    /// Fills in defaults, and copies the parameters that the problem changes.
    pub(super) fn parameters(&self) -> TokenStream {
        let mut prologue = TokenStream::new();
        for parameter in &self.problem.parameters {
            let (name, variable) = (self.variable(parameter.var), &self.problem[parameter.var]);
            prologue.extend(parameter.computed_default().map(|default| {
                let value = self.borrow(default);
                match default.kind {
                    Kind::Literal(_) | Kind::Var(_) => quote!(let #name = #name.unwrap_or(#value);),
                    _ => quote!(let #name = if let Some(given) = #name { given } else { #value };),
                }
            }));
            if variable.is_mutated {
                let copy = super::expr::copy_of_parameter(name, &variable.ty);
                prologue.extend(quote!(let mut #name = #copy;));
            }
        }
        prologue
    }

    pub(super) fn block(&self, statements: &[Statement]) -> TokenStream {
        statements.iter().map(|statement| self.statement(statement)).collect()
    }

    fn statement(&self, statement @ Statement { action, values, .. }: &Statement) -> TokenStream {
        let value = || self.value(&values[0]);
        match action {
            Action::Let(var) => {
                let (name, value) = (self.variable(*var), value());
                let mutable = self.problem[*var].is_mutated.then(|| quote!(mut));
                // A literal alone would leave rustc to guess `i32`.
                let ty =
                    values[0].ty.element().filter(|_| values[0].ty.is_scalar()).map(scalar_type);
                let ty = ty.into_iter();
                quote!(let #mutable #name #(: #ty)* = #value;)
            }
            Action::Update(set) if !Type::NODES.accepts(&values[0].ty) => {
                let (name, value) = (self.variable(*set), value());
                let check = matches!(values[0].ty, Type::Points(_)).then(|| quote!(?));
                quote!(let next = #value; #name.update(next) #check;)
            }
            _ if let Some((var, input)) = statement.overwrites() => {
                let (name, formula) =
                    (self.variable(var), self.array_formula(&values[0], Some(input)));
                quote!(#formula.overwrite(&mut #name)?;)
            }
            Action::Assign(var)
                if let (Some((list, more)), Type::Column(..)) =
                    (values[0].as_growth(), &values[0].ty)
                    && list == *var
                    && !more.reads(list) =>
            {
                let (name, more) = (self.variable(list), operand(self.array(more)));
                quote!(#more.append_to(&mut #name)?;)
            }
            Action::Assign(var) | Action::Update(var) => {
                let (name, value) = (self.variable(*var), value());
                match !values[0].ty.is_scalar() && !values[0].operands.is_empty() {
                    // The arrays that borrow the old value must be gone before it is replaced.
                    true => quote!(let next = #value; #name = next;),
                    false => quote!(#name = #value;),
                }
            }
            Action::Repeat(body) => {
                let (limit, body) = (value(), self.block(body));
                quote!({
                    let mut rounds = Rounds::new(#limit)?;
                    while rounds.begin() { #body }
                })
            }
            Action::Until => {
                let test = value();
                quote!(if rounds.until(#test) { break; })
            }
            Action::Record(table) => {
                let (name, row) = (self.variable(*table), values.iter().map(|v| self.number(v)));
                quote!(#name.push(&[#(#row),*]);)
            }
            Action::Search(id) => {
                let (pairs, relation) = (&self.locals.pairs[id.0], self.relation(*id));
                let declare = (!self.outer_pairs[id.0]).then(|| quote!(let));
                quote!(#declare #pairs = #relation.pairs()?;)
            }
            Action::Return => self.results(values),
        }
    }

    /// What must be computed comes first, so that each variable can then move into its field.
    fn results(&self, values: &[Expr]) -> TokenStream {
        let names = &self.items[self.id];
        let (mut lets, mut fields) = (TokenStream::new(), Vec::new());
        for (position, (field, value)) in names.results.iter().zip(values).enumerate() {
            let is_last_use = !values[position + 1..].contains(value);
            let name = self.owner(value).filter(|_| is_last_use).unwrap_or_else(|| {
                let (name, value) = (&self.locals.results[position], self.value(value));
                lets.extend(quote!(let #name = #value;));
                name
            });
            fields.push(if name == field { quote!(#field) } else { quote!(#field: #name) });
        }
        let results = &names.results_struct;
        quote!(#lets Ok(#results { #(#fields),* }))
    }
}
