//! A kernel with its parameters: what it costs in memory, and how to start it.

use super::{
    Dense, Descent, Marks, TwinIndex,
    balls::Balls,
    bounds::Bounds,
    ghost::Ghost,
    paired::Paired,
    query_ghost::QueryGhost,
    tile_ghost::{Gaps, TileGhost},
    twin_ghost::{TwinBounds, TwinGhost},
    twin_scan::TwinScan,
    verlet::Verlet,
};
use crate::{
    Keep, Landmarks, Shape,
    index::{
        clusters::{Clusters, paper_landmarks},
        hierarchy::Hierarchy,
    },
    periodic::EveryImage,
    search::Searcher,
    simd::Real,
    tile::task_bytes,
    twins::panel_width,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting {
    Dense,
    Paired,
    EveryImage { paired: bool },
    Bounds { upper: bool, paired: bool },
    Descent,
    TwinScan,
    TileGhost { group_size: usize },
    TwinGhost,
    QueryGhost,
    Balls { landmarks: Landmarks, ordered: bool },
    Ghost(Marks),
    Verlet { bytes: usize },
}

impl Setting {
    /// The kernel that defines the right answer.
    pub fn reference(shape: &Shape) -> Self {
        match shape.keep {
            Keep::LowerBound | Keep::UpperBound => {
                Self::Bounds { upper: shape.keep == Keep::UpperBound, paired: shape.paired }
            }
            _ if shape.periodic => Self::EveryImage { paired: shape.paired },
            _ if shape.paired => Self::Paired,
            _ => Self::Dense,
        }
    }

    pub fn start<F: Real>(self) -> Box<dyn Searcher<F>> {
        match self {
            Self::Dense => Box::new(Dense),
            Self::Paired => Box::new(Paired),
            Self::EveryImage { paired } => Box::new(EveryImage { paired }),
            Self::Bounds { upper, paired } => Box::new(Bounds { upper, paired, clusters: None }),
            Self::Descent => Box::new(Descent::default()),
            Self::TwinScan => Box::new(TwinScan(None)),
            Self::TileGhost { group_size } => Box::new(TileGhost::new(group_size)),
            Self::TwinGhost => Box::new(TwinGhost::new(panel_width())),
            Self::QueryGhost => Box::new(QueryGhost(None)),
            Self::Balls { landmarks, ordered } => Box::new(Balls::new(landmarks, ordered)),
            Self::Ghost(marks) => Box::new(Ghost::new(marks)),
            Self::Verlet { bytes } => Box::new(Verlet::new(bytes)),
        }
    }

    /// The number of distances and bounds that it stores, and the most memory that it uses.
    pub fn size(self, shape: &Shape) -> (usize, usize) {
        if shape.float_bytes == 4 {
            self.size_for::<f32>(shape)
        } else {
            self.size_for::<f64>(shape)
        }
    }

    fn size_for<F: Real>(self, shape: &Shape) -> (usize, usize) {
        let (queries, targets, dim, k) =
            (shape.queries.max(1), shape.targets.max(1), shape.dim, shape.k().unwrap_or(0));
        let (bounds, bytes) = match self {
            Self::Dense | Self::Paired | Self::EveryImage { .. } => (0, 0),
            Self::Bounds { .. } => {
                (targets, Clusters::<F>::bytes(targets, dim, paper_landmarks(targets)))
            }
            Self::Descent => {
                let sets = [targets, queries].into_iter().take(if shape.self_join { 1 } else { 2 });
                (0, sets.map(|len| Hierarchy::<F>::bytes(len, dim).1).sum())
            }
            Self::TwinScan => (targets, TwinIndex::<F>::bytes(queries, targets, dim, k)),
            Self::TileGhost { group_size } => Gaps::<F>::size(queries, targets, dim, group_size),
            Self::TwinGhost => TwinBounds::<F>::size(queries, targets, dim),
            Self::QueryGhost => QueryGhost::<F>::size(queries, targets, dim, k),
            Self::Balls { landmarks, .. } => Balls::<F>::size(queries, targets, dim, landmarks),
            Self::Ghost(marks) => Ghost::<F>::size(queries, targets, dim, marks),
            Self::Verlet { bytes } => (0, bytes),
        };
        (bounds, bytes.saturating_add(task_bytes::<F>(queries, dim, k)))
    }
}
