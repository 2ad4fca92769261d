//! The Rust twin of `icp_planes.top`. Run it with `cargo run --release --example icp_planes`.

use top_runtime::{Euclidean, Float, Points, Result, Transform, closest, normals, top_problem};

/// Point-to-plane ICP. A match counts for less as its distance grows past `scale`.
#[top_problem]
pub fn icp_planes<F: Float>(
    source: &Points<F>,
    model: &Points<F>,
    scale: f64,
    max_iter: usize,
) -> Result<Transform> {
    let normals = normals(model, &closest(model, model, &Euclidean, 10)?.pairs()?)?;
    let cauchy = |distance: &F| 1.0 / (1.0 + (distance.to_f64() / scale).powi(2));
    let (mut pose, mut scan) = (Transform::identity(source.dim())?, source.view());
    for _ in 0..max_iter {
        let matches = closest(&scan, model, &Euclidean, 1)?.pairs()?;
        let weights: Vec<_> = matches.distance().iter().map(cauchy).collect();
        pose = Transform::fit_to_planes(source, model, &normals, &matches, Some(&weights))?;
        if scan.update(pose.apply(source)?)? <= 1e-6 {
            break;
        }
    }
    Ok(pose)
}

fn main() -> Result<()> {
    let hills = |shift: f64| {
        let point = |at: u16| {
            let (x, y) = (f64::from(at % 100) / 10.0, f64::from(at / 100) / 10.0);
            [x, y, (x + shift).sin() * y.cos()]
        };
        Points::from((0..10_000).map(point).collect::<Vec<_>>())
    };
    let pose = icp_planes(&hills(0.23), &hills(0.0), 0.1, 50)?;
    println!("the scan lies {:.3} along x", pose.matrix()[3]);
    Ok(())
}
