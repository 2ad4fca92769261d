//! Expressions, in the three forms that the runtime takes: owned, borrowed, and as a lazy array.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::{Emitter, formula, names, operand, scalar_type};
use crate::builtins::Function;
use crate::check::CORESET;
use crate::program::{Element, Expr, Field, Kind, Rows, Side, Type, VarId};

/// An owned copy of a parameter, which is borrowed unless it is a scalar.
pub(super) fn copy_of_parameter(name: &Ident, ty: &Type) -> TokenStream {
    match ty {
        Type::Points(_) => quote!(#name.view().into_owned()),
        Type::Column(..) => quote!(#name.to_vec()),
        Type::Scalar(_) => quote!(#name),
        _ => quote!(#name.clone()),
    }
}

impl Emitter<'_> {
    pub(super) fn variable(&self, var: VarId) -> &Ident {
        &self.locals.variables[var.0]
    }

    /// Whether the Rust variable is a reference to the caller's value.
    fn is_reference(&self, var: VarId) -> bool {
        let variable = &self.problem[var];
        var.0 < self.problem.parameters.len() && !variable.is_mutated && !variable.ty.is_scalar()
    }

    /// The Rust variable that owns the expression's value, if there is one.
    pub(super) fn owner(&self, expr: &Expr) -> Option<&Ident> {
        match expr.kind {
            Kind::Var(var) if !self.is_reference(var) => Some(self.variable(var)),
            Kind::Pairs(id) => Some(&self.locals.pairs[id.0]),
            _ => None,
        }
    }

    pub(super) fn borrow_variable(&self, var: VarId) -> TokenStream {
        let name = self.variable(var);
        if self.is_reference(var) { quote!(#name) } else { quote!(&#name) }
    }

    /// The value where it lies, with no copy: a variable, a field, or else a temporary.
    pub(super) fn place(&self, expr: &Expr) -> TokenStream {
        match (&expr.kind, expr.operands.first()) {
            (Kind::Var(var), _) => self.variable(*var).to_token_stream(),
            (Kind::Pairs(id), _) => self.locals.pairs[id.0].to_token_stream(),
            (Kind::Member(position), Some(call @ Expr { ty: Type::Results(id), .. })) => {
                let (results, field) = (self.place(call), &self.items[*id].results[*position]);
                quote!(#results.#field)
            }
            (Kind::Member(position), Some(coreset @ Expr { ty: Type::Coreset, .. })) => {
                let (coreset, field) = (self.place(coreset), names::ident(CORESET[*position].0));
                quote!(#coreset.#field)
            }
            _ => operand(self.value(expr)),
        }
    }

    /// The value as a parameter takes it: a reference, unless it is a scalar or a stream.
    pub(super) fn borrow(&self, expr: &Expr) -> TokenStream {
        let place = self.place(expr);
        match expr.variable() {
            _ if expr.ty.is_scalar() || expr.ty == Type::Stream => place,
            Some(var) => self.borrow_variable(var),
            // A space borrows its graph, which therefore cannot be a temporary.
            None if let (Type::Graph, [test, then, otherwise]) = (&expr.ty, &expr.operands[..]) => {
                let (test, then, otherwise) =
                    (self.value(test), self.borrow(then), self.borrow(otherwise));
                quote!(if #test { #then } else { #otherwise })
            }
            None => quote!(&#place),
        }
    }

    /// A scalar as an `f64`.
    pub(super) fn number(&self, expr: &Expr) -> TokenStream {
        let value = operand(self.value(expr));
        match (&expr.kind, expr.ty.element()) {
            (Kind::Literal(number), _) => formula::float(*number),
            (_, Some(Element::Float)) => value,
            (_, Some(Element::Bool)) => quote!(f64::from(#value)),
            _ => quote!(#value as f64),
        }
    }

    /// The value, owned.
    pub(super) fn value(&self, expr: &Expr) -> TokenStream {
        if expr.is_lazy() {
            return self.grown(expr).unwrap_or_else(|| self.store(self.array(expr), &expr.ty));
        }
        match (&expr.kind, &expr.operands[..]) {
            (Kind::Literal(value), _) => literal(*value, &expr.ty),
            (Kind::Text(text), _) => quote!(Strings::from_iter([#text])),
            (Kind::Var(var), _) if self.is_reference(*var) => {
                copy_of_parameter(self.variable(*var), &expr.ty)
            }
            (Kind::Var(_) | Kind::Pairs(_) | Kind::Member(_), _) => {
                let place = self.place(expr);
                let is_temporary =
                    expr.operands.first().is_some_and(|base| base.variable().is_none());
                if expr.ty.is_scalar() || is_temporary { place } else { quote!(#place.clone()) }
            }
            (Kind::EmptyTable, _) if let Type::Table(columns) = &expr.ty => {
                let columns = columns.iter();
                quote!(Table::new(&[#(#columns),*]))
            }
            (Kind::Formula(formula), _) => self.scalar_formula(formula, expr),
            (Kind::If, [test, then, otherwise]) => {
                let (a, b, c) =
                    (operand(self.value(test)), self.value(then), self.value(otherwise));
                let (right, left) = (operand(b.clone()), operand(c.clone()));
                match (&expr.ty, &then.kind, &otherwise.kind) {
                    (&Type::BOOL, _, Kind::Literal(0.0)) => quote!(#a && #right),
                    (&Type::BOOL, Kind::Literal(1.0), _) => quote!(#a || #left),
                    _ => quote!(if #a { #b } else { #c }),
                }
            }
            (Kind::Convert, [scalar]) if scalar.ty.is_scalar() => self.number(scalar),
            (Kind::Convert, [points]) if expr.ty == Type::Stream => {
                let points = self.value(points);
                quote!(top::stream::Stream::from(#points))
            }
            (Kind::Convert, [single]) => self.value(single),
            (Kind::Reduce(medoids), _) => self.reduce(*medoids, expr),
            (Kind::Paths(id), _) => {
                let relation = self.relation(*id);
                quote!(#relation.paths()?)
            }
            (Kind::Function(function), operands) => self.function_value(*function, operands),
            (Kind::Call(id), arguments) => {
                let (function, parameters) =
                    (&self.items[*id].function, &self.program[*id].parameters);
                let arguments = arguments.iter().zip(parameters).map(|(argument, parameter)| {
                    match parameter.computed_default() {
                        Some(_) => optional(argument, |argument| self.borrow(argument)),
                        None => self.borrow(argument),
                    }
                });
                let float = (!self.program[*id].needs_f64()).then(|| self.float()).into_iter();
                quote!(#function #(::<#float>)* (#(#arguments),*)?)
            }
            (other, _) => unreachable!("{other:?} is rewritten"),
        }
    }

    /// The value as a lazy array.
    pub(super) fn array(&self, expr: &Expr) -> TokenStream {
        if !expr.is_lazy() {
            return self.array_over_stored(expr);
        }
        match (&expr.kind, &expr.operands[..]) {
            (Kind::Field(field @ (Field::Delta | Field::Shift)), [pairs])
                if let Kind::Pairs(id) = pairs.kind =>
            {
                let (name, relation) = (self.program.label(self.problem, pairs), self.relation(id));
                let (field, pairs) = (names::ident(plural(*field)), self.borrow(pairs));
                quote!(Array::#field(#name, #pairs, #relation)?)
            }
            (Kind::Streamed(Field::Delta), _) if let Some(tuple) = &self.problem.tuple => {
                let set = self.borrow_variable(tuple.query);
                quote!(Array::streamed_deltas(#set))
            }
            (Kind::Field(field), [pairs]) => {
                let (name, pairs) = (self.program.label(self.problem, pairs), self.borrow(pairs));
                let field = names::ident(plural(*field));
                quote!(Array::#field(#name, #pairs))
            }
            (Kind::Streamed(field), _) => {
                let field = format_ident!("streamed_{}", plural(*field));
                quote!(Array::#field())
            }
            (Kind::Coordinates(Side::Query), _) => quote!(Array::query_coordinates()),
            (Kind::Coordinates(Side::Target), _) => quote!(Array::target_coordinates()),
            (Kind::Components(id), _) => {
                let relation = self.relation(*id);
                quote!(array::components(#relation)?)
            }
            (Kind::Function(Function::RowNumbers), [rows]) => {
                let (name, rows) = (self.program.label(self.problem, rows), self.place(rows));
                quote!(Array::row_numbers(#name, #rows.len()))
            }
            (Kind::Function(Function::Codes), [strings, dictionary]) => {
                let name = self.program.label(self.problem, strings);
                let (strings, dictionary) = (self.borrow(strings), self.borrow(dictionary));
                quote!(array::codes(#name, #strings, #dictionary))
            }
            (Kind::Function(Function::Across(reduction)), [values]) => {
                let (reduction, values) =
                    (names::ident(&format!("{reduction:?}")), self.array(values));
                quote!(array::across(Reduction::#reduction, #values)?)
            }
            (Kind::Formula(_), _) => self.array_formula(expr, None),
            (Kind::Convert, [ints]) => self.array(ints),
            (Kind::If, [test, then, otherwise]) => {
                let (test, then, otherwise) =
                    (self.value(test), self.array(then), self.array(otherwise));
                quote!(if #test { #then } else { #otherwise })
            }
            (Kind::Member(position), [table]) => {
                let (table, position) = (self.place(table), Literal::usize_unsuffixed(*position));
                quote!(#table.array(#position))
            }
            (Kind::Function(function), operands) if let Some(name) = function.on_arrays() => {
                let (name, operands) = (names::ident(name), operands.iter().map(|o| self.array(o)));
                match function {
                    Function::Concat => quote!(array::#name([#(#operands),*])?),
                    _ => quote!(array::#name(#(#operands),*)?),
                }
            }
            (Kind::Reduce(reduce), _) => self.reduce(*reduce, expr),
            (other, _) => unreachable!("{other:?} is not lazy"),
        }
    }

    fn array_over_stored(&self, expr: &Expr) -> TokenStream {
        let name = self.program.label(self.problem, expr);
        let is_kept = expr.variable().is_some()
            || matches!(expr.kind, Kind::Member(_)) && expr.operands[0].variable().is_some();
        let value = match is_kept {
            _ if expr.ty.is_scalar() => self.number(expr),
            true => self.borrow(expr),
            false => self.value(expr),
        };
        match expr.ty {
            Type::Points(Rows::One) => quote!(Array::points(#name, #value).repeated()),
            Type::Points(_) => quote!(Array::points(#name, #value)),
            Type::Column(..) => quote!(Array::column(#name, #value)),
            _ => quote!(Array::scalar(#value)),
        }
    }

    /// The value of `concat(points, more)`, if the points are a variable, and so need only be copied.
    fn grown(&self, expr: &Expr) -> Option<TokenStream> {
        let (list, more) = expr.as_growth().filter(|_| matches!(expr.ty, Type::Points(_)))?;
        let (name, more) = (&self.problem[list].name, operand(self.array(more)));
        let list = self.borrow_variable(list);
        Some(quote!(#more.into_points_after(#name, #list)?))
    }

    fn store(&self, array: TokenStream, ty: &Type) -> TokenStream {
        let (method, element) = match ty {
            Type::Scalar(element) => (quote!(into_scalar), scalar_type(*element)),
            Type::Column(element, _) => (quote!(into_column), self.column_type(*element)),
            _ => (quote!(into_points), self.float()),
        };
        let array = operand(array);
        quote!(#array.#method::<#element>()?)
    }
}

pub(super) fn optional(argument: &Expr, print: impl FnOnce(&Expr) -> TokenStream) -> TokenStream {
    argument.given().map(print).map_or(quote!(None), |given| quote!(Some(#given)))
}

fn literal(value: f64, ty: &Type) -> TokenStream {
    match ty.element() {
        Some(Element::Bool) => (value != 0.0).to_token_stream(),
        Some(Element::Float) => formula::float(value),
        _ if value.abs() <= f64::from(i32::MAX) => {
            Literal::i64_unsuffixed(value as i64).to_token_stream()
        }
        _ => Literal::i64_suffixed(value as i64).to_token_stream(),
    }
}

fn plural(field: Field) -> &'static str {
    match field {
        Field::Row(Side::Query) => "queries",
        Field::Row(Side::Target) => "targets",
        Field::Distance => "distances",
        Field::Square => "squares",
        Field::Delta => "deltas",
        Field::Shift => "shifts",
        Field::Path => unreachable!("paths are no array"),
    }
}
