"""Runs the chosen cells, one contestant at a time."""

import argparse
import json
import shlex
import tempfile
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path

import chart
import checks
import jobs
import table
from cells import cells
from model import Cell, Outcome
from places import ROOT
from timing import RunError, Worker, time_topc

Workers = dict[tuple[str, bool], Worker]


def measure(cell: Cell, topc: Path, cap: float, workers: Workers, folder: Path) -> Outcome:
    job, out, outcome = jobs.prepare(cell, folder), folder / "out", Outcome(cap=cap)
    out.mkdir()
    try:
        report = time_topc(topc, job, out, outcome)
    except RunError as error:
        outcome.faults.append(f"topc FAILED: {error}")
        return outcome
    if report:
        plans = (relation["plan"] for relation in report["relations"].values())
        outcome.plans = ", ".join(dict.fromkeys(plans))
        if "max_iter" in job.arguments:
            # Some peers never stop early, and must not be charged for more rounds.
            job.extras["max_iter"] = report["iterations"]
        if cell.problem in checks.RANKED:
            outcome.checked = True
            if not checks.matches_brute_force(job, out):
                outcome.faults.append("DIFFERS from brute force")
    for peer in cell.peers:
        key = peer, cell.one_thread
        if key not in workers or not workers[key].process.is_alive():
            workers[key] = Worker(*key)
        try:
            outcome.peers[peer], answer = workers[key].time(job, cap)
        except RunError as error:
            outcome.faults.append(f"{peer} FAILED: {error}")
            continue
        if report and answer is not None:
            outcome.checked = True
            if not checks.agrees(job, out, report["results"], peer, answer):
                outcome.faults.append(f"DIFFERS from {peer}")
    return outcome


def matches(cell: Cell, patterns: list[str]) -> bool:
    return any(fnmatch(name, pattern) for name in (cell.name, cell.family) for pattern in patterns)


def run(options: argparse.Namespace) -> int:
    """The exit status is 1 if an answer differs or a contestant fails."""
    outcomes: dict[str, Outcome] = {}
    if options.results and options.results.exists():
        saved = json.loads(options.results.read_text())
        outcomes = {name: Outcome(**fields) for name, fields in saved.items()}
    topc = (options.topc or ROOT / "target/release/topc").absolute()
    chosen = [
        cell
        for cell in cells(options.data, options.wide, topc)
        if matches(cell, options.patterns)
        and not matches(cell, options.skip)
        and (cell.name in outcomes or not options.show)
    ]
    if not chosen:
        raise SystemExit("error: no cell matches")
    if options.inputs:
        for cell in chosen:
            (kept := options.inputs / cell.name.replace("/", "-")).mkdir(
                parents=True, exist_ok=True
            )
            print(shlex.join([str(topc), *jobs.prepare(cell, kept).command]))
        return 0
    workers: Workers = {}
    print(table.HEADER)
    try:
        for cell in chosen:
            if not options.show:
                with tempfile.TemporaryDirectory() as folder:
                    outcomes[cell.name] = measure(cell, topc, options.cap, workers, Path(folder))
                if options.results:
                    saved = {name: asdict(outcome) for name, outcome in outcomes.items()}
                    options.results.write_text(json.dumps(saved, indent=1))
            print(table.line(cell, outcomes), flush=True)
    finally:
        for worker in workers.values():
            worker.close()
    if options.chart:
        options.chart.write_text(chart.draw(chosen, outcomes), encoding="utf-8")
    flagged = [cell.name for cell in chosen if table.flags(cell, outcomes)]
    print(f"\n{len(flagged)} of {len(chosen)} cells are flagged", *flagged, sep="\n  ")
    return int(any(outcomes[cell.name].faults for cell in chosen))
