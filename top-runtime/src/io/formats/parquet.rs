//! Parquet: columns of numbers or text, and lists of numbers such as embeddings.

use half::f16;
use parquet::{
    basic::{ConvertedType as Converted, LogicalType, Type},
    column::reader::get_typed_column_reader,
    data_type::{
        BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
        Int64Type,
    },
    file::reader::{FileReader, SerializedFileReader},
    schema::types::{ColumnDescPtr, ColumnDescriptor},
};

use super::guard::guarded;
use crate::io::{
    Content, Selection, Table, Values,
    binary::{
        columns::{self, Columns, as_texts},
        element::exact,
    },
    error::{Fault, quoted},
    schema::Schema,
};

/// Rows are decoded this many at a time, so that a false count sets nothing aside.
const PIECE_ROWS: usize = 1 << 12;

struct File {
    reader: SerializedFileReader<bytes::Bytes>,
    columns: Vec<ColumnDescPtr>,
}

pub fn read(bytes: Vec<u8>, selection: &Selection) -> Result<Table, Fault> {
    let size = bytes.len() as i64;
    let reader = guarded("Parquet", || SerializedFileReader::new(bytes.into()))?;
    let chunks = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
    let mut places = chunks.flat_map(|c| {
        [c.data_page_offset(), c.dictionary_page_offset().unwrap_or(0), c.compressed_size()]
    });
    if !places.all(|place| (0..=size).contains(&place)) {
        return Err(Fault::new("the footer describes more data than the file holds"));
    }
    let columns = reader.metadata().file_metadata().schema_descr().columns().to_vec();
    let is_numeric = |column: &ColumnDescPtr| match column.physical_type() {
        Type::BOOLEAN => selection.content == Content::Column,
        _ => holds_numbers(column),
    };
    let numeric: Vec<_> = columns.iter().map(is_numeric).collect();
    let lists: Vec<_> =
        (0..columns.len()).filter(|&at| numeric[at] && columns[at].max_rep_level() > 0).collect();
    let names = columns.iter().map(|column| name(column)).collect();
    let schema = Schema { names, numeric, coordinates: (lists.len() == 1).then(|| lists.clone()) };
    let is_open = selection.columns.is_empty() && selection.content != Content::Text;
    if is_open && lists.len() > 1 {
        return Err(Fault::new("several columns hold lists; pick one with `--columns`"));
    }
    let mut table = columns::read(&schema, &File { reader, columns }, selection)?;
    let list = lists.first().filter(|_| is_open && schema.names.len() > 1);
    table.notes.extend(
        list.map(|&list| format!("took the lists in column {} as the points", schema.title(list))),
    );
    Ok(table)
}

/// A list is named by its root, and the field of a struct by its whole path.
fn name(column: &ColumnDescriptor) -> String {
    let path = column.path();
    if column.max_rep_level() > 0 { path.parts()[0].clone() } else { path.string() }
}

fn holds_numbers(column: &ColumnDescriptor) -> bool {
    let is_plain = match column.logical_type_ref() {
        Some(logical) => matches!(logical, LogicalType::Integer(_)),
        None => {
            column.converted_type() == Converted::NONE
                || column.converted_type().to_string().contains("INT_")
        }
    };
    let is_number = match column.physical_type() {
        Type::BOOLEAN | Type::FLOAT | Type::DOUBLE => true,
        Type::INT32 | Type::INT64 => is_plain || is_decimal(column),
        Type::FIXED_LEN_BYTE_ARRAY => {
            is_half(column) || (is_decimal(column) && column.type_length() <= 16)
        }
        _ => false,
    };
    is_number && column.max_rep_level() <= 1
}

fn is_decimal(column: &ColumnDescriptor) -> bool {
    column.converted_type() == Converted::DECIMAL
}

fn is_short(column: &ColumnDescriptor) -> bool {
    use Converted::{INT_8, INT_16, UINT_8, UINT_16};
    matches!(column.converted_type(), INT_8 | INT_16 | UINT_8 | UINT_16)
}

fn is_half(column: &ColumnDescriptor) -> bool {
    column.logical_type_ref() == Some(&LogicalType::Float16)
}

impl File {
    fn fault(&self, column: usize, cause: &str) -> Fault {
        Fault::new(format!("column {} {cause}", quoted(&name(&self.columns[column]))))
    }

