//! Errors as plain data, which codespan renders only for display.

use std::fmt;

use codespan_reporting::diagnostic::{self, Label};
use codespan_reporting::term::{self, Chars, Config};

use crate::limits;
use crate::source::{Sources, Span};

/// Why a spec was refused or failed: every diagnostic of a phase, with file, line and snippet.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    /// An error that points at no place in a spec.
    #[doc(hidden)]
    pub fn plain(message: impl fmt::Display) -> Self {
        Self(format!("error: {message}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Prints the rendered text, since `?` in a build script's `main` shows this form.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "\n{self}")
    }
}

impl std::error::Error for Error {}

/// One fault in a spec.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    span: Span,
    message: String,
    related: Vec<(Span, String)>,
    help: Option<String>,
}

impl Diagnostic {
    /// A fault at `span`.
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), related: Vec::new(), help: None }
    }

    /// Points at another place that has a part in the fault.
    pub(crate) fn related(mut self, span: Span, message: impl Into<String>) -> Self {
        self.related.push((span, message.into()));
        self
    }

    /// Says how to fix the fault.
    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Suggests the candidate that `name` may be a misspelling of, in place of any other help.
    pub(crate) fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest_name(name, known) {
            Some(nearest) => self.help(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }

    fn to_codespan(&self) -> diagnostic::Diagnostic<usize> {
        let related = |(span, message): &(Span, String)| {
            Label::secondary(span.file, span.range()).with_message(message)
        };
        diagnostic::Diagnostic::error()
            .with_message(&self.message)
            .with_label(Label::primary(self.span.file, self.span.range()))
            .with_labels_iter(self.related.iter().map(related))
            .with_notes_iter(self.help.iter().map(|help| format!("help: {help}")))
    }
}

impl Sources {
    /// Renders diagnostics with the lines that they point at.
    pub fn render(&self, diagnostics: &[Diagnostic]) -> Error {
        let config = Config { chars: Chars::ascii(), ..Config::default() };
        let mut text = String::new();
        for diagnostic in diagnostics.iter().take(limits::ERRORS) {
            term::emit_to_string(&mut text, &config, &self.files, &diagnostic.to_codespan())
                .expect("spans lie within their files");
        }
        Error(text.trim_end().lines().map(printable).collect::<Vec<_>>().join("\n"))
    }
}

/// The start of a line, without the control characters that a spec could aim at the terminal.
fn printable(line: &str) -> String {
    const LONGEST: usize = 400;
    line.chars().take(LONGEST).map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect()
}

/// The known name that `name` is most likely a misspelling of.
pub fn nearest_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let scored = known.into_iter().map(|known| (strsim::osa_distance(&name, known), known));
    scored.filter(|(edits, _)| *edits <= (name.len() + 1) / 3).min().map(|(_, known)| known)
}

/// Names in backticks, with commas between.
pub fn name_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
