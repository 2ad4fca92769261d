"""Times TOP beside specialist libraries, and checks its answers against theirs."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from places import HERE, NATIVE, ROOT, WORK

INSIDE = "TOP_COMPARE_INSIDE"


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 bench/compare", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", default=["*"], help="cells to run, such as 'kmeans-*'")
    add("--skip", action="append", default=[], metavar="PATTERN", help="cells to leave out")
    add("--wide", action="store_true", help="vary sizes, floats, threads and instruction sets")
    add("--data", type=Path, metavar="DIR", help="use the .npy, .csv, .txt and .gr files in DIR")
    add("--topc", type=Path, metavar="FILE", help="time this binary instead of building one")
    add("--python", type=Path, metavar="FILE", help="an interpreter that already has the peers")
    add("--cap", type=float, default=10, metavar="SECONDS", help="stop a run after so long (10)")
    add("--results", type=Path, metavar="FILE", help="add the results to those in a JSON file")
    add("--show", action="store_true", help="run nothing, and print the cells in --results")
    add("--inputs", type=Path, metavar="DIR", help="only write the inputs, and print each command")
    add("--chart", type=Path, metavar="FILE", help="draw the headline ratios as SVG")
    options = parser.parse_args()
    if options.show and not (options.results and options.results.is_file()):
        parser.error("--show needs the --results of an earlier run")
    if options.data and not options.data.is_dir():
        parser.error(f"{options.data} is no folder")
    return options


def install_peers() -> Path:
    venv, wanted = WORK / "venv", HERE / "requirements.txt"
    installed, python = venv / wanted.name, venv / "bin/python"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        print("Installing the peers", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "--no-deps", "-r", wanted], check=True
        )
        installed.write_text(wanted.read_text())
    return python


def build(options: argparse.Namespace) -> None:
    cargo = ["cargo", "build", "--release", "--locked", "--quiet"]
    if not options.topc:
        print("Building topc", file=sys.stderr)
        subprocess.run([*cargo, "-p", "topc", "--target-dir", "target"], cwd=ROOT, check=True)
    crate = HERE / "native"
    sources = [*crate.glob("Cargo.*"), *crate.glob("src/*")]
    if not NATIVE.exists() or any(s.stat().st_mtime > NATIVE.stat().st_mtime for s in sources):
        print("Building the Rust peers", file=sys.stderr)
        tuned = os.environ | {"RUSTFLAGS": "-C target-cpu=native"}
        target = str(NATIVE.parent.parent)
        subprocess.run([*cargo, "--target-dir", target], cwd=crate, env=tuned, check=True)


def restart_in(python: Path) -> None:
    """The libraries read these settings as they load, so they need a new process."""
    environment = os.environ | {INSIDE: "1"}
    # LAMMPS and oneDAL look for MPI and TBB there.
    libraries = [str(python.parent.parent / "lib"), os.environ.get("LD_LIBRARY_PATH")]
    environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, libraries))
    # The OpenBLAS inside FAISS takes some recent processors for old ones.
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        environment["OPENBLAS_CORETYPE"] = "SkylakeX"
    os.execve(python, [str(python), "-B", str(HERE), *sys.argv[1:]], environment)


def main() -> int:
    options = parse()
    if INSIDE not in os.environ:
        try:
            if not options.show:
                build(options)
            restart_in((options.python or install_peers()).absolute())
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"error: {error}")

    from session import run

    return run(options)


if __name__ == "__main__":
    sys.exit(main())
