//! Arrays that are read side by side, a block at a time.

use super::block::{BLOCK_VALUES, Block, map_runs};
use super::{Array, Extent, Shape};
use crate::{Result, cluster::Shard, error::require};

/// The rows that make it worth waking another thread.
const ROWS_PER_TASK: usize = 4096;

/// Arrays with the same rows, at one width.
pub(crate) struct Zipped<'a> {
    arrays: Vec<Array<'a>>,
    shape: Shape,
    len: usize,
}

impl<'a> Zipped<'a> {
    pub fn new(arrays: Vec<Array<'a>>) -> Result<Self> {
        let shape = Shape::shared(&arrays)?;
        Ok(Self { len: shape.rows()?, arrays, shape })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn shard(&self) -> Option<&Shard> {
        self.shape.shard.as_deref()
    }

    pub fn width(&self) -> usize {
        self.shape.width()
    }

    /// The values of another array, which must be a column with the same rows.
    pub fn column(&self, column: Array) -> Result<Vec<f64>> {
        require!(column.shape.dim.is_none(), "`{}` must be a column", column.shape.name);
        if column.shape.extent != Extent::Repeated {
            self.shape.require_rows_of(&column.shape)?;
        }
        column.stretched(&self.shape).into_column()
    }

    /// One row of each array.
    pub fn row(&self, row: usize) -> Result<Vec<Vec<f64>>> {
        self.load(Block::run(row..row + 1))
    }

    /// What `read` makes of each block, given its first row and its values of each array.
    pub fn map_blocks<T: Send>(
        &self,
        read: impl Fn(usize, &[Vec<f64>]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let rows = BLOCK_VALUES.div_ceil(self.width());
        map_runs(self.len, rows, ROWS_PER_TASK / rows, |rows| {
            Ok(read(rows.start, &self.load(Block::run(rows))?))
        })
    }

    fn load(&self, block: Block) -> Result<Vec<Vec<f64>>> {
        let load = |array: &Array| {
            let mut values = vec![0.0; block.len() * self.width()];
            array.fill_at(block, self.width(), &mut values).map(|()| values)
        };
        self.arrays.iter().map(load).collect()
    }
}
