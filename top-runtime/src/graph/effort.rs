//! Counted work, by which plans are chosen without a clock.

use super::adjacency::Links;
use crate::Work;

/// What searches did, in the units of the report and of the planner.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Effort {
    /// Vertices taken from a queue.
    pub settled: u64,
    /// Arcs looked at.
    pub scanned: u64,
    /// Lengths read from landmarks, labels and buckets.
    pub looked_up: u64,
}

impl Effort {
    /// About the nanoseconds that this takes one core. Only ratios between costs matter.
    pub fn cost(self) -> f64 {
        80.0 * self.settled as f64 + 12.0 * self.scanned as f64 + 2.0 * self.looked_up as f64
    }

    /// Of a search of a whole graph.
    pub fn of_sweep(links: Links) -> Self {
        Self { settled: links.nodes() as u64, scanned: links.arcs() as u64, looked_up: 0 }
    }
}

impl std::iter::Sum for Effort {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| sum + part)
    }
}

impl std::ops::Add for Effort {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            settled: self.settled + other.settled,
            scanned: self.scanned + other.scanned,
            looked_up: self.looked_up + other.looked_up,
        }
    }
}

impl From<Effort> for Work {
    fn from(effort: Effort) -> Self {
        Self { vertices: effort.settled, landmark_distances: effort.looked_up, ..Self::default() }
    }
}
