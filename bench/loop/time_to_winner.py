"""Measures how soon warptune is within 1% of the winner of Kernel Tuner's genetic algorithm.

Usage: python bench/loop/time_to_winner.py [FOLDER]... [--limit 120] [--seeds 3]
Needs Kernel Tuner and CuPy. Exits with 1 if warptune is less than 20 times sooner in the geometric mean.
"""

import argparse
import csv
import functools
import json
import math
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cupy
from loop_problem import HERE, WARPTUNE, timed_json
from spec_reader import Config, Spec
from stopwatch import Stopwatch

import warptune

EXAMPLES = HERE.parents[1] / "examples/kernels"
FOLDERS = [EXAMPLES / "matmul", EXAMPLES / "convolution", HERE / "sort"]
BUDGETS_S = [3, 6, 12, 24, 48]
MOST_LOSS, TARGET = 0.01, 20


def run_peers(folders: list[Path], limit_s: float) -> list[Any]:
    """Runs the searches side by side. Each compiles on one core, and they take turns on the GPU."""
    with tempfile.NamedTemporaryFile() as lock, ThreadPoolExecutor() as threads:
        peer = [sys.executable, str(HERE / "genetic_peer.py"), "--limit", str(limit_s), "--lock", lock.name]
        runs = threads.map(
            lambda folder: timed_json([*peer, str(folder)], {"CUDA_CACHE_DISABLE": "1"}), folders
        )
        return [summary for _, summary in runs]


def tune(folder: Path, scratch: str, *flags: str) -> float:
    """Returns the command's wall time. `scratch` holds its database and its compile cache."""
    command = [WARPTUNE, "tune", str(folder), *flags, "--db", f"{scratch}/results.db", "--json"]
    return timed_json(command, {"WARPTUNE_CACHE_DIR": scratch, "CUDA_CACHE_DISABLE": "1"})[0]


def improvements(spec: Spec, scratch: str) -> tuple[list[tuple[float, Config]], float]:
    """Returns each new best candidate with its time of arrival, and the length of the search."""
    command = [WARPTUNE, "export", "--format", "csv", "--db", f"{scratch}/results.db"]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    rows = sorted(
        (row for row in csv.DictReader(lines) if row["time_us"]), key=lambda row: float(row["at_s"])
    )
    found, best_us = [], math.inf
    for row in rows:
        if float(row["time_us"]) < best_us:
            best_us = float(row["time_us"])
            found.append((float(row["at_s"]), {name: json.loads(row[name]) for name in spec.parameters}))
    return found, float(rows[-1]["at_s"])


def seconds_to_match(folder: Path, rival: Config, seed: int, budget_s: float) -> float | None:
    """Returns the wall time of a command, less its search after the first candidate that matches the rival.

    So the time includes the start and the finals.
    """
    spec = Spec(folder)
    arrays = {name: cupy.asarray(each) for name, each in spec.arguments().items() if each.ndim}
    with tempfile.TemporaryDirectory() as scratch:
        wall_s = tune(folder, scratch, "--seed", str(seed), "--budget", f"{budget_s}s")
        found, search_s = improvements(spec, scratch)
        tune(
            folder, scratch, "--where", ",".join(f"{name}={json.dumps(each)}" for name, each in rival.items())
        )
        launches = []
        for config in [rival, *(config for _, config in found)]:
            launcher = warptune.Launcher(folder / "spec.json", db=f"{scratch}/results.db", where=config)
            launcher.launch((), arrays, parts=warptune.Part.ALL)
            launches.append(functools.partial(launcher.launch, (), arrays))
        rival_us, *times_us = Stopwatch().events_us(launches, 20)
    print(f"  seed {seed}, {budget_s} s: {min(times_us):.1f} µs against {rival_us:.1f} µs", flush=True)
    matches = (
        at_s for (at_s, _), us in zip(found, times_us, strict=True) if us <= rival_us * (1 + MOST_LOSS)
    )
    return next((wall_s - (search_s - at_s) for at_s in matches), None)


def own_seconds(folder: Path, rival: Config, seed: int) -> float:
    """Starts afresh with a longer budget until the rival is matched. If it never is, the time is infinite."""
    attempts = (seconds_to_match(folder, rival, seed, budget_s) for budget_s in BUDGETS_S)
    return next(filter(None, attempts), math.inf)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, default=FOLDERS, help="each holds a spec.json")
    parser.add_argument("--limit", type=float, default=120, help="of each Kernel Tuner run, in seconds")
    parser.add_argument("--seeds", type=int, default=3, help="of warptune's runs; the median counts")
    options = parser.parse_args()

    ratios = []
    for folder, peer in zip(options.folders, run_peers(options.folders, options.limit), strict=True):
        print(
            f"{folder.name}: Kernel Tuner {peer['version']} tried {peer['candidates']} candidates in "
            f"{peer['tuning_s']:.1f} s, and found its best after {peer['found_s']:.1f} s: {peer['config']}",
            flush=True,
        )
        own_s = [own_seconds(folder, peer["config"], seed) for seed in range(options.seeds)]
        ratios.append(peer["tuning_s"] / statistics.median(own_s))
        print(f"  warptune: {', '.join(f'{each:.2f}' for each in own_s)} s, {ratios[-1]:.1f} times sooner")
    mean = math.prod(ratios) ** (1 / len(ratios))
    print(f"geometric mean: {mean:.1f} times sooner (target {TARGET})")
    return int(mean < TARGET)


if __name__ == "__main__":
    sys.exit(main())
