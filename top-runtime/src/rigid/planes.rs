//! The point-to-plane fit.
//!
//! The residual n · (R p + t − q) is linear in the twelve entries of R and t, so the sum of its
//! squares is a quadratic form in those and a constant. One pass over the matches gives the form,
//! and Gauss-Newton steps then minimize it over rigid motions without reading a point again.

use std::array::from_fn;

use super::{
    DEGENERATE,
    eigen::{Matrix, eigen},
    fit::{Match, Matches, Motion, rotation},
};
use crate::{
    Error, Result,
    vector::{Vector, cross, dot, length, padded, plus, scaled},
};

/// The columns of R, then t, then the constant.
const TERMS: usize = 13;
const MAX_STEPS: usize = 32;
/// A turn of fewer radians is lost in rounding.
const SETTLED: f64 = 1e-14;

/// The best motion near `motion`.
pub fn refine(matches: &Matches, mut motion: Motion) -> Result<Motion> {
    let form = matches.moments(|Match { from, onto, normal }| {
        [terms(from.map(|along| scaled(normal, along)), normal, -dot(normal, onto)); 2]
    })?;
    for _ in 0..MAX_STEPS {
        let why = "the matched planes let the points slide or spin, as one flat wall does";
        let [x, y, z, slide @ ..] =
            step(&form, &motion, matches.dim()).ok_or(Error::Degenerate(why))?;
        let turn = rotation([2.0, x, y, z]);
        motion = Motion {
            rotation: turn.map(|row| columns(&motion).map(|column| dot(row, column))),
            translation: plus(motion.translation, slide),
        };
        if length([x, y, z]) < SETTLED {
            break;
        }
    }
    Ok(motion)
}

#[inline(always)]
fn terms([a, b, c]: Matrix<3>, t: Vector, constant: f64) -> [f64; TERMS] {
    [a[0], a[1], a[2], b[0], b[1], b[2], c[0], c[1], c[2], t[0], t[1], t[2], constant]
}

fn columns(motion: &Motion) -> Matrix<3> {
    from_fn(|column| motion.rotation.map(|row| row[column]))
}

/// The turn about each axis and the slide along it that minimize the linearized form.
fn step(form: &Matrix<TERMS>, motion: &Motion, dim: usize) -> Option<[f64; 6]> {
    let product = |a: &[f64; TERMS], b: &[f64; TERMS]| -> f64 {
        let row = |row: &[f64; TERMS]| row.iter().zip(b).map(|(entry, b)| entry * b).sum::<f64>();
        form.iter().zip(a).map(|(entries, a)| a * row(entries)).sum()
    };
    let unit = |axis| from_fn(|at| f64::from(at == axis));
    let derivatives: [_; 6] = from_fn(|way| match way {
        0..3 => terms(columns(motion).map(|column| cross(unit(way), column)), [0.0; 3], 0.0),
        _ => terms([[0.0; 3]; 3], unit(way - 3), 0.0),
    });
    let curvature: Matrix<6> = derivatives.map(|a| derivatives.map(|b| product(&a, &b)));

    // Turns and slides have different units, so each kind is scaled to a total curvature of 1. The
    // ways that leave a plane have none, and are held by giving them some.
    let diagonal: [f64; 6] = from_fn(|way| curvature[way][way]);
    let scales = [0, 3].map(|kind| dot(padded(&diagonal[kind..]), [1.0; 3]).sqrt().recip());
    let is_held = |way| dim == 2 && matches!(way, 0 | 1 | 5);
    let scale = |way: usize| if is_held(way) { 0.0 } else { scales[way / 3] };
    let entry = |i: usize, j: usize| {
        curvature[i][j] * scale(i) * scale(j) + f64::from(i == j && is_held(i))
    };
    let axes = eigen::<6>(from_fn(|i| from_fn(|j| entry(i, j))));
    if !axes.iter().all(|&(value, _)| value > DEGENERATE) {
        return None;
    }
    let present = terms(columns(motion), motion.translation, 1.0);
    let slope: [f64; 6] = from_fn(|way| scale(way) * product(&derivatives[way], &present));
    let descent =
        axes.map(|(value, axis)| -(0..6).map(|way| axis[way] * slope[way]).sum::<f64>() / value);
    Some(from_fn(|way| scale(way) * (0..6).map(|at| descent[at] * axes[at].1[way]).sum::<f64>()))
}
