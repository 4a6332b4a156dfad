"""Checks that warptune's winners and times are right, using a timer that shares no code with warptune."""

import argparse
import itertools
import multiprocessing
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import cupy
from cuda.bindings import nvrtc
from loop_problem import SOURCE, Config, configs, tune

HELPERS = """
extern "C" __global__ void evict(uint4* zeros, size_t count) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) { uint4 v = zeros[i]; if (v.x | v.y | v.z | v.w) zeros[0].x = 0; }
}
extern "C" __global__ void wait(long long cycles) {
  for (long long t = clock64(); clock64() - t < cycles;) {}
}
"""
PLACEMENTS = 12
Launch = Callable[[], None]


def compile_cubin(config: Config, arch: str) -> bytes:
    text = "".join(f"#define {name} {value}\n" for name, value in config.items()) + SOURCE
    program = nvrtc.nvrtcCreateProgram(text.encode(), b"transpose.cu", 0, [], [])[1]
    nvrtc.nvrtcCompileProgram(program, 1, [f"-arch=sm_{arch}".encode()])
    cubin = b" " * int(nvrtc.nvrtcGetCUBINSize(program)[1])
    nvrtc.nvrtcGetCUBIN(program, cubin)
    return cubin


class Stopwatch:
    """Times launches with a cold L2."""

    def __init__(self) -> None:
        self.helpers = cupy.RawModule(code=HELPERS)
        self.zeros = cupy.zeros(3 * cupy.cuda.Device().attributes["L2CacheSize"], cupy.uint8)
        # With more samples queued at once, the GPU would fetch commands in the middle of a sample.
        self.events = [(cupy.cuda.Event(), cupy.cuda.Event()) for _ in range(4)]
        self.evict_kernel = self.helpers.get_function("evict")

    def evict(self) -> None:
        count = self.zeros.size // 16
        self.evict_kernel(((count + 255) // 256,), (256,), (self.zeros, cupy.uint64(count)))

    def events_us(self, launches: list[Launch], rounds: int) -> list[float]:
        """Returns each launch's interquartile mean over interleaved rounds, queued behind a spin kernel."""
        order = list(range(len(launches))) * rounds
        samples: list[list[float]] = [[] for _ in launches]
        for first in range(0, len(order), len(self.events)):
            batch = list(zip(order[first:], self.events, strict=False))
            self.helpers.get_function("wait")((1,), (1,), (cupy.int64(800_000),))
            for index, (start, end) in batch:
                self.evict()
                start.record()
                launches[index]()
                end.record()
            cupy.cuda.Device().synchronize()
            for index, (start, end) in batch:
                samples[index].append(cupy.cuda.get_elapsed_time(start, end) * 1e3)
        return [statistics.mean(sorted(each)[rounds // 4 : rounds - rounds // 4]) for each in samples]

    def cupti_us(self, launch: Launch) -> float:
        """Returns the median duration of the kernel alone, from CUPTI through PyTorch's profiler."""
        from torch import profiler

        with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as profile:
            for _ in range(200):
                self.evict()
                launch()
            cupy.cuda.Device().synchronize()
        return float(
            statistics.median(event.device_time for event in profile.events() if event.name == "transpose")
        )


def launches_at(side: int, cubins: list[bytes]) -> list[Launch]:
    """Returns a launch per candidate. Each rotates over copies of the arrays, as placement affects times."""
    matrices = [cupy.random.rand(side, side, dtype=cupy.float32) for _ in range(PLACEMENTS)]
    placements = [(cupy.empty_like(each), each, cupy.int32(side), cupy.int32(side)) for each in matrices]

    def launch_of(config: Config, cubin: bytes) -> Launch:
        module = cupy.cuda.function.Module()
        module.load(cubin)
        kernel = module.get_function("transpose")
        grid = (side // config["TILE_COLS"], side // config["TILE_ROWS"], 1)
        block = (config["TILE_COLS"] // config["VEC"], config["BLOCK_ROWS"], 1)
        arguments = itertools.cycle(placements)
        kernel(grid, block, next(arguments))
        return lambda: kernel(grid, block, next(arguments))

    return [launch_of(config, cubin) for config, cubin in zip(configs(), cubins, strict=True)]


def judge(side: int, winners: list[dict[str, Any]], cubins: list[bytes], stopwatch: Stopwatch) -> None:
    launches = launches_at(side, cubins)
    chosen = [configs().index(winner["config"]) for winner in winners]
    rough_us = stopwatch.events_us(launches, 12)
    field = sorted(set(sorted(range(len(launches)), key=rough_us.__getitem__)[:40]) | set(chosen))
    rounds = 600 if side <= 2048 else 120
    long_us = dict(zip(field, stopwatch.events_us([launches[i] for i in field], rounds), strict=True))
    best_us = min(long_us.values())
    losses = [long_us[index] / best_us - 1 for index in chosen]
    print(f"{side}²: {sum(loss <= 0.01 for loss in losses)} of {len(losses)} winners within 1% of the best,")
    print(f"  {best_us:.3f} µs over {rounds} rounds; losses {' '.join(f'{loss:.2%}' for loss in losses)}")
    reported_us = winners[0]["time_us"]
    cupti_us = stopwatch.cupti_us(launches[chosen[0]])
    events_us = long_us[chosen[0]]
    print(f"  first winner: reported {reported_us:.2f} µs, events {events_us:.2f}, CUPTI {cupti_us:.2f}")
    print(
        f"  reported - CUPTI: {reported_us - cupti_us:+.2f} µs, {reported_us / cupti_us - 1:+.1%}", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--sides", type=int, nargs="+", default=[1024, 8192])
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as cache:
        winners = {
            side: [tune(side, cache, seed)[1]["winner"] for seed in range(options.runs)]
            for side in options.sides
        }
    archs = [cupy.cuda.Device().compute_capability] * len(configs())
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        cubins = list(pool.map(compile_cubin, configs(), archs))
    stopwatch = Stopwatch()
    for side in options.sides:
        judge(side, winners[side], cubins, stopwatch)


if __name__ == "__main__":
    main()
