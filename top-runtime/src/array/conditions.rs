//! The parts of a `where`, in the forms that [`Where`](crate::Where) takes.

use super::{Array, block::Block};
use crate::{PairBlock, Result};

/// Whether a column holds, for each row.
pub fn mask(column: Array) -> Result<Vec<bool>> {
    column.into_column()
}

/// For each row, a key that is equal just where the numbers are.
pub fn keys(column: Array) -> Result<Vec<u64>> {
    // Adding 0 makes -0 into 0.
    Ok(column.into_column::<f64>()?.into_iter().map(|value| (value + 0.0).to_bits()).collect())
}

/// Whether a column over streamed queries and targets holds, for a block of pairs.
pub fn test(
    column: Array<'static>,
) -> impl Fn(&[u32], &[u32], &mut [bool]) -> Result<()> + Send + Sync + 'static {
    move |query, target, keep| {
        let pairs = PairBlock { query, target, distance: &[], delta: &[] };
        let values = column.view(Block::of_pairs(&pairs), 1)?;
        keep.iter_mut().zip(&*values).for_each(|(keep, &value)| *keep = value != 0.0);
        Ok(())
    }
}
