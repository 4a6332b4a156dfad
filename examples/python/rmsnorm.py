"""Tunes RMSNorm in bf16 on its first call, and compares its output with PyTorch's."""

import torch
import torch.nn.functional as F

import warptune

rmsnorm = warptune.Kernel(
    "rmsnorm.cu",
    parameters={"THREADS": [128, 256, 512, 1024], "VEC": [2, 4, 8]},
    constraints=["hidden % VEC == 0"],
    grid="rows",
    block="THREADS",
    reference=lambda y, x, w, rows, hidden, eps: F.rms_norm(x, (hidden,), w, eps),
)


def example(rows: int = 8192, hidden: int = 4096) -> tuple[object, ...]:
    x = torch.randn(rows, hidden, device="cuda", dtype=torch.bfloat16)
    w = torch.randn(hidden, device="cuda", dtype=torch.bfloat16)
    return torch.empty_like(x), x, w, rows, hidden, 1e-6


if __name__ == "__main__":
    y, x, w, rows, hidden, eps = example()
    rmsnorm(y, x, w, rows, hidden, eps)
    torch.testing.assert_close(y, F.rms_norm(x, (hidden,), w, eps))
    print(rmsnorm.result or "The stored winner was launched.")
