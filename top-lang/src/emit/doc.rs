//! A function's doc comment. Whatever the spec says in it stays text: it never becomes a doctest,
//! a link or HTML.

use crate::program::{Problem, Program};

/// The author's comment, the analysis, and the defaults.
pub fn lines(program: &Program, problem: &Problem) -> Vec<String> {
    let mut lines: Vec<_> = problem.doc.iter().map(|line| escape(line)).collect();
    if lines.is_empty() {
        lines.push(format!("Solves the problem `{}`.", problem.name));
    }
    let documented = problem.parameters.iter().filter(|parameter| !parameter.doc.is_empty());
    for (position, parameter) in documented.enumerate() {
        lines.extend((position == 0).then(String::new));
        let name = &problem[parameter.var].name;
        lines.push(format!("- `{name}`: {}", escape(&parameter.doc.join(" "))));
    }
    let mut analysis = program.explain(problem);
    for parameter in &problem.parameters {
        if let Some(default) = parameter.computed_default() {
            let name = &problem[parameter.var].name;
            analysis.push(format!("default    {name} = {}", program.sources.excerpt(default.span)));
        }
    }
    // Each line starts with a word of ours, so none can close the fence.
    lines.extend([String::new(), "```text".to_owned()]);
    lines.extend(analysis);
    lines.push("```".to_owned());
    let indent = |line: String| if line.is_empty() { line } else { format!(" {}", visible(&line)) };
    lines.into_iter().map(indent).collect()
}

/// Without the characters that hide or reorder text, which rustc refuses in comments.
fn visible(line: &str) -> String {
    let is_hidden =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    line.chars().map(|c| if is_hidden(c) { ' ' } else { c }).collect()
}

/// Keeps `code spans`, and takes the meaning from all other Markdown that starts a block or a link.
fn escape(line: &str) -> String {
    let line = visible(line);
    let line = line.trim();
    let has_spans = !line.contains("``") && line.matches('`').count().is_multiple_of(2);
    let marker = line.find(|c: char| !c.is_ascii_digit());
    let (mut escaped, mut in_span) = (String::new(), false);
    for (at, c) in line.char_indices() {
        let starts_block = Some(at) == marker && "-+*=#.)|".contains(c);
        if c == '`' && has_spans {
            in_span = !in_span;
        } else if !in_span && (starts_block || "`~[]<>\\".contains(c)) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
