"""A kernel in a file, with constant and shared memory. run_kernel gives the answer for `verify`."""

from pathlib import Path
from typing import Any

import kernel_tuner
import numpy as np
from kernel_tuner.file_utils import store_metadata_file, store_output_file
from kernel_tuner.observers.register import RegisterObserver

rows, cols = 150, 203
image = np.random.default_rng(1).random((rows, cols), np.float32)
problem = (
    "smooth",
    str(Path(__file__).with_name("smooth.cu")),
    (cols, rows),
    [np.zeros_like(image), image, np.int32(rows), np.int32(cols)],
)
keywords = {
    "block_size_names": ["tile_x", "tile_y"],
    "cmem_args": {"weights": np.array([0.5, 0.125], np.float32)},
    "smem_args": {"size": lambda params: 4 * (params["tile_x"] + 2) * (params["tile_y"] + 2)},
    "compiler_options": ["-DOUTSIDE=0.0f"],
    "lang": "nvcuda",
    "device": 0,
}
outputs = kernel_tuner.run_kernel(*problem, {"tile_x": 16, "tile_y": 16}, **keywords)


def is_close(answer: list[Any], found: list[Any], atol: float) -> bool:
    return bool(np.allclose(answer[0], found[0], atol=atol))


tune_params = {"tile_x": [16, 32, 64], "tile_y": [2, 8, 32]}
results, env = kernel_tuner.tune_kernel(
    *problem,
    tune_params,
    restrictions=lambda params: params["tile_x"] >= params["tile_y"],
    answer=[outputs[0], None, None, None],
    verify=is_close,
    observers=[RegisterObserver()],
    **keywords,
)
store_output_file("smooth_results.json", results, tune_params)
store_metadata_file("smooth_metadata.json")
