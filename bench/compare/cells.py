# mypy: disable-error-code="import-not-found, import-untyped"
"""Which cells there are."""

import platform
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import data
from model import Cell
from places import HERE, WORK

TREES = ("kiddo", "pykdtree")
PRODUCTS = ("FAISS", "oneDAL")
LLOYD = ("FAISS", "scikit-learn")

# fmt: off
GENERATED = [
    Cell("join-2d", "knn_graph", "towns", 250_000, 2, TREES, headline="KNN join, 2-D"),
    Cell("join-ties", "knn_graph", "counts", 250_000, 3, ("pykdtree",), k=5),
    Cell("join-12d", "knn_graph", "blobs", 20_000, 12, ("nanoflann", "oneDAL"), growth=2),
    Cell("knn-3d", "knn", "terrain", 65_000, 3, TREES, k=1, headline="Nearest neighbor, 3-D"),
    Cell("knn-k100", "knn", "noise", 65_000, 3, ("kiddo",), k=100, queries=65_000),
    Cell("knn-few", "knn", "noise", 250_000, 3, ("pykdtree", "FAISS"), queries=20),
    Cell("knn-8d", "knn", "noise", 50_000, 8, ("pykdtree", "oneDAL"), queries=10_000),
    Cell("knn-64d", "knn", "noise", 100_000, 64, PRODUCTS, queries=1000),
    Cell("knn-64d-few", "knn", "embeddings", 100_000, 64, ("FAISS",), queries=10),
    Cell("knn-512d", "knn", "embeddings", 20_000, 512, ("FAISS",), queries=1000,
         headline="KNN, 512-D"),
    Cell("farthest-6d", "farthest", "blobs", 20_000, 6, ("mlpack", "FAISS"), queries=5000),
    Cell("farthest-64d", "farthest", "embeddings", 100_000, 64, ("FAISS",), queries=1000),
    Cell("radius-3d", "radius", "terrain", 65_000, 3, ("kiddo",), k=30, headline="Radius, 3-D"),
    Cell("radius-64d", "radius", "embeddings", 100_000, 64, ("FAISS",), k=30, queries=1000),
    Cell("beyond-6d", "beyond", "blobs", 20_000, 6, ("FAISS",), k=30, queries=5000),
    Cell("counts-2d", "neighbor_counts", "noise", 100_000, 2, ("SciPy",), k=100),
    Cell("hausdorff", "hausdorff", "blobs", 50_000, 3, ("SciPy",)),
    *(
        Cell(distance.removesuffix("(3)"), "knn", "blobs", 20_000, 8, (peer,), queries=5000,
             distance=distance)
        for distance, peer in [
            ("squared_euclidean", "pykdtree"), ("manhattan", "nanoflann"), ("chebyshev", "SciPy"),
            ("minkowski(3)", "SciPy"),
        ]
    ),
    Cell("own-metric", "custom_metric", "blobs", 20_000, 8, ("nanoflann",), queries=5000,
         distance="manhattan"),
    Cell("cosine", "knn", "embeddings", 30_000, 256, ("FAISS",), queries=1000, distance="cosine"),
    Cell("haversine", "knn", "towns", 130_000, 2, ("pykdtree",), k=3, distance="haversine",
         dtype="f64"),
    Cell("hamming", "knn", "bits", 100_000, 32, ("FAISS",), queries=1000, distance="hamming",
         dtype="u8"),
    Cell("jaccard", "knn", "bits", 30_000, 32, ("NumPy",), queries=1000, distance="jaccard",
         dtype="u8"),
    Cell("spelling", "spelling", "syllables", 100_000, 0, ("RapidFuzz",), queries=500, dtype="",
         headline="Spelling"),
    Cell("kmeans-2d", "kmeans", "towns", 100_000, 2, ("mlpack", "scikit-learn"), k=100,
         headline="k-means, 2-D"),
    Cell("kmeans-16d", "kmeans", "noise", 20_000, 16, LLOYD, k=256),
    Cell("kmeans-128d", "kmeans", "embeddings", 30_000, 128, LLOYD, k=128,
         headline="k-means, 128-D"),
    Cell("kmedian", "kmedian", "towns", 500_000, 2, ("BICO",), k=20, dtype="f64"),
    Cell("dbscan", "dbscan", "towns", 100_000, 2, ("scikit-learn",), k=30, headline="DBSCAN"),
    Cell("outliers", "local_outlier_factor", "blobs", 30_000, 4, ("scikit-learn",), k=20),
    Cell("sampling", "farthest_point_sampling", "terrain", 40_000, 3, ("NumPy",), k=100),
    Cell("icp", "icp", "terrain", 40_000, 3, ("small_gicp",), headline="ICP"),
    Cell("pairs", "periodic_pairs", "liquid", 32_000, 3, ("vesin",), dtype="f64",
         headline="Periodic pairs"),
    Cell("nbody", "nbody", "liquid", 32_000, 3, ("LAMMPS",), dtype="f64", headline="N-body"),
    Cell("routes-few", "route", "streets", 40_000, 0, ("SciPy",), queries=20, dtype=""),
    Cell("routes", "route", "streets", 40_000, 0, ("fast_paths",), queries=10_000, dtype="",
         headline="Routes"),
]
# fmt: on


