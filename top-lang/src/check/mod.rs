//! Names and types: from a syntax tree to a checked program.

mod call;
mod expr;
mod items;
mod library;
mod member;
mod metric;
mod operator;
mod problem;
mod prove;
mod reduce;
mod scope;
mod statement;
mod tuple;
mod uses;

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use crate::program::{Expr, Kind, Problem, ProblemId, Program, Type};
use crate::source::{Sources, Span};
use crate::syntax::{self, ast};
use crate::{Diagnostic, Error, Source, limits};
pub use library::CORESET;
use scope::Scope;

/// The user's spec is the first of the sources.
const SPEC: usize = 0;

/// A result whose fault is not reported yet.
type Checked<T> = Result<T, Diagnostic>;

/// Checks a spec. `distance` takes the place of the distance in each of its tuples.
pub fn check(source: Source, distance: Option<Source>) -> Result<Program, Error> {
    let mut checker = Checker { fuel: limits::SPEC_NODES, ..Checker::default() };
    match checker.spec(source, distance) {
        Ok(Some(entry)) if checker.diagnostics.is_empty() => {
            return Ok(Program { sources: checker.sources, problems: checker.problems, entry });
        }
        Ok(_) => {}
        Err(fault) => checker.report(fault),
    }
    Err(checker.sources.render(&checker.diagnostics))
}

#[derive(Default)]
struct Checker {
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
    /// Each file's problems and functions, by name.
    items: HashMap<usize, HashMap<String, Rc<ast::Item>>>,
    /// The files of the built-in specs that were called, by name.
    imports: HashMap<String, usize>,
    distance: Option<Rc<ast::Call>>,
    problems: Vec<Problem>,
    /// For each problem, the length of the longest chain of calls that starts with it.
    call_depths: Vec<usize>,
    /// The problems that are checked, by file and name.
    checked: HashMap<(usize, String), ProblemId>,
    /// The names of the problems and helpers whose check is under way, outermost first.
    open: Vec<Span>,
    scope: Scope,
    /// The pair spaces made so far. They are numbered across problems, since calls return them.
    spaces: usize,
    /// The operations that the spec may still expand to.
    fuel: usize,
}

impl Checker {
    fn spec(&mut self, source: Source, distance: Option<Source>) -> Checked<Option<ProblemId>> {
        let stem = Path::new(&source.name).file_stem().unwrap_or_default().to_owned();
        let items = self.load(source)?;
        if let Some(source) = distance {
            let file = self.sources.add(source);
            self.distance = Some(Rc::new(syntax::parse_distance(&self.sources, file)?));
        }
        let (mut named, mut last) = (None, None);
        for item in items {
            match &*item {
                ast::Item::Function(function) => self.function_alone(function),
                ast::Item::Problem(problem) => {
                    last = Some(self.problem(problem, problem.name.span)?);
                    named = if *problem.name.text == *stem { last } else { named };
                }
            }
        }
        if last.is_none() {
            let start = Span { file: SPEC, start: 0, end: 0 };
            return Err(Diagnostic::new(start, "this spec has no `problem`")
                .help("`topc new kmeans` prints a spec to start from"));
        }
        Ok(named.or(last))
    }

    /// Parses a file and declares its items.
    fn load(&mut self, source: Source) -> Checked<Vec<Rc<ast::Item>>> {
        let file = self.sources.add(source);
        let items: Vec<_> =
            syntax::parse_file(&self.sources, file)?.into_iter().map(Rc::new).collect();
        self.report_repeats(items.iter().map(|item| item.name()));
        let by_name = items.iter().map(|item| (item.name().text.clone(), Rc::clone(item)));
        self.items.insert(file, by_name.collect());
        Ok(items)
    }

    /// The items that a name in `file` can mean. A replaced distance sees those of the spec.
    fn items_of(&self, file: usize) -> &HashMap<String, Rc<ast::Item>> {
        self.items.get(&file).unwrap_or(&self.items[&SPEC])
    }

    fn item(&self, name: &ast::Name) -> Option<Rc<ast::Item>> {
        self.items_of(name.span.file).get(&name.text).cloned()
    }

    /// The problem of the built-in spec called `name`.
    fn import(&mut self, name: &str) -> Option<Rc<ast::Item>> {
        if !self.imports.contains_key(name) {
            let items = self.load(crate::library::find(name)?).ok()?;
            self.imports.insert(name.to_owned(), items[0].name().span.file);
        }
        self.items_of(self.imports[name]).get(name).cloned()
    }

    fn report(&mut self, fault: Diagnostic) {
        // A fault in a helper shows again at each of its calls.
        if !self.has_given_up() && !self.diagnostics.contains(&fault) {
            self.diagnostics.push(fault);
        }
    }

    /// Whether further errors would not be shown.
    fn has_given_up(&self) -> bool {
        self.diagnostics.len() >= limits::ERRORS || self.fuel == 0 && !self.diagnostics.is_empty()
    }

    /// The expression; or else reports the fault, and gives a stand-in that fits everywhere.
    fn recover(&mut self, checked: Checked<Expr>, span: Span) -> Expr {
        checked.unwrap_or_else(|fault| {
            self.report(fault);
            Expr::unknown(span)
        })
    }

    fn report_repeats<'a>(&mut self, names: impl IntoIterator<Item = &'a ast::Name>) {
        let mut seen = HashMap::new();
        for name in names {
            if let Some(first) = seen.insert(&name.text, name.span) {
                let fault = Diagnostic::new(name.span, format!("`{}` appears twice", name.text));
                self.report(fault.related(first, "first here"));
            }
        }
    }

    /// Runs `check` on the item called `name`, unless that would be recursion.
    fn enter<T>(
        &mut self,
        name: &ast::Name,
        call: Span,
        check: impl FnOnce(&mut Self) -> T,
    ) -> Checked<T> {
        if self.open.contains(&name.span) {
            return Err(Diagnostic::new(call, format!("`{}` calls itself", name.text))
                .help("there is no recursion; use `repeat`"));
        }
        self.open.push(name.span);
        let checked = check(self);
        self.open.pop();
        Ok(checked)
    }
}

impl Expr {
    fn unknown(span: Span) -> Self {
        Self::leaf(Kind::Literal(0.0), Type::Unknown, span)
    }

    /// Whether it stands in for something whose fault is already reported.
    fn is_unknown(&self) -> bool {
        self.ty == Type::Unknown && self.kind != Kind::Absent
    }
}
