# mypy: disable-error-code="import-not-found, import-untyped"
"""The peers for whole problems. `checks` says what each problem's answer is."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from model import Job, Run, Timed
from search_peers import cores, native, tuned_faiss


def kmeans_sklearn(job: Job) -> Run:
    from sklearn.cluster import KMeans

    data, init = job.load("data", "init")
    model = KMeans(job["k"], init=init, n_init=1, max_iter=job["max_iter"], tol=0)
    return Run(lambda: model.fit(data), lambda fit: fit.cluster_centers_)


def kmeans_faiss(job: Job) -> Run:
    data, init = (rows.astype("f4") for rows in job.load("data", "init"))
    every_point = {"min_points_per_centroid": 1, "max_points_per_centroid": len(data)}
    model = tuned_faiss().Kmeans(job.cell.dim, job["k"], niter=job["max_iter"], **every_point)
    return Run(lambda: model.train(data, init_centroids=init), lambda _: model.centroids)


def kmeans_mlpack(job: Job) -> Run:
    """It is timed but gives no answer, as its own algorithms can end at different centers."""
    from mlpack import kmeans

    data, init = job.load("data", "init")
    return Run(
        lambda: kmeans(
            input_=data.astype(float),
            initial_centroids=init.astype(float),
            clusters=job["k"],
            max_iterations=job["max_iter"],
            algorithm="pelleg-moore",
            allow_empty_clusters=True,
            labels_only=True,
        ),
        lambda _: None,
    )


def kmedian_bico(job: Job) -> Run:
    """BICO summarizes a stream for k-means. No packaged streaming k-median is known."""
    from bico import BICO

    data = job.load("data")[0].astype(float)
    return Run(
        lambda: BICO(job["k"], random_state=0, fit_coreset=True).fit(data),
        lambda fit: fit.cluster_centers_,
    )


def dbscan_sklearn(job: Job) -> Run:
    from sklearn.cluster import DBSCAN

    def answer(fit: Any) -> Any:
        core = np.isin(np.arange(len(data)), fit.core_sample_indices_)
        return np.where(core, fit.labels_, -1)

    (data,) = job.load("data")
    model = DBSCAN(job["eps"], min_samples=job["min_points"], n_jobs=cores())
    return Run(lambda: model.fit(data), answer)


def outliers_sklearn(job: Job) -> Run:
    from sklearn.neighbors import LocalOutlierFactor

    (data,), model = job.load("data"), LocalOutlierFactor(job["k"], n_jobs=cores())
    return Run(lambda: model.fit(data), lambda fit: -fit.negative_outlier_factor_)


def counts_scipy(job: Job) -> Run:
    from scipy.spatial import cKDTree

    (data,) = job.load("data")
    return Run(
        lambda: cKDTree(data).query_ball_point(data, job["r"], return_length=True, workers=cores()),
        lambda counts: counts - 1,
    )


def hausdorff_scipy(job: Job) -> Run:
    from scipy.spatial.distance import directed_hausdorff

    a, b = job.load("a", "b")
    return Run(lambda: max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0]), np.array)


def sampling_numpy(job: Job) -> Run:
    (data,) = job.load("data")

    def solve() -> Any:
        axes, gaps, row = data.T.copy(), np.full(len(data), np.inf, data.dtype), 0
        for _ in range(job["k"]):
            np.minimum(gaps, sum((axis - axis[row]) ** 2 for axis in axes), out=gaps)
            row = int(gaps.argmax())
        return gaps[row]

    return Run(solve, np.sqrt)


def icp_small_gicp(job: Job) -> Run:
    from small_gicp import KdTree, PointCloud, align

    source, model = (PointCloud(rows.astype(float)) for rows in job.load("source", "model"))
    return Run(
        lambda: align(
            model,
            source,
            KdTree(model, num_threads=cores()),
            registration_type="ICP",
            max_correspondence_distance=job["max_distance"],
            max_iterations=job["max_iter"],
            rotation_epsilon=0,
            translation_epsilon=0,
            num_threads=cores(),
        ),
        lambda fit: fit.T_target_source,
    )


def pairs_vesin(job: Job) -> Run:
    from vesin import NeighborList

    positions, box = job.load("positions")[0].astype(float), job["lattice"] * np.eye(3)

    def solve() -> Any:
        # The list owns the arrays that it returns, so it must outlive them.
        pairs = NeighborList(cutoff=job["cutoff"], full_list=True, n_threads=cores())
        return pairs.compute(positions, box, True, "ijdS", copy=False), pairs

    return Run(solve, lambda found: np.bincount(found[0][0].astype(int), minlength=len(positions)))


def nbody_lammps(job: Job) -> Run:
    from lammps import lammps

    positions, velocities = (rows.ravel().tolist() for rows in job.load("positions", "velocities"))
    count, side = job.cell.rows, job["lattice"]
    package = ["-sf", "omp", "-pk", "omp", str(cores())] if cores() > 1 else ["-sf", "opt"]

    def solve() -> Timed:
        system = lammps(cmdargs=["-screen", "none", "-log", "none", *package])
        system.commands_string(f"""
            atom_modify map array
            region box block 0 {side} 0 {side} 0 {side}
            create_box 1 box
            mass 1 1
            pair_style lj/cut {job["cutoff"]}
            pair_coeff 1 1 1 1
            neighbor 0.3 bin
            neigh_modify every 1 delay 0 check yes
            timestep {job["dt"]}
            fix 1 all nve
        """)
        system.create_atoms(count, range(1, count + 1), [1] * count, positions, velocities)
        start = time.perf_counter()
        system.command(f"run {job['steps']}")
        timed = Timed(time.perf_counter() - start, system.get_thermo("pe") * count)
        system.close()
        return timed

    return Run(solve, np.array)


def route_fast_paths(job: Job) -> Run:
    return native("route", job["roads"], job["origins"], job["destinations"])


def route_scipy(job: Job) -> Run:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    arcs, origins, destinations = job.load("roads", "origins", "destinations")

    def solve() -> list[float]:
        shape = (arcs[:, :2].max() + 1,) * 2
        graph = csr_array((arcs[:, 2].astype(float), arcs[:, :2].T.astype("i4")), shape)
        return [
            dijkstra(graph, indices=start)[end]
            for start, end in zip(origins, destinations, strict=True)
        ]

    return Run(solve, np.array)


def spelling_rapidfuzz(job: Job) -> Run:
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    words, entries = (job[name].read_text("utf-8").split() for name in ("words", "dictionary"))
    return Run(
        lambda: cdist(words, entries, scorer=Levenshtein.distance, dtype="u1", workers=cores()).min(
            1
        ),
        np.array,
    )


PEERS: dict[tuple[str, str], Callable[[Job], Run]] = {
    ("kmeans", "scikit-learn"): kmeans_sklearn,
    ("kmeans", "FAISS"): kmeans_faiss,
    ("kmeans", "mlpack"): kmeans_mlpack,
    ("kmedian", "BICO"): kmedian_bico,
    ("dbscan", "scikit-learn"): dbscan_sklearn,
    ("local_outlier_factor", "scikit-learn"): outliers_sklearn,
    ("neighbor_counts", "SciPy"): counts_scipy,
    ("hausdorff", "SciPy"): hausdorff_scipy,
    ("farthest_point_sampling", "NumPy"): sampling_numpy,
    ("icp", "small_gicp"): icp_small_gicp,
    ("periodic_pairs", "vesin"): pairs_vesin,
    ("nbody", "LAMMPS"): nbody_lammps,
    ("route", "fast_paths"): route_fast_paths,
    ("route", "SciPy"): route_scipy,
    ("spelling", "RapidFuzz"): spelling_rapidfuzz,
}
