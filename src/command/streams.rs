//! Feeds a `stream` parameter from a file or a pipe.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use top_lang::Error;
use top_runtime::io::{self, Batches, Content, Selection, Table, Values};
use top_runtime::stream::{Batch, Stream};
use top_runtime::{Float, Points};

use super::requests::Request;
use super::{Result, notes_on, progress};

/// Points, and their weights if they have any.
type Weighted = (Values, Option<Vec<f64>>);

/// The time spent waiting for parsers, which counts as reading.
#[derive(Clone, Default)]
pub struct Waited(Arc<AtomicU64>);

impl Waited {
    pub fn total(&self) -> Duration {
        Duration::from_nanos(self.0.load(Relaxed))
    }
}

/// A stream whose first batch has been read, which shows its float type.
pub struct Feed {
    path: String,
    first: Option<Table>,
    rest: Batches,
    /// The weights of the rows still to come, if they have a file of their own.
    weights: Option<std::vec::IntoIter<f64>>,
    error: f64,
    rows: u64,
    waited: Waited,
}

impl Feed {
    pub fn open(
        path: &str,
        request: &Request,
        mut selection: Selection,
        waited: &Waited,
    ) -> Result<Self> {
        let weights = match request.weights {
            Some(file) if Path::new(file).is_file() => Some(read_weights(file)?.into_iter()),
            column => {
                selection.numbers.extend(column.map(str::to_owned));
                None
            }
        };
        let mut rest = io::read_batches(path, &selection).map_err(Error::plain)?;
        let first = rest.next().transpose().map_err(Error::plain)?;
        let (path, error, waited) = (path.to_owned(), request.error, waited.clone());
        Ok(Self { path, first, rest, weights, error, rows: 0, waited })
    }

    pub fn is_narrow(&self) -> bool {
        matches!(self.first, Some(Table { values: Values::F32(_), .. }))
    }

    pub fn into_stream<F: Float>(
        mut self,
        floats: fn(Values) -> Points<'static, F>,
    ) -> Stream<'static, F> {
        let error = self.error;
        let batch = move |(values, weights): Weighted| Batch {
            points: floats(values),
            weights: weights.map(Into::into),
        };
        let batches = std::iter::from_fn(move || self.next().transpose());
        Stream::new(batches.map(move |next| next.map(batch).map_err(top_runtime::Error::Invalid)))
            .with_error(error)
    }

    fn next(&mut self) -> std::result::Result<Option<Weighted>, String> {
        let start = Instant::now();
        let table = self.first.take().map(Ok).or_else(|| self.rest.next()).transpose();
        self.waited.0.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        let unequal = |than| Err(format!("{}: there are {than} weights than rows", self.path));
        let Some(mut table) = table.map_err(|error| error.to_string())? else {
            return self
                .weights
                .take()
                .filter(|rest| rest.len() > 0)
                .map_or(Ok(None), |_| unequal("more"));
        };
        notes_on(&self.path, &table.notes);
        self.rows += table.rows as u64;
        progress::streamed(self.rows);
        let Some(rest) = &mut self.weights else {
            return Ok(Some((table.values, table.numbers.pop())));
        };
        let rows = table.rows + table.skipped.len();
        if rest.len() < rows {
            return unequal("fewer");
        }
        let all: Vec<_> = rest.take(rows).collect();
        let weights = table.row_numbers().into_iter().map(|row| all[row]).collect();
        Ok(Some((table.values, Some(weights))))
    }
}

fn read_weights(path: &str) -> Result<Vec<f64>> {
    let selection = Selection { content: Content::Column, ..Selection::default() };
    let table = io::read(path, &selection).map_err(Error::plain)?;
    notes_on(path, &table.notes);
    match table.columns {
        1 => Ok(table.values.into_f64()),
        columns => {
            Err(Error::plain(format!("{path}: weights are one column, but the file has {columns}")))
        }
    }
}
