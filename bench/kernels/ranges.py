"""Measures lookup's answers at random sizes that were never tuned, and checks them against their targets.

Usage: python bench/kernels/ranges.py DATABASE [--build build] [--shapes 200] [--sizes 20] [--only SECTION]...
The database comes from `warptune tune` on this GPU, and is not changed. Needs PyTorch.
Exits with 1 if a target is missed.
"""

import argparse
import functools
import math
import random
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import peers
import torch
from run import Ours
from tuned import DTYPES, Query, Warptune, as_pins

import warptune

ROOT = Path(__file__).resolve().parents[2]
ELEMENT_BYTES = {"u8": 1, "f16": 2, "f32": 4, "f64": 8}
MIN_BYTES, MAX_BYTES = 2**24, 2**30
Check = tuple[str, bool]


def log_uniform(low: float, high: float) -> int:
    return round(math.exp(random.uniform(math.log(low), math.log(high))))


def sides(min_side: int, min_product: float, max_product: float) -> str:
    """Returns two log-uniform sides whose product lies between the limits."""
    while True:
        a, b = (log_uniform(min_side, max_product / min_side) for _ in range(2))
        if min_product <= a * b <= max_product:
            return f"{a}x{b}"


def transpose_size() -> str:
    name, size = random.choice(list(ELEMENT_BYTES.items()))
    return f"{sides(2, MIN_BYTES / size, MAX_BYTES / size)},type={name}"


def diffusion_size() -> str:
    steps = log_uniform(1, 128)
    return f"{sides(256, 2**20, min(2**25, 2**28 / steps))}x{steps},type={random.choice(['f32', 'f64'])}"


def record_size() -> str:
    length = log_uniform(16, 8192)
    return f"{log_uniform(2**22 / length, 2**27 / length)}x{length}"


RANDOM_SIZES: dict[str, Callable[[], str]] = {
    "transpose": transpose_size,
    "copy": lambda: f"{sides(2, 2**22, 2**27)},mode={random.choice(['copy', 'read', 'write'])}",
    "gather": lambda: str(log_uniform(2**18, 2**25)),
    "diffusion": diffusion_size,
    "record_load": record_size,
}


def transposes(tuned: Warptune, options: argparse.Namespace) -> Iterator[Check]:
    source = torch.randint(256, (MAX_BYTES,), dtype=torch.uint8, device="cuda")
    target = torch.empty_like(source)
    launchers = {
        name: warptune.Launcher("transpose", f"type={name}", db=tuned.database) for name in ELEMENT_BYTES
    }
    configs: dict[str, set[str]] = {name: set() for name in ELEMENT_BYTES}
    shares, leads = [], []
    for size in (transpose_size() for _ in range(options.shapes)):
        shape, _, name = size.partition(",type=")
        rows, cols = map(int, shape.split("x"))
        count = rows * cols * ELEMENT_BYTES[name]
        matrix, out = (each[:count].view(getattr(torch, DTYPES[name])) for each in (source, target))
        ours = functools.partial(launchers[name].launch, (rows, cols), {"out": out, "in": matrix})
        theirs = functools.partial(out.view(cols, rows).copy_, matrix.view(rows, cols).t())
        ours()
        found = target[:count].clone()
        theirs()
        if not torch.equal(found, target[:count]):
            raise SystemExit(f"{size} gave a wrong result")
        times = peers.median_times_us({"ours": ours, "memcpy": peers.memcpy(out, matrix), "torch": theirs}, 7)
        config = as_pins(tuned.best(Query("transpose", size), "nearest_size")["config"])
        configs[name].add(config)
        shares.append(times["memcpy"] / times["ours"])
        leads.append(times["torch"] / times["ours"])
        print(f"  {size:28} {shares[-1]:.3f} of a copy, {leads[-1]:5.2f} times PyTorch's speed: {config}")
    mean, most_configs = statistics.geometric_mean(shares), max(map(len, configs.values()))
    yield f"transposes reach {mean:.3f} of a copy in the geometric mean (target 0.94)", mean >= 0.94
    yield f"and {min(shares):.3f} at worst (target 0.85)", min(shares) >= 0.85
    yield f"at worst, they have {min(leads):.3f} times PyTorch's speed (target 0.98)", min(leads) >= 0.98
    yield f"a type has at most {most_configs} configurations (target 8)", most_configs <= 8


