"""The precision of an array is a parameter, and an observer gives each candidate's error."""

import kernel_tuner
import numpy as np
from kernel_tuner.accuracy import AccuracyObserver, TunablePrecision

SOURCE = """
extern "C" __global__ void square(double* out, const real* in, int n) {
  int i = blockIdx.x * block_size_x + threadIdx.x;
  if (i < n) out[i] = in[i] * in[i];
}
"""

n = 50_000
values = np.random.default_rng(1).random(n)
results, env = kernel_tuner.tune_kernel(
    "square",
    SOURCE,
    n,
    [np.zeros(n), TunablePrecision("real", values), np.int32(n)],
    {"block_size_x": [128, 512], "real": ["float", "double"]},
    answer=[values**2, None, None],
    observers=[AccuracyObserver("MRE", "error")],
    objective="error",
    objective_higher_is_better=False,
    lang="nvcuda",
)
