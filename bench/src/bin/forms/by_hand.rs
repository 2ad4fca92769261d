//! The examples that iterate, written against the runtime with kernels kept by hand.
//!
//! Each returns the number by which `main` compares it with the other forms.

use top_runtime::stream::{Stream, coreset, kmedian_seeds, medians};
use top_runtime::{
    Category, Cell, Euclidean, Float, GIB, Kernel, Pairs, Plan, Points, Problem, Result, Transform,
    closest, closest_within, normals, pick_landmark_def, within,
};

pub fn fixed(problem: &Problem) -> Result<Plan> {
    pick_landmark_def(Category::Fixed, problem)
}

fn targets_move(problem: &Problem) -> Result<Plan> {
    pick_landmark_def(Category::TargetMoves, problem)
}

fn queries_move(problem: &Problem) -> Result<Plan> {
    pick_landmark_def(Category::QueryMoves, problem)
}

fn both_move(problem: &Problem) -> Result<Plan> {
    pick_landmark_def(Category::BothMove, problem)
}

/// The last row of the sample.
pub fn farthest_point_sampling(data: &Points<f32>, k: usize) -> Result<f64> {
    let (kernel, mut last) = (Kernel::new("nearest"), 0);
    let mut sample = Points::new(data.row(0).to_vec(), data.dim())?;
    for _ in 1..k {
        let nearest =
            kernel.search(closest(data, &sample, &Euclidean, 1)?, targets_move).pairs()?;
        let mut widest = -1.0;
        for (row, &gap) in nearest.distance().iter().enumerate() {
            if gap > widest {
                (last, widest) = (row, gap);
            }
        }
        sample.update(Points::new([sample.as_slice(), data.row(last)].concat(), data.dim())?)?;
    }
    Ok(last as f64)
}

/// The share of the source that matches, plus the pose's shift along x.
pub fn icp(source: &Points<f32>, model: &Points<f32>, reach: f64, rounds: usize) -> Result<f64> {
    let (kernel, mut scan, mut shift) = (Kernel::new("matches"), source.view(), 0.0);
    for _ in 0..rounds {
        let matches =
            kernel.search(closest_within(&scan, model, &Euclidean, 1, reach)?, queries_move);
        let pose = Transform::fit(source, model, &matches.pairs()?, None)?;
        shift = pose.matrix()[3];
        if scan.update(pose.apply(source)?)? <= 1e-6 {
            break;
        }
    }
    let matches = kernel.search(closest_within(&scan, model, &Euclidean, 1, reach)?, queries_move);
    Ok(matches.count()? as f64 / source.len() as f64 + shift)
}

/// The pose's shift along x.
pub fn icp_planes(
    source: &Points<f32>,
    model: &Points<f32>,
    scale: f64,
    rounds: usize,
) -> Result<f64> {
    let normals = normals(model, &closest(model, model, &Euclidean, 10)?.pairs()?)?;
    let (kernel, mut scan, mut shift) = (Kernel::new("matches"), source.view(), 0.0);
    for _ in 0..rounds {
        let matches = kernel.search(closest(&scan, model, &Euclidean, 1)?, queries_move).pairs()?;
        let scaled = matches.distance().iter().map(|distance| distance.to_f64() / scale);
        let weights: Vec<_> = scaled.map(|x| 1.0 / (1.0 + x * x)).collect();
        let pose = Transform::fit_to_planes(source, model, &normals, &matches, Some(&weights))?;
        shift = pose.matrix()[3];
        if scan.update(pose.apply(source)?)? <= 1e-6 {
            break;
        }
    }
    Ok(shift)
}

/// The cost.
pub fn kmeans(data: &Points<f32>, mut centers: Points<f32>, rounds: usize) -> Result<f64> {
    let (kernel, space) = (Kernel::new("nearest"), Euclidean.memory(2 * GIB));
    for _ in 0..rounds {
        let nearest = kernel.search(closest(data, &centers, &space, 1)?, targets_move);
        if centers.update(nearest.mean_by_target(data, &centers)?)? == 0.0 {
            break;
        }
    }
    let nearest = kernel.search(closest(data, &centers, &space, 1)?, targets_move).pairs()?;
    Ok(nearest.distance().iter().map(|distance| distance.to_f64().powi(2)).sum())
}

