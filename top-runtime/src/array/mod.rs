//! The meaning of the `.top` language's expressions. Emitted code and `topc run` both call this.
//!
//! An [`Array`] is lazy: it is a recipe that gives any block of its rows as `f64`. Arithmetic and
//! row selection only compose recipes, so nothing between an input and a result is stored, and the
//! same recipe can run over the pairs that pass through a search.
//!
//! ```
//! use top_runtime::Points;
//! use top_runtime::array::{self, Array};
//!
//! let data = Points::from(vec![[1.0f32, 2.0], [3.0, 4.0]]);
//! let inputs = [Array::points("data", &data), Array::column("scale", &[10.0, 100.0])];
//! let scaled = array::map(inputs, |[x, scale]| x * scale)?.into_points::<f32>()?;
//! assert_eq!(scaled.as_slice(), [10.0, 20.0, 300.0, 400.0]);
//! # Ok::<(), top_runtime::Error>(())
//! ```

mod centers;
mod conditions;
mod formula;
mod items;
mod library;
mod metric;
mod order;
mod pairs;
mod radial;
mod record;
mod reduce;
mod rows;
mod source;
mod store;
mod total;
mod zipped;

pub use centers::{Medoids, Summary, coreset, kmedian_seeds, kmedoid_seeds, medians, medoids};
pub use conditions::{keys, mask, test};
pub use formula::{dot, map, map_blocks, vectorized};
pub use items::{List, codes, join, lowercase, take, trim};
pub use library::{Rounds, components, int, kmeans_seeds, size};
pub use metric::{Distances, across, coordinate, formula, norm, per_coordinate, spread};
pub use pairs::{Per, reduce_by_target, reduce_pairs};
pub use radial::{reduce_deltas, reduce_radial};
pub use record::Table;
pub use reduce::{Groups, Reduced, Reduction, reduce};
pub use rows::{beside, concat, filter, select, tie};
pub use source::Element;
pub use store::stored;
pub(crate) use zipped::Zipped;

pub use crate::rigid::rigid_fit;
use std::borrow::Cow;

use crate::{
    Error, PairBlock, Result, Totals,
    cluster::{Shard, not_distributed},
    error::require,
};

/// A column, or rows of points, that is computed only when it is stored or reduced.
#[must_use = "an array computes nothing until it is stored or reduced"]
pub struct Array<'a> {
    shape: Shape,
    source: Box<dyn Source + 'a>,
}

#[derive(Clone, Debug)]
struct Shape {
    /// What an error calls the array: the variable that its rows come from.
    name: String,
    extent: Extent,
    /// The coordinates in a row of points. A column has none, and repeats along the row instead.
    dim: Option<usize>,
    /// On a cluster, the set whose shard the rows come from.
    shard: Option<Shard>,
    /// Whether the values are row numbers that all lie in this process's shard.
    names_own_rows: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Extent {
    /// One row, which stands for as many as are needed.
    Repeated,
    Rows(usize),
    /// A row for each pair that passes by.
    Streamed,
}

/// The rows that are asked for.
#[derive(Clone, Copy)]
struct Block<'b> {
    rows: Rows<'b>,
    /// The pairs that the rows of a streamed array are positions in.
    pairs: Option<&'b PairBlock<'b>>,
    /// Or just their squared distances, in a radial sum.
    squares: &'b [f64],
    /// Or the coordinates of one query and of its targets, in the formula of a metric.
    ends: [&'b [f64]; 2],
}

#[derive(Clone, Copy)]
enum Rows<'b> {
    /// Consecutive rows, which stored arrays copy whole.
    Run {
        first: usize,
        len: usize,
    },
    Picked(&'b [usize]),
}

impl<'b> Block<'b> {
    fn run(first: usize, len: usize) -> Self {
        Self { rows: Rows::Run { first, len }, pairs: None, squares: &[], ends: [&[]; 2] }
    }

    fn picked(rows: &'b [usize]) -> Self {
        Self { rows: Rows::Picked(rows), ..Self::run(0, 0) }
    }

    fn len(&self) -> usize {
        match self.rows {
            Rows::Run { len, .. } => len,
            Rows::Picked(rows) => rows.len(),
        }
    }

    fn row_numbers(&self) -> Cow<'b, [usize]> {
        match self.rows {
            Rows::Run { first, len } => (first..first + len).collect(),
            Rows::Picked(rows) => rows.into(),
        }
    }
}

trait Source: Send + Sync {
    /// Writes the block's rows to `out`, one after another.
    fn fill(&self, block: Block, out: &mut [f64]) -> Result<()>;

    /// The block's rows, if they lie somewhere just as [`fill`](Self::fill) would write them.
    fn lend<'s>(&'s self, _block: Block<'s>) -> Option<&'s [f64]> {
        None
    }

