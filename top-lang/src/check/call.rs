//! Calls of helpers, problems and built-ins.

use std::mem;

use super::expr::convert;
use super::scope::{Binding, Names};
use super::{Checked, Checker, operator};
use crate::builtins::{Builtin, FUNCTIONS, Function, Meaning, RELATIONS};
use crate::program::{Expr, Kind, Side, Type};
use crate::source::Span;
use crate::syntax::ast::{self, Call, FunctionKind, Item};
use crate::{Diagnostic, library, name_list};

/// A parameter, as a call sees it.
struct Slot {
    name: String,
    ty: Type,
    is_required: bool,
}

impl Checker {
    pub(super) fn call(&mut self, call: &Call) -> Checked<Expr> {
        let name = &call.name.text;
        let item = match (self.item(&call.name), find_function(call)) {
            (None, Some(builtin)) => return self.call_builtin(builtin, call),
            (item, _) => item.or_else(|| self.import(name)),
        };
        match item.as_deref() {
            Some(Item::Problem(problem)) => self.call_problem(problem, call),
            Some(Item::Function(helper)) => {
                let arguments = self.arguments(&any_of(&helper.parameters), call)?;
                self.expand(helper, arguments, call.span)
            }
            None if RELATIONS.iter().any(|relation| relation.name == name) => {
                Err(Diagnostic::new(call.span, format!("`{name}` is a relation"))
                    .help(format!("declare it in the tuple: `relation near = {name}(...);`")))
            }
            None => {
                let own = self.items_of(call.span.file).keys().map(String::as_str);
                let builtin = FUNCTIONS.iter().map(|builtin| builtin.name).chain(library::names());
                let known = builtin.map(|name| -> &str { name }).chain(own);
                Err(Diagnostic::new(call.name.span, format!("unknown function `{name}`"))
                    .suggest(name, known))
            }
        }
    }

    /// A helper has no types of its own: its body is checked anew at each call.
    fn expand(
        &mut self,
        helper: &ast::Function,
        arguments: Vec<Expr>,
        call: Span,
    ) -> Checked<Expr> {
        let mut names = Names::default();
        for (name, argument) in helper.parameters.iter().zip(arguments) {
            names.bind(&name.text, Binding::Value(argument));
        }
        let caller = mem::replace(&mut self.scope.names, names);
        let body = self.enter(&helper.name, call, |checker| checker.expr(&helper.body));
        self.scope.names = caller;
        Ok(Expr { span: call, ..body? })
    }

    /// Finds the faults that a helper has whatever its arguments, even if nothing calls it.
    pub(super) fn function_alone(&mut self, function: &ast::Function) {
        self.report_repeats(&function.parameters);
        let span = function.name.span;
        if function.kind != FunctionKind::Helper && function.parameters.len() < 2 {
            self.report(Diagnostic::new(span, "a metric takes two points, as in `(a, b)`"));
        }
        self.scope.nodes = 0;
        let arguments = function.parameters.iter().map(|name| Expr::unknown(name.span)).collect();
        let body = self.expand(function, arguments, span);
        self.recover(body, span);
    }

    /// The formula of a declared metric. `call` gives its parameters after the two points.
    pub(super) fn metric(&mut self, metric: &ast::Function, call: &Call) -> Checked<Expr> {
        let point = |side| Expr::leaf(Kind::Coordinates(side), Type::COLUMN, call.span);
        let mut arguments = vec![point(Side::Query), point(Side::Target)];
        arguments.extend(self.arguments(&any_of(metric.parameters.get(2..).unwrap_or(&[])), call)?);
        let formula = self.expand(metric, arguments, call.span)?;
        convert(Expr { span: metric.body.span, ..formula }, &Type::FLOAT)
            .map_err(|fault| fault.help("reduce over the coordinates, as in `sum(abs(a - b))`"))
    }

    fn call_problem(&mut self, problem: &ast::Problem, call: &Call) -> Checked<Expr> {
        let id = self.problem(problem, call.span)?;
        self.note_call(id, call.span)?;
        let callee = &self.problems[id.0];
        let slots = callee.parameters.iter().map(|parameter| {
            let variable = &callee[parameter.var];
            let (name, ty) = (variable.name.clone(), variable.ty.clone());
            Slot { name, ty, is_required: parameter.computed_default().is_none() }
        });
        let arguments = self.arguments(&slots.collect::<Vec<_>>(), call)?;
        Ok(Expr::new(Kind::Call(id), arguments, Type::Results(id), call.span))
    }

