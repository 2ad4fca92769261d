//! Rust names for a spec's names: in Rust's case, never a keyword, and never one another.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Span};

use crate::program::{Action, Kind, Problem, ProblemId, Program, Relation, Statement, Variable};

/// What a function may import from the runtime.
pub const IMPORTS: &[&str] = &[
    "Category",
    "Euclidean",
    "Kernel",
    "Strings",
    "Transform",
    "Where",
    "array",
    "pick_landmark_def",
];
/// What it may import from the runtime's `array` module.
pub const ARRAY_IMPORTS: &[&str] = &["Array", "Groups", "Per", "Reduction", "Rounds", "Table"];
/// The names that emitted code uses for itself.
const RESERVED: &[&str] =
    &["array", "given", "next", "pick_landmark_def", "problem", "rounds", "space", "top"];

pub fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

/// Hands out names that differ from all that it gave before.
#[derive(Clone, Default)]
pub struct Namer {
    taken: HashSet<String>,
    repeats: HashMap<String, usize>,
}

impl Namer {
    fn reserving<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self { taken: names.into_iter().map(str::to_owned).collect(), ..Self::default() }
    }

    /// A name for a variable, field or function.
    pub fn snake(&mut self, wanted: &str) -> Ident {
        let name = words(wanted).map(str::to_lowercase).collect::<Vec<_>>().join("_");
        self.unique(
            if name.starts_with(char::is_alphabetic) { name } else { format!("value{name}") },
            "_",
        )
    }

    fn camel(&mut self, wanted: &str) -> Ident {
        let capital = |word: &str| word[..1].to_uppercase() + &word[1..].to_lowercase();
        self.unique(words(wanted).map(capital).collect(), "")
    }

    fn unique(&mut self, mut base: String, separator: &str) -> Ident {
        if base == "gen" || syn::parse_str::<Ident>(&base).is_err() {
            base.push('_');
        }
        let mut name = base.clone();
        while !self.taken.insert(name.clone()) {
            let repeats = self.repeats.entry(base.clone()).or_insert(1);
            *repeats += 1;
            name = format!("{}{separator}{repeats}", base.trim_end_matches('_'));
        }
        ident(&name)
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split('_').filter(|word| !word.is_empty())
}

/// The names of one problem's items.
pub struct ItemNames {
    pub function: Ident,
    pub results_struct: Ident,
    pub results: Vec<Ident>,
}

/// The names of every problem's items.
pub struct Items(Vec<ItemNames>);

impl Items {
    pub fn of(program: &Program) -> Self {
        let mut namer = Namer::reserving(["pick_landmark_def"]);
        let mut names = |problem: &Problem| {
            // Two specs in one module may call the same built-in problem.
            let name = match problem.is_imported {
                true => format!("{}_{}", program[program.entry].name, problem.name),
                false => problem.name.clone(),
            };
            let (function, mut fields) = (namer.snake(&name), Namer::default());
            ItemNames {
                results_struct: namer.camel(&format!("{function}_results")),
                function,
                results: problem.results.iter().map(|(name, _)| fields.snake(name)).collect(),
            }
        };
        Self(program.problems.iter().map(&mut names).collect())
    }
}

impl std::ops::Index<ProblemId> for Items {
    type Output = ItemNames;

    fn index(&self, id: ProblemId) -> &ItemNames {
        &self.0[id.0]
    }
}

/// The names inside one function.
pub struct Locals {
    pub variables: Vec<Ident>,
    /// The variable that holds each relation's stored pairs.
    pub pairs: Vec<Ident>,
    pub kernels: Vec<Ident>,
    /// The variable for each result that has to be computed.
    pub results: Vec<Ident>,
    /// A prefix for temporaries that no other name starts with.
    pub temporary: String,
}

impl Locals {
    pub fn of(problem: &Problem, items: &Items) -> Self {
        let mut namer = Namer::reserving(RESERVED.iter().copied());
        let mut is_read = vec![false; problem.variables.len()];
        problem.visit(&mut |expr| match expr.kind {
            Kind::Var(var) => is_read[var.0] = true,
            Kind::Call(id) => _ = namer.taken.insert(items[id].function.to_string()),
            _ => {}
        });
        Statement::visit(&problem.body, &mut |statement| {
            if let Action::Update(var) | Action::Record(var) = statement.action {
                is_read[var.0] = true;
            }
        });
        if let Some(tuple) =
            problem.tuple.as_ref().filter(|t| t.relations.iter().any(Relation::is_read))
        {
            (is_read[tuple.query.0], is_read[tuple.target.0]) = (true, true);
        }
        let variable = |(variable, is_read): (&Variable, bool)| {
            let name = namer.snake(&variable.name);
            if is_read {
                name
            } else {
                ident(&format!("_{}", name.to_string().trim_end_matches('_')))
            }
        };
        let variables = problem.variables.iter().zip(is_read).map(variable).collect();
        let relations = || problem.relations().iter().map(|relation| &relation.name);
        let pairs = relations().map(|name| namer.snake(name)).collect();
        let kernels = relations().map(|name| namer.snake(&format!("{name}_kernel"))).collect();
        let results = problem.results.iter().map(|(name, _)| namer.snake(name)).collect();
        let is_numbered = |name: &str, prefix: &str| {
            name.strip_prefix(prefix)
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        let temporary = (1..)
            .map(|length| "t".repeat(length))
            .find(|prefix| !namer.taken.iter().any(|name| is_numbered(name, prefix)))
            .expect("names have a longest length");
        Self { variables, pairs, kernels, results, temporary }
    }
}
