"""Reads GPU arrays and streams without importing the libraries that made them."""

import contextlib
import math
import sys
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

_TYPE_KINDS = {"f": "float", "i": "int", "u": "uint", "b": "uint"}


class GpuArray(NamedTuple):
    address: int
    element_type: str
    elements: int
    is_dense: bool
    stream: int
    """The stream that the array's library would use for it now."""
    device: int | None
    on_device: AbstractContextManager[Any]
    """A context manager that makes the array's device current."""


def _from_torch(torch: Any, tensor: Any) -> GpuArray | None:
    if not tensor.is_cuda:
        return None
    element_type = str(tensor.dtype).removeprefix("torch.")
    stream = torch.cuda.current_stream(tensor.device).cuda_stream
    device = tensor.device.index
    return GpuArray(
        tensor.data_ptr(),
        element_type,
        tensor.numel(),
        tensor.is_contiguous(),
        stream,
        device,
        torch.cuda.device(device),
    )


def _from_cupy(cupy: Any, array: Any) -> GpuArray:
    with array.device:
        stream = cupy.cuda.get_current_stream().ptr
    return GpuArray(
        array.data.ptr,
        array.dtype.name,
        array.size,
        array.flags.c_contiguous,
        stream,
        array.device.id,
        array.device,
    )


def _from_interface(interface: dict[str, Any]) -> GpuArray:
    shape, typestr = interface["shape"], interface["typestr"]
    item_bytes = int(typestr[2:])
    is_plain = typestr[0] != ">" and typestr[1] in _TYPE_KINDS
    element_type = f"{_TYPE_KINDS[typestr[1]]}{8 * item_bytes}" if is_plain else typestr
    is_dense = all(
        shape[axis] == 1 or stride == item_bytes * math.prod(shape[axis + 1 :])
        for axis, stride in enumerate(interface.get("strides") or ())
    )
    stream = interface.get("stream") or 0
    return GpuArray(
        interface["data"][0], element_type, math.prod(shape), is_dense, stream, None, contextlib.nullcontext()
    )


def gpu_array(value: object) -> GpuArray | None:
    """Describes an array in GPU memory. Returns None for any other value."""
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        return _from_torch(torch, value)
    if (cupy := sys.modules.get("cupy")) and isinstance(value, cupy.ndarray):
        return _from_cupy(cupy, value)
    interface = getattr(value, "__cuda_array_interface__", None)
    return _from_interface(interface) if interface else None


def stream_handle(stream: object) -> int:
    """Returns the handle of a PyTorch or CuPy stream. An integer is taken to be a handle already."""
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int):
        raise TypeError(f"expected a PyTorch or CuPy stream, or a handle, not {type(stream).__name__}")
    return handle