    fn call_builtin(&mut self, builtin: &Builtin<Meaning>, call: &Call) -> Checked<Expr> {
        let span = call.span;
        let arguments = match builtin.meaning {
            Meaning::Function(Function::Concat, _) => self.unnamed_arguments(call)?,
            _ => self.builtin_arguments(builtin, call)?,
        };
        if arguments.iter().any(Expr::is_unknown) {
            return Ok(Expr::unknown(span));
        }
        match &builtin.meaning {
            Meaning::Math(math, gives) => operator::math(*math, *gives, arguments, span),
            Meaning::Reduce(reduction) => self.reduce(*reduction, arguments, span),
            Meaning::Function(Function::Concat, _) => operator::concat(arguments, span),
            Meaning::Function(function, ty) => {
                self.library_call(*function, ty.clone(), arguments, span)
            }
        }
    }

    pub(super) fn builtin_arguments<M>(
        &mut self,
        builtin: &Builtin<M>,
        call: &Call,
    ) -> Checked<Vec<Expr>> {
        let slots = builtin.parameters.iter().enumerate().map(|(position, (name, ty))| Slot {
            name: (*name).to_owned(),
            ty: ty.clone(),
            is_required: position < builtin.required,
        });
        self.arguments(&slots.collect::<Vec<_>>(), call)
    }

    fn unnamed_arguments(&mut self, call: &Call) -> Checked<Vec<Expr>> {
        if let Some(label) = call.arguments.iter().find_map(|argument| argument.label.as_ref()) {
            let message = format!("`{}` takes no named arguments", call.name.text);
            return Err(Diagnostic::new(label.span, message));
        }
        Ok(call.arguments.iter().map(|argument| self.expr(&argument.value)).collect())
    }

    /// The checked argument for each slot, absent where an optional one is not given.
    fn arguments(&mut self, slots: &[Slot], call: &Call) -> Checked<Vec<Expr>> {
        let callee = &call.name.text;
        let names = || slots.iter().map(|slot| &*slot.name);
        let fault = |span, message| match slots {
            [] => Diagnostic::new(span, message).help("it has no parameters"),
            _ => Diagnostic::new(span, message).help(format!("it takes {}", name_list(names()))),
        };
        let mut arguments = vec![Expr::absent(call.span); slots.len()];
        for (position, ast::Labeled { label, value }) in call.arguments.iter().enumerate() {
            let slot = match label {
                Some(label) => names().position(|name| name == label.text).ok_or_else(|| {
                    fault(label.span, format!("`{callee}` has no parameter `{}`", label.text))
                        .suggest(&label.text, names())
                })?,
                None if position < slots.len() => position,
                None => {
                    return Err(fault(value.span, format!("too many arguments for `{callee}`")));
                }
            };
            if arguments[slot].given().is_some() {
                return Err(fault(value.span, format!("`{}` is given twice", slots[slot].name)));
            }
            let converted = convert(self.expr(value), &slots[slot].ty);
            arguments[slot] = self.recover(converted, value.span);
        }
        match slots.iter().zip(&arguments).find(|(slot, a)| slot.is_required && a.given().is_none())
        {
            Some((slot, _)) => Err(fault(call.span, format!("`{callee}` needs `{}`", slot.name))),
            None => Ok(arguments),
        }
    }
}

fn any_of(names: &[ast::Name]) -> Vec<Slot> {
    let slot =
        |name: &ast::Name| Slot { name: name.text.clone(), ty: Type::Unknown, is_required: true };
    names.iter().map(slot).collect()
}

/// Of two built-ins with one name, the one that requires as many arguments as are unnamed.
fn find_function(call: &Call) -> Option<&'static Builtin<Meaning>> {
    let unnamed = call.arguments.iter().filter(|argument| argument.label.is_none()).count();
    let candidates = FUNCTIONS.iter().filter(|builtin| builtin.name == call.name.text);
    candidates.min_by_key(|builtin| builtin.required.abs_diff(unnamed))
}
