"""Turns the Python values of scalars, vectors and structs into the bytes that a kernel takes."""

import ctypes
import numbers
import struct
from typing import Any, NamedTuple

from warptune._kernel.declaration import FP8_TYPES, Declaration, element_bytes, is_integer
from warptune._kernel.definition import listed

_FORMATS = {"i8": "b", "u8": "B", "i16": "h", "u16": "H", "i32": "i", "u32": "I", "i64": "q", "u64": "Q"}
_FORMATS |= {"f16": "e", "f32": "f", "f64": "d"}
_NUMPY_KINDS = {"i": "i", "u": "u", "b": "u", "f": "f"}


class Scalar(NamedTuple):
    type: str
    data: bytes
    number: int | float | None
    """None for a struct or a vector, whose type is "u8"."""


def _number_bytes(number: int | float, element_type: str) -> bytes:
    if element_type in FP8_TYPES:
        raise TypeError("a scalar of 8-bit floats cannot be passed; let the kernel take a float")
    try:
        if element_type != "bf16":
            return struct.pack("=" + _FORMATS[element_type], number)
        (bits,) = struct.unpack("=I", struct.pack("=f", number))
        return struct.pack("=H", (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)  # This rounds ties to even.
    except (struct.error, OverflowError):
        raise OverflowError(f"{number} does not fit in {element_type}") from None


def _plain_number(value: Any) -> int | float | None:
    if isinstance(value, ctypes._SimpleCData):
        value = value.value
    elif getattr(value, "shape", None) == () and value.dtype.names is None:
        value = value.item()
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if isinstance(value, numbers.Real) else None


def _own_type(value: Any, number: int | float) -> str:
    """Returns the type of a number for which the kernel's signature names none."""
    if (dtype := getattr(value, "dtype", None)) is not None:
        return f"{_NUMPY_KINDS[dtype.kind]}{8 * dtype.itemsize}" if dtype.kind in _NUMPY_KINDS else "bf16"
    if isinstance(value, ctypes._SimpleCData):
        kind = "f" if isinstance(number, float) else "i" if type(value)(-1).value < 0 else "u"
        return f"{kind}{8 * ctypes.sizeof(value)}"
    return "u8" if isinstance(value, bool) else "i32" if isinstance(number, int) else "f32"


def _element(value: object, element_type: str) -> bytes:
    number = _plain_number(value)
    if number is None or (isinstance(number, float) and is_integer(element_type)):
        raise TypeError(f"expected {'an integer' if is_integer(element_type) else 'a number'}, not {value!r}")
    return _number_bytes(number, element_type)


def _struct_bytes(value: Any) -> bytes | None:
    if isinstance(value, bytes | bytearray | ctypes.Structure | ctypes.Union | ctypes.Array):
        return bytes(value)
    is_record = getattr(getattr(value, "dtype", None), "names", None) and value.size == 1
    return bytes(value.tobytes()) if is_record else None


def read_scalar(value: object, declaration: Declaration, element_type: str | None) -> Scalar:
    """Converts a value to `element_type`, if that is known. Raises TypeError or OverflowError."""
    if element_type is not None and declaration.components == 1:
        return Scalar(element_type, _element(value, element_type), _plain_number(value))
    data = _struct_bytes(value)
    if element_type is not None:
        value = (value.real, value.imag) if isinstance(value, complex) else value
        if declaration.declared == "dim3" and isinstance(value, int | tuple | list):
            value = [*listed(value), 1, 1][: max(3, len(listed(value)))]
        if isinstance(value, tuple | list):
            data = b"".join(_element(each, element_type) for each in value)
        if data is None or len(data) != declaration.components * element_bytes(element_type):
            raise TypeError(f"expected {declaration.components} numbers for a {declaration.declared}")
    if data:
        return Scalar("u8", data, None)
    number = _plain_number(value)
    if number is None:
        raise TypeError(
            f"expected a number, a ctypes.Structure, a NumPy record or bytes, not {type(value).__name__}"
        )
    element_type = _own_type(value, number)
    return Scalar(element_type, _number_bytes(number, element_type), number)
