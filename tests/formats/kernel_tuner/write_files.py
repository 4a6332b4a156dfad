"""Has the installed Kernel Tuner write the caches and the T4 file of this folder that bear its version.

It uses Kernel Tuner's C backend, which takes a function's return value as its time in milliseconds.
"""

import os
import tempfile
from pathlib import Path

import kernel_tuner
import numpy as np
from kernel_tuner.file_utils import store_output_file

SOURCE = """
#if LANES == 64
#error uses too much shared data
#endif
extern "C" float paint(float* out) { return 32.0f / LANES + GAIN; }
"""
PARAMETERS = {"LANES": [16, 32, 64], "GAIN": [0.5, 1.0], "MODE": ["tiled"]}

stem = Path(__file__).resolve().with_name(kernel_tuner.__version__)
cache = Path(f"{stem}.cache.json")
cache.unlink(missing_ok=True)
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    results, _ = kernel_tuner.tune_kernel(
        "paint",
        SOURCE,
        (640, 480),
        [np.zeros(1, np.float32)],
        PARAMETERS,
        lang="C",
        iterations=3,
        metrics={"pixels/ms": lambda result: 640 * 480 / result["time"]},
        cache=str(cache),
    )
store_output_file(f"{stem}.t4.json", results, PARAMETERS)


def end_abruptly_at_16(result: dict[str, float]) -> float:
    if result["stride"] == 16:
        os._exit(0)
    return 1 / result["time"]


# A run that is killed leaves its cache open.
interrupted = Path(f"{stem}.interrupted.json")
interrupted.unlink(missing_ok=True)
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    kernel_tuner.tune_kernel(
        "scale",
        'extern "C" float scale(float* out) { return 0.5f + stride; }',
        100,
        [np.zeros(100, np.float32)],
        {"stride": [1, 4, 16]},
        lang="C",
        iterations=3,
        metrics={"rate": end_abruptly_at_16},
        cache=str(interrupted),
    )
