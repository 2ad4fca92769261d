"""The comparison as a Markdown table, and what it flags."""

import math
from dataclasses import replace
from pathlib import Path

from model import Cell, Outcome

HEADER = """\
| Cell | Data | Solve, ms | Process, ms | Peak, MB | Plan | Fastest peer, ms | Ratio | Flags |
|---|---|---|---|---|---|---|---|---|"""
# Room for a logarithm, and for data that outgrows a cache.
GROWTH_SLACK = 2
WITHOUT_K = ("hausdorff", "icp", "periodic_pairs", "nbody", "route", "spelling")


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}" if value >= 1 else f"{value:.2g}"


def describe(cell: Cell) -> str:
    parts = [Path(cell.data).stem + (f" × {cell.dim}" if cell.dim else "")]
    if count := cell.queries:
        parts.append(f"{count if cell.problem == 'route' else min(count, cell.rows):,} queries")
    return ", ".join(parts if cell.problem in WITHOUT_K else [*parts, f"k = {cell.k}"])


def flags(cell: Cell, outcomes: dict[str, Outcome]) -> list[str]:
    outcome = outcomes[cell.name]
    found = list(outcome.faults)
    if math.isinf(outcome.solve):
        return found or ["CAPPED"]
    if outcome.ratio is not None and outcome.ratio < 1:
        found.append("LOSES")
    if tenth := outcomes.get(replace(cell, rows=cell.rows // 10).name):
        most = GROWTH_SLACK * 10**cell.growth
        if outcome.solve > most * tenth.solve:
            found.append(f"TIME GROWS {outcome.solve / tenth.solve:.0f}x")
        if outcome.peak_bytes > GROWTH_SLACK * 10 * tenth.peak_bytes > 0:
            found.append(f"MEMORY GROWS {outcome.peak_bytes / tenth.peak_bytes:.0f}x")
    return found if outcome.checked or outcome.faults else [*found, "unchecked"]


def line(cell: Cell, outcomes: dict[str, Outcome]) -> str:
    outcome = outcomes[cell.name]

    def milliseconds(seconds: float) -> str:
        return f"> {figure(1e3 * outcome.cap)}" if math.isinf(seconds) else figure(1e3 * seconds)

    peer = ratio = ""
    if outcome.ratio is not None:
        name, seconds = min(outcome.peers.items(), key=lambda entry: entry[1])
        peer = f"{name}, {milliseconds(seconds)}"
        ratio = "> " * math.isinf(seconds) + figure(outcome.ratio) if outcome.ratio else ""
    ours = [describe(cell), milliseconds(outcome.solve), milliseconds(outcome.process)]
    ours += [f"{outcome.peak_bytes / 1e6:,.0f}", outcome.plans]
    return f"| {' | '.join([cell.name, *ours, peer, ratio, '; '.join(flags(cell, outcomes))])} |"