    /// The block's values as row numbers, if they are stored as such.
    fn row_numbers(&self, _block: Block) -> Option<Vec<usize>> {
        None
    }

    /// The grouped totals, if the values are stored in a way that needs no copy for them.
    fn totals(&self, _groups: Option<&[u32]>, _count: usize) -> Option<Result<Totals>> {
        None
    }
}

struct Computed<F>(F);

impl<F: Fn(Block, &mut [f64]) -> Result<()> + Send + Sync> Source for Computed<F> {
    fn fill(&self, block: Block, out: &mut [f64]) -> Result<()> {
        self.0(block, out)
    }
}

impl<'a> Array<'a> {
    fn new(
        shape: Shape,
        fill: impl Fn(Block, &mut [f64]) -> Result<()> + Send + Sync + 'a,
    ) -> Self {
        Self { shape, source: Box::new(Computed(fill)) }
    }

    /// The block's rows at `width`, which repeats each value of a column along its row.
    fn load(&self, block: Block, width: usize) -> Result<Vec<f64>> {
        let rows = block.len();
        let own = self.shape.width();
        if own == 1 && rows > 0 && self.shape.extent == Extent::Repeated {
            let mut value = [0.0];
            self.source.fill(Block::run(0, 1), &mut value[..])?;
            return Ok(vec![value[0]; rows * width]);
        }
        let mut values = vec![0.0; rows * width];
        self.source.fill(block, &mut values[..rows * own])?;
        if own < width {
            for row in (0..rows).rev() {
                let value = values[row];
                values[row * width..][..width].fill(value);
            }
        }
        Ok(values)
    }

    /// Like [`load`](Self::load), without a copy where none is needed.
    fn view<'s>(&'s self, block: Block<'s>, width: usize) -> Result<Cow<'s, [f64]>> {
        match self.source.lend(block).filter(|_| self.shape.width() == width) {
            Some(values) => Ok(values.into()),
            None => self.load(block, width).map(Cow::Owned),
        }
    }

    /// The same values, with a repeated row made into as many rows as `shape` has.
    fn stretched(mut self, shape: &Shape) -> Self {
        self.shape.extent = shape.extent;
        self
    }
}

impl Shape {
    fn new(name: &str, extent: Extent, dim: Option<usize>) -> Self {
        Self { name: name.to_owned(), extent, dim, shard: None, names_own_rows: false }
    }

    fn in_shard(self, shard: Option<&Shard>) -> Self {
        Self { shard: shard.cloned(), ..self }
    }

    /// Fails if the rows are a shard, saying what `needs` all of them.
    fn require_whole(&self, needs: &str) -> Result<()> {
        match self.shard {
            Some(_) => Err(not_distributed(&format!("{needs} needs all rows of `{}`", self.name))),
            None => Ok(()),
        }
    }

    fn width(&self) -> usize {
        self.dim.unwrap_or(1)
    }

    fn rows(&self) -> Result<usize> {
        match self.extent {
            Extent::Repeated => Ok(1),
            Extent::Rows(rows) => Ok(rows),
            Extent::Streamed => {
                Err(Error::Invalid("only `reduce_pairs` can read streamed pairs".into()))
            }
        }
    }

    /// The shape of what combines `arrays` row by row.
    fn shared<'b, 'a: 'b>(arrays: impl IntoIterator<Item = &'b Array<'a>>) -> Result<Self> {
        let shapes: Vec<_> = arrays.into_iter().map(|array| &array.shape).collect();
        let scalar = Self::new("a number", Extent::Repeated, None);
        let long = shapes.iter().find(|shape| shape.extent != Extent::Repeated);
        let wide = shapes.iter().find(|shape| shape.dim.is_some());
        let (long, wide) = (long.or(wide).map_or(&scalar, |s| s), wide.map_or(&scalar, |s| s));
        for shape in &shapes {
            if shape.extent != Extent::Repeated {
                long.require_rows_of(shape)?;
            }
            wide.require_dim_of(shape)?;
        }
        let shard = shapes.iter().find_map(|shape| shape.shard.clone());
        Ok(Self { dim: wide.dim, shard, names_own_rows: false, ..long.clone() })
    }

    fn require_rows_of(&self, other: &Self) -> Result<()> {
        if self.extent == other.extent {
            return Ok(());
        }
        let (own, others) = (self.rows()?, other.rows()?);
        require!(
            own == others,
            "`{}` has {own} rows, but `{}` has {others}",
            self.name,
            other.name
        );
        Ok(())
    }

    fn require_dim_of(&self, other: &Self) -> Result<()> {
        let (Some(own), Some(others)) = (self.dim, other.dim) else { return Ok(()) };
        require!(
            own == others,
            "`{}` has {own} coordinates, but `{}` has {others}",
            self.name,
            other.name
        );
        Ok(())
    }
}
