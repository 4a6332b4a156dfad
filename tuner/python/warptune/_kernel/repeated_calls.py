"""Describes a launched call to the extension (calls.cpp), which then launches calls like it by itself."""

import ctypes
import enum
import functools
import importlib.util
import operator
import struct
import sys
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from warptune._arrays import ArrayView
from warptune._kernel.call import Call
from warptune._kernel.copies import library_of
from warptune._kernel.declaration import Declaration, element_bytes, is_integer
from warptune._kernel.scalars import read_scalar
from warptune._launch import Launcher
from warptune._native import Error, installed_file, launch_library

Reader = str | Callable[[Any], object]
"""The name of an attribute, or a function of the argument."""

_MOST_PATTERNS = 16
_MOST_SIZES = 4096


class Kind(enum.IntEnum):
    ARRAY = 0
    INTEGER = 1
    FLOAT = 2
    DOUBLE = 3
    PACKED = 4
    ABSENT = 5


class Slot(NamedTuple):
    """The fields of a Slot in calls.cpp."""

    kind: Kind
    name: str
    element_type: str
    python_type: type
    checks: tuple[tuple[Reader, object], ...] = ()
    read: Callable[[Any], object] | None = None
    read_bytes: Reader | None = None
    element_bytes: int = 1
    alignment: int = 1
    is_written: bool = False
    lowest: int = 0
    highest: int = 0


@functools.cache
def _extension() -> Any:
    """Returns None if the build had no Python headers."""
    try:
        file = installed_file("lib/warptune/_calls.abi3.so")
    except Error:
        return None
    spec = importlib.util.spec_from_file_location("warptune._calls", file)
    assert spec is not None
    return importlib.util.module_from_spec(spec)


def _array_slot(declaration: Declaration, value: Any, array: ArrayView) -> Slot | None:
    """Knows the libraries that have a current stream. Other arrays may each need a wait for their own."""
    torch, cupy, get = sys.modules.get("torch"), sys.modules.get("cupy"), operator.attrgetter
    properties: list[Reader]
    if torch is not None and type(value) in (torch.Tensor, torch.nn.Parameter):
        tensor = torch.Tensor
        read, properties = tensor.data_ptr, ["dtype", tensor.get_device]
        properties += [tensor.is_conj] if value.is_complex() else []
        properties += (
            [tensor.is_contiguous] if array.is_dense else [tensor.size, tensor.stride, tensor.is_neg]
        )
    elif cupy is not None and type(value) is cupy.ndarray:
        read, properties = get("data.ptr"), ["dtype", get("data.device_id")]
        properties += [get("flags.c_contiguous")] if array.is_dense else [get("shape"), get("strides")]
    else:
        return None
    span_bytes = array.span_bytes
    return Slot(
        Kind.ARRAY,
        declaration.name,
        array.element_type,
        type(value),
        tuple((each, getattr(value, each) if isinstance(each, str) else each(value)) for each in properties),
        read,
        "nbytes" if array.is_dense else lambda _: span_bytes,
        element_bytes(array.element_type),
        declaration.alignment,
        declaration.is_written,
    )


def _slot(declaration: Declaration, call: Call) -> Slot | None:
    name = declaration.name
    value, scalar = call.values[name], call.scalars.get(name)
    if name in call.arrays:
        return _array_slot(declaration, value, call.arrays[name])
    if scalar is None:
        return Slot(Kind.ABSENT, name, "", type(value))
    if type(value) in (int, bool) and is_integer(scalar.type):
        bits = 8 * len(scalar.data) - (scalar.type[0] == "i")
        lowest = -(1 << bits) if scalar.type[0] == "i" else 0
        return Slot(
            Kind.INTEGER, name, scalar.type, type(value), lowest=lowest, highest=(1 << min(bits, 63)) - 1
        )
    if type(value) in (int, float) and scalar.type in ("f32", "f64"):
        return Slot(Kind.FLOAT if scalar.type == "f32" else Kind.DOUBLE, name, scalar.type, type(value))
    known_type = declaration.type if scalar.number is None else scalar.type
    dtype = (("dtype", getattr(value, "dtype", None)),) if hasattr(value, "dtype") else ()

    def pack(value: object) -> bytes:
        return read_scalar(value, declaration, known_type).data

    return Slot(Kind.PACKED, name, scalar.type, type(value), dtype, pack, None, len(scalar.data))


def _stream_function(call: Call) -> Callable[[], int] | None:
    libraries = {library_of(call.values[name]) for name in call.arrays}
    device = call.device
    if libraries == {"cupy"}:
        current = sys.modules["cupy"].cuda.get_current_stream
        return lambda: int(current(device).ptr)
    if libraries == {"torch"}:
        return functools.partial(sys.modules["torch"]._C._cuda_getCurrentRawStream, device)
    return None


class RepeatedCalls:
    """`launch(patterns, arguments)` returns whether it has launched the call."""

    def __init__(self) -> None:
        extension = _extension()
        self.launch: Callable[[object, object], bool] = extension.launch if extension else lambda *_: False
        self.patterns: tuple[object, ...] = ()
        self._known: dict[object, tuple[object, dict[tuple[object, ...], bytes]]] = {}

    def add(self, call: Call, launcher: Launcher, size: Sequence[int]) -> None:
        """Takes a call that had only positional arguments, and whose configuration is settled."""
        declarations = [each for each in call.definition.declarations if each.name in call.values]
        if _extension() is None or max(len(declarations), len(size)) > _extension().MAX_SLOTS:
            return
        if [each.name for each in declarations] != call.definition.positional[: len(declarations)]:
            return  # A struct has become several arguments.
        slots = [slot for slot in (_slot(each, call) for each in declarations) if slot is not None]
        if len(slots) < len(declarations) or (stream := _stream_function(call)) is None:
            return
        positions = tuple(
            i for i, each in enumerate(declarations) if each.dimension and each.name in call.scalars
        )
        from_lengths = {each.dimension for each in declarations} - {
            declarations[i].dimension for i in positions
        }
        for i, each in enumerate(declarations):
            if each.dimension and each.dimension in from_lengths and (read_bytes := slots[i].read_bytes):
                slots[i] = slots[i]._replace(
                    checks=(*slots[i].checks, (read_bytes, call.arrays[each.name].span_bytes))
                )
        values = tuple(call.values[declarations[i].name] for i in positions)
        if not all(isinstance(value, Hashable) for value in values):
            return
        key = (
            launcher,
            tuple((slot.python_type, tuple(result for _, result in slot.checks)) for slot in slots),
        )
        if key not in self._known:
            sizes: dict[tuple[object, ...], bytes] = {}
            function = ctypes.cast(launch_library().warptune_launch_parts, ctypes.c_void_p).value
            lock = launcher._lock
            pattern = _extension().make_pattern(
                function,
                launcher._handle.value,
                launcher,
                lock.acquire,
                lock.release,
                stream,
                sizes,
                positions,
                tuple(slots),
            )
            self._known = dict([(key, (pattern, sizes)), *self._known.items()][:_MOST_PATTERNS])
            self.patterns = tuple(pattern for pattern, _ in self._known.values())
        sizes = self._known[key][1]
        if len(sizes) >= _MOST_SIZES:
            sizes.clear()
        sizes[values] = struct.pack(f"={len(size)}q", *size)

    def forget_sizes(self) -> None:
        for _, sizes in self._known.values():
            sizes.clear()
