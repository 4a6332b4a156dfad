"""Checks that `warptune explain` names six planted causes, and compares its counters with Nsight Compute's.

Usage: python bench/explain/run.py        # needs ncu and CuPy
Exits with 1 if a cause is missed, or if a counter differs by more than 5%.
"""

import csv
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PLANTED = str(Path(__file__).with_name("planted.json"))
TUNINGS = {"transpose": ["--size", "8192x8192"], "record_load": ["--size", "200000x745"], PLANTED: []}
CASES = [
    ("transpose", "unpadded tile", "bank_conflicts"),
    ("transpose", "naive", "uncoalesced_writes"),
    ("record_load", "one thread loads", "idle_threads"),
    (PLANTED, "few registers", "spills"),
    (PLANTED, "few blocks", "small_grid"),
    ("transpose", "winner", "at_memory_limit"),
]
METRICS = dict(
    re.findall(r'\{"(\w+)", "(\w+__[\w.]+)"\}', (ROOT / "tuner/cupti/range_profiler.cpp").read_text())
)
# Where the arrays lie changes some counters by several percent, so Nsight Compute measures five places.
OFFSETS = [0, 64, 1024, 16384, 262144]
LAUNCH = """
import json, sys, cupy, warptune
placements = [
    {"in": cupy.random.random(8192**2 + skip, "f4")[skip:], "out": cupy.empty(8192**2 + skip, "f4")[skip:]}
    for skip in json.loads(sys.argv[3])
]
for config in json.loads(sys.argv[2]):
    launcher = warptune.Launcher("transpose", "8192x8192", db=sys.argv[1], where=config)
    for arrays in placements:
        launcher.launch((), arrays)
cupy.cuda.Device().synchronize()
"""


def warptune(database: str, *words: str) -> Any:
    command = [str(ROOT / "build/bin/warptune"), *words, "--db", database, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def nsight_counters(database: str, configs: list[Any]) -> list[dict[str, list[float]]]:
    command = ["ncu", "--clock-control", "none", "--csv", "--page", "raw", "--print-units", "base"]
    command += ["-k", "transpose", "--metrics", ",".join(METRICS.values())]
    command += [sys.executable, "-c", LAUNCH, database, json.dumps(configs), json.dumps(OFFSETS)]
    environment = os.environ | {
        "PYTHONPATH": str(ROOT / "tuner/python"),
        "WARPTUNE_PREFIX": str(ROOT / "build"),
    }
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    _units, *rows = csv.DictReader(line for line in printed.splitlines() if line.startswith('"'))
    groups = [rows[first : first + len(OFFSETS)] for first in range(0, len(rows), len(OFFSETS))]
    return [
        {name: [float(row[metric].replace(",", "")) for row in group] for name, metric in METRICS.items()}
        for group in groups
    ]


def tuning_s(database: str, *words: str) -> float:
    start = time.perf_counter()
    warptune(database, "tune", *words)
    return time.perf_counter() - start


def is_negligible(name: str, counters: dict[str, float]) -> bool:
    """A few stray conflicts or stalls differ from one launch to the next, under either tool."""
    if name.endswith("_conflicts"):
        return counters[name] < counters[name.removesuffix("_conflicts") + "s"] / 2
    stalls = sum(value for each, value in counters.items() if each.startswith("stall_"))
    return name.startswith("stall_") and counters[name] < stalls / 10


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        database = f"{folder}/results.db"
        explained = {}
        for kernel, size in TUNINGS.items():
            tuning_s(database, kernel, *size, "--budget", "2s")
            plain_s = tuning_s(database, kernel, *size, "--max-evals", "1")
            added_s = tuning_s(database, kernel, *size, "--max-evals", "1", "--counters") - plain_s
            print(f"{Path(kernel).stem}: --counters adds {added_s:.2f} s (target 2 s)")
            (explained[kernel],) = warptune(database, "explain", kernel)["explanations"]
        ours = explained["transpose"]["configs"]
        theirs = nsight_counters(database, [each["config"] for each in ours])

    failures = 0
    for kernel, subject, rule in CASES:
        first = next(each for each in explained[kernel]["findings"] if each["subject"] == subject)
        failures += first["rule"] != rule
        print(f"{'right' if first['rule'] == rule else 'WRONG'}: {first['text']}")
    differences = []
    for own, other in zip(ours, theirs, strict=True):
        medians = {name: statistics.median(values) for name, values in other.items()}
        differences += [
            ((own["counters"].get(name, 0) - value) / max(value, 1e-9), own["name"], name, other[name])
            for name, value in medians.items()
            if not is_negligible(name, medians)
        ]
    print(f"{len(differences)} counters were compared with Nsight Compute's. These differ most:")
    differences.sort(key=lambda each: -abs(each[0]))
    for difference, config, name, values in differences[:12]:
        theirs_text = f"{min(values):.4g} to {max(values):.4g}"
        print(f"  {difference:+.1%}: {name} of {config}, which it gives as {theirs_text}")
    return int(failures > 0 or abs(differences[0][0]) > 0.05)


if __name__ == "__main__":
    sys.exit(main())
