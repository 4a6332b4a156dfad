#!/usr/bin/env python3
"""Measures warptune.Kernel beside Triton's autotuner and PyTorch. It needs PyTorch, Triton and SciPy.

Usage: bench/python/run.py [first-call] [host] [examples]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
os.environ.setdefault("WARPTUNE_PREFIX", str(ROOT / "build"))
sys.path += [str(ROOT / "tuner/python"), str(ROOT / "examples/python")]

import torch  # noqa: E402
import torch.nn.functional as F  # noqa: E402
import triton.testing  # noqa: E402
from triton_rmsnorm import triton_rmsnorm  # noqa: E402

import warptune  # noqa: E402


def warptune_rmsnorm() -> warptune.Kernel:
    """Has 70 candidates, each with code of its own."""
    threads = [32, 64, 96, 128, 160, 192, 256, 320, 384, 448, 512, 640, 768, 1024]
    return warptune.Kernel(
        ROOT / "examples/python/rmsnorm.cu",
        parameters={"THREADS": threads, "VEC": [1, 2, 4, 8, 16]},
        constraints=["hidden % VEC == 0"],
        grid="rows",
        block="THREADS",
        reference=lambda y, x, w, rows, hidden, eps: F.rms_norm(x, (hidden,), w, eps),
        progress=False,
    )


def rmsnorm_arguments(rows: int = 8192, hidden: int = 4096) -> tuple[Any, ...]:
    x, w = (torch.randn(*shape, device="cuda", dtype=torch.bfloat16) for shape in ((rows, hidden), (hidden,)))
    return torch.empty_like(x), x, w, rows, hidden, 1e-6


def first_call(tuner: str) -> None:
    """Prints the seconds from making the kernel to the end of its first call."""
    arguments = rmsnorm_arguments()
    torch.cuda.synchronize()
    start = time.perf_counter()
    kernel = warptune_rmsnorm() if tuner == "warptune" else triton_rmsnorm
    kernel(*arguments)
    torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    result = getattr(kernel, "result", None)
    print(json.dumps({"seconds": seconds, "candidates": len(result.candidates) if result else 0}))


def use_empty_folders() -> None:
    for name in ("WARPTUNE_CACHE_DIR", "XDG_DATA_HOME", "TRITON_CACHE_DIR", "CUDA_CACHE_PATH"):
        os.environ[name] = tempfile.mkdtemp()


def in_new_process(tuner: str) -> dict[str, float]:
    return json.loads(subprocess.check_output([sys.executable, __file__, "--child", tuner]))


def host_us(function: Callable[..., object], *arguments: object) -> float:
    """Returns the median over batches that are too short to fill the GPU's queue."""
    batches = []
    for _ in range(101):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(200):
            function(*arguments)
        batches.append((time.perf_counter() - start) / 200)
    return 1e6 * statistics.median(batches)


def gpu_us(function: Callable[[], object]) -> float:
    function()
    return 1e3 * triton.testing.do_bench(function, return_mode="median")


def compare_first_calls() -> None:
    for tuner in ("triton", "warptune"):
        use_empty_folders()
        cold, later = in_new_process(tuner), in_new_process(tuner)
        assert tuner == "triton" or (cold["candidates"], later["candidates"]) == (70, 0), (cold, later)
        print(
            f"first call, {tuner}: {cold['seconds']:.3f} s, and {later['seconds']:.3f} s in a later process",
            flush=True,
        )


def compare_host_times() -> None:
    y, x, w, *scalars = small = rmsnorm_arguments(8, 1024)
    print(f"host time, warptune: {host_us(warptune_rmsnorm(), *small):.2f} us")
    print(f"host time, F.rms_norm: {host_us(F.rms_norm, x, (1024,), w, 1e-6):.2f} us")
    print(f"host time, Triton: {host_us(triton_rmsnorm, *small):.2f} us", flush=True)


def compare_examples() -> None:
    import rmsnorm
    import spmv
    import swiglu

    def report(name: str, **functions: Callable[[], object]) -> None:
        print(
            f"{name}:", ", ".join(f"{who} {gpu_us(run):.1f} us" for who, run in functions.items()), flush=True
        )

    y, x, w, _, hidden, eps = norm = rmsnorm.example()
    report(
        "RMSNorm",
        warptune=lambda: rmsnorm.rmsnorm(*norm),
        PyTorch=lambda: F.rms_norm(x, (hidden,), w, eps),
        Triton=lambda: triton_rmsnorm(*norm),
    )
    _, gate, up, _ = activation = swiglu.example()
    report("SwiGLU", warptune=lambda: swiglu.swiglu(*activation), PyTorch=lambda: F.silu(gate) * up)
    on_host = spmv.example()
    spmv.spmv.tune(*on_host)
    _, values, columns, starts, vector, rows, _ = product = spmv.on_gpu(on_host)
    matrix = torch.sparse_csr_tensor(starts, columns, values, (rows, rows))
    report("SpMV", warptune=lambda: spmv.spmv(*product), PyTorch=lambda: matrix @ vector)


def main() -> None:
    parts = {"first-call": compare_first_calls, "host": compare_host_times, "examples": compare_examples}
    with tempfile.TemporaryDirectory() as folder:
        print(torch.cuda.get_device_name(), "PyTorch", torch.__version__, "Triton", triton.__version__)
        tempfile.tempdir = folder
        use_empty_folders()
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    first_call(sys.argv[2]) if "--child" in sys.argv else main()
