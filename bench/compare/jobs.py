# mypy: disable-error-code="import-not-found, import-untyped"
"""Writes the inputs of each problem."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

import data
from model import Array, Cell, Job, Random
from places import HERE

ITERATIONS = 20
CUTOFF = 2.5


def radius_for(k: int, queries: Array, targets: Array, outside: bool = False) -> float:
    """The radius that has about `k` targets inside or outside it for the average query."""
    distances = cdist(queries[:200], targets[:20_000]).ravel()
    share = min(k / len(targets), 0.5)
    return float(np.quantile(distances, 1 - share if outside else share))


def two_sets(cell: Cell, random: Random) -> dict[str, Any]:
    count = min(cell.queries or cell.rows, cell.rows)
    rows = data.points(cell, count, random)
    queries, targets = rows[:count], rows[count:]
    if cell.problem == "hausdorff":
        return {"a": queries, "b": targets}
    sets = {"queries": queries, "targets": targets}
    if cell.problem in ("radius", "beyond"):
        return sets | {"r": radius_for(cell.k, queries, targets, cell.problem == "beyond")}
    return sets | {"k": min(cell.k, len(targets) // 2)}


def one_set(cell: Cell, random: Random) -> dict[str, Any]:
    rows = data.points(cell, 0, random)
    k = max(1, min(cell.k, len(rows) // 10))
    match cell.problem:
        case "kmeans":
            distinct = random.permutation(np.unique(rows[: 20 * k], axis=0))[:k]
            return {"data": rows, "init": distinct, "k": len(distinct), "max_iter": ITERATIONS}
        case "dbscan":
            return {"data": rows, "eps": radius_for(cell.k, rows[::-1], rows), "min_points": 5}
        case "neighbor_counts":
            return {"data": rows, "r": radius_for(cell.k, rows[::-1], rows)}
    return {"data": rows, "k": k}


def scans(cell: Cell, random: Random) -> dict[str, Any]:
    rows = data.points(cell, cell.rows, random)
    turned = Rotation.from_rotvec([0.02, -0.03, 0.04]).apply(rows[: cell.rows]) + 0.01
    sets = {"source": turned.astype(rows.dtype, order="C"), "model": rows[cell.rows :]}
    return sets | {"max_distance": 0.2, "max_iter": ITERATIONS, "tolerance": 0}


def particles(cell: Cell, random: Random) -> dict[str, Any]:
    positions, side = data.liquid(cell.rows, random)
    dtype = "f4" if cell.dtype == "f32" else "f8"
    system = {"positions": positions.astype(dtype), "lattice": side, "cutoff": CUTOFF}
    if cell.problem == "periodic_pairs":
        return system
    velocities = random.normal(size=positions.shape).astype(dtype)
    return system | {"velocities": velocities, "dt": 0.005, "steps": 40, "samples": 1}


def trips(cell: Cell, random: Random) -> dict[str, Any]:
    arcs = data.roads(cell, random)
    origins, destinations = random.choice(np.unique(arcs[:, :2]), (2, cell.queries or cell.rows))
    # Of parallel arcs SciPy would take the sum, and fast_paths takes no loops.
    arcs = arcs[np.lexsort(arcs.T[::-1])]
    first = np.r_[True, np.diff(arcs[:, :2], axis=0).any(1)]
    arcs = arcs[first & (arcs[:, 0] != arcs[:, 1])]
    return {"roads": arcs, "origins": origins, "destinations": destinations}


def typos(cell: Cell, random: Random) -> dict[str, Any]:
    def mistype(word: str) -> str:
        at, letter = random.integers(len(word)), chr(random.integers(ord("a"), ord("z") + 1))
        return word[:at] + letter + word[at + random.integers(3) :]

    dictionary = data.words(cell, random)
    rows = random.integers(len(dictionary), size=min(cell.queries or cell.rows, cell.rows))
    words = [mistype(mistype(dictionary[row])) for row in rows]
    return {"words": words, "dictionary": dictionary, "k": 1}


INPUTS = {
    **dict.fromkeys(["knn", "farthest", "custom_metric", "radius", "beyond"], two_sets),
    **dict.fromkeys(["knn_graph", "neighbor_counts", "kmeans", "kmedian", "dbscan"], one_set),
    **dict.fromkeys(["periodic_pairs", "nbody"], particles),
    "hausdorff": two_sets,
    "local_outlier_factor": one_set,
    "farthest_point_sampling": one_set,
    "icp": scans,
    "route": trips,
    "spelling": typos,
}


def prepare(cell: Cell, folder: Path) -> Job:
    arguments = INPUTS[cell.problem](cell, np.random.default_rng(0))
    for name, value in arguments.items():
        if isinstance(value, np.ndarray):
            arguments[name] = folder / f"{name}.npy"
            np.save(arguments[name], value)
        elif isinstance(value, list):
            arguments[name] = folder / f"{name}.txt"
            arguments[name].write_text("\n".join(value) + "\n", encoding="utf-8")
    own = HERE / "specs" / f"{cell.problem}.top"
    job = Job(cell, str(own) if own.exists() else cell.problem, arguments)
    if cell.problem == "knn_graph":
        # The peers find each point itself too.
        job.extras = {"queries": job["data"], "targets": job["data"], "k": job["k"] + 1}
    return job
