//! The names of problems' categories, of plans and of the policies that choose between them.

use std::{fmt, str::FromStr};

use crate::Error;

/// Which sets change between the searches of a relation. The compiler works this out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// Neither.
    Fixed = 1,
    /// The targets, as in k-means.
    TargetMoves,
    /// The queries, as in ICP.
    QueryMoves,
    /// Both.
    BothMove,
    /// The one set that is both queries and targets, as in N-body.
    SelfMoves,
}

macro_rules! definitions {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// What serves as landmarks, and so which kernel runs and how it is set.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Definition {
            $($(#[$doc])* $variant,)*
        }

        impl Definition {
            /// Every definition.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that forces it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

definitions! {
    /// None: every distance is computed.
    Dense = "dense",
    /// The boxes of a full hierarchy, which tiles of near queries descend together.
    Hierarchy = "hierarchy",
    /// Each point's 8-bit twin.
    Twins = "twins",
    /// The targets' ghosts, with one bound for each tile of queries and group of targets.
    TileGhost = "tile-ghost",
    /// The targets' ghosts on top of twins, with one bound for each query and group of targets.
    TwinGhost = "twin-ghost",
    /// The queries' ghosts, each with its closest few targets, and the hierarchy for large steps.
    QueryGhost = "query-ghost",
    /// Both sets' ghosts, with a list of the pairs that are within a skin of the radius.
    Verlet = "verlet",
    /// Real items, whose distances to all the others are stored. They serve any metric.
    Pivots = "pivots",
    /// The empty set, and the features that bit sets or strings share.
    Slices = "slices",
    /// None, but a graph is searched from both ends.
    Bidirectional = "bidirectional",
    /// A few far nodes, whose distances steer a graph's search.
    Alt = "alt",
    /// The upper nodes of a graph's contraction hierarchy.
    Contraction = "contraction",
    /// Each node's hubs, one of which lies on every shortest path.
    Labels = "labels",
    /// One level of cluster centers among the targets.
    OneLevelOneMark = "1L1M",
    /// One level of cluster centers on both sides.
    OneLevelTwoMarks = "1L2M",
    /// Two levels of cluster centers among the targets.
    TwoLevelsOneMark = "2L1M",
    /// Two levels of cluster centers on both sides.
    TwoLevelsTwoMarks = "2L2M",
    /// The targets' ghosts, with a bound for each pair.
    Tghost = "Tghost",
    /// The targets' ghosts, with a bound for each query and group of targets.
    Tghost2L = "Tghost2L",
    /// Each query's previous best target.
    Tset = "Tset",
    /// `Tset`, then `Tghost`.
    TsetTghost = "Tset+Tghost",
    /// `Tset`, then `Tghost2L`.
    TsetTghost2L = "Tset+Tghost2L",
    /// The queries' ghosts, with a bound for each pair.
    Qghost = "Qghost",
    /// The queries' ghosts, with a bound for each query and group of targets.
    Qghost2L = "Qghost2L",
    /// `Tset`, then `Qghost`.
    TsetQghost = "Tset+Qghost",
    /// `Tset`, then `Qghost2L`.
    TsetQghost2L = "Tset+Qghost2L",
    /// Both sets' ghosts, with a bound for each pair.
    TQghost2M = "TQghost2M",
    /// Both sets' ghosts, with a bound for each query and group of targets.
    TQghost2L2M = "TQghost2L2M",
}

impl Definition {
    /// Whether it is a plan for the Euclidean distance.
    #[doc(hidden)]
    pub fn serves_euclidean(self) -> bool {
        use Definition::*;
        !matches!(self, Pivots | Slices | Bidirectional | Alt | Contraction | Labels)
    }
}

impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// How [`pick_landmark_def`](crate::pick_landmark_def) chooses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// The plan with the least cost, as estimated from a seeded sample of the data.
    #[default]
    Auto,
    /// The rules of the TOP paper's Figure 9.
    Paper,
    /// This definition, or an error if it cannot fit the budget.
    Forced(Definition),
}

impl FromStr for Policy {
    type Err = Error;

    /// Reads `auto`, `paper` or a definition's name, in any case.
    fn from_str(text: &str) -> Result<Self, Error> {
        let forced =
            Definition::ALL.iter().map(|&definition| (definition.name(), Self::Forced(definition)));
        let mut all = [("auto", Self::Auto), ("paper", Self::Paper)].into_iter().chain(forced);
        let names: Vec<_> = all.clone().map(|(name, _)| name).collect();
        let found = all.find(|(name, _)| name.eq_ignore_ascii_case(text));
        let unknown = || {
            Error::Invalid(format!("there is no plan `{text}`; the plans are {}", names.join(", ")))
        };
        found.map(|(_, policy)| policy).ok_or_else(unknown)
    }
}
