"""Where the comparison finds and keeps its files."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORK = ROOT / "bench/target/compare"
NATIVE = WORK / "native/release/native"
