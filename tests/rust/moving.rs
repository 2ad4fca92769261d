//! Each example with moving points gives in Rust what its `.top` form gives.

use top_runtime::{Category, Definition, Points, Policy, Result, Transform};

use crate::{DENSE, clumps, run};

#[path = "../../examples"]
#[expect(dead_code, reason = "each example has a `main`")]
mod rust {
    pub mod farthest_point_sampling;
    pub mod icp;
    pub mod icp_planes;
    pub mod nbody;
    pub mod predators;
}

mod spec {
    top_runtime::include_top!("../../examples/farthest_point_sampling.top");
    top_runtime::include_top!("../../examples/icp.top");
    top_runtime::include_top!("../../examples/icp_planes.top");
    top_runtime::include_top!("../../examples/nbody.top");
    top_runtime::include_top!("../../examples/predators.top");
}

fn scans() -> Result<[Points<'static, f32>; 2]> {
    let shift = [1.0, 0.0, 0.0, 0.3, 0.0, 1.0, 0.0, 0.2, 0.0, 0.0, 1.0, 0.1, 0.0, 0.0, 0.0, 1.0];
    Ok([Transform::from_matrix(&shift)?.apply(&clumps(1500, 1))?, clumps(2000, 2)])
}

#[test]
fn icp() -> Result<()> {
    let [source, model] = &scans()?;
    let (dense, _) = run(DENSE, || spec::icp(source, model, Some(3.0), Some(8), None, None))?;
    let (found, report) = run(Policy::Auto, || rust::icp::icp(source, model, 3.0, 8))?;
    assert_eq!(found, (dense.pose, dense.inliers));
    assert_eq!(report.relations[0].plan.category, Category::QueryMoves);
    Ok(())
}

#[test]
fn icp_planes() -> Result<()> {
    let [source, model] = &scans()?;
    let spec = || spec::icp_planes(source, model, None, Some(2.0), None, Some(8), None, None);
    assert_eq!(rust::icp_planes::icp_planes(source, model, 2.0, 8)?, run(DENSE, spec)?.0.pose);
    Ok(())
}

#[test]
fn nbody() -> Result<()> {
    let (mut x, mut v, cell) = rust::nbody::hot_crystal(4)?;
    let velocities = Points::new(v.clone(), 3)?;
    let spec = || spec::nbody(&x, &cell, Some(&velocities), None, None, Some(20), Some(2));
    let ((dense, _), (listed, _)) = (run(DENSE, spec)?, run(Policy::Auto, spec)?);
    let (energies, report) =
        run(Policy::Auto, || rust::nbody::nbody(&mut x, &mut v, &cell, 40, 40))?;
    for [potential, kinetic] in [energies[1], [listed.potential, listed.kinetic]] {
        assert!((potential / dense.potential - 1.0).abs() < 1e-12);
        assert!((kinetic / dense.kinetic - 1.0).abs() < 1e-12);
    }
    let [before, after] = [0, 1].map(|sample| energies[sample].iter().sum::<f64>());
    assert!((after / before - 1.0).abs() < 5e-3, "the energy went from {before} to {after}");
    let plan = &report.relations[0].plan;
    assert_eq!((plan.category, plan.definition), (Category::SelfMoves, Definition::Verlet));
    Ok(())
}

#[test]
fn predators() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut herd =
        |size| Points::new(Vec::from_iter((0..2 * size).map(|_| 60.0 * random.f64())), 2);
    let (hunters, prey) = (herd(50)?, herd(600)?);
    let spec = || spec::predators(&hunters, &prey, None, None, None, None, Some(20));
    let (dense, _) = run(DENSE, spec)?;
    let census = rust::predators::predators(hunters, prey, 20)?;
    assert!(census[19] < census[0]);
    let census = Vec::from_iter(census.into_iter().map(|left| left as f64));
    assert_eq!(dense.census.columns().next(), Some(("left", &*census)));
    Ok(())
}

#[test]
fn farthest_point_sampling() -> Result<()> {
    let data = clumps(3000, 1);
    let (dense, _) = run(DENSE, || spec::farthest_point_sampling(&data, Some(30), None))?;
    let rows = rust::farthest_point_sampling::farthest_point_sampling(&data, 30)?;
    assert!(rows.into_iter().map(|row| row as i64).eq(dense.rows));
    Ok(())
}
