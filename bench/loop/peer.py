"""Tunes the shared transpose with Kernel Tuner's defaults, and prints what happened as JSON."""

import argparse
import json
import time

import kernel_tuner
import numpy as np
from loop_problem import CONSTRAINTS, PARAMETERS, SOURCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=4096)
    parser.add_argument("--verify", action="store_true")
    options = parser.parse_args()

    matrix = np.random.default_rng(0).random((options.side, options.side), dtype=np.float32)
    side = np.int32(options.side)
    # Kernel Tuner needs the block's width as a parameter, so we add one whose value follows from the others.
    widths = sorted({cols // vec for cols in PARAMETERS["TILE_COLS"] for vec in PARAMETERS["VEC"]})
    start = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel(
        "transpose",
        SOURCE,
        (options.side, options.side),
        [np.zeros_like(matrix), matrix, side, side],
        PARAMETERS | {"BLOCK_COLS": widths},
        restrictions=[*CONSTRAINTS, "BLOCK_COLS * VEC == TILE_COLS"],
        block_size_names=["BLOCK_COLS", "BLOCK_ROWS"],
        grid_div_x=["TILE_COLS"],
        grid_div_y=["TILE_ROWS"],
        answer=[np.ascontiguousarray(matrix.T), None, None, None] if options.verify else None,
        lang="NVCUDA",
        quiet=True,
    )
    times_ms = [result["time"] for result in results if isinstance(result.get("time"), float)]
    summary = {
        "version": kernel_tuner.__version__,
        "candidates": len(times_ms),
        "best_us": min(times_ms) * 1e3,
        "tuning_s": time.perf_counter() - start,
    }
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
