#!/usr/bin/env python3
"""Runs every command that uses a database on one of usual size and on one of ten times that.

The database grows in three ways: in sizes, in runs of one size, and in results of one run. The script prints
a Markdown table of processor time and peak memory. It exits with 1 if either grows more than 15 times, or if
a pinned lookup takes 50 MB or more. It needs GNU time, and no GPU.
"""

import argparse
import json
import os
import random
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
MAX_GROWTH = 15
MAX_PINNED_LOOKUP_MB = 50
PINNED_LOOKUP = "`best --where`"

PARAMETERS = [f"PARAMETER_{i}" for i in range(10)]
VALUES = [16, 32, 64, 128]
# The columns of an exported result from `registers` to `at_s`.
DETAILS = [32, 0, 4096, 0.5, 2048, 66.5, 7.5, 1.5]
SPEC = {
    "name": "growth",
    "source": "soak.cu",
    "dimensions": {"n": 256},
    "defines": {"PROGRAM": 0},
    # No stored result has the last value, so a lookup that pins it has to consider every result.
    "parameters": {name: {"values": VALUES, "macro": False} for name in PARAMETERS}
    | {PARAMETERS[-1]: {"values": [*VALUES, 256], "macro": False}},
    "arguments": [
        {"name": "out", "role": "output", "type": "u32", "count": "n"},
        {"name": "in", "role": "input", "type": "u32", "count": "n"},
        {"name": "count", "type": "u32", "value": "n"},
        {"name": "job", "type": "u32", "value": 0},
    ],
    "launches": [{"kernel": "soak", "grid": "ceil_div(n, 128)", "block": 128}],
}

# These run in this order in one folder, so the ones that change a database come last.
COMMANDS = {
    "`import`": "import results.json --db a.db",
    "`merge`": "merge a.db --db b.db",
    "`list`": "list --db a.db",
    "`best`": "best growth --gpu emulated --size 255 --db a.db",
    PINNED_LOOKUP: f"best growth --gpu emulated --where {PARAMETERS[-1]}=256 --db a.db",
    "`report`": "report -o out.html --db a.db",
    "`compare`": "compare a.db b.db",
    "`replay`": "replay growth --size 256 --strategy random --max-evals 20 --db a.db",
    "`export`, JSON": "export -o out.json --db a.db",
    "`export`, CSV": "export -o out.csv --db a.db",
    "`export`, T4": "export -o out.t4.json --size 256 --db a.db",
    "`export`, header": "export -o out.h --within 3% --db a.db",
    "`export --keep`": "export -o out.json --keep 10 --db a.db",
    "`doctor`": "doctor --db a.db",
    "`prune --winners-only`": "prune --winners-only out.db --db a.db",
    "`prune --older-than`": "prune --older-than 1d --db b.db",
    "`prune`": "prune --db a.db",
    "`tune`": "tune ../growth.json --strategy random --max-evals 5 --db a.db",
}


@dataclass(frozen=True)
class Shape:
    sizes: int = 1
    runs_per_size: int = 1
    results_per_run: int = 50


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    peak_mb: float


