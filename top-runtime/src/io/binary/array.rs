//! Arrays of one element type, read by all threads straight into huge pages.

use rayon::prelude::*;
use zerocopy::IntoBytes;

use super::{columns::require_finite, element::Element};
use crate::{
    Float, Points,
    buffer::Buffer,
    io::{Selection, Table, Values, error::Fault, input::Stored, schema::Schema, values::either},
    magnitudes::Magnitudes,
    pages::HUGE_PAGE,
};

/// Data is read in pieces that stay in the cache while they are converted and checked.
const PIECE_VALUES: usize = 1 << 15;

/// Where the values of a table lie among the elements of an array.
#[derive(Clone)]
pub struct Array {
    pub element: Element,
    pub rows: usize,
    /// The elements that each row accounts for.
    pub width: usize,
    /// The elements at the start of each row that repeat its length, and are no columns.
    pub lead: usize,
    /// In Fortran order, the length of each axis but the first.
    pub fortran_axes: Option<Vec<usize>>,
    /// The number of the first row in its file.
    pub first_row: usize,
}

impl Array {
    pub fn row_bytes(&self) -> usize {
        self.width * self.element.size
    }

    /// Reads the selected share of the array that fills `source` from `start` on.
    pub fn read(&self, source: &Stored, start: u64, selection: &Selection) -> Result<Table, Fault> {
        self.check_size(source.size().saturating_sub(start))?;
        if self.fortran_axes.is_some() {
            return Ok(self.read_all(source, start, selection)?.cut(selection.share));
        }
        let rows = selection.share.of(self.rows);
        let share =
            Self { rows: rows.len(), first_row: self.first_row + rows.start, ..self.clone() };
        share.read_all(source, start + (rows.start * self.row_bytes()) as u64, selection)
    }

    /// Reads all its rows, which lie in `source` from `start` on.
    pub fn read_all(
        &self,
        source: &Stored,
        start: u64,
        selection: &Selection,
    ) -> Result<Table, Fault> {
        let picks = Schema::unnamed(self.width - self.lead).pick(selection, &mut Vec::new())?;
        let stored: Values = match self.element.is_narrow() {
            true => self.load::<f32>(source, start)?.into(),
            false => self.load::<f64>(source, start)?.into(),
        };
        let is_finite = either!(&stored, all => all.magnitudes().most.is_finite());
        either!(&stored, all => self.check_leads(all))?;

        let column =
            |&column: &usize| either!(&stored, all => Values::from(self.gather(all, &[column])));
        let texts = |at: &usize| super::columns::as_texts(column(at));
        let numbers = picks.numbers.iter().map(|at| column(at).into_f64()).collect();
        let ids = picks.id.as_ref().map(texts).transpose()?;
        let texts = picks.texts.iter().map(texts).collect::<Result<_, _>>()?;
        let is_whole =
            self.fortran_axes.is_none() && picks.coordinates.iter().copied().eq(0..self.width);
        let values = match is_whole {
            true => stored,
            false => either!(&stored, all => self.gather(all, &picks.coordinates).into()),
        };
        let mut table = Table { rows: self.rows, ids, numbers, texts, ..Table::of(values) };
        if !is_finite {
            let columns = [picks.coordinates, picks.numbers].concat();
            let place =
                |row, at: usize| format!("element [{}, {}]", self.first_row + row, columns[at]);
            require_finite(&mut table, selection.skip_bad_rows, &place)?;
        }
        Ok(table)
    }

    pub fn check_size(&self, available: u64) -> Result<(), Fault> {
        let claimed = self.rows as u128 * self.row_bytes() as u128;
        if claimed == u128::from(available) {
            return Ok(());
        }
        Err(Fault::new(format!(
            "the header describes {claimed} bytes of data, but the file holds {available}"
        )))
    }

    /// All elements as they are stored. Their range is taken on the way, which spares a search its pass.
    fn load<F: Float>(&self, source: &Stored, start: u64) -> Result<Points<'static, F>, Fault> {
        let (size, page_values) = (self.element.size, HUGE_PAGE / size_of::<F>());
        let mut values = Buffer::<F>::try_zeroed(self.rows * self.width)?;
        let read_page = |bytes: &mut Vec<u8>, (page, values): (usize, &mut [F])| {
            let mut offset = start + (page * page_values * size) as u64;
            let mut magnitudes = Magnitudes::NONE;
            for piece in values.chunks_mut(PIECE_VALUES) {
                if self.element.is::<F>() {
                    source.read_at(offset, piece.as_mut_bytes())?;
                } else {
                    bytes.resize(piece.len() * size, 0);
                    source.read_at(offset, bytes)?;
                    self.element.decode(bytes, size, piece);
                }
                offset += (piece.len() * size) as u64;
                magnitudes = magnitudes.union((F::compiled().magnitudes)(piece));
            }
            std::io::Result::Ok(magnitudes)
        };
        let pages = values.par_chunks_mut(page_values).enumerate().map_init(Vec::new, read_page);
        let magnitudes = pages.try_reduce(|| Magnitudes::NONE, |a, b| Ok(a.union(b)))?;
        Ok(Points::of_buffer(values, self.width).with_magnitudes(magnitudes))
    }

    fn check_leads<F: Float>(&self, stored: &Points<F>) -> Result<(), Fault> {
        let differs = |row: &[F]| row[..self.lead] != stored.row(0)[..self.lead];
        match (self.lead > 0).then(|| stored.rows().position(differs)).flatten() {
            Some(row) => Err(Fault::new(format!(
                "vector {} has another length than the first",
                self.first_row + row
            ))),
            None => Ok(()),
        }
    }

    /// These `columns`, row after row.
    fn gather<F: Float>(&self, stored: &Points<F>, columns: &[usize]) -> Points<'static, F> {
        let offset = |&column: &usize| match &self.fortran_axes {
            None => self.lead + column,
            // The last axis runs fastest in a row, but slowest in the file.
            Some(axes) => {
                let step = |(rest, at), axis| (rest / axis, at * axis + rest % axis);
                axes.iter().rev().fold((column, 0), step).1 * self.rows
            }
        };
        let offsets: Vec<_> = columns.iter().map(offset).collect();
        let step = if self.fortran_axes.is_some() { 1 } else { self.width };
        let (stored, dim) = (stored.as_slice(), columns.len().max(1));
        let mut values = Buffer::zeroed_for_threads(self.rows * columns.len());
        values.par_chunks_mut(dim).enumerate().with_min_len(1 << 10).for_each(|(row, values)| {
            values
                .iter_mut()
                .zip(&offsets)
                .for_each(|(value, at)| *value = stored[row * step + at]);
        });
        Points::of_buffer(values, dim)
    }
}
