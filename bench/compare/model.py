# mypy: disable-error-code="import-not-found, import-untyped"
"""What the parts of the comparison hand to one another."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Random: TypeAlias = np.random.Generator


@dataclass(frozen=True)
class Cell:
    """One line of the table. Cells of a family differ only in size, float and machine."""

    family: str
    problem: str
    data: str | Path
    """A generator, a data set of scikit-learn, or a file."""
    rows: int
    dim: int
    peers: tuple[str, ...]
    k: int = 10
    """Neighbors or clusters. A radius is chosen to hold as many neighbors on average."""
    queries: int | None = None
    """The most queries. There are never more than rows, except for trips."""
    distance: str = "euclidean"
    dtype: str = "f32"
    one_thread: bool = False
    simd: str | None = None
    growth: int = 1
    """The power of the rows that the job's work may grow with."""
    headline: str | None = None

    @property
    def name(self) -> str:
        parts = [self.family, str(self.rows), self.dtype, self.one_thread and "1t", self.simd]
        return "/".join(part for part in parts if part)


@dataclass
class Job:
    """A cell's inputs, on disk."""

    cell: Cell
    spec: str
    arguments: dict[str, Any]
    """The spec's parameters."""
    extras: dict[str, Any] = field(default_factory=dict)
    """What only the peers need."""

    def __getitem__(self, name: str) -> Any:
        return (self.arguments | self.extras)[name]

    @property
    def command(self) -> list[str]:
        """The arguments of `topc`."""
        words = ["run", self.spec, *(f"{name}={value}" for name, value in self.arguments.items())]
        if self.cell.problem == "knn" and self.cell.distance != "euclidean":
            words += ["--distance", self.cell.distance]
        return [*words, "--threads", "1"] if self.cell.one_thread else words

    def load(self, *names: str) -> list[Array]:
        return [np.load(self[name]) for name in names]


class Run(NamedTuple):
    """A peer that has its data in memory."""

    solve: Callable[[], Any]
    answer: Callable[[Any], Any]
    """Turns the result into the array that `checks` compares, or None, outside the timing."""


class Timed(NamedTuple):
    """The result of a peer that keeps its own time."""

    seconds: float
    result: Any


@dataclass
class Outcome:
    """What a cell measured. A time is infinite if the cap stopped the run."""

    solve: float = float("inf")
    process: float = float("inf")
    peak_bytes: int = 0
    plans: str = ""
    peers: dict[str, float] = field(default_factory=dict)
    cap: float = 0
    checked: bool = False
    faults: list[str] = field(default_factory=list)

    @property
    def ratio(self) -> float | None:
        """The fastest peer's time over TOP's, which is a lower bound if the cap stopped them."""
        return min(self.cap, *self.peers.values()) / self.solve if self.peers else None
