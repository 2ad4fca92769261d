//! Guards files whose rows go together against losing different rows.

use top_lang::Error;
use top_lang::program::{Constraint, Program};

use super::inputs::Set;
use super::{Result, note};

/// Two equally long files may be unrelated, or may be combined row by row, as under `paired`.
pub fn check_in_step(program: &Program, sets: &[Set]) -> Result<()> {
    let names = program[program.entry].inputs().map(|input| &input.name);
    let skipping: Vec<_> =
        names.zip(sets).filter_map(|(name, set)| Some((name, set.kept.as_ref()?))).collect();
    let mut pairs = skipping.iter().flat_map(|a| skipping.iter().map(move |b| (a, b)));
    let Some(((a, _), (b, _))) = pairs.find(|((_, a), (_, b))| a.1 == b.1 && a.0 != b.0) else {
        return Ok(());
    };
    let cause = format!("`{a}` and `{b}` lost different rows, so their rows no longer go together");
    let tuples = program.reachable([program.entry]).into_iter().flat_map(|(_, p)| &p.tuple);
    if tuples.flat_map(|tuple| &tuple.constraints).any(|c| c.kind == Constraint::Paired) {
        return Err(Error::plain(format!("{cause}; remove the bad rows from both files")));
    }
    note(&cause);
    Ok(())
}