    /// The cells of a column, row after row, and how many each row has.
    fn cells<T: DataType, C: Clone>(
        &self,
        column: usize,
        missing: C,
        convert: &dyn Fn(&T::T) -> C,
    ) -> Result<(Vec<C>, usize), Fault> {
        let descriptor = &self.columns[column];
        let (mut cells, mut lengths) = (Vec::new(), Vec::<usize>::new());
        let (mut defined, mut repeated, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for group in 0..self.reader.num_row_groups() {
            let open = || self.reader.get_row_group(group)?.get_column_reader(column);
            let mut reader = get_typed_column_reader::<T>(guarded("Parquet", open)?);
            loop {
                let read = || {
                    reader.read_records(
                        PIECE_ROWS,
                        Some(&mut defined),
                        Some(&mut repeated),
                        &mut values,
                    )
                };
                let (_, _, levels @ 1..) = guarded("Parquet", read)? else { break };
                cells.try_reserve(levels).map_err(std::io::Error::from)?;
                let mut present = values.iter().map(convert);
                for at in 0..levels {
                    let level = defined.get(at).copied().unwrap_or(0);
                    lengths.extend((repeated.get(at) == Some(&0)).then_some(0));
                    // Below this level the list itself is missing or empty.
                    if level >= descriptor.repeated_ancestor_def_level() {
                        let value = (level == descriptor.max_def_level()).then(|| present.next());
                        cells.push(value.flatten().unwrap_or_else(|| missing.clone()));
                        lengths.last_mut().into_iter().for_each(|length| *length += 1);
                    }
                }
                defined.clear();
                repeated.clear();
                values.clear();
            }
        }
        let dim = lengths.iter().copied().find(|&length| length > 0).unwrap_or(1);
        if let Some(row) = lengths.iter().position(|length| ![0, dim].contains(length)) {
            return Err(self.fault(
                column,
                &format!("has lists of {dim} values, but {} in row {row}", lengths[row]),
            ));
        }
        if lengths.contains(&0) {
            let mut present = std::mem::take(&mut cells).into_iter();
            cells.try_reserve(lengths.len().saturating_mul(dim)).map_err(std::io::Error::from)?;
            for length in lengths {
                cells.extend(
                    present
                        .by_ref()
                        .take(length)
                        .chain(std::iter::repeat(missing.clone()))
                        .take(dim),
                );
            }
        }
        Ok((cells, dim))
    }

    fn narrow<T: DataType>(
        &self,
        column: usize,
        convert: &dyn Fn(&T::T) -> f32,
    ) -> Result<Values, Fault> {
        self.cells::<T, _>(column, f32::NAN, convert).map(|(cells, dim)| Values::of(cells, dim))
    }

    /// A column of integers or decimals, with each stored integer converted.
    fn integers<C: Clone>(
        &self,
        column: usize,
        missing: C,
        convert: &dyn Fn(i128) -> C,
    ) -> Result<(Vec<C>, usize), Fault> {
        let descriptor = &self.columns[column];
        let is_unsigned =
            [Converted::UINT_32, Converted::UINT_64].contains(&descriptor.converted_type());
        match descriptor.physical_type() {
            Type::INT32 => self.cells::<Int32Type, _>(column, missing, &|&x| {
                convert(if is_unsigned { x.cast_unsigned().into() } else { x.into() })
            }),
            Type::INT64 => self.cells::<Int64Type, _>(column, missing, &|&x| {
                convert(if is_unsigned { x.cast_unsigned().into() } else { x.into() })
            }),
            _ => self.cells::<FixedLenByteArrayType, _>(column, missing, &|bytes| {
                let sign = -i128::from(bytes.data().first() >= Some(&0x80));
                convert(bytes.data().iter().fold(sign, |high, &byte| high << 8 | i128::from(byte)))
            }),
        }
    }
}

impl Columns for File {
    fn numbers(&self, column: usize) -> Result<Values, Fault> {
        let descriptor = &self.columns[column];
        let wide = |(cells, dim): (Vec<f64>, _)| Values::of(cells, dim);
        match descriptor.physical_type() {
            _ if !holds_numbers(descriptor) => Err(self.fault(column, "holds no numbers")),
            Type::BOOLEAN => self.narrow::<BoolType>(column, &|&x| x.into()),
            Type::FLOAT => self.narrow::<FloatType>(column, &|&x| x),
            Type::DOUBLE => self.cells::<DoubleType, _>(column, f64::NAN, &|&x| x).map(wide),
            _ if is_half(descriptor) => self.narrow::<FixedLenByteArrayType>(column, &|bytes| {
                bytes
                    .data()
                    .first_chunk()
                    .map_or(f32::NAN, |&bytes| f16::from_le_bytes(bytes).into())
            }),
            _ if is_decimal(descriptor) => {
                // Through text, so that it is rounded once, as in a CSV file.
                let decimal =
                    |x| format!("{x}e-{}", descriptor.type_scale()).parse().unwrap_or(f64::NAN);
                self.integers(column, f64::NAN, &decimal).map(wide)
            }
            Type::INT32 if is_short(descriptor) => self.narrow::<Int32Type>(column, &|&x| x as f32),
            _ => self.integers(column, f64::NAN, &exact).map(wide),
        }
    }

    fn texts(&self, column: usize) -> Result<Vec<String>, Fault> {
        let descriptor = &self.columns[column];
        let (texts, _) = match descriptor.physical_type() {
            _ if descriptor.max_rep_level() > 0 => {
                return Err(self.fault(column, "holds lists, not texts"));
            }
            Type::BYTE_ARRAY => {
                self.cells::<ByteArrayType, _>(column, Some(String::new()), &|bytes| {
                    bytes.as_utf8().ok().map(str::to_owned)
                })?
            }
            Type::INT32 | Type::INT64 if holds_numbers(descriptor) && !is_decimal(descriptor) => {
                self.integers(column, Some(String::new()), &|x| Some(x.to_string()))?
            }
            _ => return as_texts(self.numbers(column)?),
        };
        texts
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| self.fault(column, "is not UTF-8 text"))
    }
}