def measure(warptune: Path, command: str) -> Cost:
    """Runs a command under GNU time, since a direct child would inherit the peak memory of Python."""
    words = ["time", "--quiet", "--format=%M", "--output=peak_kib", str(warptune), *command.split()]
    redirections: list[tuple[Any, ...]] = [
        (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
        (os.POSIX_SPAWN_OPEN, 2, "errors", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600),
    ]
    _, status, usage = os.wait4(os.posix_spawnp("time", words, os.environ, file_actions=redirections), 0)
    # doctor reports a machine without a GPU by its exit status.
    if status != 0 and not command.startswith("doctor"):
        sys.exit(f"`warptune {command}` failed:\n{Path('errors').read_text()}")
    return Cost(usage.ru_utime + usage.ru_stime, int(Path("peak_kib").read_text()) * 1024 / 1e6)


def tuned_export(warptune: Path) -> dict[str, Any]:
    """Tunes the kernel on the CPU device, and returns the export that the generated runs are modelled on."""
    shutil.copy(HERE.parent / "soak/soak.cu", ".")
    Path("growth.json").write_text(json.dumps(SPEC))
    measure(warptune, "tune growth.json --strategy random --max-evals 5 --db model.db")
    measure(warptune, "export -o model.json --db model.db")
    export: dict[str, Any] = json.loads(Path("model.json").read_text())
    return export


def generated_run(results: int, generator: random.Random) -> dict[str, Any]:
    """Returns the results and finalists of a run. One result in twenty is a failure."""
    rows: list[list[Any]] = []
    # Runs draw from a common set, so that a finalist of one size fails at others.
    for index in generator.sample(range(min(4 * results, 4 ** len(PARAMETERS))), results):
        config = [VALUES[index >> 2 * place & 3] for place in range(len(PARAMETERS))]
        time_us = generator.uniform(100, 200)
        if generator.random() < 0.05:
            rows.append([config, "wrong_output", 0, 0, 0, 0, *DETAILS, f"out[{index}] is 0, not 1"])
        else:
            rows.append([config, "ok", time_us, time_us * 0.99, time_us * 1.01, 20, *DETAILS])
    fastest = sorted((row for row in rows if row[1] == "ok"), key=lambda row: row[2])[:8]
    finalists = [
        {"config": dict(zip(PARAMETERS, config, strict=True)), "time_us": us, "low_us": low, "high_us": high}
        for config, _, us, low, high, *_ in fastest
    ]
    return {"finalists": finalists, "parameters": PARAMETERS, "results": rows}


def write_results(file: Path, model: dict[str, Any], shape: Shape) -> None:
    generator = random.Random(1)
    runs = [
        model["runs"][0]
        | {"id": f"{size}-{run}", "problem": f"n={256 + size}", "started_ms": 1_700_000_000_000 + run}
        | generated_run(shape.results_per_run, generator)
        for size in range(shape.sizes)
        for run in range(shape.runs_per_size)
    ]
    file.write_text(json.dumps(model | {"runs": runs}))


def measure_all(warptune: Path, model: dict[str, Any], shape: Shape) -> dict[str, Cost]:
    print(f"measuring {shape}", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        os.chdir(folder)
        write_results(Path("results.json"), model, shape)
        costs = {name: measure(warptune, command) for name, command in COMMANDS.items()}
        os.chdir("..")
    return costs


def meets_targets(name: str, usual: Cost, large: Cost) -> bool:
    if name == PINNED_LOOKUP and large.peak_mb >= MAX_PINNED_LOOKUP_MB:
        return False
    return large.cpu_s <= MAX_GROWTH * usual.cpu_s and large.peak_mb <= MAX_GROWTH * usual.peak_mb


def print_table(columns: dict[str, list[dict[str, Cost]]]) -> bool:
    """Returns whether every cell meets its targets."""
    print(f"| Command | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    all_met = True
    for name in COMMANDS:
        cells = []
        for usual, large in ((first[name], second[name]) for first, second in columns.values()):
            met = meets_targets(name, usual, large)
            all_met &= met
            cells.append(
                f"{usual.cpu_s:.2f} → {large.cpu_s:.2f} s, {usual.peak_mb:.0f} → {large.peak_mb:.0f} MB"
                + ("" if met else " **missed**")
            )
        print(f"| {name} | {' | '.join(cells)} |")
    return all_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build", help="the build tree")
    parser.add_argument("--sizes", type=int, default=200, help="the usual number of sizes")
    parser.add_argument("--runs", type=int, default=200, help="the usual number of runs of one size")
    parser.add_argument("--results", type=int, default=50_000, help="the usual number of results of one run")
    options = parser.parse_args()
    if shutil.which("time") is None:
        sys.exit("GNU time was not found; install the package `time`")
    build = options.build.resolve()
    warptune = build / "bin/warptune"
    ways_to_grow = [
        ("sizes", "sizes", options.sizes),
        ("runs", "runs_per_size", options.runs),
        ("results", "results_per_run", options.results),
    ]

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        worker = str(build / "bin/warptune-cpu-worker")
        os.environ.update(WARPTUNE_WORKER=worker, WARPTUNE_CACHE_DIR=folder, WARPTUNE_LOCK_DIR=folder)
        model = tuned_export(warptune)
        columns = {
            f"{usual:,} → {10 * usual:,} {noun}": [
                measure_all(warptune, model, Shape(**{field: count})) for count in (usual, 10 * usual)
            ]
            for noun, field, usual in ways_to_grow
        }
    met = print_table(columns)
    print("\nThe targets are met." if met else "\nA target is missed.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