def on_points(name: str, source: str | Path) -> Iterator[Cell]:
    points = data.read_points(source)
    if len(points) < 20:
        raise ValueError(f"it has {len(points)} rows, and the comparison needs 20")
    rows, dim = points.shape
    peers = TREES if dim in (2, 3) else ("pykdtree", *PRODUCTS) if dim <= 16 else PRODUCTS
    width = "f32" if points.dtype.itemsize <= 4 else "f64"
    cell = Cell(name, "knn", source, rows, dim, peers, queries=min(rows // 5, 5000), dtype=width)
    yield replace(cell, family=f"{name}-knn")
    yield replace(cell, family=f"{name}-join", problem="knn_graph", queries=None)
    finder = "kiddo" if peers == TREES else "FAISS"
    yield replace(cell, family=f"{name}-radius", problem="radius", peers=(finder,), k=30)
    yield replace(cell, family=f"{name}-kmeans", problem="kmeans", peers=LLOYD, k=32, queries=None)


def as_npy(path: Path, topc: Path) -> Path:
    """`topc` reads the file, so that the peers get just the points that it would search."""
    copy = WORK / "data" / f"{path.name}.npy"
    copy.parent.mkdir(parents=True, exist_ok=True)
    command = [str(topc), "run", str(HERE / "specs/copy.top"), f"data={path}"]
    if subprocess.call([*command, "--save", f"data={copy}"], stdout=subprocess.DEVNULL):
        raise ValueError("topc cannot read it")
    return copy


def own(path: Path, topc: Path) -> Iterator[Cell]:
    if path.suffix in (".npy", ".csv"):
        yield from on_points(path.name, as_npy(path, topc))
    elif path.suffix == ".txt":
        cell = Cell(f"{path.name}-spelling", "spelling", path, 0, 0, ("RapidFuzz",), dtype="")
        yield replace(cell, rows=len(data.words(cell, np.random.default_rng(0))), queries=500)
    elif path.suffix == ".gr":
        cell = Cell(f"{path.name}-routes", "route", path, 0, 0, ("fast_paths",), dtype="")
        nodes = np.unique(data.roads(cell, np.random.default_rng(0))[:, :2])
        yield replace(cell, rows=len(nodes), queries=10_000)


def variants(cell: Cell) -> Iterator[Cell]:
    """Changes one thing at a time, since all combinations would take hours."""
    small = replace(cell, rows=cell.rows // 10, headline=None)
    yield from (replace(small, rows=100), small, cell, replace(small, rows=cell.rows * 10))
    if cell.dtype in ("f32", "f64"):
        yield replace(small, dtype="f64" if cell.dtype == "f32" else "f32")
    yield replace(small, one_thread=True)
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        yield replace(small, simd="avx2")
    if platform.machine() == "x86_64":
        yield replace(small, simd="baseline")


def cells(folder: Path | None, wide: bool, topc: Path) -> Iterator[Cell]:
    if folder:
        for path in sorted(folder.iterdir()):
            try:
                yield from own(path, topc)
            except (OSError, ValueError, IndexError, TypeError) as error:
                raise SystemExit(f"error: {path}: {error}") from None
        return
    for cell in GENERATED:
        yield from variants(cell) if wide else [cell]
    yield from on_points("digits", "digits")
