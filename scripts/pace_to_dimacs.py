#!/usr/bin/env python3
"""Converts an undirected PACE graph (`p tw`), such as the New York topology, to DIMACS.

Usage: pace_to_dimacs.py new_york_topology.gr.xz > new_york.gr

Each edge becomes two arcs of weight 1. The input may be packed with xz.
"""

import argparse
import lzma
import sys
from collections.abc import Iterable
from pathlib import Path


def convert(lines: Iterable[str]) -> list[str]:
    """The lines of the DIMACS file. Raises ValueError at the first line that is wrong."""
    nodes, stated, arcs = -1, 0, []
    for number, line in enumerate(lines, 1):
        match line.split():
            case [] | ["c", *_]:
                pass
            case ["p", "tw", n, m] if nodes < 0 and n.isdecimal() and m.isdecimal():
                nodes, stated = int(n), int(m)
            case [u, v] if all(end.isdecimal() and 1 <= int(end) <= nodes for end in (u, v)):
                arcs += [f"a {u} {v} 1\n", f"a {v} {u} 1\n"]
            case _:
                expected = "`p tw NODES EDGES`" if nodes < 0 else f"two nodes from 1 to {nodes}"
                raise ValueError(f"line {number}: expected {expected}")
    if nodes < 0:
        raise ValueError("there is no line `p tw NODES EDGES`")
    if len(arcs) != 2 * stated:
        raise ValueError(f"the file says that it has {stated} edges, but it has {len(arcs) // 2}")
    return [f"p sp {nodes} {len(arcs)}\n", *arcs]


def main() -> None:
    parser = argparse.ArgumentParser(description="Converts a PACE graph to DIMACS.")
    parser.add_argument("graph", type=Path, help="a .gr or .gr.xz file")
    path: Path = parser.parse_args().graph
    try:
        packed = path.read_bytes()
        text = (lzma.decompress(packed) if path.suffix == ".xz" else packed).decode("utf-8-sig")
        sys.stdout.writelines(convert(text.splitlines()))
    except (OSError, ValueError, lzma.LZMAError) as error:
        sys.exit(f"{path}: {error}")


if __name__ == "__main__":
    main()
