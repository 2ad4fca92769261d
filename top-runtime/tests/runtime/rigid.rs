//! Rigid fits recover the motions that made their data.

use fastrand::Rng;
use top_runtime::{Error, Euclidean, Options, Points, Result, Transform, closest, normals};

use crate::support::{Set, policies, set, under};

/// A turn by `angle` about each axis in turn, and a shift.
fn motion(dim: usize, angle: f64) -> Transform {
    let turn = |a: usize| {
        let (b, mut matrix) = ((a + 1) % dim, Transform::identity(dim).unwrap().matrix().to_vec());
        let (sin, cos) = angle.sin_cos();
        for (row, column, value) in
            [(a, a, cos), (a, b, -sin), (b, a, sin), (b, b, cos), (a, dim, sin)]
        {
            matrix[row * (dim + 1) + column] = value;
        }
        Transform::from_matrix(&matrix).unwrap()
    };
    (1..2 * dim - 3).fold(turn(0), |motion, axis| turn(axis).after(&motion).unwrap())
}

fn cloud(rows: usize, dim: usize, seed: u64) -> Set<f64> {
    let mut random = Rng::with_seed(seed);
    set((0..rows * dim).map(|_| random.f64()), dim)
}

fn largest_gap(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn both_fits_recover_any_turn_on_any_number_of_threads() -> Result<()> {
    for (dim, angle) in [2, 3].into_iter().flat_map(|d| [0.0, 0.3, 2.0, 3.1].map(|a| (d, a))) {
        let (source, motion) = (cloud(10_000, dim, 1), motion(dim, angle));
        let (model, planes) = (motion.apply(&source)?, cloud(10_000, dim, 2));
        let pairs = closest(&source, &model, &Euclidean.paired(), 1)?.pairs()?;
        let fits = || {
            let to_planes = Transform::fit_to_planes(&source, &model, &planes, &pairs, None);
            [Transform::fit(&source, &model, &pairs, None), to_planes].map(Result::unwrap)
        };
        assert_eq!(Options { threads: Some(3), ..Options::default() }.run(fits)?.0, fits());
        assert!(fits().iter().all(|fit| largest_gap(fit.matrix(), motion.matrix()) < 1e-11));
    }
    Ok(())
}

#[test]
fn a_fit_to_planes_ignores_moves_along_them() -> Result<()> {
    let (source, motion) = (cloud(300, 3, 1), motion(3, 0.5));
    let mut model = motion.apply(&source)?;
    let planes = set::<f64>((0..900).map(|at| f64::from(at / 3 % 3 == at % 3)), 3);
    let slides = cloud(300, 3, 2);
    let steps = planes.as_slice().iter().zip(slides.as_slice()).map(|(n, s)| (1.0 - n) * s / 2.0);
    model.as_mut_slice().iter_mut().zip(steps).for_each(|(value, step)| *value += step);
    let pairs = closest(&source, &model, &Euclidean.paired(), 1)?.pairs()?;
    let to_planes = Transform::fit_to_planes(&source, &model, &planes, &pairs, None)?;
    assert!(largest_gap(to_planes.matrix(), motion.matrix()) < 1e-11);
    assert!(
        largest_gap(Transform::fit(&source, &model, &pairs, None)?.matrix(), motion.matrix()) > 0.1
    );
    Ok(())
}

#[test]
fn a_scan_in_map_coordinates_keeps_its_micrometers() {
    let placed = |origin: [f64; 3]| {
        set::<f64>(
            cloud(1000, 3, 1).as_slice().iter().zip(origin.iter().cycle()).map(|(x, o)| x + o),
            3,
        )
    };
    let (model, source) = (placed([5e5, 5e6, 100.0]), placed([5e5 + 0.02, 5e6 + 0.01, 100.0]));
    let icp = || -> Result<Set<f64>> {
        let mut scan = source.clone();
        for _ in 0..5 {
            let matches = closest(&scan, &model, &Euclidean, 1)?.pairs()?;
            scan = Transform::fit(&source, &model, &matches, None)?.apply(&source)?;
        }
        Ok(scan)
    };
    for policy in policies() {
        assert!(largest_gap(under(policy, icp).0.unwrap().as_slice(), model.as_slice()) < 1e-7);
    }
}

#[test]
fn the_normals_of_a_sphere_point_along_its_radii() -> Result<()> {
    let on_sphere = |point: &[f64]| {
        let point = [0, 1, 2].map(|axis| point[axis] - 0.5);
        point.map(|x| x / point.iter().map(|x| x * x).sum::<f64>().sqrt())
    };
    let sphere = Points::from(cloud(5000, 3, 1).rows().map(on_sphere).collect::<Vec<_>>());
    let normals = normals(&sphere, &closest(&sphere, &sphere, &Euclidean, 10)?.pairs()?)?;
    let cosine = |(a, b): (&[f64], &[f64])| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>().abs();
    assert!(sphere.rows().zip(normals.rows()).map(cosine).all(|cosine| cosine > 0.98));
    Ok(())
}

#[test]
fn only_rigid_matrices_are_transforms() {
    for (matrix, cause) in [
        (&[2.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 1.0][..], "scales"),
        (&[-1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0], "reflects"),
        (&[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 5.0, 0.0, 1.0], "transposed"),
        (&[f64::NAN; 9], "finite"),
        (&[1.0; 12], "3 × 3 or 4 × 4"),
    ] {
        let refusal = Transform::from_matrix(matrix);
        assert!(
            matches!(&refusal, Err(Error::Invalid(text)) if text.contains(cause)),
            "{refusal:?}"
        );
    }
}
