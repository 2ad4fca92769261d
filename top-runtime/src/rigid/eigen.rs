//! The eigenvectors of a small symmetric matrix, by Jacobi's rotations.

pub type Matrix<const N: usize> = [[f64; N]; N];

/// Convergence is quadratic, so this is reached only by values that are not finite.
const MAX_SWEEPS: usize = 32;

/// Each eigenvalue with its unit eigenvector, from the least to the greatest.
pub fn eigen<const N: usize>(mut matrix: Matrix<N>) -> [(f64, [f64; N]); N] {
    let mut vectors: Matrix<N> = std::array::from_fn(|i| std::array::from_fn(|j| (i == j).into()));
    let size = matrix.as_flattened().iter().fold(0.0, |size, value| value.abs().max(size));
    for _ in 0..MAX_SWEEPS {
        let mut is_diagonal = true;
        for (p, q) in (0..N).flat_map(|q| (0..q).map(move |p| (p, q))) {
            if matrix[p][q].abs() <= size * f64::EPSILON / 4.0 {
                continue;
            }
            is_diagonal = false;
            let cotangent = (matrix[q][q] - matrix[p][p]) / (2.0 * matrix[p][q]);
            let tangent =
                cotangent.signum() / (cotangent.abs() + (cotangent * cotangent + 1.0).sqrt());
            let cos = 1.0 / (tangent * tangent + 1.0).sqrt();
            let turn = |a: f64, b: f64| (cos * (a - tangent * b), cos * (b + tangent * a));
            for row in &mut matrix {
                (row[p], row[q]) = turn(row[p], row[q]);
            }
            for rows in [&mut matrix, &mut vectors] {
                let [first, second] = rows.get_disjoint_mut([p, q]).expect("p is below q");
                first.iter_mut().zip(second).for_each(|(a, b)| (*a, *b) = turn(*a, *b));
            }
            (matrix[p][q], matrix[q][p]) = (0.0, 0.0);
        }
        if is_diagonal {
            break;
        }
    }
    let mut pairs = std::array::from_fn(|i| (matrix[i][i], vectors[i]));
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    pairs
}

/// Adds the product of each of `left` with each of `right`.
#[inline(always)]
pub fn add_outer<const N: usize>(sums: &mut Matrix<N>, left: [f64; N], right: [f64; N]) {
    for (sums, left) in sums.iter_mut().zip(left) {
        sums.iter_mut().zip(right).for_each(|(sum, right)| *sum += left * right);
    }
}
