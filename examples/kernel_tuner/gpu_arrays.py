"""CuPy arguments, a PythonKernel, and the energy of each candidate."""

import cupy
import kernel_tuner
import numpy as np
from kernel_tuner.kernelbuilder import PythonKernel
from kernel_tuner.observers.nvml import NVMLObserver

SOURCE = """
extern "C" __global__ void add(float* c, const float* a, const float* b, int n) {
  int i = blockIdx.x * block_size_x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}
"""

n = 1 << 22
a = np.arange(n, dtype=np.float32)
results, env = kernel_tuner.tune_kernel(
    "add",
    SOURCE,
    n,
    [np.zeros_like(a), cupy.asarray(a), cupy.asarray(a), np.int32(n)],
    {"block_size_x": [128, 512]},
    answer=[2 * a, None, None, None],
    observers=[NVMLObserver(["nvml_energy", "nvml_power", "core_freq", "temperature"])],
    lang="cupy",
)
arguments = [np.zeros_like(a), a, a, np.int32(n)]
outputs = PythonKernel("add", SOURCE, n, arguments, {"block_size_x": 128}, lang="cupy")(*arguments)
