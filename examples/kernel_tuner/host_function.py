"""A C function that times itself."""

import kernel_tuner
import numpy as np

SOURCE = """
#include <time.h>
extern "C" float scale(float* out, const float* in, int n) {
  timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int first = 0; first < stride; ++first)
    for (int i = first; i < n; i += stride) out[i] = 3 * in[i];
  clock_gettime(CLOCK_MONOTONIC, &end);
  return (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6;
}
"""

n = 200_000
values = np.arange(n, dtype=np.float32)
results, env = kernel_tuner.tune_kernel(
    "scale",
    SOURCE,
    n,
    [np.zeros_like(values), values, np.int32(n)],
    {"stride": [1, 16]},
    answer=[3 * values, None, None],
    lang="C",
)
