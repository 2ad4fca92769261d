//! The meaning of the `.top` language's expressions. Emitted code and `topc run` both call this.
//!
//! Only [`Table`], which a problem may return, is meant for code written by hand. The rest is hidden
//! from this reference.

mod block;
mod centers;
mod conditions;
mod element;
mod extreme;
mod formula;
mod fused;
mod items;
mod kept;
mod library;
mod metric;
mod order;
mod pairs;
mod radial;
mod record;
mod reduce;
mod reduced;
mod rows;
mod shape;
mod source;
mod store;
mod total;
mod zipped;

pub use record::Table;
pub(crate) use zipped::Zipped;
#[doc(hidden)]
pub use {
    crate::rigid::rigid_fit,
    block::View,
    centers::{Medoids, Summary, coreset, kmedian_seeds, kmedoid_seeds, medians, medoids},
    conditions::{keys, mask, test},
    element::Element,
    formula::{dot, map, map_blocks, vectorized},
    fused::{Per, reduce_by_target, reduce_pairs, shared},
    items::{List, codes, join, lowercase, take, trim},
    library::{Rounds, components, int, kmeans_seeds, size},
    metric::{Distances, across, coordinate, formula, norm, per_coordinate, spread},
    pairs::gaps,
    radial::{reduce_deltas, reduce_radial},
    reduce::{Groups, Reduction, reduce},
    reduced::Reduced,
    rows::{beside, concat, filter, select, tie},
    store::stored,
};

use shape::{Extent, Name, Shape};
use source::Source;

/// A column, or rows of points, that is computed only when it is stored or reduced.
///
/// It is a recipe that gives any block of its rows as `f64`. Arithmetic and row selection only
/// compose recipes, so nothing between an input and a result is stored, and the same recipe can run
/// over the pairs that pass through a search.
///
/// ```
/// use top_runtime::Points;
/// use top_runtime::array::{self, Array};
///
/// let data = Points::from(vec![[1.0f32, 2.0], [3.0, 4.0]]);
/// let inputs = [Array::points("data", &data), Array::column("scale", &[10.0, 100.0])];
/// let scaled = array::map(inputs, |[x, scale]| x * scale)?.into_points::<f32>()?;
/// assert_eq!(scaled.as_slice(), [10.0, 20.0, 300.0, 400.0]);
/// # Ok::<(), top_runtime::Error>(())
/// ```
#[doc(hidden)]
#[must_use = "an array computes nothing until it is stored or reduced"]
pub struct Array<'a> {
    shape: Shape,
    source: Source<'a>,
}

impl Array<'_> {
    /// The same values, with a repeated row made into as many rows as `shape` has.
    fn stretched(mut self, shape: &Shape) -> Self {
        self.shape.extent = shape.extent;
        self
    }

    /// The same values, for a second reader.
    fn borrowed(&self) -> Array<'_> {
        Array::new(self.shape.clone(), |block, out| self.fill(block, out))
    }
}
