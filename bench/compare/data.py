# mypy: disable-error-code="import-not-found, import-untyped"
"""Seeded data. Each generator of points takes rows, dimensions and a source of randomness."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from model import Array, Cell, Random


def noise(rows: int, dim: int, random: Random) -> Array:
    return random.random((rows, dim))


def blobs(rows: int, dim: int, random: Random) -> Array:
    """Fifty overlapping bells of different widths."""
    blob = random.integers(50, size=rows)
    centers, widths = random.normal(size=(50, dim)), random.uniform(0.2, 0.6, (50, 1))
    return np.asarray(centers[blob] + widths[blob] * random.normal(size=(rows, dim)))


def towns(rows: int, dim: int, random: Random) -> Array:
    """Clusters with sizes by Zipf's law and long tails, scaled like degrees."""
    shares = 1 / np.arange(1, 2001)
    town = random.choice(len(shares), rows, p=shares / shares.sum())
    centers = random.uniform(-60, 60, (len(shares), dim))
    spread = 2 * np.sqrt(shares[town, None]) * random.standard_t(4, (rows, dim))
    return np.asarray(centers[town] + spread.clip(-29, 29))


def terrain(rows: int, _dim: int, random: Random) -> Array:
    """A rough surface over the unit square."""
    x, y = random.random((2, rows))
    height = 0.15 * np.sin(7 * x) * np.cos(5 * y) + 0.04 * np.sin(23 * x + 17 * y * y)
    return np.column_stack([x, y, height + random.normal(0, 0.0005, rows)])


def embeddings(rows: int, dim: int, random: Random) -> Array:
    """Blobs in 24 dimensions, turned into many and blurred."""
    turn = random.normal(size=(24, dim)) / np.sqrt(np.arange(1, 25))[:, None]
    points = blobs(rows, 24, random).astype("f4") @ turn.astype("f4")
    return np.asarray(points + random.random((rows, dim), "f4") - 0.5)


def counts(rows: int, dim: int, random: Random) -> Array:
    """Small whole numbers, with many ties and copies."""
    return random.geometric(0.15, (rows, dim))


def bits(rows: int, dim: int, random: Random) -> Array:
    """Packed bytes: a thousand random codes, with an eighth of their bits flipped."""
    codes = random.integers(256, size=(1000, dim), dtype="u1")
    flips = np.bitwise_and.reduce(random.integers(256, size=(3, rows, dim), dtype="u1"))
    return np.asarray(codes[random.integers(len(codes), size=rows)] ^ flips)


GENERATORS: dict[str, Callable[[int, int, Random], Array]] = {
    make.__name__: make for make in (noise, blobs, towns, terrain, embeddings, counts, bits)
}


def read_points(source: str | Path) -> Array:
    """An NPY file, or a data set that ships inside scikit-learn."""
    if isinstance(source, str):
        from sklearn import datasets

        return np.asarray(getattr(datasets, f"load_{source}")().data, "f4")
    return np.asarray(np.load(source))


def points(cell: Cell, spare: int, random: Random) -> Array:
    """The cell's rows in random order. A generator makes `spare` more, to serve as queries."""
    if isinstance(cell.data, str) and cell.data in GENERATORS:
        made = GENERATORS[cell.data](cell.rows + spare, cell.dim, random)
    else:
        made = random.permutation(read_points(cell.data))
    return np.ascontiguousarray(made, {"f32": "f4", "f64": "f8", "u8": "u1"}[cell.dtype])


def words(cell: Cell, random: Random) -> list[str]:
    """Two to five syllables each, of which some are much more common than others."""
    if isinstance(cell.data, Path):
        return cell.data.read_text(encoding="utf-8-sig").split()
    syllables = [a + b + c for c in ["", *"nrsl"] for a in "tkmsrdpbgvhfzj" for b in "aeiou"]
    shares = 1 / np.arange(5, len(syllables) + 5)
    drawn = random.choice(syllables, (cell.rows, 5), p=shares / shares.sum()).tolist()
    return [
        "".join(row[:n]) for row, n in zip(drawn, random.integers(2, 6, cell.rows), strict=True)
    ]


def roads(cell: Cell, random: Random) -> Array:
    """Arcs as from, to and weight: a grid with gaps, whose every 8th and 64th street is faster."""
    if isinstance(cell.data, Path):
        lines = cell.data.read_text().splitlines()
        return np.array([line.split()[1:] for line in lines if line.startswith("a")], "i8")
    side = round(cell.rows**0.5)
    nodes, streets = np.arange(side * side).reshape(side, side), []
    line = np.arange(side).repeat(side - 1)
    speed = 1 + 2 * (line % 8 == 0) + 5 * (line % 64 == 0)
    for grid in (nodes, nodes.T):
        weight = random.integers(200, 1000, len(line)) // speed
        edges = np.column_stack([grid[:, :-1].ravel(), grid[:, 1:].ravel(), weight])
        streets.append(edges[(speed > 1) | (random.random(len(line)) < 0.55)])
    edges = np.vstack(streets)
    return np.vstack([edges, edges[:, [1, 0, 2]]])


def liquid(rows: int, random: Random) -> tuple[Array, float]:
    """Particles near random sites of a cubic lattice, and the side of their periodic cell."""
    across = int(np.ceil(rows ** (1 / 3)))
    sites = np.sort(random.choice(across**3, rows, replace=False))
    corners = np.column_stack(np.unravel_index(sites, (across,) * 3))
    return 1.1 * (corners + random.uniform(0.45, 0.55, (rows, 3))), 1.1 * across
