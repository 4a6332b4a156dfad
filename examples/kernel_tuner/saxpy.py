"""A template kernel in a text, with an answer, metrics, a restriction and a cache file."""

import kernel_tuner
import numpy as np

SOURCE = """
template <class T, int ITEMS>
__global__ void saxpy(T* y, const T* x, T a, int n) {
  int first = blockIdx.x * block_size_x * ITEMS + threadIdx.x;
#pragma unroll loop_unroll_factor_i
  for (int i = 0; i < ITEMS; ++i) {
    int at = first + i * block_size_x;
    if (at < n) y[at] += a * x[at];
  }
}
"""

n = 100_003
random = np.random.default_rng(1)
x, y = random.random(n, np.float32), random.random(n, np.float32)
a = np.float32(2)

results, env = kernel_tuner.tune_kernel(
    "saxpy<float, items>",
    SOURCE,
    n,
    [y, x, a, np.int32(n)],
    {"block_size_x": [64, 256, 2048], "items": [1, 2, 4], "loop_unroll_factor_i": [0, 2]},
    grid_div_x=["block_size_x", "items"],
    restrictions=["loop_unroll_factor_i <= items"],
    answer=[y + a * x, None, None, None],
    atol=1e-5,
    metrics={"GB/s": lambda result: 12 * n / result["time"] / 1e6, "us": "time * 1000"},
    objective="GB/s",
    iterations=5,
    cache="saxpy_cache.json",
    lang="nvcuda",
    verbose=True,
)
print(kernel_tuner.util.get_config_string(kernel_tuner.util.get_best_config(results, "time")))
