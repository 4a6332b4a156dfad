#!/usr/bin/env python3
"""Tunes a very large space, and checks that memory and open files stay flat.

Without --gpu, it tunes 100,000 candidates that share 4 compiled programs, on the CPU device.
With --gpu, it tunes 5,000 candidates that are each compiled separately, and also watches the GPU's memory.
Exits with 1 if a limit is exceeded.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
MOST_MEMORY_MB = 200
# Each value may grow by this much between the second quarter of the run and the last.
ALLOWED_GROWTH = {"tuner MB": 10, "tuner files": 4, "worker MB": 20, "worker files": 4, "GPU MB": 16}

Sample = dict[str, float]


def write_spec(folder: Path, candidates: int, programs: int, jobs: int) -> Path:
    shutil.copy(HERE / "soak.cu", folder)
    spec = {
        "name": "soak",
        "source": "soak.cu",
        "dimensions": {"n": 256},
        "parameters": {
            "ID": {"values": f"list(range({candidates // programs}))", "macro": False},
            "PROGRAM": {"values": f"list(range({programs}))"},
        },
        "arguments": [
            {"name": "out", "role": "output", "type": "u32", "count": "n"},
            {"name": "in", "role": "input", "type": "u32", "count": "n"},
            {"name": "count", "type": "u32", "value": "n"},
            {"name": "job", "type": "u32", "value": f"ID % {max(jobs // programs, 1)}"},
        ],
        "launches": [{"kernel": "soak", "grid": "ceil_div(n, 128)", "block": 128}],
    }
    path = folder / "soak.json"
    path.write_text(json.dumps(spec))
    return path


def usage_of(name: str, process: Path) -> Sample:
    resident_pages = int((process / "statm").read_text().split()[1])
    return {
        f"{name} MB": resident_pages * os.sysconf("SC_PAGESIZE") / 1e6,
        f"{name} files": len(list((process / "fd").iterdir())),
    }


def worker_of(pid: int) -> Path | None:
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            name, _, rest = stat.read_text().rpartition(")")
        except OSError:
            continue
        if int(rest.split()[1]) == pid and "warptune-comp" not in name:
            return stat.parent
    return None


def gpu_memory_mb() -> float:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    used_mib = subprocess.run(query, capture_output=True, text=True, check=True).stdout.split()
    return sum(map(float, used_mib)) * 2**20 / 1e6


def watch(tuner: subprocess.Popen[bytes], gpu: bool) -> list[Sample]:
    samples = []
    while tuner.poll() is None:
        try:
            sample = usage_of("tuner", Path("/proc", str(tuner.pid)))
            if worker := worker_of(tuner.pid):
                sample |= usage_of("worker", worker)
        except OSError:  # The process has just ended.
            continue
        samples.append(sample | ({"GPU MB": gpu_memory_mb()} if gpu else {}))
        time.sleep(0.2)
    return samples


def report(samples: list[Sample]) -> bool:
    """Prints each quarter's highest values. Returns whether all are within their limits."""
    count = len(samples)
    if count < 8:
        sys.exit("the run was too short to judge; raise --candidates")
    quarters = [samples[count * i // 4 : count * (i + 1) // 4] for i in range(4)]
    print(f"{'highest in quarter':<20}" + "".join(f"{i:>9}" for i in range(1, 5)))
    passed = True
    for name, allowed in ALLOWED_GROWTH.items():
        highest = [max(sample.get(name, 0) for sample in quarter) for quarter in quarters]
        if not any(highest):
            continue
        growth = highest[3] - highest[1]
        within = growth <= allowed and (name != "tuner MB" or max(highest) < MOST_MEMORY_MB)
        passed &= within
        verdict = f"{growth:+.0f} of {allowed} allowed" + ("" if within else ": MISSED")
        print(f"{name:<20}" + "".join(f"{value:>9.0f}" for value in highest) + f"  {verdict}")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build", help="the build tree")
    parser.add_argument("--gpu", action="store_true", help="tune on the GPU")
    parser.add_argument("--candidates", type=int)
    parser.add_argument("--programs", type=int, help="how many different programs they compile to")
    parser.add_argument("--jobs", type=int, help="how many of them differ, and so are run (default: all)")
    parser.add_argument("--strategy", default="exhaustive")
    options = parser.parse_args()
    candidates = options.candidates or (5_000 if options.gpu else 100_000)
    programs = options.programs or (candidates if options.gpu else 4)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = os.environ | {"WARPTUNE_CACHE_DIR": name, "WARPTUNE_DB": str(folder / "soak.db")}
        if not options.gpu:
            environment["WARPTUNE_WORKER"] = str(options.build / "bin/warptune-cpu-worker")
            environment["WARPTUNE_LOCK_DIR"] = name
        spec = write_spec(folder, candidates, programs, options.jobs or candidates)
        command = [str(options.build / "bin/warptune"), "tune", str(spec), "--json"]
        command += ["--strategy", options.strategy, "--max-evals", str(candidates)]
        summary = folder / "summary.json"
        with summary.open("wb") as out, subprocess.Popen(command, env=environment, stdout=out) as tuner:
            samples = watch(tuner, options.gpu)
        if tuner.returncode != 0:
            return 1
        outcome = json.loads(summary.read_text())["results"][0]

    print(f"{outcome['gpu']}: {outcome['evaluated']} candidates of {programs} programs, ", end="")
    print(f"{outcome['failed']} failed, in {outcome['elapsed_s']:.0f} s")
    return 0 if report(samples) and outcome["failed"] == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
