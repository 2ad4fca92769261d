//! The rows and coordinates of an array, and the errors for arrays that do not fit together.

use std::borrow::Cow;

use super::Array;
use crate::cluster::{Shard, not_distributed};
use crate::{Error, Float, Points, Result, error::require};

/// What an error calls an array: the variable that its rows come from. A literal costs no allocation.
pub(super) type Name = Cow<'static, str>;

#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub name: Name,
    pub extent: Extent,
    /// The coordinates in a row of points. A column has none, and repeats along the row instead.
    pub dim: Option<usize>,
    /// On a cluster, the set whose shard the rows come from. The box keeps arrays cheap to move.
    pub shard: Option<Box<Shard>>,
    /// Whether the values are row numbers that all lie in this process's shard.
    pub names_own_rows: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Extent {
    /// One row, which stands for as many as are needed.
    Repeated,
    Rows(usize),
    /// A row for each pair that passes by.
    Streamed,
}

impl Shape {
    pub const SCALAR: Self = Self {
        name: Name::Borrowed("a number"),
        extent: Extent::Repeated,
        dim: None,
        shard: None,
        names_own_rows: false,
    };

    #[inline]
    pub fn new(name: impl Into<Name>, extent: Extent, dim: Option<usize>) -> Self {
        Self { name: name.into(), extent, dim, shard: None, names_own_rows: false }
    }

    pub fn of_points<F: Float>(name: impl Into<Name>, points: &Points<F>) -> Self {
        Self::new(name, Extent::Rows(points.len()), Some(points.dim())).in_shard(points.shard())
    }

    pub fn streamed(dim: Option<usize>) -> Self {
        Self::new("the pairs", Extent::Streamed, dim)
    }

    #[inline]
    pub fn in_shard(self, shard: Option<&Shard>) -> Self {
        match shard {
            Some(shard) => Self { shard: Some(Box::new(shard.clone())), ..self },
            None => self,
        }
    }

    /// Fails if the rows are a shard, saying what `needs` all of them.
    #[inline]
    pub fn require_whole(&self, needs: &str) -> Result<()> {
        match self.shard {
            Some(_) => Err(not_distributed(&format!("{needs} needs all rows of `{}`", self.name))),
            None => Ok(()),
        }
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.dim.unwrap_or(1)
    }

    #[inline]
    pub fn rows(&self) -> Result<usize> {
        match self.extent {
            Extent::Repeated => Ok(1),
            Extent::Rows(rows) => Ok(rows),
            Extent::Streamed => {
                Err(Error::Invalid("only `reduce_pairs` can read streamed pairs".into()))
            }
        }
    }

    /// The shape of what combines `arrays` row by row.
    pub fn shared(arrays: &[Array]) -> Result<Self> {
        Self::shared_by(arrays.iter().map(|array| &array.shape))
    }

    pub fn shared_by<'s>(mut shapes: impl Iterator<Item = &'s Self> + Clone) -> Result<Self> {
        let long = shapes.clone().find(|shape| shape.extent != Extent::Repeated);
        let wide = shapes.clone().find(|shape| shape.dim.is_some());
        let scalar = &Self::SCALAR;
        let (long, wide) = (long.or(wide).unwrap_or(scalar), wide.unwrap_or(scalar));
        for shape in shapes.clone() {
            if shape.extent != Extent::Repeated {
                long.require_rows_of(shape)?;
            }
            wide.require_dim_of(shape)?;
        }
        let shard = shapes.find_map(|shape| shape.shard.as_deref());
        Ok(Self::new(long.name.clone(), long.extent, wide.dim).in_shard(shard))
    }

    pub fn require_rows_of(&self, other: &Self) -> Result<()> {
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

    #[inline]
    pub fn require_dim_of(&self, other: &Self) -> Result<()> {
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
