"""Measures the candidates per second of warptune and Kernel Tuner, as whole processes, on the same space."""

import argparse
import statistics
import sys
import tempfile
from typing import Any

from loop_problem import HERE, configs, timed_json, tune

SIDE = 4096


def median_rate(label: str, walls_s: list[float]) -> float:
    rate = len(configs()) / statistics.median(walls_s)
    print(f"{label}: {rate:.1f} a second; {', '.join(f'{wall_s:.2f}' for wall_s in walls_s)} s", flush=True)
    return rate


def run_script(*flags: str, on_warptune: bool = False) -> tuple[float, Any]:
    """Runs the Kernel Tuner script with empty caches."""
    python = [sys.executable, *(["-m", "warptune.kernel_tuner"] if on_warptune else [])]
    with tempfile.TemporaryDirectory() as folder:
        fresh = {
            "CUDA_CACHE_DISABLE": "1",
            "WARPTUNE_CACHE_DIR": folder,
            "WARPTUNE_DB": f"{folder}/results.db",
        }
        wall_s, summary = timed_json([*python, str(HERE / "peer.py"), "--side", str(SIDE), *flags], fresh)
    if summary["candidates"] != len(configs()):
        raise SystemExit(f"the script timed {summary['candidates']} candidates")
    return wall_s, summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="of warptune's runs; the median counts")
    parser.add_argument("--no-peer", action="store_true", help="leave Kernel Tuner out")
    options = parser.parse_args()

    cold_s, warm_s = [], []
    for _ in range(options.repeats):
        with tempfile.TemporaryDirectory() as cache:
            cold_s.append(tune(SIDE, cache)[0])
            wall_s, result = tune(SIDE, cache)
            warm_s.append(wall_s)
    winner_us = result["winner"]["time_us"]
    print(f"{result['gpu']}: {len(configs())} candidates at {SIDE}², winner {winner_us:.2f} µs")
    cold = median_rate("warptune, cold caches", cold_s)
    median_rate("warptune, warm compile cache (target 500)", warm_s)
    if options.no_peer:
        return

    for label, flags, target in (("without verification", [], 10), ("with verification", ["--verify"], 30)):
        wall_s, peer = run_script(*flags)
        rate = median_rate(f"Kernel Tuner {peer['version']} {label}", [wall_s])
        print(
            f"  `warptune tune` is {cold / rate:.1f} times as fast; their winner has {peer['best_us']:.2f} µs"
        )
        own_s = statistics.median(run_script(*flags, on_warptune=True)[1]["tuning_s"] for _ in range(3))
        print(
            f"  tune_kernel returns after {peer['tuning_s']:.1f} s, and on warptune after {own_s:.2f} s: "
            f"{peer['tuning_s'] / own_s:.1f} times sooner (target {target})",
            flush=True,
        )


if __name__ == "__main__":
    main()
