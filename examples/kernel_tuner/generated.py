"""A function generates the source, `defines` replaces the macros, and some candidates do not fit the GPU."""

from typing import Any

import kernel_tuner
import numpy as np


def source(params: dict[str, Any]) -> str:
    terms = " + ".join(f"staged[threadIdx.x * TERMS + {i}]" for i in range(params["terms"]))
    return f"""
extern "C" __global__ void add_up(float* out, const float* in) {{
  __shared__ float staged[THREADS * TERMS + {params["spare"]}];
  for (int i = threadIdx.x; i < THREADS * TERMS; i += THREADS)
    staged[i] = in[blockIdx.x * THREADS * TERMS + i];
  __syncthreads();
  out[blockIdx.x * THREADS + threadIdx.x] = {terms};
}}"""


n = 1 << 16
values = np.arange(n, dtype=np.float32)
results, env = kernel_tuner.tune_kernel(
    "add_up",
    source,
    lambda params: n // params["terms"],
    [np.zeros_like(values), values],
    {"block_size_x": [64, 128], "terms": [2, 4, 8], "spare": [0, 70_000]},
    defines={"THREADS": "block_size_x", "TERMS": lambda params: params["terms"]},
    strategy="random_sample",
    strategy_options={"fraction": 1.0},
    lang="nvcuda",
    quiet=True,
)
