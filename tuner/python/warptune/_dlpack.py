"""Reads an array through DLPack. The structures are those of dlpack.h, version 1."""

import ctypes
import weakref
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

from warptune._array_view import ArrayView, ItemType, Producer, item_type, make_view

_CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 3, 13
_READ_ONLY, _IS_COPIED, _IS_PADDED = 1, 2, 4
_KINDS = {0: "i", 1: "u", 2: "f", 4: "bf", 5: "c"}
_BYTE_CODES = range(6, 18)  # These are bool, and the floats of 8, 6 and 4 bits.

# A capsule keeps a pointer to its name, so the names must live as long as the module.
_VERSIONED, _USED_VERSIONED = b"dltensor_versioned", b"used_dltensor_versioned"
_LEGACY, _USED_LEGACY = b"dltensor", b"used_dltensor"

_Deleter = ctypes.PYFUNCTYPE(None, c_void_p)
_is_named = ctypes.PYFUNCTYPE(c_int, ctypes.py_object, c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))
_rename = ctypes.PYFUNCTYPE(c_int, ctypes.py_object, c_char_p)(("PyCapsule_SetName", ctypes.pythonapi))
_pointer_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _LegacyTensor(ctypes.Structure):
    _fields_ = (("tensor", _Tensor), ("context", c_void_p), ("deleter", c_void_p))
    major, flags = 1, 0


class _VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    )


def _consume(capsule: object) -> _VersionedTensor | _LegacyTensor:
    """Takes over the capsule's tensor. Its deleter is called when the result is no longer referenced."""
    managed: _VersionedTensor | _LegacyTensor
    if _is_named(capsule, _VERSIONED):
        managed = _VersionedTensor.from_address(_pointer_in(capsule, _VERSIONED))
        _rename(capsule, _USED_VERSIONED)
    elif _is_named(capsule, _LEGACY):
        managed = _LegacyTensor.from_address(_pointer_in(capsule, _LEGACY))
        _rename(capsule, _USED_LEGACY)
    else:
        raise TypeError(f"__dlpack__ returned {capsule!r}, which is not an unused DLPack capsule")
    if managed.deleter:
        weakref.finalize(managed, _Deleter(managed.deleter), ctypes.addressof(managed)).atexit = False
    return managed


def _item_type(tensor: _Tensor, flags: int) -> ItemType:
    bits = 8 if flags & _IS_PADDED and tensor.bits < 8 else tensor.bits
    item = None
    if tensor.code in _KINDS and bits % 8 == 0:
        item = item_type(_KINDS[tensor.code], bits // 8, tensor.lanes)
    elif tensor.code in _BYTE_CODES and bits * tensor.lanes % 8 == 0:
        item = item_type("bytes", bits * tensor.lanes // 8)
    if item is None or item.item_bytes == 0:
        raise TypeError(
            f"DLPack's type {tensor.code} with {tensor.lanes} x {tensor.bits} bits is not supported"
        )
    return item


def read_dlpack(value: Any, stream: int | None, *, read_only: bool = False) -> ArrayView:
    """The producer makes `stream`, or else the legacy default stream, wait until the array is ready."""
    device_type, device = map(int, value.__dlpack_device__())
    if device_type not in (_CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED):
        raise ValueError(f"the array is on DLPack's device type {device_type}, not a CUDA GPU or the host")
    on_host = device_type in (_CPU, _CUDA_HOST)
    # DLPack calls the legacy default stream 1, and forbids 0.
    handshake = {} if on_host else {"stream": stream or 1}
    try:
        capsule = value.__dlpack__(**handshake, max_version=(1, 1), copy=False)
    except TypeError:
        capsule = value.__dlpack__(**handshake)
    managed = _consume(capsule)
    if managed.major != 1:
        raise ValueError(f"the array uses DLPack {managed.major}, and warptune reads version 1")
    tensor = managed.tensor
    item = _item_type(tensor, managed.flags)
    return make_view(
        (managed, value),
        (tensor.data or 0) + tensor.byte_offset,
        item,
        tensor.shape[: tensor.ndim],
        [stride * item.item_bytes for stride in tensor.strides[: tensor.ndim]] if tensor.strides else None,
        # What is written to a copy would be lost.
        read_only=read_only or bool(managed.flags & (_READ_ONLY | _IS_COPIED)),
        on_host=on_host,
        device=device if device_type == _CUDA else None,
        stream=0 if on_host else stream or 0,
        producer=Producer.IDLE if on_host else Producer.CURRENT_STREAM,
    )
