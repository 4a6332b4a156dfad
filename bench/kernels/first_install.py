"""Times a first `warptune tune` with empty caches, and compares its winners with those of a longer search.

Usage: python bench/kernels/first_install.py FOLDER [--prior EXPORT] [--budget 60] [--longer 240]
Writes first.db and deep.db into FOLDER. The longer search continues from the first one, so its winners are
never worse. It leaves the ranges out, because two searches sample them at different sizes.
Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from tuned import Warptune

KERNELS = Path(__file__).resolve().parents[2] / "kernels"
MOST_LOSS = 0.03


def timed_tune(label: str, warptune: Warptune, *flags: str) -> tuple[float, list[Any]]:
    start = time.perf_counter()
    results: list[Any] = warptune.run("tune", *flags)["results"]
    wall_s = time.perf_counter() - start
    evaluated, failed = (sum(result[count] for result in results) for count in ("evaluated", "failed"))
    print(
        f"{label}: {wall_s:.1f} s, {len(results)} sizes, {evaluated} candidates, {failed} failed", flush=True
    )
    return wall_s, results


def longer_search(warptune: Warptune, budget_s: float) -> list[Any]:
    """Tunes the single sizes of the built-in kernels, with an equal share of the budget for each."""
    specs = [json.loads(path.read_text()) for path in sorted(KERNELS.glob("*/*.json"))]
    sizes = {spec["name"]: [size for size in spec["sizes"] if ".." not in size] for spec in specs}
    share_s = budget_s / sum(map(len, sizes.values()))
    results = []
    for kernel, kernel_sizes in sizes.items():
        flags = [f"--size={size}" for size in kernel_sizes]
        flags.append(f"--budget={share_s * len(kernel_sizes):.1f}s")
        results += timed_tune(f"going on with {kernel}", warptune, kernel, *flags)[1]
    return results


def loss_of(first: Any, deep: Any) -> float:
    """Returns the fraction by which the first winner is slower than the longer search's, and at least 0.

    If the first winner also took part in the longer search's finals, its time from those finals is used.
    """
    times_us = [each["time_us"] for each in deep["finalists"] if each["config"] == first["winner"]["config"]]
    first_us: float = times_us[0] if times_us else first["winner"]["time_us"]
    return max(0.0, first_us / float(deep["winner"]["time_us"]) - 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prior", type=Path, help="an export of another GPU's results, to start from")
    parser.add_argument("--budget", type=float, default=60, help="of the first install, in seconds")
    parser.add_argument("--longer", type=float, default=240, help="the longer search's budget, in seconds")
    parser.add_argument("--build", type=Path, default=Path("build"))
    arguments = parser.parse_args()
    first, deep = (Warptune(arguments.build, arguments.folder / name) for name in ("first.db", "deep.db"))
    if first.database.exists() or deep.database.exists():
        parser.error(f"{arguments.folder} already has first.db or deep.db")
    if arguments.prior:
        first.run("import", str(arguments.prior))

    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(WARPTUNE_CACHE_DIR=cache, CUDA_CACHE_DISABLE="1")
        budget = ["--budget", f"{arguments.budget}s"]
        wall_s, quick = timed_tune("first install", first, *budget)
        timed_tune("the same again", first, *budget)
        shutil.copyfile(first.database, deep.database)
        long = longer_search(deep, arguments.longer)

    by_size = {(each["kernel"], each["size"]): each for each in quick}
    losses = [loss_of(by_size[each["kernel"], each["size"]], each) for each in long]
    for result, loss in zip(long, losses, strict=True):
        print(f"{result['kernel']:12} {result['size']:44} {result['winner']['time_us']:9.1f} us {loss:7.2%}")
    mean = statistics.geometric_mean(1 + loss for loss in losses) - 1
    print(f"{quick[0]['gpu']}: mean loss {mean:.2%} (target {MOST_LOSS:.0%}), worst {max(losses):.2%}")
    return int(wall_s > arguments.budget or mean > MOST_LOSS)


if __name__ == "__main__":
    sys.exit(main())