/// The cost on the summary.
pub fn kmedian(data: Stream<f64>, k: usize, eps: f64) -> Result<f64> {
    let (summary, kernel) = (coreset(data, &Euclidean, k, eps, 0)?, Kernel::new("nearest"));
    let (points, weights) = (&summary.points, &summary.weights[..]);
    let assign = |centers: &Points<f64>| {
        kernel.search(closest(points, centers, &Euclidean, 1)?, targets_move).pairs()
    };
    let (mut centers, dim) =
        (kmedian_seeds(points, &Euclidean, k, 0, Some(weights))?, points.dim());
    for _ in 0..100 {
        let mut next =
            medians(points, &Euclidean, Some(assign(&centers)?.target()), k, Some(weights))?;
        for row in next.empty {
            next.values[row * dim..][..dim].copy_from_slice(centers.row(row));
        }
        if centers.update(Points::new(next.values, dim)?)? == 0.0 {
            break;
        }
    }
    Ok(assign(&centers)?.distance().iter().zip(weights).map(|(d, weight)| d * weight).sum())
}

/// The total energy at the end. It is taken at the start too, as the other forms do.
pub fn nbody(mut x: Points<f64>, mut v: Vec<f64>, cell: &Cell, steps: usize) -> Result<f64> {
    const DT: f64 = 0.005;
    let (kernel, space) = (Kernel::new("near"), Euclidean.distinct().periodic(cell));
    let mut energy = 0.0;
    for step in 0..=steps {
        let near = kernel.search(within(&x, &x, &space, 2.5)?, |problem| {
            pick_landmark_def(Category::SelfMoves, problem)
        });
        let force = near.sum_deltas(|square| {
            let inverse = square.recip();
            inverse.powi(4) * (48.0 * inverse.powi(3) - 24.0)
        })?;
        let at_an_end = step == 0 || step == steps;
        let kick = if at_an_end { DT / 2.0 } else { DT };
        v.iter_mut().zip(force.as_slice()).for_each(|(v, force)| *v += force * kick);
        if at_an_end {
            let halves = near.sum_radial(|square| {
                let sixth = square.recip().powi(3);
                2.0 * sixth * (sixth - 1.0)
            })?;
            energy = halves.iter().sum::<f64>() + v.iter().map(|v| v * v / 2.0).sum::<f64>();
        }
        x.as_mut_slice().iter_mut().zip(&v).for_each(|(x, v)| *x += v * DT);
    }
    Ok(energy)
}

/// The prey that are left. One search serves both the chase and the flight.
pub fn predators<'a>(
    mut hunters: Points<'a, f64>,
    mut prey: Points<'a, f64>,
    rounds: usize,
) -> Result<f64> {
    let [caught, seen] = ["caught", "seen"].map(Kernel::new);
    for _ in 0..rounds {
        let captors = caught.search(within(&prey, &hunters, &Euclidean, 0.5)?, both_move);
        let rows = prey.rows().zip(captors.count_by_query()?);
        let free = rows.filter(|row| row.1 == 0).flat_map(|row| row.0).copied();
        prey.update(Points::new(free.collect::<Vec<_>>(), 2)?)?;
        if prey.is_empty() {
            break;
        }
        let sightings =
            seen.search(within(&hunters, &prey, &Euclidean, 5.0)?, both_move).pairs()?;
        let [chase, flight] = headings(&hunters, &prey, &sightings);
        for (herd, headings, pace) in [(&mut hunters, chase, 0.4), (&mut prey, flight, 0.2)] {
            for (point, [x, y, count]) in herd.as_mut_slice().chunks_mut(2).zip(headings) {
                point[0] -= pace * (x / count.max(1.0));
                point[1] -= pace * (y / count.max(1.0));
            }
        }
    }
    Ok(prey.len() as f64)
}

/// For each hunter and each prey, the sum of its pairs' directions and their number.
fn headings(hunters: &Points<f64>, prey: &Points<f64>, seen: &Pairs<f64>) -> [Vec<[f64; 3]>; 2] {
    let (mut chase, mut flight) = (vec![[0.0; 3]; hunters.len()], vec![[0.0; 3]; prey.len()]);
    for (row, (from, own)) in hunters.rows().zip(&mut chase).enumerate() {
        let (targets, distances) = seen.of(row);
        for (&target, distance) in targets.iter().zip(distances) {
            let (to, theirs) = (prey.row(target as usize), &mut flight[target as usize]);
            let term = [(from[0] - to[0]) / distance, (from[1] - to[1]) / distance, 1.0];
            for axis in 0..3 {
                own[axis] += term[axis];
                theirs[axis] += term[axis];
            }
        }
    }
    [chase, flight]
}
