//! Reads a file of any length in bounded memory, while its first rows are already in use.

use std::{
    io::{self, Read},
    path::{Path, PathBuf},
    sync::mpsc::{Receiver, sync_channel},
};

use super::{
    Error, Kind, Selection, Share, Table,
    binary::{array::Array, npy, vecs},
    error::Fault,
    input::{Input, Stored, label},
    read_input,
    table::skipped_note,
    text,
};

/// The values in a batch.
const BATCH_VALUES: usize = 1 << 19;
/// The batches that may wait for the consumer.
const AHEAD: usize = 2;

type Deliver<'a> = dyn FnMut(Table) -> Result<(), Fault> + Send + 'a;

/// The rows of a file as a series of at least one table, all of one float type. It ends at an error.
///
/// Text, NPY in C order and the vecs formats are read as they are needed, by threads of their own.
/// Other formats are one batch.
#[derive(Debug)]
pub struct Batches {
    path: PathBuf,
    /// Yields `Ok(None)` at the end, which tells an end from a thread that died.
    receiver: Option<Receiver<Result<Option<Table>, Fault>>>,
}

/// Starts to read what [`read`](super::read) would, in batches.
pub fn read_batches(path: impl AsRef<Path>, selection: &Selection) -> Result<Batches, Error> {
    let (path, selection) = (path.as_ref(), selection.clone());
    let start = || {
        let input = Input::open(path)?;
        // A consumer that waits holds a thread of its own pool.
        let threads = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
        let pool = threads.build().map_err(io::Error::other)?;
        let (sender, receiver) = sync_channel(AHEAD);
        std::thread::Builder::new().spawn(move || {
            let mut deliver =
                |table| sender.send(Ok(Some(table))).map_err(|_| Fault::new("nobody reads"));
            let read = pool.install(|| produce(input, &selection, &mut deliver));
            _ = sender.send(read.and_then(deliver).map(|()| None));
        })?;
        Ok(Batches { path: label(path).to_owned(), receiver: Some(receiver) })
    };
    start().map_err(|fault: Fault| fault.of(label(path)))
}

impl Iterator for Batches {
    type Item = Result<Table, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let receiver = self.receiver.take()?;
        let next = receiver.recv().unwrap_or_else(|_| Err(Fault::new("the reader stopped early")));
        self.receiver = matches!(next, Ok(Some(_))).then_some(receiver);
        next.map_err(|fault| fault.of(&self.path)).transpose()
    }
}

/// Delivers all batches but the last, which it returns.
fn produce(input: Input, selection: &Selection, deliver: &mut Deliver) -> Result<Table, Fault> {
    let (size, is_whole) = (input.size(), selection.share == Share::WHOLE);
    let (mut array, header) = match Kind::of(&input)? {
        Kind::Text if text::can_share(&input, selection) => {
            return text::read_in_batches(input, selection, BATCH_VALUES, deliver);
        }
        _ if !is_whole && size.is_none() => return read_input(input, selection),
        Kind::Vecs(element) => {
            let array = vecs::array(input.head(), element)?;
            (Array { rows: vecs::whole_rows(&array, size.unwrap_or(0) as usize)?, ..array }, None)
        }
        Kind::Npy => {
            let header = npy::Header::parse(input.head())?;
            let Some(array) = header.array()?.filter(|array| array.fortran_axes.is_none()) else {
                return read_input(input, selection);
            };
            size.map_or(Ok(()), |size| array.check_size(size.saturating_sub(header.size as u64)))?;
            (array, Some(header))
        }
        _ => return read_input(input, selection),
    };
    let rows = selection.share.of(array.rows);
    array.first_row = rows.start;
    let start = header.as_ref().map_or(0, |header| header.size) + rows.start * array.row_bytes();
    let length = if is_whole { u64::MAX } else { (rows.len() * array.row_bytes()) as u64 };
    let mut reader = input.reader_from(start as u64)?.take(length);
    let (mut last, bytes) = read_rows(array.clone(), &mut reader, selection, deliver)?;
    // A pipe shows its size only now.
    if size.is_none() && header.is_some() {
        array.check_size(bytes)?;
    }
    last.notes.extend(header.and_then(|header| header.note()));
    Ok(last)
}

/// Reads rows to the end of `reader`. Returns the last batch, and the bytes of all.
fn read_rows(
    mut array: Array,
    reader: &mut dyn Read,
    selection: &Selection,
    deliver: &mut Deliver,
) -> Result<(Table, u64), Fault> {
    let batch_bytes = BATCH_VALUES.div_ceil(array.width) * array.row_bytes();
    let (mut bytes, mut skipped, mut first_skipped) = (Vec::with_capacity(batch_bytes), 0, None);
    loop {
        bytes.clear();
        let is_last = reader.take(batch_bytes as u64).read_to_end(&mut bytes)? < batch_bytes;
        array.rows = vecs::whole_rows(&array, bytes.len())?;
        let source = Stored::Memory(bytes);
        let mut table = array.read_all(&source, 0, selection)?;
        bytes = source.into_memory();
        skipped += table.skipped.len();
        first_skipped = first_skipped.or(table.skipped.first().map(|row| array.first_row + row));
        table.notes.clear();
        array.first_row += array.rows;
        if is_last {
            table
                .notes
                .extend(first_skipped.map(|row| skipped_note(skipped, format!("row {row}"))));
            return Ok((table, array.first_row as u64 * array.row_bytes() as u64));
        }
        deliver(table)?;
    }
}
