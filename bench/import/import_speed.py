"""Times `warptune import` and `export` as whole processes, on 100,000 results and on a million.

The input is a generated Kernel Tuner cache of the usual shape, with ten parameters and 32 samples per entry.
Exits with 1 if 100,000 results take 3 s or more, or if time or memory grows faster than the input.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PARAMETERS = [f"parameter_{i}" for i in range(10)]


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float


def write_cache(path: Path, entries: int) -> None:
    generator = random.Random(1)
    timings = []
    for _ in range(997):
        typical = generator.uniform(0.5, 20)
        samples = [typical * generator.uniform(0.99, 1.01) for _ in range(32)]
        timing = {
            "time": sum(samples) / 32,
            "times": samples,
            "compile_time": generator.uniform(300, 3000),
            "benchmark_time": sum(samples),
            "timestamp": "2026-01-01 12:00:00.000000+00:00",
        }
        timings.append(json.dumps(timing)[1:])
    opening = {
        "device_name": "Made up",
        "kernel_name": "k",
        "problem_size": 1,
        "tune_params_keys": PARAMETERS,
    }
    with path.open("w") as file:
        file.write(json.dumps(opening)[:-1] + ', "cache": {')
        for i in range(entries):
            config = {name: 1 << (i >> 2 * place & 3) for place, name in enumerate(PARAMETERS)}
            file.write(f'\n"{i}": {json.dumps(config)[:-1]}, {timings[i % len(timings)]},')


def measure(*command: str | Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"this failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure_all(warptune: Path, results: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cache, ours, database = folder / "cache.json", folder / "export.json", folder / "a.db"
        write_cache(cache, results)
        return {
            "import cache": measure(warptune, "import", cache, "--db", database),
            "export json": measure(warptune, "export", "-o", ours, "--db", database),
            "import json": measure(warptune, "import", ours, "--db", folder / "b.db"),
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warptune", type=Path, nargs="?", default="build/bin/warptune")
    warptune = parser.parse_args().warptune
    small, large = measure_all(warptune, 100_000), measure_all(warptune, 1_000_000)
    print("| | results | wall, s | CPU, s | peak, MB |\n|---|---|---|---|---|")
    met = small["import cache"].wall_s < 3
    for step, first in small.items():
        for results, cost in (("100,000", first), ("1,000,000", large[step])):
            print(f"| {step} | {results} | {cost.wall_s:.2f} | {cost.cpu_s:.2f} | {cost.peak_mb:.0f} |")
        met = met and large[step].cpu_s < 13 * first.cpu_s and large[step].peak_mb < 11 * first.peak_mb
    print("The targets are met." if met else "A target is missed.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
