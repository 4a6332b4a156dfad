"""Checks that `warptune explain` names six planted causes, and compares its counters with Nsight Compute's.

Usage: python bench/explain/run.py        # needs ncu and CuPy
Exits with 1 if a cause is missed, or if a counter differs by more than 5%.
"""

import csv
import json
import os
import re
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
LAUNCH = """
import json, sys, cupy, warptune
arrays = {"in": cupy.random.random(8192**2, dtype="f4"), "out": cupy.empty(8192**2, "f4")}
for config in json.loads(sys.argv[2]):
    warptune.Launcher("transpose", "8192x8192", db=sys.argv[1], where=config).launch((), arrays)
cupy.cuda.Device().synchronize()
"""


def warptune(database: str, *words: str) -> Any:
    command = [str(ROOT / "build/bin/warptune"), *words, "--db", database, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def nsight_counters(database: str, configs: list[Any]) -> list[dict[str, float]]:
    command = [
        "ncu",
        "--clock-control",
        "none",
        "--csv",
        "--page",
        "raw",
        "--print-units",
        "base",
        "-k",
        "transpose",
    ]
    command += [
        "--metrics",
        ",".join(METRICS.values()),
        sys.executable,
        "-c",
        LAUNCH,
        database,
        json.dumps(configs),
    ]
    environment = os.environ | {
        "PYTHONPATH": str(ROOT / "tuner/python"),
        "WARPTUNE_PREFIX": str(ROOT / "build"),
    }
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    _units, *rows = csv.DictReader(line for line in printed.splitlines() if line.startswith('"'))
    return [{name: float(row[metric].replace(",", "")) for name, metric in METRICS.items()} for row in rows]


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
            warptune(database, "tune", kernel, *size, "--budget", "2s")
            start = time.perf_counter()
            (explained[kernel],) = warptune(database, "explain", kernel)["explanations"]
            print(f"{Path(kernel).stem}: explain took {time.perf_counter() - start:.2f} s, with its counters")
        ours = explained["transpose"]["configs"]
        theirs = nsight_counters(database, [each["config"] for each in ours])

    failures = 0
    for kernel, subject, rule in CASES:
        first = next(each for each in explained[kernel]["findings"] if each["subject"] == subject)
        failures += first["rule"] != rule
        print(f"{'right' if first['rule'] == rule else 'WRONG'}: {first['text']}")
    differences = [
        ((own["counters"].get(name, 0) - value) / max(value, 1e-9), own["name"], name, value)
        for own, other in zip(ours, theirs, strict=True)
        for name, value in other.items()
        if not is_negligible(name, other)
    ]
    print(f"{len(differences)} counters were compared with Nsight Compute's. These differ most:")
    differences.sort(key=lambda each: -abs(each[0]))
    for difference, config, name, value in differences[:12]:
        print(f"  {difference:+.1%}: {name} of {config}, which it gives as {value:.4g}")
    return int(failures > 0 or abs(differences[0][0]) > 0.05)


if __name__ == "__main__":
    sys.exit(main())
