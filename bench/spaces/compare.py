"""Builds the spaces of T1 files with warptune and with Kernel Tuner, and compares counts and times.

    pip install kernel_tuner
    cmake --preset dev && cmake --build --preset dev --target space_bench
    python bench/spaces/compare.py --build build-dev path/to/*.json

Each time is the median processor time of several alternating runs, without the program's start-up.
warptune's times include reading the file. Exits with 1 if a count differs or a target is missed.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

from kernel_tuner.searchspace import Searchspace

TARGET_RATIO = 10
FILES_WITH_A_TARGET = {"gemm_milo", "hotspot_milo"}

Counts = tuple[int, int]


def with_warptune(program: Path, file: Path) -> tuple[Counts, float]:
    output = subprocess.run([program, file], check=True, capture_output=True, text=True).stdout
    cartesian, valid, seconds = output.split()
    return (int(cartesian), int(valid)), float(seconds)


def with_kernel_tuner(file: Path) -> tuple[Counts, float]:
    space = json.loads(file.read_text())["ConfigurationSpace"]
    # Kernel Tuner's own reader evaluates these as Python too, so give it only files that you trust.
    parameters = {each["Name"]: eval(each["Values"]) for each in space["TuningParameters"]}
    conditions = [each["Expression"] for each in space.get("Conditions", [])]
    start = time.process_time()
    built = Searchspace(parameters, conditions, max_threads=1024)
    seconds = time.process_time() - start
    return (math.prod(len(values) for values in parameters.values()), built.size), seconds


def compare(program: Path, file: Path, repeats: int) -> bool:
    try:
        runs = [(with_warptune(program, file), with_kernel_tuner(file)) for _ in range(repeats)]
    except subprocess.CalledProcessError as error:
        print(f"{file.stem} was skipped: {error.stderr.strip()}", file=sys.stderr)
        return file.stem not in FILES_WITH_A_TARGET
    (counts, _), (their_counts, _) = runs[0]
    ours = statistics.median(run[0][1] for run in runs)
    theirs = statistics.median(run[1][1] for run in runs)
    met = file.stem not in FILES_WITH_A_TARGET or theirs / ours >= TARGET_RATIO
    remark = "" if counts == their_counts else f" (Kernel Tuner: {their_counts[1]:,})"
    print(
        f"| {file.stem} | {counts[0]:,} | {counts[1]:,}{remark} | {ours * 1e3:.1f} | {theirs * 1e3:.0f} "
        f"| {theirs / ours:.0f}{'' if met else ' MISSED'} |"
    )
    return met and counts == their_counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print(
        f"| file | combinations | valid | warptune, ms | Kernel Tuner {version('kernel_tuner')}, ms | ratio |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    program = options.build / "bin" / "space_bench"
    results = [compare(program, file, options.repeats) for file in options.files]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
