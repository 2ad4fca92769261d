//! The Rust twin of `predators.top`. Run it with `cargo run --release --example predators`.

use top_runtime::{Euclidean, Pairs, Points, Result, top_problem, within};

const SIGHT: f64 = 5.0;
const REACH: f64 = 0.5;
const SPEED: f64 = 0.4;
const FLIGHT: f64 = 0.2;

/// In a plane, predators chase the prey that they see, which flee. Returns how many are left after
/// each round.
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
        prey.update(Points::new(free, 2)?)?;
        census.push(prey.len());
        if prey.is_empty() {
            break;
        }
        let seen = within(&hunters, &prey, &Euclidean, SIGHT)?.pairs()?;
        let [chase, escape] = headings(&hunters, &prey, &seen);
        step(&mut hunters, &chase, SPEED);
        step(&mut prey, &escape, FLIGHT);
    }
    Ok(census)
}

/// The sum of some directions from prey to hunter, and their number.
#[derive(Clone, Default)]
struct Heading {
    sum: [f64; 2],
    count: f64,
}

/// Those of each hunter, and those of each prey.
fn headings(hunters: &Points<f64>, prey: &Points<f64>, seen: &Pairs<f64>) -> [Vec<Heading>; 2] {
    let mut chase = vec![Heading::default(); hunters.len()];
    let mut escape = vec![Heading::default(); prey.len()];
    for (hunter, from) in hunters.rows().enumerate() {
        let (targets, distances) = seen.of(hunter);
        for (&target, distance) in targets.iter().zip(distances) {
            let to = prey.row(target as usize);
            let [x, y] = [0, 1].map(|axis| (from[axis] - to[axis]) / distance);
            for Heading { sum, count } in [&mut chase[hunter], &mut escape[target as usize]] {
                (*sum, *count) = ([sum[0] + x, sum[1] + y], *count + 1.0);
            }
        }
    }
    [chase, escape]
}

/// Moves each point by `pace` against its mean direction.
fn step(herd: &mut Points<f64>, headings: &[Heading], pace: f64) {
    for (point, Heading { sum, count }) in herd.as_mut_slice().chunks_mut(2).zip(headings) {
        point[0] -= pace * (sum[0] / count.max(1.0));
        point[1] -= pace * (sum[1] / count.max(1.0));
    }
}

fn main() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut herd =
        |size| Points::new(Vec::from_iter((0..2 * size).map(|_| 300.0 * random.f64())), 2);
    let census = predators(herd(500)?, herd(5000)?, 200)?;
    println!("prey left, every 20 rounds: {:?}", Vec::from_iter(census.iter().step_by(20)));
    Ok(())
}
