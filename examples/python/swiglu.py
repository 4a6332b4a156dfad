"""Tunes the fused activation silu(gate) * up. The source is text, and the grid is a Python function."""

import torch
import torch.nn.functional as F

import warptune

SOURCE = """
template <typename T, int VEC>
struct alignas(sizeof(T) * VEC < 16 ? sizeof(T) * VEC : 16) Pack { T values[VEC]; };

template <typename T>
__device__ T activate(T gate, T up) {
  return T(__fdividef(float(gate), 1 + __expf(-float(gate))) * float(up));
}

template <typename T, int VEC>
__global__ void swiglu(T* out, const T* gate, const T* up, long long n) {
  const long long first = (blockIdx.x * (long long)blockDim.x + threadIdx.x) * VEC;
  if (first + VEC > n) {
    for (long long i = first; i < n; ++i) out[i] = activate(gate[i], up[i]);
    return;
  }
  Pack<T, VEC> gates = *reinterpret_cast<const Pack<T, VEC>*>(gate + first);
  const Pack<T, VEC> ups = *reinterpret_cast<const Pack<T, VEC>*>(up + first);
  for (int k = 0; k < VEC; ++k) gates.values[k] = activate(gates.values[k], ups.values[k]);
  *reinterpret_cast<Pack<T, VEC>*>(out + first) = gates;
}
"""


def example(n: int = 8192 * 14336) -> tuple[object, ...]:
    gate, up = torch.randn(2, n, device="cuda", dtype=torch.float16).unbind()
    return torch.empty_like(gate), gate, up.clone(), n


swiglu = warptune.Kernel(
    SOURCE,
    parameters={"THREADS": {"values": [128, 256, 512, 1024], "macro": False}, "VEC": [1, 2, 4, 8, 16]},
    grid=lambda n, THREADS, VEC: -(-n // (THREADS * VEC)),
    block="THREADS",
    reference=lambda out, gate, up, n: F.silu(gate.float()) * up,
    example=example,  # With this, the winner is also verified at an awkward size.
)

if __name__ == "__main__":
    out, gate, up, n = example()
    print(swiglu.tune(out, gate, up, n))
    swiglu(out, gate, up, n)
    torch.testing.assert_close(out, F.silu(gate) * up, rtol=2e-3, atol=1e-4)
