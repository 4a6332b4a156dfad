"""Provides the library routines that the built-in kernels are compared with, and the timer for both."""

import ctypes
import statistics
import time
from collections.abc import Callable

import torch

Work = Callable[[], object]

DEVICE_TO_DEVICE = 3
FASTEST_CLOCK_HZ = 3e9


def median_times_us(contenders: dict[str, Work], rounds: int = 25) -> dict[str, float]:
    """Times the routines in turn as the tuner does: between events, on a blocked stream, with a cold L2."""
    l2_bytes = torch.cuda.get_device_properties().L2_cache_size
    zeros = torch.zeros(2 * l2_bytes // 4, device="cuda")
    hold_cycles = {}
    for name, work in contenders.items():
        work()
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        hold_cycles[name] = int((2 * (time.perf_counter() - start) + 300e-6) * FASTEST_CLOCK_HZ)

    before, after = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, work in contenders.items():
            torch.cuda._sleep(hold_cycles[name])
            zeros.sum()
            before.record()
            work()
            after.record()
            torch.cuda.synchronize()
            samples[name].append(before.elapsed_time(after) * 1e3)
    return {name: statistics.median(times) for name, times in samples.items()}


def _cuda_library(name: str) -> ctypes.CDLL:
    """Returns the same version of a CUDA library that PyTorch has loaded."""
    return ctypes.CDLL(f"lib{name}.so.{str(torch.version.cuda).split('.')[0]}")


def _address(tensor: torch.Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


def _checked(function: Callable[..., int], *arguments: object) -> Work:
    def work() -> None:
        if status := function(*arguments):
            raise SystemExit(f"{function.__name__} failed with status {status}")

    return work


def memcpy(out: torch.Tensor, source: torch.Tensor) -> Work:
    copy = _cuda_library("cudart").cudaMemcpyAsync
    size = ctypes.c_size_t(source.nbytes)
    return _checked(copy, _address(out), _address(source), size, DEVICE_TO_DEVICE, None)


def geam(out: torch.Tensor, matrix: torch.Tensor) -> Work:
    """Returns a function that transposes with cuBLAS, which supports only f32 and f64."""
    handle = ctypes.c_void_p(torch.cuda.current_blas_handle())
    cublas = _cuda_library("cublas")
    single = matrix.dtype == torch.float32
    one, zero = (ctypes.pointer((ctypes.c_float if single else ctypes.c_double)(x)) for x in (1, 0))
    rows, cols = matrix.shape
    transposed, plain = 1, 0
    return _checked(
        cublas.cublasSgeam if single else cublas.cublasDgeam,
        *(handle, transposed, plain, rows, cols),
        *(one, _address(matrix), cols),
        *(zero, _address(out), rows),
        *(_address(out), rows),
    )


def compiled_transpose(matrix: torch.Tensor) -> Work:
    torch.compiler.reset()
    transpose = torch.compile(lambda x: x.t().contiguous(), dynamic=False, fullgraph=True)
    return lambda: transpose(matrix)
