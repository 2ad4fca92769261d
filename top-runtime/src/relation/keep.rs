//! The kinds of relation.

use crate::{Result, error::require};

/// Which pairs a relation keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each is the function of the same name")]
pub enum Keep {
    Closest { k: usize, within: f64 },
    Farthest { k: usize },
    Within { r: f64 },
    Beyond { r: f64 },
    LowerBound,
    UpperBound,
}

impl Keep {
    pub(crate) fn check(self) -> Result<()> {
        if let Self::Closest { within: r, .. } | Self::Within { r } | Self::Beyond { r } = self {
            require!(r >= 0.0, "a radius must be 0 or more, but it is {r}");
        }
        Ok(())
    }

    pub(crate) fn k(self) -> Option<usize> {
        match self {
            Self::Closest { k, .. } | Self::Farthest { k } => Some(k),
            _ => None,
        }
    }

    /// The same with another `k`, if it has one.
    pub(crate) fn with_k(self, k: usize) -> Self {
        match self {
            Self::Closest { within, .. } => Self::Closest { k, within },
            Self::Farthest { .. } => Self::Farthest { k },
            other => other,
        }
    }

    pub(crate) fn is_bound(self) -> bool {
        matches!(self, Self::LowerBound | Self::UpperBound)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Closest { .. } => "closest",
            Self::Farthest { .. } => "farthest",
            Self::Within { .. } => "within",
            Self::Beyond { .. } => "beyond",
            Self::LowerBound => "lower_bound",
            Self::UpperBound => "upper_bound",
        }
    }
}
