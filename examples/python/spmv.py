"""Tunes a sparse product on the NumPy arrays of a SciPy matrix, and then launches it on PyTorch's."""

import numpy as np
import scipy.sparse
import torch

import warptune

# LANES threads share one row. The best number depends on how long the matrix's rows are.
SOURCE = """
__global__ void spmv(float* y, const float* values, const int* columns, const int* starts, const float* x,
                     int rows, int nonzeros) {
  const long long row = (blockIdx.x * (long long)THREADS + threadIdx.x) / LANES;
  const int lane = threadIdx.x % LANES;
  float sum = 0;
  if (row < rows) {
    for (int i = starts[row] + lane; i < starts[row + 1]; i += LANES) sum += values[i] * x[columns[i]];
  }
  for (int offset = LANES / 2; offset > 0; offset /= 2) sum += __shfl_xor_sync(0xffffffff, sum, offset);
  if (row < rows && lane == 0) y[row] = sum;
}
"""


def reference(
    y: object, values: np.ndarray, columns: np.ndarray, starts: np.ndarray, x: np.ndarray, rows: int, _: int
) -> np.ndarray:
    return scipy.sparse.csr_array((values, columns, starts), shape=(rows, len(x))) @ x


spmv = warptune.Kernel(
    SOURCE,
    parameters={"THREADS": [128, 256, 512], "LANES": [1, 2, 4, 8, 16, 32]},
    grid="ceil_div(rows * LANES, THREADS)",
    block="THREADS",
    reference=reference,
)


def example(side: int = 128) -> tuple[object, ...]:
    """Returns the arguments for a 27-point stencil on a cube, with random weights."""
    line = scipy.sparse.diags([1.0, 1.0, 1.0], [-1, 0, 1], shape=(side, side))
    matrix = scipy.sparse.kron(scipy.sparse.kron(line, line, "csr"), line, "csr")
    random = np.random.default_rng(1)
    values, x = (random.standard_normal(count, np.float32) for count in (matrix.nnz, side**3))
    columns, starts = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return np.zeros_like(x), values, columns, starts, x, side**3, matrix.nnz


def on_gpu(arguments: tuple[object, ...]) -> list[object]:
    return [torch.from_numpy(each).cuda() if isinstance(each, np.ndarray) else each for each in arguments]


if __name__ == "__main__":
    arguments = example()
    print(spmv.tune(*arguments))
    tensors = on_gpu(arguments)
    spmv(*tensors)
    np.testing.assert_allclose(tensors[0].cpu().numpy(), reference(*arguments), rtol=1e-4, atol=1e-4)
