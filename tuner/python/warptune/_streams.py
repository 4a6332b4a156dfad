"""Chooses the device and the stream of a launch, and orders it with the work on its arrays."""

import ctypes
from collections.abc import Iterable, Sequence
from typing import Any

from warptune._array_view import ArrayView, Producer
from warptune._native import ANY_DEVICE, check, launch_library
from warptune._request import c_integer


def _call(function: str, *arguments: object) -> None:
    library = launch_library()
    check(getattr(library, function)(*arguments), library.warptune_launch_last_error)


def c_device(device: int | None) -> int:
    if device is not None and device < 0:
        raise ValueError(f"there is no GPU {device}")
    return ANY_DEVICE if device is None else c_integer(device, 32)


def _raw_handle(stream: Any) -> object:
    if (protocol := getattr(stream, "__cuda_stream__", None)) is not None:
        version, handle = protocol() if callable(protocol) else protocol
        if version != 0:
            raise ValueError(f"the stream uses version {version} of __cuda_stream__, and warptune reads 0")
        return handle
    for name in ("cuda_stream", "ptr", "handle"):  # These are PyTorch's, CuPy's and Numba's.
        if hasattr(stream, name):
            stream = getattr(stream, name)
            break
    if isinstance(stream, ctypes.c_void_p):
        return stream.value or 0
    return int(stream) if hasattr(stream, "getPtr") else stream  # That is a handle of cuda.bindings.


def stream_handle(stream: object) -> int:
    """Returns the handle of a stream of PyTorch, CuPy or Numba, or of one with `__cuda_stream__`.

    An integer is taken to be a handle already. The legacy default stream is returned as 0.
    """
    handle = stream if isinstance(stream, int) else _raw_handle(stream)
    if not isinstance(handle, int) or isinstance(handle, bool):
        raise TypeError(f"expected a CUDA stream or its handle, not {type(stream).__name__}")
    if not 0 <= handle < 1 << 64:
        raise ValueError(f"{handle} is not the handle of a stream")
    return 0 if handle == 1 else handle


def common_device(arrays: Iterable[ArrayView]) -> int | None:
    """Returns the GPU that the arrays are on, or None if any GPU can use them. Raises if they are on several.

    The driver is asked about each array that does not tell its device.
    """
    devices = set()
    for array in arrays:
        if array.device is not None:
            devices.add(array.device)
        elif not array.on_host and array.elements > 0:
            device = ctypes.c_int()
            _call("warptune_array_device", array.address, device)
            devices.add(device.value)
    devices.discard(ANY_DEVICE)
    if len(devices) > 1:
        raise ValueError(f"the arrays are on different GPUs: {sorted(devices)}")
    return devices.pop() if devices else None


def launch_stream(arrays: Sequence[ArrayView], stream: object = None, device: int | None = None) -> int:
    """Returns the stream to launch on, and makes it wait for the work that is queued on the arrays.

    That is `stream`, or else the first of the arrays' streams that is not the default stream. `device` is the
    result of common_device. Call rejoin_streams after the launch.
    """
    producers = dict.fromkeys(array.stream for array in arrays if array.producer is not Producer.IDLE)
    handle = next(filter(None, producers), 0) if stream is None else stream_handle(stream)
    for producer in producers:
        if producer != handle:
            _call("warptune_stream_wait", handle, producer, c_device(_device_or_common(device, arrays)))
    return handle


def rejoin_streams(
    arrays: Sequence[ArrayView], launched_on: int, stream: object = None, device: int | None = None
) -> None:
    """Makes the arrays' streams wait for a launch. `stream` and `device` are as given to launch_stream.

    If the caller chose the stream, a library's current stream does not wait, so that launches can overlap.
    """
    waiting = (Producer.OWN_STREAM, Producer.CURRENT_STREAM) if stream is None else (Producer.OWN_STREAM,)
    for producer in {array.stream for array in arrays if array.producer in waiting} - {launched_on}:
        _call("warptune_stream_wait", producer, launched_on, c_device(_device_or_common(device, arrays)))


def _device_or_common(device: int | None, arrays: Sequence[ArrayView]) -> int | None:
    return common_device(arrays) if device is None else device


def is_capturing(stream: object) -> bool:
    """Returns whether the stream is being captured into a CUDA graph."""
    handle, capturing = stream_handle(stream), ctypes.c_int()
    if handle != 0:
        _call("warptune_stream_is_capturing", handle, capturing)
    return bool(capturing.value)


def synchronize(stream: object, device: int | None = None) -> None:
    """Waits for the stream's work. A default stream is that of `device`, or else of the current GPU."""
    _call("warptune_stream_synchronize", stream_handle(stream), c_device(device))
