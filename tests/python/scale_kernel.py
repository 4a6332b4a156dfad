"""The kernel that most tests tune. On the CPU device, DELAY is its time in µs, and FAULT selects a bug."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("WARPTUNE_BUILD_DIR", ROOT / "build")).resolve()

NOTHING, WRONG, TRAP, NO_BOUNDS, ONLY_1000 = 1, 2, 3, 4, 5
SOURCE = """
template <typename T>
__global__ void scale(T* y, const T* x, int n, float factor) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (FAULT == 1) return;
  if (FAULT == 3) __trap();
  if (FAULT == 0) __nanosleep(DELAY * 1000);
  if (i < n || FAULT == 4) y[i] = x[i] * factor + (FAULT == 2 || (FAULT == 5 && n != 1000));
}
"""


def scale(faults=(), source=SOURCE, **changes):
    import warptune

    keywords = {
        "parameters": {"DELAY": [30, 10], "FAULT": [0, *faults]},
        "constraints": ["FAULT == 0 or DELAY == 30"],
        "grid": "ceil_div(n, 64)",
        "block": 64,
        "reference": lambda y, x, n, factor: x * factor,
    }
    return warptune.Kernel(source, **keywords | changes)


def arguments(n=1000, dtype=np.float32):
    return np.zeros(n, dtype), np.random.default_rng(n).uniform(1, 9, n).astype(dtype), n, 3.0


def statuses(result):
    return {each.config["FAULT"]: each.status for each in result.candidates}


def command(*words):
    done = subprocess.run([BUILD / "bin/warptune", *words, "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
