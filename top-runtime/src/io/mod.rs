//! Tables in and results out.
//!
//! ```
//! use top_runtime::io::{self, Format, Output, Selection, Staged};
//!
//! let folder = tempfile::tempdir()?;
//! let centers = [0.5, 1.0, 2.0, 3.5];
//! let mut files = Staged::new();
//! files.add_in(folder.path(), "centers", Format::Csv, &Output::matrix(&centers[..], 2))?;
//! files.commit()?;
//!
//! let table = io::read(folder.path().join("centers.csv"), &Selection::default())?;
//! assert_eq!((table.rows, table.columns), (2, 2));
//! assert_eq!(table.values.into_f64(), centers);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batches;
mod binary;
mod error;
mod formats;
pub mod graph;
mod input;
mod kind;
mod schema;
mod selection;
mod table;
mod text;
mod values;
mod write;

use std::{
    io::{self, BufWriter, Write},
    path::Path,
};

pub use batches::{Batches, read_batches};
pub use error::Error;
use error::Fault;
use input::Input;
use kind::Kind;
pub use selection::{Content, Selection, Share};
pub use table::{Picture, Table};
pub use values::Values;
pub use write::{Format, Numbers, Output, Staged};

/// The most values that a row may have.
const MAX_COLUMNS: usize = 1 << 24;

/// Reads a table from a file of any known format, or from standard input if `path` is `-`.
///
/// The content decides the format, and gzip is undone.
pub fn read(path: impl AsRef<Path>, selection: &Selection) -> Result<Table, Error> {
    let path = path.as_ref();
    let table = Input::open(path).and_then(|input| read_input(input, selection));
    table.map_err(|fault| fault.of(input::label(path)))
}

fn read_input(input: Input, selection: &Selection) -> Result<Table, Fault> {
    let whole = match Kind::of(&input)? {
        Kind::Text if text::can_share(&input, selection) => return text::read(input, selection),
        Kind::Npy => return binary::npy::read(input, selection),
        Kind::Vecs(element) => return binary::vecs::read(input, element, selection),
        Kind::Text => text::read(input, &selection.whole()),
        Kind::Xyz => text::xyz::read(input, selection),
        Kind::Whole(read) => read(input.bytes()?, selection),
    };
    Ok(whole?.cut(selection.share))
}

/// Runs `write` on buffered standard output. A reader that has left, such as `head`, is no error.
#[doc(hidden)]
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
