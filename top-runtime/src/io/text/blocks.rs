//! Cuts a text of any length into blocks of whole rows, which threads parse side by side.

use std::{io::Read, ops::Range};

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memrchr2};

use super::rows::line_breaks;
use crate::{
    MIB,
    io::{
        Share,
        error::Fault,
        input::{Input, check_is_text},
    },
};

/// A block stays in the cache from being read to being parsed.
const BLOCK_BYTES: usize = 1 << 18;
/// The layout is found in this much text, or in as much as holds `HEAD_LINES`.
const HEAD_BYTES: usize = MIB;
const HEAD_LINES: u64 = 16;
const MAX_ROW_BYTES: usize = 64 * MIB;

pub(super) struct Blocks {
    reader: Box<dyn Read + Send>,
    /// Read, but not handed out yet.
    pending: Vec<u8>,
    has_ended: bool,
    /// The bytes that precede the next block.
    position: usize,
    /// Only the rows that end in these bytes are handed out.
    wanted: Range<usize>,
}

impl Blocks {
    pub fn new(input: Input, share: Share) -> Self {
        let bytes = share.of(input.size().unwrap_or(0) as usize);
        let wanted = bytes.start..if share.is_last() { usize::MAX } else { bytes.end };
        let mut decoder = DecodeReaderBytesBuilder::new();
        let reader = Box::new(decoder.utf8_passthru(true).strip_bom(true).build(input.reader()));
        Self { reader, pending: Vec::new(), has_ended: false, position: 0, wanted }
    }

    fn read(&mut self, block: &mut Vec<u8>, bytes: usize) -> Result<(), Fault> {
        if !self.has_ended {
            self.has_ended = self.reader.by_ref().take(bytes as u64).read_to_end(block)? < bytes;
        }
        Ok(())
    }

    /// The first lines, which are not handed out again.
    pub fn head(&mut self) -> Result<String, Fault> {
        let mut head = Vec::new();
        let mut lines = 0;
        while !self.has_ended && lines < HEAD_LINES && head.len() < MAX_ROW_BYTES {
            let start = head.len();
            self.read(&mut head, HEAD_BYTES)?;
            check_is_text(&head[start..])?;
            lines += line_breaks(&head[start..]);
        }
        if !self.has_ended {
            self.pending = head.split_off(last_line_end(&head).ok_or_else(too_long)?);
        }
        Ok(String::from_utf8_lossy(&head).into_owned())
    }

    /// Makes `text`, which lies at `position`, the start of the next block.
    pub fn put_back(&mut self, text: &str, position: usize) {
        self.position = position;
        self.pending.splice(..0, text.bytes());
    }

    /// Replaces `block` with the next rows of the share. It is empty at the end.
    ///
    /// Only a scan from the start tells rows from quoted lines. It is far faster than parsing, and
    /// shows `pass_over` the rows before the share.
    pub fn next(
        &mut self,
        delimiter: u8,
        block: &mut Vec<u8>,
        pass_over: &mut dyn FnMut(&[u8]),
    ) -> Result<(), Fault> {
        block.clear();
        while block.is_empty()
            && self.position < self.wanted.end
            && !(self.has_ended && self.pending.is_empty())
        {
            self.next_whole(delimiter, block)?;
            let cut = |end: usize| match end.saturating_sub(self.position) {
                end if end < block.len() => last_row_end(&block[..end], delimiter).unwrap_or(0),
                _ => block.len(),
            };
            let (start, end) = (cut(self.wanted.start), cut(self.wanted.end));
            self.position += block.len();
            pass_over(&block[..start]);
            block.truncate(end);
            block.drain(..start);
        }
        Ok(())
    }

    fn next_whole(&mut self, delimiter: u8, block: &mut Vec<u8>) -> Result<(), Fault> {
        block.append(&mut self.pending);
        let mut bytes = BLOCK_BYTES;
        loop {
            self.read(block, bytes)?;
            if self.has_ended {
                return Ok(());
            }
            if let Some(end) = last_row_end(block, delimiter) {
                self.pending.extend_from_slice(&block[end..]);
                block.truncate(end);
                return Ok(());
            }
            if block.len() > MAX_ROW_BYTES {
                return Err(too_long());
            }
            bytes = block.len();
        }
    }
}

fn too_long() -> Fault {
    Fault::new(format!("a row is longer than {} MiB; is a quote left open?", MAX_ROW_BYTES / MIB))
}

/// A final CR may be half of a CRLF, so it does not count.
fn last_line_end(bytes: &[u8]) -> Option<usize> {
    memrchr2(b'\n', b'\r', bytes.strip_suffix(b"\r").unwrap_or(bytes)).map(|at| at + 1)
}

/// The last line end outside quotes. As for the parser, a quote opens only at the start of a cell.
fn last_row_end(bytes: &[u8], delimiter: u8) -> Option<usize> {
    let (mut end, mut outside) = (None, 0);
    let next_quote = |from: usize| memchr(b'"', &bytes[from..]).map(|at| from + at);
    loop {
        let quote = next_quote(outside);
        let plain = &bytes[outside..quote.map_or(bytes.len(), |quote| quote + 1)];
        end = last_line_end(plain).map(|at| outside + at).or(end);
        let Some(mut quote) = quote else { return end };
        if quote == 0 || [delimiter, b'\n', b'\r'].contains(&bytes[quote - 1]) {
            loop {
                let Some(closing) = next_quote(quote + 1) else { return end };
                quote = closing;
                if bytes.get(quote + 1) != Some(&b'"') {
                    break;
                }
                quote += 1;
            }
        }
        outside = quote + 1;
    }
}
