//! The Rust twin of `nbody.top`. Run it with `cargo run --release --example nbody`.

use top_runtime::{Cell, Euclidean, Points, Result, top_problem, within};

const CUTOFF: f64 = 2.5;
const DT: f64 = 0.005;

/// Moves Lennard-Jones particles by velocity Verlet, and returns their potential and kinetic energy
/// at the start and after every `every` steps.
#[top_problem]
pub fn nbody(
    x: &mut Points<f64>,
    v: &mut [f64],
    cell: &Cell,
    steps: usize,
    every: usize,
) -> Result<Vec<[f64; 2]>> {
    let (space, mut energies) = (Euclidean.distinct().periodic(cell), Vec::new());
    for step in 0..=steps {
        let near = within(x, x, &space, CUTOFF)?;
        let force = near.sum_deltas(force_over_distance)?;
        if step > 0 {
            advance(v, force.as_slice(), DT / 2.0);
        }
        if step % every == 0 {
            let potential = near.sum_radial(pair_energy)?.iter().sum::<f64>() / 2.0;
            energies.push([potential, v.iter().map(|v| v * v).sum::<f64>() / 2.0]);
        }
        if step < steps {
            advance(v, force.as_slice(), DT / 2.0);
            advance(x.as_mut_slice(), v, DT);
        }
    }
    Ok(energies)
}

fn pair_energy(square: f64) -> f64 {
    let sixth = square.recip().powi(3);
    4.0 * sixth * (sixth - 1.0)
}

fn force_over_distance(square: f64) -> f64 {
    let sixth = square.recip().powi(3);
    (48.0 * sixth - 24.0) * sixth * square.recip()
}

fn advance(values: &mut [f64], rates: &[f64], time: f64) {
    values.iter_mut().zip(rates).for_each(|(value, rate)| *value += rate * time);
}

/// A face-centered cubic crystal of `4 * cells³` particles, hot enough to melt: its positions,
/// velocities and cell.
pub fn hot_crystal(cells: u32) -> Result<(Points<'static, f64>, Vec<f64>, Cell)> {
    let (half, side) = ((4.0f64 / 0.8442).cbrt() / 2.0, 2 * cells);
    let nodes = (0..side.pow(3)).map(|node| [node / side / side, node / side % side, node % side]);
    let sites = nodes.filter(|[x, y, z]| (x + y + z) % 2 == 0);
    let x = Points::from(sites.map(|site| site.map(|at| half * f64::from(at))).collect::<Vec<_>>());
    let mut random = fastrand::Rng::with_seed(0);
    let v = x.as_slice().iter().map(|_| 4.2 * (random.f64() - 0.5)).collect();
    Ok((x, v, Cell::cube(half * f64::from(side), 3)?))
}

fn main() -> Result<()> {
    let (mut x, mut v, cell) = hot_crystal(20)?;
    for [potential, kinetic] in nbody(&mut x, &mut v, &cell, 100, 20)? {
        println!(
            "potential {potential:.1}, kinetic {kinetic:.1}, total {:.1}",
            potential + kinetic
        );
    }
    Ok(())
}
