//! Arithmetic on points of up to three coordinates.

use crate::{Float, Points};

/// A point or direction. Coordinates that its space lacks are 0.
pub type Vector = [f64; 3];

#[inline(always)]
pub fn padded<F: Float>(point: &[F]) -> Vector {
    let at = |axis: usize| point.get(axis).map_or(0.0, |value| value.to_f64());
    [at(0), at(1), at(2)]
}

/// Looks up the rows of a set as vectors, with all that they share worked out beforehand.
#[inline(always)]
pub fn lookup<'a, F: Float>(set: &'a Points<F>) -> impl Fn(u32) -> Vector + Copy + Sync + 'a {
    let (values, dim) = (set.as_slice(), set.dim());
    let rows = if dim == 3 { values.as_chunks::<3>().0 } else { &[] };
    #[inline(always)]
    move |row| match rows.get(row as usize) {
        Some(point) => padded(point),
        None => padded(&values[row as usize * dim..][..dim]),
    }
}

#[inline(always)]
pub fn plus(a: Vector, b: Vector) -> Vector {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

#[inline(always)]
pub fn minus(a: Vector, b: Vector) -> Vector {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
pub fn scaled(a: Vector, factor: f64) -> Vector {
    [a[0] * factor, a[1] * factor, a[2] * factor]
}

#[inline(always)]
pub fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
pub fn length(a: Vector) -> f64 {
    dot(a, a).sqrt()
}

pub fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}
