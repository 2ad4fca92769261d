# mypy: disable-error-code="import-not-found, import-untyped"
"""The peers for single searches. Each imports its library itself, in a process of its own.

The answer is each query's distances in order, or for a radius its number of pairs.
"""

import os
import subprocess
from typing import Any

import numpy as np

from model import Array, Job, Run, Timed
from places import NATIVE

EARTH_KM = 6371.0088
POWERS = {"manhattan": 1, "chebyshev": np.inf, "minkowski(3)": 3}


def cores() -> int:
    return len(os.sched_getaffinity(0))


def native(*arguments: object) -> Run:
    def solve() -> Timed:
        values = np.frombuffer(subprocess.check_output([NATIVE, *map(str, arguments)]), "<f8")
        return Timed(values[0], values[1:])

    return Run(solve, lambda values: values)


def embed(job: Job, points: Array) -> Any:
    """Points whose Euclidean order is that of the job's distance."""
    if job.cell.distance == "cosine":
        return points / np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]
    if job.cell.distance == "haversine":
        lat, lon = np.radians(points).T
        ring = np.cos(lat)
        return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), np.sin(lat)])
    return points


def unembed(job: Job, distances: Array) -> Any:
    match job.cell.distance:
        case "haversine":
            return 2 * EARTH_KM * np.arcsin(distances / 2)
        case "cosine":
            return distances**2 / 2
        case "squared_euclidean":
            return distances**2
    # No peer compiles a metric, so they run the cheaper Manhattan distance, and give no answer.
    return None if job.cell.problem == "custom_metric" else distances


def kiddo(job: Job) -> Run:
    kind, size = ("within", "r") if job.cell.problem == "radius" else ("closest", "k")
    return native(kind, job["queries"], job["targets"], job[size])


def pykdtree(job: Job) -> Run:
    from pykdtree.kdtree import KDTree

    queries, targets = job.load("queries", "targets")
    return Run(
        lambda: KDTree(embed(job, targets)).query(embed(job, queries), job["k"]),
        lambda found: unembed(job, found[0]),
    )


def nanoflann(job: Job) -> Run:
    from pynanoflann import KDTree

    queries, targets = job.load("queries", "targets")

    def solve() -> Any:
        tree = KDTree(job["k"], metric="l1" if job.cell.distance == "manhattan" else "l2")
        tree.fit(targets)
        return tree.kneighbors(queries, n_jobs=cores())

    return Run(solve, lambda found: unembed(job, found[0]))


def scipy(job: Job) -> Run:
    from scipy.spatial import cKDTree

    queries, targets = job.load("queries", "targets")
    k, p = job["k"], POWERS.get(job.cell.distance, 2)
    return Run(
        lambda: cKDTree(targets, balanced_tree=False).query(queries, k, p=p, workers=cores()),
        lambda found: found[0],
    )


def onedal(job: Job) -> Run:
    from sklearnex.neighbors import NearestNeighbors

    queries, targets = job.load("queries", "targets")
    metric = job.cell.distance
    search = NearestNeighbors(n_neighbors=job["k"], algorithm="brute", metric=metric)
    return Run(lambda: search.fit(targets).kneighbors(queries), lambda found: found[0])


def mlpack(job: Job) -> Run:
    from mlpack import kfn

    queries, targets = job.load("queries", "targets")
    return Run(
        lambda: kfn(query=queries.astype(float), reference=targets.astype(float), k=job["k"]),
        lambda found: found["distances"],
    )


def tuned_faiss() -> Any:
    """Its matrix products beat its plain loops even on small jobs."""
    import faiss

    faiss.cvar.distance_compute_blas_threshold = 1
    return faiss


def flat_faiss(job: Job) -> Run:
    """FAISS has only f32, so it gets that in every cell."""
    faiss = tuned_faiss()
    queries, targets = job.load("queries", "targets")
    if job.cell.distance == "hamming":
        return Run(lambda: faiss.knn_hamming(queries, targets, job["k"]), lambda found: found[0])
    queries, targets = queries.astype("f4"), targets.astype("f4")
    if job.cell.problem in ("knn", "knn_graph"):
        return Run(
            lambda: faiss.knn(embed(job, queries), embed(job, targets), job["k"]),
            lambda found: unembed(job, np.sqrt(found[0].clip(0))),
        )

    def lift(points: Array, scale: int, square_first: bool) -> Array:
        """The inner product of a lifted query and target is their squared distance."""
        ends = [np.einsum("ij,ij->i", points, points), np.ones(len(points), "f4")]
        return np.column_stack([scale * points, *(ends if square_first else ends[::-1])])

    def solve() -> Any:
        if job.cell.problem == "radius":
            index, asked = faiss.IndexFlatL2(job.cell.dim), queries
            index.add(targets)
        else:
            index, asked = faiss.IndexFlatIP(job.cell.dim + 2), lift(queries, -2, True)
            index.add(lift(targets, 1, False))
        if job.cell.problem == "farthest":
            return np.sqrt(index.search(asked, job["k"])[0])
        return np.diff(index.range_search(asked, job["r"] ** 2)[0])

    return Run(solve, lambda found: found)


def numpy(job: Job) -> Run:
    """Jaccard distances from a matrix product of the unpacked bits."""
    packed, k = job.load("queries", "targets"), job["k"]

    def solve() -> Array:
        queries, targets = (np.unpackbits(rows, axis=1).astype("f4") for rows in packed)
        sizes, best = targets.sum(1), []
        for block in np.array_split(queries, len(queries) // 128 + 1):
            shared = block @ targets.T
            shared /= block.sum(1)[:, None] + sizes - shared
            best.append(np.partition(shared, -k)[:, -k:].copy())
        return np.sort(1 - np.vstack(best))

    return Run(solve, lambda found: found)


PEERS = {
    "kiddo": kiddo,
    "pykdtree": pykdtree,
    "nanoflann": nanoflann,
    "SciPy": scipy,
    "oneDAL": onedal,
    "mlpack": mlpack,
    "FAISS": flat_faiss,
    "NumPy": numpy,
}
