//! From text to a syntax tree.

pub mod ast;
mod error;
mod expr;
mod item;
mod size;

use pest::Parser as _;
use pest::iterators::Pair;

pub use size::parse_size;

use crate::source::{Sources, Span};
use crate::{Diagnostic, limits};

#[derive(pest_derive::Parser)]
#[grammar = "syntax/top.pest"]
struct Grammar;

type Node<'a> = Pair<'a, Rule>;
type Parsed<T> = Result<T, Diagnostic>;

/// Parses a whole file.
pub fn parse_file(sources: &Sources, file: usize) -> Parsed<Vec<ast::Item>> {
    let builder = Builder { file, text: sources.file(file) };
    builder.items(builder.parse(Rule::file)?)
}

/// Parses a distance on its own, such as `minkowski(3)`.
pub fn parse_distance(sources: &Sources, file: usize) -> Parsed<ast::Call> {
    let builder = Builder { file, text: sources.file(file) };
    builder.call(Parts::of(builder.parse(Rule::distance_only)?).take(), 0)
}

/// Turns pest's tree of one file into the syntax tree.
struct Builder<'a> {
    file: usize,
    text: &'a str,
}

impl<'a> Builder<'a> {
    fn parse(&self, rule: Rule) -> Parsed<Node<'a>> {
        let mut nodes = Grammar::parse(rule, self.text).map_err(|cause| self.explain(&cause))?;
        Ok(nodes.next().expect("a match has its rule's node"))
    }

    fn span(&self, node: &Node) -> Span {
        // A node may end in the blanks and comments that were skipped for an optional part.
        let mut last = node.clone();
        while let Some(child) = last.clone().into_inner().next_back() {
            last = child;
        }
        Span { file: self.file, start: node.as_span().start(), end: last.as_span().end() }
    }

    fn name(&self, node: Node) -> Parsed<ast::Name> {
        let span = self.span(&node);
        if node.as_str().len() > limits::NAME_BYTES {
            let limit = limits::NAME_BYTES;
            return Err(Diagnostic::new(span, format!("a name has at most {limit} letters")));
        }
        Ok(ast::Name { text: node.as_str().to_owned(), span })
    }

    fn list<T>(&self, node: Node, item: impl FnMut(Node) -> Parsed<T>) -> Parsed<Vec<T>> {
        let span = self.span(&node);
        let parts = Parts::of(node);
        if parts.0.len() > limits::LIST {
            let limit = limits::LIST;
            return Err(Diagnostic::new(span, format!("a list has at most {limit} entries")));
        }
        parts.0.map(item).collect()
    }

    /// The depth of what lies `levels` deeper inside `node`, if that is within the limit.
    fn descend(&self, node: &Node, depth: usize, levels: usize) -> Parsed<usize> {
        if depth + levels <= limits::DEPTH {
            return Ok(depth + levels);
        }
        let start = node.as_span().start();
        Err(too_deep(Span { file: self.file, start, end: start }))
    }
}

/// The error for nesting beyond [`limits::DEPTH`].
pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::new(span, format!("this nests more than {} levels deep", limits::DEPTH))
        .help("each operator of a chain is a level; name some parts with `let`")
}

/// The children of a node, without keywords and punctuation.
struct Parts<'a>(std::vec::IntoIter<Node<'a>>);

impl<'a> Parts<'a> {
    fn of(node: Node<'a>) -> Self {
        let meaningful = node.into_inner().filter(|child| error::mark(child.as_rule()).is_none());
        Self(meaningful.collect::<Vec<_>>().into_iter())
    }

    fn take(&mut self) -> Node<'a> {
        self.0.next().expect("the grammar requires this part")
    }

    fn take_if(&mut self, rule: Rule) -> Option<Node<'a>> {
        let is_next = self.0.as_slice().first().is_some_and(|next| next.as_rule() == rule);
        is_next.then(|| self.take())
    }
}
