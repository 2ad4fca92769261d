//! The texts of a compilation, and places in them.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use codespan_reporting::files::{Files, SimpleFiles};

use crate::{Error, limits};

/// The text of a `.top` file, and the name that messages call it by.
#[derive(Clone, Debug)]
pub struct Source {
    /// A path, or the name of a built-in spec.
    pub name: String,
    /// The spec.
    pub text: String,
}

impl Source {
    /// Reads a file of UTF-8 text, or of what its byte-order mark says.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(limits::SOURCE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::plain(format!("cannot read {name}: {cause}")))?;
        if bytes.len() as u64 > limits::SOURCE_BYTES {
            let limit = limits::SOURCE_BYTES;
            return Err(Error::plain(format!("{name}: a spec has at most {limit} bytes")));
        }
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        if let Some(at) =
            text.find(|c| c == '\0' || (is_damaged && c == char::REPLACEMENT_CHARACTER))
        {
            let line = text[..at].split('\n').count();
            let cause = "this is not UTF-8 text; save the file as UTF-8";
            return Err(Error::plain(format!("{name}:{line}: {cause}")));
        }
        Ok(Self { name, text: text.into_owned() })
    }
}

/// A range of bytes in one of the [`Sources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub(crate) file: usize,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub(crate) fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// A spec, and the built-in specs that it calls.
#[derive(Debug, Default)]
pub struct Sources {
    pub(crate) files: SimpleFiles<String, String>,
}

impl Sources {
    pub(crate) fn add(&mut self, source: Source) -> usize {
        self.files.add(source.name, source.text)
    }

    pub(crate) fn file(&self, file: usize) -> &str {
        self.files.source(file).expect("file numbers come from `add`")
    }

    /// The text at `span`, on one line and shortened to fit into a message.
    pub fn excerpt(&self, span: Span) -> String {
        const LONGEST: usize = 72;
        let words = self.file(span.file)[span.range()].split_whitespace();
        let mut characters = words.flat_map(|word| " ".chars().chain(word.chars())).skip(1);
        let excerpt: String = characters.by_ref().take(LONGEST).collect();
        if characters.next().is_some() { excerpt + "..." } else { excerpt }
    }

    /// The line on which `span` starts, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        self.files.line_index(span.file, span.start).map_or(0, |index| index + 1)
    }
}
