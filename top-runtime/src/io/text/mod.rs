//! Reads delimited text as people and spreadsheets save it.
//!
//! The first rows decide the layout. The rest passes through all threads in blocks, so that a file
//! of any length takes little more memory than its numbers.

mod blocks;
mod gather;
pub(super) mod layout;
pub(super) mod lines;
pub(super) mod mark;
pub(super) mod market;
pub(super) mod number;
mod parser;
mod plain;
pub(super) mod rows;
pub(super) mod statements;
mod words;
pub(super) mod xyz;

use blocks::Blocks;
use gather::Gather;
use layout::Layout;
use number::flag;
use parser::{Parser, Part};
use rayon::prelude::*;
use rows::{SAMPLE_ROWS, line_breaks};

use super::{
    Content, MAX_COLUMNS, Selection, Share, Table, error::Fault, input::Input, schema::Schema,
};

/// Enough for the threads to even out their work.
const BLOCKS_PER_THREAD: usize = 4;
/// One thread reads for all, and more than these would wait for it.
const MOST_BLOCKS: usize = 32;

/// Whether the selected share can be found without parsing the rest.
pub(super) fn can_share(input: &Input, selection: &Selection) -> bool {
    selection.share == Share::WHOLE
        || (input.size().is_some() && selection.content != Content::Text)
}

pub(super) fn read(input: Input, selection: &Selection) -> Result<Table, Fault> {
    read_in_batches(input, selection, usize::MAX, &mut |_| Ok(()))
}

/// Gives `deliver` a table whenever `batch` values have gathered, and returns the rest.
pub(super) fn read_in_batches(
    input: Input,
    selection: &Selection,
    batch: usize,
    deliver: &mut (dyn FnMut(Table) -> Result<(), Fault> + Send),
) -> Result<Table, Fault> {
    if selection.content == Content::Text && words::is_list(&input, selection) {
        return words::read_list(input, selection);
    }
    let (size, is_cloud) = (input.size(), input.extension == "xyz");
    let (mut blocks, mut notes) = (Blocks::new(input, selection.share), Vec::new());
    let head = blocks.head()?;
    let layout = find_layout(&head, selection, &mut notes)?;
    let (above, below) = layout.text.split_at(layout.start());
    blocks.put_back(below, above.len());

    let mut schema = Schema { names: layout.names, numeric: layout.numeric, coordinates: None };
    if is_cloud
        && schema.names.is_empty()
        && schema.numeric.starts_with(&[true; 4])
        && selection.columns.is_empty()
    {
        notes.push("took the first three columns as x, y and z".to_owned());
        schema.coordinates = Some(vec![0, 1, 2]);
    }
    let picks = schema.pick(selection, &mut notes)?;
    let parser = Parser::new(schema, picks, layout.delimiter, selection);
    let mut gather = Gather::new(&parser, notes, line_breaks(above.as_bytes()), size, batch);

    // While one wave of blocks is parsed, the other is gathered and filled again.
    let wave = (BLOCKS_PER_THREAD * rayon::current_num_threads()).min(MOST_BLOCKS);
    let [mut parsed, mut filled] =
        [(); 2].map(|()| Vec::from_iter((0..wave).map(|_| Slot::default())));
    loop {
        let mark = gather.mark;
        let turn_over = || {
            for Slot { block, part } in parsed.iter_mut().filter(|slot| !slot.block.is_empty()) {
                gather.push(block, part)?.map_or(Ok(()), &mut *deliver)?;
            }
            parsed.iter_mut().try_for_each(|slot| {
                blocks.next(parser.delimiter, &mut slot.block, &mut |rows| gather.pass_over(rows))
            })
        };
        let parse = || {
            let slots = filled.par_iter_mut().filter(|slot| !slot.block.is_empty());
            slots.for_each(|Slot { block, part }| parser.parse(block, mark, part));
        };
        rayon::join(turn_over, parse).0?;
        std::mem::swap(&mut parsed, &mut filled);
        if parsed[0].block.is_empty() && filled[0].block.is_empty() {
            return gather.finish(selection.share.is_last());
        }
    }
}

#[derive(Default)]
struct Slot {
    block: Vec<u8>,
    part: Part,
}

fn find_layout<'a>(
    text: &'a str,
    selection: &Selection,
    notes: &mut Vec<String>,
) -> Result<Layout<'a>, Fault> {
    let layout = match selection.content {
        Content::Text => words::layout(text, selection, notes)?,
        Content::Column => {
            let mut layout = Layout::find(text, notes).or_else(|fault| {
                let layout = words::layout(text, selection, notes).ok();
                layout.filter(|layout| layout.numeric.contains(&true)).ok_or(fault)
            })?;
            let rows: Vec<_> = layout.rows().take(SAMPLE_ROWS).collect();
            for (column, numeric) in layout.numeric.iter_mut().enumerate() {
                *numeric |= rows.iter().all(|row| flag(row.cell(column)).is_some());
            }
            layout
        }
        _ => Layout::find(text, notes)?,
    };
    match layout.width() {
        ..=MAX_COLUMNS => Ok(layout),
        width => {
            Err(Fault::new(format!("the table has {width} columns; the limit is {MAX_COLUMNS}")))
        }
    }
}
