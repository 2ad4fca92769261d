# mypy: disable-error-code="import-not-found, import-untyped"
"""Compares what `topc` wrote with a peer's answer, and with brute force on a few queries."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from model import Array, Job
from search_peers import embed, unembed

RANKED = ("knn", "knn_graph", "farthest", "custom_metric")
SCIPY_NAMES = {"manhattan": "cityblock", "squared_euclidean": "sqeuclidean"}


def distances(job: Job, query: Array, targets: Array) -> Any:
    metric = job.cell.distance
    if job.cell.problem == "custom_metric":
        return cdist(query, targets, "cityblock") + 2 * cdist(query, targets, "chebyshev")
    match metric:
        case "hamming":
            return np.bitwise_count(query ^ targets).sum(1, dtype=float)
        case "jaccard":
            both, either = np.bitwise_count(query & targets), np.bitwise_count(query | targets)
            return 1 - both.sum(1) / either.sum(1)
        case "haversine":
            return unembed(job, cdist(embed(job, query), embed(job, targets)))
        case "minkowski(3)":
            return cdist(query, targets, "minkowski", p=3)
    return cdist(query, targets, SCIPY_NAMES.get(metric, metric))


def matches_brute_force(job: Job, out: Path) -> bool:
    """Whether a few queries list the best targets, at their true distances."""
    queries, targets = job.load("queries", "targets")
    if job.cell.dtype != "u8":
        queries, targets = queries.astype(float), targets.astype(float)
    listed, reported = (np.load(out / f"neighbors.{part}.npy") for part in ("target", "distance"))
    sign = -1 if job.cell.problem == "farthest" else 1
    for row in np.linspace(0, len(queries) - 1, 4, dtype=int):
        true = distances(job, queries[row, None], targets).ravel()
        if job.cell.problem == "knn_graph":
            true[row] = np.inf
        best = sign * np.sort(sign * true)[: job.arguments["k"]]
        if not np.allclose([true[listed[row]], reported[row]], best, rtol=1e-4, atol=1e-6):
            return False
    return True


def cost(job: Job, centers: Array, power: int) -> float:
    """The cost of centers on the first rows, which are a random sample."""
    return float((cdist(np.load(job["data"], "r")[:4000], centers).min(1) ** power).sum())


def cluster_sizes(labels: Array) -> Any:
    """A form of a clustering that does not depend on how the clusters are numbered."""
    return np.where(labels < 0, 0, np.bincount(labels + 1)[labels + 1])


def mostly(close: Any) -> bool:
    """Rounding moves a few pairs across a radius, or swaps two neighbors that nearly tie."""
    return bool(np.mean(close) >= 0.995)


def agrees(job: Job, out: Path, scalars: dict[str, float], peer: str, theirs: Array) -> bool:
    def ours(name: str) -> Any:
        return np.load(out / f"{name}.npy")

    match job.cell.problem:
        case problem if problem in RANKED:
            found = ours("neighbors.distance")
            theirs = theirs.reshape(len(found), -1)[:, -found.shape[1] :]
            close = np.isclose(found, theirs, rtol=1e-4, atol=1e-4 * found.mean())
            if peer in ("FAISS", "oneDAL") and job.cell.distance != "hamming":
                # They expand the square, and so lose digits in proportion to the points' lengths.
                lengths = np.square(embed(job, np.load(job["queries"]))).sum(1, keepdims=True)
                power = 1 if job.cell.distance == "cosine" else 2
                close |= abs(found**power - theirs**power) <= 4e-6 * lengths
            return bool(close.all())
        case "radius" | "beyond" | "periodic_pairs":
            return mostly(np.diff(ours("neighbors.offsets")) == theirs)
        case "neighbor_counts":
            return mostly(ours("counts") == theirs)
        case "spelling":
            return bool(np.array_equal(ours("neighbors.distance").ravel(), theirs))
        case "route":
            reached = np.isfinite(theirs)
            same = np.array_equal(np.diff(ours("trips.offsets")), reached)
            return bool(same and np.array_equal(ours("trips.distance").ravel(), theirs[reached]))
        case "kmeans":
            # Libraries differ on ties and on empty clusters, which sends their runs apart.
            return abs(cost(job, ours("centers"), 2) / cost(job, theirs, 2) - 1) < 0.02
        case "kmedian":
            return cost(job, ours("centers"), 1) <= 1.02 * cost(job, theirs, 1)
        case "dbscan":
            labels = np.where(ours("core"), ours("labels"), -1)
            return mostly(np.isclose(cluster_sizes(labels), cluster_sizes(theirs), rtol=0.01))
        case "local_outlier_factor":
            return mostly(np.isclose(ours("factor"), theirs, rtol=1e-3))
        case "hausdorff":
            return bool(np.isclose(scalars["distance"], theirs, rtol=1e-5))
        case "farthest_point_sampling":
            return bool(np.isclose(scalars["radius"], theirs, rtol=1e-5))
        case "icp":
            return bool(np.allclose(ours("pose"), theirs, atol=2e-3))
        case "nbody":
            tolerance = 1e-4 if job.cell.dtype == "f32" else 1e-7
            return bool(np.isclose(scalars["potential"], theirs, rtol=tolerance))
    raise ValueError(f"no check for {job.cell.problem}")
