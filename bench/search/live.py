"""Measures on a GPU how close `auto` gets to the optimum within a budget.

Usage: python bench/search/live.py SPEC [--runs 3] [--budget SECONDS] [--optimum-has PINS] [--keep DATABASE]
Every run is a whole process with an empty database and an empty compile cache.
Exits with 1 if a run's winner is more than 2% slower than the optimum.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

WARPTUNE = Path(__file__).resolve().parents[2] / "build/bin/warptune"
MOST_LOSS = 0.02


def warptune(database: Path, *words: str) -> tuple[float, Any]:
    """Runs a warptune command, and returns its wall time and the JSON that it printed."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"WARPTUNE_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
        command = [str(WARPTUNE), *words, "--db", str(database), "--json"]
        start = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        wall_s = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
    return wall_s, json.loads(done.stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("spec")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--budget", type=float, help="by default, a fifth of the exhaustive search's seconds")
    parser.add_argument("--optimum-has", help="values that the optimum is known to have; shortens its search")
    parser.add_argument("--keep", type=Path, help="merge the exhaustive results into this database")
    options = parser.parse_args()

    losses = []
    with tempfile.TemporaryDirectory() as folder:
        whole = Path(folder, "exhaustive.db")
        pins = ["--where", options.optimum_has] if options.optimum_has else []
        whole_s, printed = warptune(whole, "tune", options.spec, "--strategy", "exhaustive", *pins)
        (best,) = printed["results"]
        best_us = best["winner"]["time_us"]
        print(f"{best['gpu']}, {best['kernel']} {best['size']}")
        print(f"exhaustive: {best['evaluated']} candidates in {whole_s:.1f} s, {best_us:.2f} µs", flush=True)
        if options.keep:
            warptune(options.keep, "merge", str(whole))
        for seed in range(options.runs):
            flags = ["--seed", str(seed), "--budget", f"{options.budget or whole_s / 5:.2f}s"]
            wall_s, printed = warptune(Path(folder, f"{seed}.db"), "tune", options.spec, *flags)
            (found,) = printed["results"]
            found_us = found["winner"]["time_us"]
            losses.append(found_us / best_us - 1)
            print(
                f"auto, seed {seed}: {found['evaluated']} candidates in {wall_s:.1f} s, {found_us:.2f} µs, "
                f"{losses[-1]:+.2%}",
                flush=True,
            )
    return int(max(losses) > MOST_LOSS)


if __name__ == "__main__":
    sys.exit(main())
