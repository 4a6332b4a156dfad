"""The example's RMSNorm in Triton, with 70 configurations for Triton's autotuner."""

import torch
import triton
import triton.language as tl

CONFIGS = [
    triton.Config({"BLOCK": block}, num_warps=warps, num_stages=stages)
    for block in (64, 128, 256, 512, 1024, 2048, 4096)
    for warps in (1, 2, 4, 8, 16)
    for stages in (1, 2)
]


@triton.autotune(CONFIGS, key=["hidden"], cache_results=True)
@triton.jit
def _kernel(y, x, w, hidden, eps, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * hidden
    squares = tl.zeros([BLOCK], tl.float32)
    for start in range(0, hidden, BLOCK):
        at = start + tl.arange(0, BLOCK)
        value = tl.load(x + row + at, at < hidden, 0).to(tl.float32)
        squares += value * value
    scale = tl.rsqrt(tl.sum(squares) / hidden + eps)
    for start in range(0, hidden, BLOCK):
        at = start + tl.arange(0, BLOCK)
        value = tl.load(x + row + at, at < hidden).to(tl.float32) * tl.load(w + at, at < hidden)
        tl.store(y + row + at, value * scale, at < hidden)


def triton_rmsnorm(
    y: torch.Tensor, x: torch.Tensor, w: torch.Tensor, rows: int, hidden: int, eps: float
) -> None:
    _kernel[(rows,)](y, x, w, hidden, eps)
