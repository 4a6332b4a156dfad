"""Reads arrays and streams without importing the libraries that made them.

read_array turns each argument into an ArrayView. For the views of one call, common_device gives the GPU and
launch_stream the stream, and rejoin_streams follows the launch.
"""

import functools
import re
import sys
from collections.abc import Mapping
from typing import Any

from warptune._array_view import ArrayView, ItemType, Producer, item_type, make_view
from warptune._dlpack import read_dlpack
from warptune._streams import (
    common_device,
    is_capturing,
    launch_stream,
    rejoin_streams,
    stream_handle,
    synchronize,
)

__all__ = [
    "ArrayView",
    "common_device",
    "is_capturing",
    "launch_stream",
    "read_array",
    "rejoin_streams",
    "stream_handle",
    "synchronize",
]

_NEWEST_INTERFACE = 3
_TYPESTR_KINDS = {"i": "i", "u": "u", "f": "f", "c": "c", "b": "bytes", "V": "bytes"}
_TORCH_KINDS = {"int": "i", "uint": "u", "float": "f", "bfloat": "bf", "complex": "c"}


@functools.cache
def _torch_item_type(dtype: object) -> ItemType:
    name = str(dtype).removeprefix("torch.")
    item = None
    if name == "bool" or name.startswith(("float8_", "float4_")):
        item = item_type("bytes", 1)
    elif parts := re.fullmatch(r"(u?int|b?float|complex)(\d+)", name):
        item = item_type(_TORCH_KINDS[parts[1]], int(parts[2]) // 8)
    if item is None:
        raise TypeError(f"the element type {dtype} is not supported")
    return item


def _torch_stream(torch: Any, device: int) -> int:
    # The public function builds a Stream object, which takes longer than a launch.
    raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)
    return int(raw_stream(device) if raw_stream else torch.cuda.current_stream(device).cuda_stream)


def _read_torch(torch: Any, tensor: Any) -> ArrayView:
    if tensor.is_nested:
        raise ValueError("the tensor is nested; pass its values and offsets")
    if tensor.layout != torch.strided:
        raise ValueError(f"the tensor is sparse or opaque ({tensor.layout}); pass its parts, or to_dense()")
    if tensor.is_conj():
        raise ValueError("the tensor is a conjugate view, whose memory has other values; call resolve_conj()")
    if tensor.is_neg():
        raise ValueError("the tensor is a negative view, whose memory has other values; call resolve_neg()")
    on_gpu = tensor.is_cuda
    if not on_gpu and tensor.device.type != "cpu":
        raise ValueError(f"the tensor is on the device '{tensor.device}', not a CUDA GPU or the host")
    item = _torch_item_type(tensor.dtype)
    device = tensor.get_device() if on_gpu else None
    return make_view(
        tensor,
        tensor.data_ptr(),
        item,
        tensor.shape,
        [stride * item.item_bytes for stride in tensor.stride()],
        on_host=not on_gpu,
        device=device,
        stream=0 if device is None else _torch_stream(torch, device),
        producer=Producer.CURRENT_STREAM if on_gpu else Producer.IDLE,
    )


@functools.cache
def _typestr_item_type(typestr: str) -> ItemType:
    parts = re.fullmatch(r"([<>|=])([iufcbV])([1-9]\d*)", typestr)
    item = item_type(_TYPESTR_KINDS[parts[2]], int(parts[3])) if parts else None
    if item is None:
        raise TypeError(f"the element type '{typestr}' is not supported")
    if typestr[0] == ">" and item.element_type not in ("u8", "i8"):
        raise TypeError(f"the element type '{typestr}' is big-endian, and GPUs are little-endian")
    return item


def _check_fields(descr: Any) -> None:
    """Refuses a struct whose bytes do not mean the same on a GPU."""
    for name, kind, *_ in descr:
        if not isinstance(kind, str | tuple):
            _check_fields(kind)
        elif (typestr := kind if isinstance(kind, str) else kind[0])[0] == ">" or typestr[1] == "O":
            raise TypeError(f"the field {name!r} has the type '{typestr}', which a GPU cannot read")


def _item_type_of(array: object, typestr: str, descr: object) -> ItemType:
    if typestr[1:2] == "V":
        # NumPy has no code for bfloat16, so its extensions present that as two opaque bytes.
        if getattr(getattr(array, "dtype", None), "name", None) == "bfloat16":
            return ItemType("bf16", 2)
        _check_fields(descr or ())
    return _typestr_item_type(typestr)


def _read_cupy(cupy: Any, array: Any) -> ArrayView:
    dtype, device = array.dtype, array.device.id
    return make_view(
        array,
        array.data.ptr,
        _item_type_of(array, dtype.str, dtype.names and dtype.descr),
        array.shape,
        array.strides,
        device=device,
        stream=cupy.cuda.get_current_stream(device).ptr,
        producer=Producer.CURRENT_STREAM,
    )


def _read_interface(array: object, interface: Mapping[str, Any], *, on_host: bool = False) -> ArrayView:
    """Reads `__cuda_array_interface__`, or NumPy's `__array_interface__`, which it extends."""
    if missing := [key for key in ("shape", "typestr", "data") if key not in interface]:
        raise ValueError(f"the array's interface lacks '{missing[0]}'")
    if (version := interface.get("version", 0)) > _NEWEST_INTERFACE:
        raise ValueError(f"the array's interface has version {version}, and warptune reads 0 to 3")
    if interface.get("mask") is not None:
        raise ValueError("the array has a mask, which a kernel would ignore; pass its data and its mask")
    address, read_only = interface["data"]
    stream = interface.get("stream")
    return make_view(
        array,
        int(address or 0),
        _item_type_of(array, interface["typestr"], interface.get("descr")),
        interface["shape"],
        interface.get("strides"),
        read_only=bool(read_only),
        on_host=on_host,
        stream=0 if stream is None else stream_handle(stream),
        producer=Producer.IDLE if stream is None else Producer.OWN_STREAM,
    )


def _is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def read_array(value: object, stream: int | None = None) -> ArrayView | None:
    """Describes an array on a GPU or on the host. Returns None for any other value, such as a NumPy scalar.

    `stream` is the handle of the stream that will use the array, if that is known. Raises TypeError or
    ValueError, with the cause, for an array that a kernel cannot take.
    """
    array: Any = value
    if isinstance(value, int | float | type):
        return None
    if _is_instance(value, "torch", "Tensor"):
        return _read_torch(sys.modules["torch"], value)
    if _is_instance(value, "cupy", "ndarray"):
        return _read_cupy(sys.modules["cupy"], value)
    if _is_instance(value, "numpy", "ndarray"):
        mask = {"mask": array.mask} if _is_instance(value, "numpy.ma", "MaskedArray") else {}
        return _read_interface(value, array.__array_interface__ | mask, on_host=True)
    if _is_instance(value, "jax", "Array"):
        return read_dlpack(value, stream, read_only=True)
    has_dlpack = hasattr(value, "__dlpack__") and hasattr(value, "__dlpack_device__")
    try:
        interface = getattr(value, "__cuda_array_interface__", None)
    except (TypeError, ValueError, RuntimeError, BufferError):
        # A library raises for what that interface cannot express, such as bfloat16 or host memory.
        if not has_dlpack:
            raise
        interface = None
    if interface is not None:
        return _read_interface(value, interface)
    return read_dlpack(value, stream) if has_dlpack else None
