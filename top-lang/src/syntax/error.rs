//! Syntax errors in the user's words, not the grammar's.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::{Builder, Rule, too_deep};
use crate::Diagnostic;
use crate::source::Span;

const STATEMENT_WORDS: [&str; 11] = [
    "query",
    "target",
    "distance",
    "constraint",
    "relation",
    "let",
    "update",
    "repeat",
    "until",
    "record",
    "return",
];

/// How to name a keyword or a punctuation mark; `None` for the rules that carry meaning.
pub(super) fn mark(rule: Rule) -> Option<&'static str> {
    use Rule::*;
    Some(match rule {
        kw_constraint | kw_distance | kw_let | kw_query | kw_record | kw_relation | kw_repeat
        | kw_return | kw_target | kw_until | kw_update => "a statement",
        kw_problem | kw_fn | kw_metric => "`problem`, `fn` or `metric`",
        kw_memory | kw_where => "a constraint",
        kw_if => "an expression",
        kw_else => "`else`",
        at_most => "`<=`",
        close => "`)`",
        close_brace => "`}`",
        close_bracket => "`]`",
        colon => "`:`",
        comma => "`,`",
        equals => "`=`",
        open => "`(`",
        open_brace => "`{`",
        semicolon => "`;`",
        EOI => "the end",
        _ => return None,
    })
}

/// What the parser wanted; `None` for a part that could only have extended a finished expression.
fn expectation(rule: Rule) -> Option<&'static str> {
    use Rule::*;
    match rule {
        operator | index | member | EOI => None,
        file | problem | function | metric | assume => mark(kw_problem),
        name | label | binding | parameter | distance_only => Some("a name"),
        statement => mark(kw_let),
        size => Some("a size such as `2 GiB`"),
        _ => mark(rule).or(mark(kw_if)),
    }
}

impl Builder<'_> {
    pub(super) fn explain(&self, error: &Error<Rule>) -> Diagnostic {
        let (InputLocation::Pos(start) | InputLocation::Span((start, _))) = error.location;
        let (before, after) = self.text.split_at(start);
        let word_end = after.find(|c| !is_letter(c)).unwrap_or(after.len());
        let found = &after[..word_end.max(after.chars().next().map_or(0, char::len_utf8))];
        let span = Span { file: self.file, start, end: start + found.len() };
        let ErrorVariant::ParsingError { positives, .. } = &error.variant else {
            return too_deep(span);
        };

        let mut expected: Vec<_> = positives.iter().copied().filter_map(expectation).collect();
        expected.sort_unstable();
        expected.dedup();
        if expected.contains(&"an expression") {
            expected.retain(|mark| !["`(`", "a name"].contains(mark));
        } else if expected.len() > 1 {
            // What closes an expression is likelier than the arguments of a call.
            expected.retain(|&mark| mark != "`(`");
        }
        let expected = if expected.is_empty() { "the end".into() } else { expected.join(" or ") };
        let fault = Diagnostic::new(span, format!("expected {expected}, found {}", quote(found)));

        let previous_word = before.trim_end().rsplit(|c| !is_letter(c)).next().unwrap_or("");
        match positives[..] {
            _ if after.starts_with('\0') || after[found.len()..].starts_with('\0') => {
                fault.help("this is not UTF-8 text; save the file as UTF-8")
            }
            _ if found == "#" || after.starts_with("/*") => fault.help("comments start with `//`"),
            [Rule::equals] if !STATEMENT_WORDS.contains(&previous_word) => {
                fault.suggest(previous_word, STATEMENT_WORDS)
            }
            _ if found == "=" && positives.contains(&Rule::close) => {
                fault.help("a named argument is `name: value`, and a comparison is `==`")
            }
            _ if found == "\"" || found == "'" => fault.help(
                r#"a string is "text" on one line, where `\"` is a quote and `\\` a backslash"#,
            ),
            _ if found == "*" && before.ends_with('*') => fault.help("a power is `a ^ b`"),
            _ => fault,
        }
    }
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn quote(found: &str) -> String {
    match found.chars().next() {
        None => "the end of the text".to_owned(),
        Some(c) if c.is_ascii_graphic() => format!("`{found:.40}`"),
        Some(c) => format!("the character U+{:04X}", u32::from(c)),
    }
}
