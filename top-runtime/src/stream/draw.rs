//! Seeded draws of rows.

use fastrand::Rng;

/// `count` of `len` rows in rising order, each with a chance in proportion to its mass: one from each
/// equal slice of the total. A heavy row repeats. Without any mass, there are none.
pub fn stratified(len: usize, masses: Option<&[f64]>, count: usize, random: &mut Rng) -> Vec<u32> {
    let total = masses.map_or(len as f64, |masses| masses.iter().sum());
    let marks = (0..count).map(|slice| (slice as f64 + random.f64()) / count as f64 * total);
    let Some(masses) = masses else {
        return marks.map(|mark| (mark as usize).min(len - 1) as u32).collect();
    };
    let Some(last) = masses.iter().rposition(|&mass| mass > 0.0) else { return Vec::new() };
    let (mut row, mut passed) = (0, masses[0]);
    let reached = |mark| {
        while passed <= mark && row < last {
            row += 1;
            passed += masses[row];
        }
        row as u32
    };
    marks.map(reached).collect()
}

/// Each row's weight times its distance.
pub fn costs(weights: Option<&[f64]>, distances: &[f64]) -> Vec<f64> {
    weights.map_or_else(
        || distances.to_vec(),
        |weights| weights.iter().zip(distances).map(|(weight, far)| weight * far).collect(),
    )
}
