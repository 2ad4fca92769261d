"""Runs `topc` and the peers as processes, each under a cap on its time."""

import json
import math
import multiprocessing
import os
import signal
import subprocess
import textwrap
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import problem_peers
import search_peers
from model import Job, Outcome, Timed

RUNS = 5
REPEAT_SECONDS = 0.5
START_SECONDS = 60


class RunError(Exception):
    """A contestant failed."""


def repeat(once: Callable[[], object]) -> None:
    """Slow runs are repeated less."""
    start = time.perf_counter()
    for _ in range(RUNS):
        once()
        if time.perf_counter() - start > REPEAT_SECONDS:
            break


def time_topc(topc: Path, job: Job, out: Path, outcome: Outcome) -> dict[str, Any] | None:
    """Keeps the best times in `outcome`. Returns the report, unless the cap stopped the run."""
    report, peak = out / "report.json", out / "peak"
    # A child's peak counts the memory of the process that started it, so a small one must.
    command = ["time", "-f", "%M", "-o", peak, topc, *job.command]
    command += ["--out", out, "--format", "npy", "--report", report]
    environment = os.environ | ({"TOP_SIMD": job.cell.simd} if job.cell.simd else {})

    def once() -> None:
        start = time.perf_counter()
        with subprocess.Popen(
            list(map(str, command)),
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
        ) as process:
            try:
                message = process.communicate(timeout=outcome.cap)[1]
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        if process.returncode:
            raise RunError(textwrap.shorten(message, 200))
        outcome.process = min(outcome.process, time.perf_counter() - start)
        outcome.solve = min(outcome.solve, json.loads(report.read_text())["seconds"]["solve"])
        outcome.peak_bytes = max(outcome.peak_bytes, 1024 * int(peak.read_text()))

    try:
        repeat(once)
    except subprocess.TimeoutExpired:
        return None
    return dict(json.loads(report.read_text()))


def answer(peer: str, job: Job, pipe: Connection) -> None:
    start_peer = problem_peers.PEERS.get((job.cell.problem, peer)) or search_peers.PEERS[peer]
    run, best, result = start_peer(job), math.inf, None

    def once() -> None:
        nonlocal best, result
        result, start = None, time.perf_counter()
        result = run.solve()
        seconds = time.perf_counter() - start
        if isinstance(result, Timed):
            seconds, result = result
        best = min(best, float(seconds))

    pipe.send("loaded")
    repeat(once)
    pipe.send(Timed(best, run.answer(result)))


def serve(peer: str, pipe: Connection) -> None:
    os.setpgrp()
    while True:
        job = pipe.recv()
        try:
            answer(peer, job, pipe)
        except Exception as error:  # noqa: BLE001 - a library may raise anything
            pipe.send(RunError(textwrap.shorten(f"{type(error).__name__}: {error}", 200)))


class Worker:
    """One peer's process. Peers cannot share one, as their OpenMP runtimes disturb each other."""

    def __init__(self, peer: str, one_thread: bool) -> None:
        context, cores = multiprocessing.get_context("spawn"), os.sched_getaffinity(0)
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(peer, theirs))
        # Every library sizes its pool by the cores that its process inherits.
        os.sched_setaffinity(0, {min(cores)} if one_thread else cores)
        self.process.start()
        os.sched_setaffinity(0, cores)
        theirs.close()

    def signal(self, number: int) -> None:
        if self.process.pid and self.process.is_alive():
            started = os.getpgid(self.process.pid) == self.process.pid
            (os.killpg if started else os.kill)(self.process.pid, number)

    def receive(self, seconds: float) -> Any:
        if not self.pipe.poll(seconds):
            self.close()
            return None
        try:
            reply = self.pipe.recv()
        except EOFError:
            self.close()
            raise RunError("its process died") from None
        if isinstance(reply, RunError):
            raise reply
        return reply

    def time(self, job: Job, cap: float) -> Timed:
        self.signal(signal.SIGCONT)
        try:
            self.pipe.send(job)
            if not self.receive(START_SECONDS):
                raise RunError("it did not start")
            return self.receive(cap + REPEAT_SECONDS) or Timed(math.inf, None)
        finally:
            # Idle pools spin for a while, which would slow the next contestant.
            self.signal(signal.SIGSTOP)

    def close(self) -> None:
        self.signal(signal.SIGKILL)
        self.process.join()
