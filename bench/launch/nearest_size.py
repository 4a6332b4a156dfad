#!/usr/bin/env python3
"""Measures how much slower a nearest_size answer is than the winner from tuning that size on this GPU.

The database must hold transpose results for this GPU at other sizes; it is not changed. Each shape
is tuned in a copy of the database, so the search starts from every stored winner. The nearest_size
answer is then timed at that shape, using a separate database.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[2] / "build"
SHAPES = [
    "4096x4096",
    "6000x10000",
    "12288x3072",
    "1024x1536",
    "4097x4095",
    "5001x7003",
    "10007x2048",
    "1999x3001",
    "500000x128",
    "96x400000",
    "5000001x4",
    "6144x12288,type=f16",
]


def warptune(program: Path, database: Path, *words: str) -> Any:
    command = [str(program), *words, "--db", str(database), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return json.loads(done.stdout)


def pins_of(config: dict[str, Any]) -> str:
    return ",".join(f"{name}={value}" for name, value in config.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warptune", type=Path, default=BUILD / "bin/warptune")
    parser.add_argument("--db", type=Path, default=BUILD / "share/warptune/shipped.db")
    parser.add_argument("--budget", default="24s", help="for tuning all twelve shapes")
    options = parser.parse_args()

    def best(database: Path, shape: str, accept: str, *more: str) -> Any:
        words = ["best", "transpose", "--size", shape, "--accept", accept, *more]
        return warptune(options.warptune, database, *words)

    # Later lookups name the GPU, so that they do not have to initialise the driver.
    gpu = ["--gpu", best(options.db, SHAPES[0], "nearest_size")["gpu"]]
    answers = {shape: best(options.db, shape, "nearest_size", *gpu) for shape in SHAPES}
    if tuned := [shape for shape, answer in answers.items() if answer["match"] == "exact"]:
        sys.exit(f"{options.db} already has {', '.join(tuned)}")

    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        searched, pinned = Path(folder, "searched.db"), Path(folder, "pinned.db")
        shutil.copyfile(options.db, searched)
        sizes = [word for shape in SHAPES for word in ("--size", shape)]
        tune = ["tune", "transpose"]
        warptune(options.warptune, searched, *tune, *sizes, "--budget", options.budget)

        print(f"{'shape':<22}{'tuned µs':>10}{'nearest µs':>12}{'loss':>8}  answered from")
        for shape, answer in answers.items():
            where = ["--where", pins_of(answer["config"])]
            warptune(options.warptune, pinned, *tune, "--size", shape, *where)
            nearest_us = best(pinned, shape, "exact", *gpu, *where)["time_us"]
            tuned_us = best(searched, shape, "exact", *gpu)["time_us"]
            # If the answer beats the tuned winner, the search was too short. That counts as no loss.
            ratios.append(max(1.0, nearest_us / tuned_us))
            print(
                f"{shape:<22}{tuned_us:>10.2f}{nearest_us:>12.2f}{ratios[-1] - 1:>8.1%}"
                f"  {answer['source']['size']}"
            )
    loss = statistics.geometric_mean(ratios) - 1
    print(f"{gpu[1]}: geometric mean loss {loss:.2%} (target: at most 3%)")


if __name__ == "__main__":
    main()
