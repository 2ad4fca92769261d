//! The Rust twin of `predators.top`. Run it with `cargo run --release --example predators`.

use top_runtime::{Euclidean, Pairs, Points, Result, top_problem, within};

const SIGHT: f64 = 5.0;
const REACH: f64 = 0.5;
const SPEED: f64 = 0.4;
const FLIGHT: f64 = 0.2;

/// Predators chase the prey that they see, which flee. Returns how many are left after each round.
#[top_problem]
pub fn predators(
    mut hunters: Points<f64>,
    mut prey: Points<f64>,
    rounds: usize,
) -> Result<Vec<usize>> {
    let mut census = Vec::new();
    for _ in 0..rounds {
        let captors = within(&prey, &hunters, &Euclidean, REACH)?.count_by_query()?;
        let free = prey.rows().zip(captors).filter(|&(_, captors)| captors == 0);
        let free: Vec<_> = free.flat_map(|(row, _)| row).copied().collect();
        prey.update(Points::new(free, prey.dim())?)?;
        census.push(prey.len());
        if prey.is_empty() {
            break;
        }
        let quarry = within(&hunters, &prey, &Euclidean, SIGHT)?.pairs()?;
        let threats = within(&prey, &hunters, &Euclidean, SIGHT)?.pairs()?;
        let chased = step(&hunters, &prey, &quarry, -SPEED)?;
        prey.update(step(&prey, &hunters, &threats, FLIGHT)?)?;
        hunters.update(chased)?;
    }
    Ok(census)
}

/// Moves each of `own` by `pace` times its mean direction away from the `others` that it has `seen`.
fn step(
    own: &Points<f64>,
    others: &Points<f64>,
    seen: &Pairs<f64>,
    pace: f64,
) -> Result<Points<'static, f64>> {
    let mut moved = Vec::new();
    for (row, point) in own.rows().enumerate() {
        let (targets, distances) = seen.of(row);
        moved.extend(point.iter().enumerate().map(|(axis, x)| {
            let away = |(&target, distance)| (x - others.row(target as usize)[axis]) / distance;
            let total: f64 = targets.iter().zip(distances).map(away).sum();
            x + pace * (total / targets.len().max(1) as f64)
        }));
    }
    Points::new(moved, own.dim())
}

fn main() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut herd =
        |size| Points::new(Vec::from_iter((0..2 * size).map(|_| 300.0 * random.f64())), 2);
    let census = predators(herd(500)?, herd(5000)?, 200)?;
    println!("prey left, every 20 rounds: {:?}", Vec::from_iter(census.iter().step_by(20)));
    Ok(())
}
