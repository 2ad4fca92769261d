//! Landmarks for any distance: real items, drawn in rounds where the others are badly served.

use fastrand::Rng;

use super::{
    draw::{costs, stratified},
    sites::Sites,
};
use crate::Result;

/// Some rows, and what it takes to move every row to the closest of them.
pub struct Cover {
    pub landmarks: Vec<u32>,
    /// The weight that each landmark gathers, which is never 0.
    pub weights: Vec<f64>,
    /// The total of weight times distance.
    pub movement: f64,
}

/// When a cover stops short of its most landmarks.
#[derive(Clone, Copy)]
pub enum Aim {
    /// Only if nothing moves.
    Size,
    /// At this movement.
    Movement(f64),
    /// At this movement, or once it looks out of reach.
    MovementOrNothing(f64),
}

impl Cover {
    /// Adds landmarks until the aim is met, or there are about `most`.
    pub fn new(
        sites: &dyn Sites,
        weights: Option<&[f64]>,
        most: usize,
        aim: Aim,
        random: &mut Rng,
    ) -> Result<Self> {
        let enough = match aim {
            Aim::Size => 0.0,
            Aim::Movement(enough) | Aim::MovementOrNothing(enough) => enough,
        };
        let mut landmarks =
            stratified(sites.len(), weights, most.div_ceil(16).clamp(1, 64), random);
        landmarks.dedup();
        let (mut labels, mut distances) = sites.closest(&landmarks)?;
        let mut masses = costs(weights, &distances);
        let mut movement: f64 = masses.iter().sum();
        while movement > enough && landmarks.len() < most - most / 16 {
            // In the plane, movement falls as the root of the count; in more dimensions, slower.
            let needed = (movement / enough).powi(2);
            let room = most as f64 / landmarks.len() as f64;
            if matches!(aim, Aim::MovementOrNothing(_)) && room < 32.0 && needed > 2.0 * room {
                break;
            }
            let growth = needed.clamp(1.5, 4.0);
            let count =
                ((landmarks.len() as f64 * growth).ceil() as usize).min(most) - landmarks.len();
            let mut new = outliers(&labels, &distances, &masses, landmarks.len(), count / 8);
            new.extend(stratified(sites.len(), Some(&masses), count - new.len(), random));
            new.sort_unstable();
            new.dedup();
            let (new_labels, new_distances) = sites.closest(&new)?;
            for (row, (label, distance)) in new_labels.into_iter().zip(new_distances).enumerate() {
                if distance < distances[row] {
                    (labels[row], distances[row]) = (landmarks.len() as u32 + label, distance);
                }
            }
            landmarks.append(&mut new);
            masses = costs(weights, &distances);
            movement = masses.iter().sum();
        }

        let mut gathered = vec![0.0; landmarks.len()];
        for (row, &label) in labels.iter().enumerate() {
            gathered[label as usize] += weights.map_or(1.0, |weights| weights[row]);
        }
        let (landmarks, weights) =
            landmarks.into_iter().zip(gathered).filter(|&(_, weight)| weight > 0.0).unzip();
        Ok(Self { landmarks, weights, movement })
    }
}

/// The farthest row of each of the `count` widest groups. A draw by mass could miss a distant
/// cluster that weighs little.
fn outliers(labels: &[u32], far: &[f64], masses: &[f64], groups: usize, count: usize) -> Vec<u32> {
    let mut farthest = vec![(0.0, 0); groups];
    for (row, (&label, &distance)) in labels.iter().zip(far).enumerate() {
        if distance > farthest[label as usize].0 && masses[row] > 0.0 {
            farthest[label as usize] = (distance, row as u32);
        }
    }
    farthest.retain(|&(distance, _)| distance > 0.0);
    farthest.sort_by(|a, b| b.0.total_cmp(&a.0));
    farthest.into_iter().take(count).map(|(_, row)| row).collect()
}
