//! The bytes of a file, a pipe or standard input, with gzip undone.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Cursor, Read, Seek, SeekFrom},
    path::Path,
};

use flate2::read::MultiGzDecoder;

use super::error::{Fault, quoted};

/// Enough to tell the format by.
const HEAD_BYTES: u64 = 1 << 16;

const GZIP: &[u8] = b"\x1f\x8b\x08";

/// An open file whose first bytes are known.
pub(super) struct Input {
    head: Vec<u8>,
    rest: Rest,
    /// In lower case, and without a `.gz` after it.
    pub extension: String,
}

enum Rest {
    /// A regular file, and its whole size.
    File(File, u64),
    Stream(Box<dyn Read + Send>),
}

/// What messages call the file at `path`.
pub(super) fn label(path: &Path) -> &Path {
    if path == Path::new("-") { Path::new("standard input") } else { path }
}

/// UTF-8, or what a byte-order mark says.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    check_is_text(text.as_bytes())?;
    Ok(text)
}

pub(super) fn check_is_text(bytes: &[u8]) -> Result<(), Fault> {
    let cause = "this is neither text nor a known format; save it as text in UTF-8";
    memchr::memchr(0, bytes).map_or(Ok(()), |_| Err(Fault::new(cause)))
}

/// Decoding leaves a replacement character for each byte that is not UTF-8.
pub(super) fn check_utf8(text: &str) -> Result<&str, Fault> {
    match text.contains(char::REPLACEMENT_CHARACTER) {
        true => Err(Fault::new(format!("{} is not UTF-8; save the file in UTF-8", quoted(text)))),
        false => Ok(text),
    }
}

impl Input {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let extension = name.trim_end_matches(".gz").rsplit_once('.').unwrap_or_default().1;
        let rest = if path == Path::new("-") {
            Rest::Stream(Box::new(io::stdin()))
        } else {
            let file = File::open(path)?;
            match file.metadata()? {
                metadata if metadata.is_file() => Rest::File(file, metadata.len()),
                _ => Rest::Stream(Box::new(file)),
            }
        };
        let input = Self::start(rest, extension)?;
        if !input.head.starts_with(GZIP) {
            return Ok(input);
        }
        Self::start(Rest::Stream(Box::new(MultiGzDecoder::new(input.reader()))), extension)
    }

    fn start(mut rest: Rest, extension: &str) -> Result<Self, Fault> {
        let reader: &mut dyn Read = match &mut rest {
            Rest::File(file, _) => file,
            Rest::Stream(stream) => stream,
        };
        let mut head = Vec::new();
        reader.take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self { head, rest, extension: extension.to_owned() })
    }

    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// The number of bytes, where it is known ahead.
    pub fn size(&self) -> Option<u64> {
        if let Rest::File(_, size) = self.rest { Some(size) } else { None }
    }

    /// All the bytes, in order.
    pub fn reader(self) -> Box<dyn Read + Send> {
        let head = Cursor::new(self.head);
        match self.rest {
            // A terminal would wait for a second end of input.
            _ if (head.get_ref().len() as u64) < HEAD_BYTES => Box::new(head),
            Rest::File(file, _) => Box::new(head.chain(file)),
            Rest::Stream(stream) => Box::new(head.chain(stream)),
        }
    }

    /// The bytes from `start` on.
    pub fn reader_from(self, start: u64) -> io::Result<Box<dyn Read + Send>> {
        if let Rest::File(mut file, _) = self.rest {
            file.seek(SeekFrom::Start(start))?;
            return Ok(Box::new(file));
        }
        let mut reader = self.reader();
        io::copy(&mut reader.by_ref().take(start), &mut io::sink())?;
        Ok(reader)
    }

    pub fn bytes(self) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.size().unwrap_or(0) as usize).map_err(io::Error::from)?;
        self.reader().read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// A pipe has no size to check a header against until it has been drained.
    pub fn stored(self) -> Result<Stored, Fault> {
        match self.rest {
            #[cfg(unix)]
            Rest::File(file, size) => Ok(Stored::File(file, size)),
            _ => self.bytes().map(Stored::Memory),
        }
    }
}

/// Bytes that many threads can read at once, in any order.
pub(super) enum Stored {
    #[cfg(unix)]
    File(File, u64),
    Memory(Vec<u8>),
}

impl Stored {
    pub fn size(&self) -> u64 {
        match self {
            #[cfg(unix)]
            Self::File(_, size) => *size,
            Self::Memory(bytes) => bytes.len() as u64,
        }
    }

    /// The memory that it holds, for use again.
    pub fn into_memory(self) -> Vec<u8> {
        if let Self::Memory(bytes) = self { bytes } else { Vec::new() }
    }

    pub fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        match self {
            #[cfg(unix)]
            Self::File(file, _) => std::os::unix::fs::FileExt::read_exact_at(file, out, offset),
            Self::Memory(bytes) => bytes.get(offset as usize..).unwrap_or_default().read_exact(out),
        }
    }
}
