"""Searches a spec's space with Kernel Tuner's genetic algorithm, and prints what happened as JSON."""

import argparse
import fcntl
import json
import os
import random
import time
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy as np
from cuda.bindings import driver
from kernel_tuner.observers import BenchmarkObserver
from kernel_tuner.searchspace import Searchspace
from spec_reader import Config, Spec


class LaunchObserver(BenchmarkObserver):
    """Keeps other searches off the GPU during a launch, and allows it more than 48 KiB of shared memory."""

    def __init__(self, lock: Path) -> None:
        self.lock = os.open(lock, os.O_CREAT)
        self.waited_s = 0.0

    def before_start(self) -> None:
        attribute = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        driver.cuFuncSetAttribute(self.dev.func, attribute, self.dev.smem_size)
        start = time.perf_counter()
        fcntl.flock(self.lock, fcntl.LOCK_EX)
        self.waited_s += time.perf_counter() - start

    def get_results(self) -> dict[str, float]:
        fcntl.flock(self.lock, fcntl.LOCK_UN)
        return {"ended_s": time.perf_counter() - self.waited_s}


def keep_neighbours_as_lists() -> None:
    """Kernel Tuner 1.5.0 stores neighbours as an array and later appends to it, which raises an error."""
    name = "_Searchspace__add_to_neighbor_partial_cache"
    add = getattr(Searchspace, name)

    def add_as_list(space: Searchspace, config: Any, neighbours: Any, *others: Any, **keywords: Any) -> None:
        add(space, config, list(neighbours), *others, **keywords)

    setattr(Searchspace, name, add_as_list)


def search(spec: Spec, limit_s: float, observer: LaunchObserver) -> list[Any]:
    headers = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")
    common_options = ["-std=c++17", f"-I{headers}", f"-I{headers / 'cccl'}"]
    options = list(common_options)

    # Kernel Tuner takes neither options nor a block size that follow from other parameters.
    def source(config: Config) -> str:
        options[:] = common_options + spec.options_for(config)
        return spec.source_for(config)

    kernel_tuner.util.get_thread_block_dimensions = lambda config, _names=None: spec.extent("block", config)

    def is_legal(config: Config) -> bool:
        return spec.is_legal(config)

    arguments = spec.arguments()
    symbols = {
        each["symbol"]: arguments.pop(each["name"]) for each in spec.keys["arguments"] if "symbol" in each
    }
    results, _ = kernel_tuner.tune_kernel(
        spec.launch["kernel"],
        source,
        lambda config: spec.extent("grid", config),
        list(arguments.values()),
        {name: each["values"] for name, each in spec.parameters.items()},
        grid_div_x=[],
        grid_div_y=[],
        restrictions=is_legal,
        defines={},
        cmem_args=symbols or None,
        smem_args={"size": lambda config: spec.value(spec.launch.get("shared_bytes", 0), config)},
        compiler_options=options,
        observers=[observer],
        strategy="genetic_algorithm",
        strategy_options={"time_limit": limit_s},
        lang="NVCUDA",
        quiet=True,
    )
    return [result for result in results if isinstance(result.get("time"), float)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds spec.json")
    parser.add_argument("--limit", type=float, required=True, help="in seconds")
    parser.add_argument("--lock", type=Path, required=True, help="a file that all searches on this GPU share")
    options = parser.parse_args()

    keep_neighbours_as_lists()
    random.seed(0)
    np.random.seed(0)
    spec, observer = Spec(options.folder), LaunchObserver(options.lock)
    start = time.perf_counter()
    results = search(spec, options.limit, observer)
    best = min(results, key=lambda result: result["time"])
    summary = {
        "version": kernel_tuner.__version__,
        "candidates": len({tuple(result[name] for name in spec.parameters) for result in results}),
        "config": {name: best[name] for name in spec.parameters},
        "found_s": best["ended_s"] - start,
        "tuning_s": time.perf_counter() - observer.waited_s - start,
    }
    print(json.dumps(summary, default=lambda value: value.item()))


if __name__ == "__main__":
    main()
