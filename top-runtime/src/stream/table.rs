//! The distances among the sites of a swap search: computed on demand if cheap, and else stored.

use super::{family::Norm, sites::Sites};
use crate::{Result, simd::dispatch};

pub struct Table {
    /// With a norm, all of one coordinate and then all of the next. Without, a row for each center.
    values: Vec<f64>,
    len: usize,
    norm: Option<Norm>,
}

/// Some of a table's sites, laid out to be measured from many centers.
pub struct Part<'a> {
    sites: &'a [u32],
    columns: Vec<f64>,
}

impl Table {
    pub fn new(sites: &dyn Sites, rows: &[u32]) -> Result<Self> {
        let Some((points, norm)) = sites.direct() else {
            return Ok(Self { values: sites.distances(rows, rows)?, len: rows.len(), norm: None });
        };
        let column = |axis| rows.iter().map(move |&row| points.row(row as usize)[axis]);
        let values = (0..points.dim).flat_map(column).collect();
        Ok(Self { values, len: rows.len(), norm: Some(norm) })
    }

    /// The distances from all sites to one, for which `room` has space.
    pub fn row<'a>(&'a self, center: u32, room: &'a mut [f64]) -> &'a [f64] {
        let Some(norm) = self.norm else {
            return &self.values[center as usize * self.len..][..self.len];
        };
        self.measure(norm, center, &self.values, room);
        room
    }

    pub fn part<'a>(&self, sites: &'a [u32]) -> Part<'a> {
        let mut columns = Vec::new();
        for column in self.values.chunks_exact(self.len).filter(|_| self.norm.is_some()) {
            columns.extend(sites.iter().map(|&site| column[site as usize]));
        }
        Part { sites, columns }
    }

    /// The distances from the sites of `part` to one center.
    pub fn row_of(&self, part: &Part, center: u32, out: &mut [f64]) {
        let Some(norm) = self.norm else {
            let row = &self.values[center as usize * self.len..];
            return out.iter_mut().zip(part.sites).for_each(|(out, &at)| *out = row[at as usize]);
        };
        self.measure(norm, center, &part.columns, out);
    }

    /// No operation is fused or reordered, so every instruction set gives the same bits.
    fn measure(&self, norm: Norm, center: u32, columns: &[f64], out: &mut [f64]) {
        let (len, dim) = (out.len(), self.values.len() / self.len);
        let axis = |axis: usize| {
            (self.values[axis * self.len + center as usize], &columns[axis * len..][..len])
        };
        // The last two axes share a loop with the root, which is all there is to do in the plane.
        let ((x, xs), (y, ys)) = (axis(dim - 1), axis(dim.saturating_sub(2)));
        let second = f64::from(dim > 1);
        dispatch!(_simd => {
            out.fill(0.0);
            for (value, column) in (0..dim.saturating_sub(2)).map(axis) {
                for (out, other) in out.iter_mut().zip(column) {
                    *out += norm.term(other - value);
                }
            }
            for ((out, other_x), other_y) in out.iter_mut().zip(xs).zip(ys) {
                *out = norm.finish(*out + second * norm.term(other_y - y) + norm.term(other_x - x));
            }
        });
    }
}
