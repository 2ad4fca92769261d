//! The Rust twin of `icp.top`. Run it with `cargo run --release --example icp`.

use top_runtime::{Euclidean, Float, Points, Result, Transform, closest_within, top_problem};

/// Point-to-point ICP: the pose that carries `source` onto `model`, and the share of it that matches.
#[top_problem]
pub fn icp<F: Float>(
    source: &Points<F>,
    model: &Points<F>,
    max_distance: f64,
    max_iter: usize,
) -> Result<(Transform, f64)> {
    let (mut pose, mut scan) = (Transform::identity(source.dim())?, source.view());
    for _ in 0..max_iter {
        let matches = closest_within(&scan, model, &Euclidean, 1, max_distance)?.pairs()?;
        pose = Transform::fit(source, model, &matches, None)?;
        if scan.update(pose.apply(source)?)? <= 1e-6 {
            break;
        }
    }
    let matched = closest_within(&scan, model, &Euclidean, 1, max_distance)?.count()?;
    Ok((pose, matched as f64 / source.len() as f64))
}

fn main() -> Result<()> {
    let outline = |step: u16| {
        let angle = f64::from(step) / 800.0;
        [3.0 * angle.cos() + (2.0 * angle).sin(), angle.sin()]
    };
    let model = Points::from((0..5000).map(outline).collect::<Vec<_>>());
    let nudge = Transform::from_matrix(&[0.96, -0.28, 0.2, 0.28, 0.96, 0.1, 0.0, 0.0, 1.0])?;
    let (pose, inliers) = icp(&nudge.apply(&model)?, &model, 1.0, 200)?;
    println!("{:.0}% match under the pose {:.3?}", 100.0 * inliers, pose.matrix());
    Ok(())
}
