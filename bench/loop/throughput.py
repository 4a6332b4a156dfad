"""Measures the candidates per second of warptune and Kernel Tuner, as whole processes, on the same space."""

import argparse
import statistics
import sys
import tempfile

from loop_problem import HERE, configs, timed_json, tune

SIDE = 4096


def median_rate(label: str, walls_s: list[float]) -> float:
    rate = len(configs()) / statistics.median(walls_s)
    print(f"{label}: {rate:.1f} a second; {', '.join(f'{wall_s:.2f}' for wall_s in walls_s)} s", flush=True)
    return rate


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
    median_rate("warptune, warm compile cache (target 300)", warm_s)
    if options.no_peer:
        return

    for label, flags, target in (("without verification", [], 8), ("with verification", ["--verify"], 30)):
        command = [sys.executable, str(HERE / "peer.py"), "--side", str(SIDE), *flags]
        wall_s, peer = timed_json(command, {"CUDA_CACHE_DISABLE": "1"})
        if peer["candidates"] != len(configs()):
            raise SystemExit(f"Kernel Tuner timed {peer['candidates']} candidates")
        rate = median_rate(f"Kernel Tuner {peer['version']} {label}", [wall_s])
        print(f"  warptune is {cold / rate:.1f} times as fast (target {target})")
        print(
            f"  {peer['tuning_s']:.1f} s of that inside tune_kernel; winner {peer['best_us']:.2f} µs",
            flush=True,
        )


if __name__ == "__main__":
    main()
