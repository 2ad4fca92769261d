//! The rigid motion that best carries points onto their matches.
//!
//! One pass over the matches gives their moments, and the motion follows from those alone. The
//! rotation is found as a unit quaternion (Horn's method), so it is never a reflection.

use super::{
    DEGENERATE, Transform, check_dim,
    eigen::{Matrix, add_outer, eigen},
    planes,
};
use crate::{
    Error, Result, Totals,
    array::{Array, Zipped},
    error::require,
    vector::{Vector, dot, minus, padded, plus, scaled},
};

/// The motion that minimizes the weighted squares of the distances from the rows of `from` to those
/// of `onto`, or with `normals` to the planes through them.
///
/// # Errors
///
/// [`Error::NoMatches`] if no row has any weight, and [`Error::Degenerate`] if several motions fit
/// equally well.
pub fn rigid_fit(
    from: Array,
    onto: Array,
    weights: Option<Array>,
    normals: Option<Array>,
) -> Result<Transform> {
    let has_planes = normals.is_some();
    let rows = Zipped::new([from, onto].into_iter().chain(normals).collect())?;
    check_dim(rows.width())?;
    let weights = weights.map(|weights| rows.column(weights)).transpose()?;
    Totals::check_weights(weights.as_deref(), rows.len())?;
    let counts = |&row: &usize| weights.as_ref().is_none_or(|weights| weights[row] > 0.0);
    let first = (0..rows.len()).find(counts).map(|row| rows.row(row)).transpose()?;
    let mut origins = Vec::from_iter(first.map(|first| [padded(&first[0]), padded(&first[1])]));
    if let Some(shard) = rows.shard() {
        origins = shard.gather(&origins)?.concat();
    }
    let matches = Matches { rows, weights, origins: *origins.first().ok_or(Error::NoMatches)? };

    let mut motion = to_points(&matches)?;
    if has_planes {
        motion = planes::refine(&matches, motion)?;
    }
    let ([from, onto], dim) = (matches.origins, matches.dim());
    let translation = plus(motion.translation, minus(onto, motion.turn(from)));
    Ok(Transform::from_fn(dim, |row, column| match column < dim {
        true => motion.rotation[row][column],
        false => translation[row],
    }))
}

/// Rows of points, the points that they match, and perhaps the normals there.
pub struct Matches<'a> {
    rows: Zipped<'a>,
    weights: Option<Vec<f64>>,
    /// Each side is measured from one of its own points, which keeps the digits of a far cloud.
    origins: [Vector; 2],
}

pub struct Match {
    pub from: Vector,
    pub onto: Vector,
    /// Meaningless in a fit without planes.
    pub normal: Vector,
}

impl Matches<'_> {
    pub fn dim(&self) -> usize {
        self.rows.width()
    }

    /// The weighted sum of the outer products of each match's two `factors`. Blocks are added in
    /// order, so it does not depend on the threads.
    pub fn moments<const N: usize>(
        &self,
        factors: impl Fn(Match) -> [[f64; N]; 2] + Sync,
    ) -> Result<Matrix<N>> {
        let blocks = self.rows.map_blocks(|first, block| match self.dim() {
            2 => self.block_moments::<N, 2>(first, block, &factors),
            _ => self.block_moments::<N, 3>(first, block, &factors),
        })?;
        let total = |parts: &[Matrix<N>]| -> Matrix<N> {
            std::array::from_fn(|i| {
                std::array::from_fn(|j| parts.iter().map(|part| part[i][j]).sum())
            })
        };
        let mut moments = total(&blocks);
        if let Some(shard) = self.rows.shard() {
            moments = total(&shard.gather(&[moments])?.concat());
        }
        require!(
            moments.as_flattened().iter().all(|moment| moment.is_finite()),
            "the points of a fit must be finite, and small enough to square"
        );
        Ok(moments)
    }

    fn block_moments<const N: usize, const DIM: usize>(
        &self,
        first: usize,
        block: &[Vec<f64>],
        factors: impl Fn(Match) -> [[f64; N]; 2],
    ) -> Matrix<N> {
        let [from, onto, normals] =
            [0, 1, block.len() - 1].map(|at| block[at].as_chunks::<DIM>().0);
        let mut sums = [[0.0; N]; N];
        for (row, ((from, onto), normal)) in (first..).zip(from.iter().zip(onto).zip(normals)) {
            let weight = self.weights.as_ref().map_or(1.0, |weights| weights[row]);
            if weight > 0.0 {
                let [left, right] = factors(Match {
                    from: minus(padded(from), self.origins[0]),
                    onto: minus(padded(onto), self.origins[1]),
                    normal: padded(normal),
                });
                add_outer(&mut sums, left.map(|value| weight * value), right);
            }
        }
        sums
    }
}

/// A motion between the two sides, each measured from its origin.
pub struct Motion {
    pub rotation: Matrix<3>,
    pub translation: Vector,
}

impl Motion {
    pub fn turn(&self, point: Vector) -> Vector {
        self.rotation.map(|row| dot(row, point))
    }
}

fn to_points(matches: &Matches) -> Result<Motion> {
    let homogeneous = |[x, y, z]: Vector| [x, y, z, 1.0];
    let moments = matches.moments(|pair| [homogeneous(pair.from), homogeneous(pair.onto)])?;
    let mean = |sums| scaled(sums, 1.0 / moments[3][3]);
    let (from, onto) = (mean([0, 1, 2].map(|i| moments[i][3])), mean(padded(&moments[3][..3])));
    let [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]] =
        [0, 1, 2].map(|i| minus(mean(padded(&moments[i][..3])), scaled(onto, from[i])));

    // The best quaternion maximizes a quadratic form. In the plane it turns about z alone.
    let (along, about) = (xx + yy + zz, xy - yx);
    let quaternion = if matches.dim() == 2 {
        sole_maximum([[along, about], [about, -along]], &moments).map(|[w, z]| [w, 0.0, 0.0, z])
    } else {
        let form = [
            [along, yz - zy, zx - xz, about],
            [yz - zy, xx - yy - zz, xy + yx, zx + xz],
            [zx - xz, xy + yx, yy - xx - zz, yz + zy],
            [about, zx + xz, yz + zy, zz - xx - yy],
        ];
        sole_maximum(form, &moments)
    };
    let why = "the matched points fix no rotation, as when they lie on one line or at one place";
    let rotation = rotation(quaternion.ok_or(Error::Degenerate(why))?);
    let turned = rotation.map(|row| dot(row, from));
    Ok(Motion { rotation, translation: minus(onto, turned) })
}

/// The unit vector at which `form` is greatest, unless another ties within the rounding of `moments`.
fn sole_maximum<const N: usize>(form: Matrix<N>, moments: &Matrix<4>) -> Option<[f64; N]> {
    let products = moments[..3].iter().flat_map(|row| &row[..3]);
    let size = products.map(|product| product.abs()).sum::<f64>() / moments[3][3];
    let axes = eigen(form);
    (axes[N - 1].0 - axes[N - 2].0 > DEGENERATE * size).then_some(axes[N - 1].1)
}

/// The rotation of a quaternion of any length but 0.
pub fn rotation([w, x, y, z]: [f64; 4]) -> Matrix<3> {
    let s = 2.0 / (w * w + x * x + y * y + z * z);
    [
        [1.0 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)],
        [s * (x * y + w * z), 1.0 - s * (x * x + z * z), s * (y * z - w * x)],
        [s * (x * z - w * y), s * (y * z + w * x), 1.0 - s * (x * x + y * y)],
    ]
}
