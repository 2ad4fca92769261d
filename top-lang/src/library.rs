//! The built-in specs: the files `examples/*.top`.

use crate::Source;

macro_rules! specs {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!(env!("TOP_SPECS"), "/", $name, ".top")))),*]
    };
}

const SPECS: &[(&str, &str)] = specs![
    "classify",
    "custom_metric",
    "dbscan",
    "farthest",
    "farthest_point_sampling",
    "globe_clusters",
    "hausdorff",
    "icp",
    "icp_planes",
    "kmeans",
    "kmeans_restarts",
    "kmedian",
    "kmedians",
    "kmedoids",
    "knn",
    "knn_graph",
    "local_outlier_factor",
    "mean_shift",
    "nbody",
    "near_duplicates",
    "nearest_depots",
    "neighbor_counts",
    "normals",
    "periodic_pairs",
    "predators",
    "quantize",
    "radius",
    "route",
    "spelling",
    "spherical_kmeans",
    "stores",
    "weighted_kmeans",
];

/// The names of the built-in specs.
pub fn names() -> impl Iterator<Item = &'static str> {
    SPECS.iter().map(|(name, _)| *name)
}

/// The built-in spec of this name.
pub fn find(name: &str) -> Option<Source> {
    let (name, text) = SPECS.iter().find(|(known, _)| *known == name)?;
    Some(Source { name: format!("{name}.top"), text: (*text).to_owned() })
}
