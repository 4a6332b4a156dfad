"""Checks that warptune's winners and times are right, using a timer that shares no code with warptune."""

import argparse
import itertools
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import cupy
from cuda.bindings import nvrtc
from loop_problem import HERE, SOURCE, Config, configs, tune, tune_spec
from stopwatch import Launch, Stopwatch


def compile_cubin(config: Config, arch: str) -> bytes:
    text = "".join(f"#define {name} {value}\n" for name, value in config.items()) + SOURCE
    program = nvrtc.nvrtcCreateProgram(text.encode(), b"transpose.cu", 0, [], [])[1]
    nvrtc.nvrtcCompileProgram(program, 1, [f"-arch=sm_{arch}".encode()])
    cubin = b" " * int(nvrtc.nvrtcGetCUBINSize(program)[1])
    nvrtc.nvrtcGetCUBIN(program, cubin)
    return cubin


def launches_at(side: int, cubins: list[bytes]) -> list[Launch]:
    """Returns a launch per candidate. Each rotates over copies of the arrays, as placement affects times."""
    copies = 192 if side <= 2048 else 12
    matrices = [cupy.random.rand(side, side, dtype=cupy.float32) for _ in range(copies)]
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
    for index, winner in dict(zip(chosen, winners, strict=True)).items():
        print_own_time(f"winner {index}", winner, stopwatch.cupti_us(launches[index], "transpose"))


def print_own_time(label: str, finalist: dict[str, Any], cupti_us: float) -> None:
    own_us = finalist["kernel_time_us"]
    print(
        f"  {label}: time {finalist['time_us']:.2f} µs, own time {own_us:.2f}, CUPTI {cupti_us:.2f}: "
        f"{own_us - cupti_us:+.2f} µs, {own_us / cupti_us - 1:+.1%}",
        flush=True,
    )


def judge_spins(cycles: int, results: list[dict[str, Any]], stopwatch: Stopwatch) -> None:
    """Checks the ranking of two kernels that differ by 400 cycles, which is 0.2 µs at 2 GHz."""
    right = sum(result["winner"]["config"]["EXTRA"] == 0 and result["ties"] == 0 for result in results)
    print(f"{cycles} against {cycles + 400} cycles: {right} of {len(results)} ranked rightly, without a tie")
    kernel = cupy.RawKernel((HERE / "spin.cu").read_text(), "spin")
    for finalist in results[0]["finalists"]:
        duration = cycles + finalist["config"]["EXTRA"]
        launch = partial(kernel, (1,), (1,), (cupy.int32(duration),))
        print_own_time(f"{duration} cycles", finalist, stopwatch.cupti_us(launch, "spin"))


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
        spins = {
            cycles: [tune_spec("spin.json", str(cycles), cache, seed)[1] for seed in range(options.runs)]
            for cycles in (200, 2000)
        }
    archs = [cupy.cuda.Device().compute_capability] * len(configs())
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        cubins = list(pool.map(compile_cubin, configs(), archs))
    stopwatch = Stopwatch()
    for side in options.sides:
        judge(side, winners[side], cubins, stopwatch)
    for cycles, results in spins.items():
        judge_spins(cycles, results, stopwatch)


if __name__ == "__main__":
    main()
