//! Tables in and results out, as CSV or NPY.
//!
//! ```
//! use top_runtime::io::{self, Format, Output, Selection, Staged, Values};
//!
//! let folder = tempfile::tempdir()?;
//! let centers = [0.5, 1.0, 2.0, 3.5];
//! let mut files = Staged::new();
//! files.add_in(folder.path(), "centers", Format::Csv, &Output::matrix(&centers[..], 2))?;
//! files.commit()?;
//!
//! let table = io::read(folder.path().join("centers.csv"), &Selection::default())?;
//! assert_eq!((table.rows, table.columns), (2, 2));
//! assert_eq!(table.values, Values::F64(centers.to_vec()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod npy;
mod output;
mod staged;
mod table;
mod text;

use std::fs::File;
use std::io::{self, BufWriter, Cursor, Read, Write};
use std::path::Path;

pub use error::Error;
use error::Fault;
pub use output::{Format, Numbers, Output};
pub use staged::Staged;
pub use table::{Selection, Table, Values};

/// Reads a table of finite numbers from a CSV or NPY file, or from standard input if `path` is `-`.
///
/// The content decides the format, not the name.
pub fn read(path: impl AsRef<Path>, selection: &Selection) -> Result<Table, Error> {
    let path = path.as_ref();
    if path == Path::new("-") {
        return read_stream(io::stdin().lock(), selection).map_err(|e| e.of("standard input"));
    }
    read_file(path, selection).map_err(|fault| fault.of(path))
}

fn read_file(path: &Path, selection: &Selection) -> Result<Table, Fault> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() {
        read_sized(file, metadata.len(), selection)
    } else {
        read_stream(file, selection)
    }
}

/// A pipe has no size to check a header against until it has been drained.
fn read_stream(mut stream: impl Read, selection: &Selection) -> Result<Table, Fault> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    read_sized(Cursor::new(&bytes), bytes.len() as u64, selection)
}

fn read_sized(mut source: impl Read, size: u64, selection: &Selection) -> Result<Table, Fault> {
    let mut bytes = Vec::new();
    source.by_ref().take(npy::MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == npy::MAGIC {
        return npy::read(source, size, selection);
    }
    source.read_to_end(&mut bytes)?;
    text::read(&bytes, selection)
}

/// Runs `write` on buffered standard output. A reader that has left, such as `head`, is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = write(&mut out).and_then(|()| out.flush());
    ignore_closed_pipe(written).map_err(|error| Fault::from(error).of("standard output"))
}

fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