def exact(tuned: Warptune, options: argparse.Namespace) -> Iterator[Check]:
    """Times each answer in turn with the winner from tuning that very size."""
    for kernel, random_size in RANDOM_SIZES.items():
        queries = [Query(kernel, random_size()) for _ in range(options.sizes)]
        answers = [tuned.best(each, "nearest_size") for each in queries]
        flags = [word for each in queries for word in ("--size", each.size)]
        budget_s, target = (1.5, 0.02) if kernel == "transpose" else (0.6, 0.03)
        tuned.run("tune", kernel, *flags, "--budget", f"{budget_s * len(queries)}s")
        ratios = []
        for query, answer in zip(queries, answers, strict=True):
            ratios.append(slowdown(tuned, answer, tuned.best(query)))
            print(f"  {kernel} {query.size:32} {ratios[-1] - 1:.1%}")
        loss = statistics.geometric_mean(ratios) - 1
        text = (
            f"{kernel} loses {loss:.1%} in the mean (target {target:.0%}), and {max(ratios) - 1:.1%} at worst"
        )
        yield text, loss <= target


def slowdown(tuned: Warptune, answer: Any, winner: Any) -> float:
    """An answer that beats the winner counts as level with it."""
    if answer["config"] == winner["config"]:
        return 1
    looked_up, best = Ours(tuned, answer), Ours(tuned, winner)
    times = peers.median_times_us({"answer": looked_up.launch, "winner": best.launch}, 15)
    return max(times["answer"] / times["winner"], 1)


def rmsnorm(tuned: Warptune, _options: argparse.Namespace) -> Iterator[Check]:
    def example(rows: int, hidden: int) -> tuple[object, ...]:
        x, w = (torch.randn(each, device="cuda", dtype=torch.bfloat16) for each in ((rows, hidden), hidden))
        return torch.empty_like(x), x, w, rows, hidden, 1e-6

    kernel = warptune.Kernel(
        ROOT / "examples/python/rmsnorm.cu",
        parameters={"THREADS": [64, 128, 256, 512, 1024], "VEC": [1, 2, 4, 8]},
        constraints=["hidden % VEC == 0"],
        grid="rows",
        block="THREADS",
        reference=lambda y, x, w, rows, hidden, eps: torch.nn.functional.rms_norm(x, (hidden,), w, eps),
        example=example,
        db=tuned.database,
        progress=False,
    )
    portfolio = kernel.tune(
        size={"rows": range(1, 16385), "hidden": 4096}, worst_loss=0.03, budget=8
    ).portfolio
    count = len({as_pins(clause["config"]) for clause in portfolio["rule"]})
    worst = max(each["loss"] for each in portfolio["samples"])
    text = f"RMSNorm has {count} configurations (target 4), which lose {worst:.1%} at worst (target 3%)"
    yield text, count <= 4 and worst <= 0.03


def main() -> int:
    sections = {each.__name__: each for each in (transposes, rmsnorm, exact)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--shapes", type=int, default=200, help="transposes to compare with a copy")
    parser.add_argument("--sizes", type=int, default=20, help="of each kernel, to compare with tuning them")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=sections, action="append")
    options = parser.parse_args()

    all_met = True
    with tempfile.TemporaryDirectory() as folder:
        tuned = Warptune(options.build, Path(shutil.copy(options.database, folder)))
        for name in options.only or sections:
            random.seed(f"{name} {options.seed}")
            for text, is_met in sections[name](tuned, options):
                print(f"{'meets' if is_met else 'MISSED'}: {text}", flush=True)
                all_met &= is_met
    return int(not all_met)


if __name__ == "__main__":
    sys.exit(main())
