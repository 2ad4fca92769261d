//! Results as Parquet, with the columns that they have as CSV.

use std::{io::Write, sync::Arc};

use parquet::{
    basic::{Compression, LogicalType, Repetition, Type as Physical},
    data_type::{BoolType, ByteArrayType, DataType, DoubleType, FloatType, Int64Type},
    errors::Result,
    file::{
        properties::WriterProperties,
        writer::{SerializedColumnWriter, SerializedFileWriter},
    },
    schema::types::Type,
};

use super::sheet::{Cell, Column, Sheet};

const ROW_GROUP_CELLS: usize = 1 << 22;

pub fn write(sheet: &Sheet, out: &mut (dyn Write + Send)) -> Result<()> {
    let fields = sheet.columns.iter().map(field).collect::<Result<_>>()?;
    let schema = Type::group_type_builder("result").with_fields(fields).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
    let properties = properties.set_dictionary_enabled(false).build();
    let mut file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))?;
    for rows in sheet.chunks(ROW_GROUP_CELLS) {
        let mut group = file.next_row_group()?;
        for column in &sheet.columns {
            let Some(mut writer) = group.next_column()? else { break };
            let cells = &mut sheet.lines(rows.clone()).map(&column.cell);
            macro_rules! write_as {
                ($type:ty, $variant:path) => {
                    write_cells::<$type>(
                        &mut writer,
                        &mut cells.map(|cell| match cell {
                            $variant(value) => Some(value.into()),
                            _ => None,
                        }),
                    )
                };
            }
            match column.sample {
                Cell::Bool(_) => write_as!(BoolType, Cell::Bool),
                Cell::Int(_) => write_as!(Int64Type, Cell::Int),
                Cell::F32(_) => write_as!(FloatType, Cell::F32),
                Cell::F64(_) => write_as!(DoubleType, Cell::F64),
                Cell::Text(_) | Cell::Empty => write_as!(ByteArrayType, Cell::Text),
            }?;
            writer.close()?;
        }
        group.close()?;
    }
    file.close().map(drop)
}

fn field(column: &Column) -> Result<Arc<Type>> {
    let (physical, logical) = match column.sample {
        Cell::Bool(_) => (Physical::BOOLEAN, None),
        Cell::Int(_) => (Physical::INT64, None),
        Cell::F32(_) => (Physical::FLOAT, None),
        Cell::F64(_) => (Physical::DOUBLE, None),
        Cell::Text(_) | Cell::Empty => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let field = Type::primitive_type_builder(&column.name, physical).with_logical_type(logical);
    field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
}

fn write_cells<T: DataType>(
    writer: &mut SerializedColumnWriter,
    cells: &mut dyn Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let mut levels = Vec::new();
    let values: Vec<_> =
        cells.inspect(|cell| levels.push(cell.is_some().into())).flatten().collect();
    writer.typed::<T>().write_batch(&values, Some(&levels), None).map(drop)
}
