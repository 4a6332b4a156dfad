"""Describes an array's memory, whichever library made it."""

import enum
import math
from collections.abc import Sequence
from typing import NamedTuple


class Producer(enum.Enum):
    """What is known about the work that may still be queued on an array."""

    IDLE = enum.auto()
    """There is none, or the array's owner takes care of it."""
    CURRENT_STREAM = enum.auto()
    """It is on the stream that the array's library uses now."""
    OWN_STREAM = enum.auto()
    """It is on a stream that the array names, and later work there expects the array to be ready."""


class ItemType(NamedTuple):
    """An array's item, as a whole number of warptune's elements."""

    element_type: str
    item_bytes: int
    elements: int = 1


class ArrayView(NamedTuple):
    """An array's memory. The shape and the strides count items, and an item may have several elements."""

    address: int
    element_type: str
    """A name such as "f32". Bools, 8-bit floats and structs are "u8", and a complex number is two floats."""
    elements: int
    shape: tuple[int, ...]
    strides_bytes: tuple[int, ...]
    item_bytes: int
    is_dense: bool
    """Whether the items are contiguous in row-major order."""
    read_only: bool
    on_host: bool
    device: int | None
    """The GPU's ordinal, or None if the array does not tell it."""
    stream: int
    """The stream on which the array is ready. The legacy default stream is 0."""
    producer: Producer
    owner: object
    """Keeps the memory alive."""

    @property
    def span_bytes(self) -> int:
        """The bytes from `address` to the end of the item with the highest address."""
        if self.elements == 0:
            return 0
        axes = zip(self.shape, self.strides_bytes, strict=True)
        return self.item_bytes + sum((size - 1) * stride for size, stride in axes if stride > 0)

    @property
    def has_negative_strides(self) -> bool:
        """Whether some items lie before `address`."""
        axes = zip(self.shape, self.strides_bytes, strict=True)
        return self.elements > 0 and any(size > 1 and stride < 0 for size, stride in axes)


def item_type(kind: str, number_bytes: int, lanes: int = 1) -> ItemType | None:
    """Returns the type of `lanes` numbers, or None if warptune has no such type.

    `kind` is "i", "u", "f", "bf", "c" for complex, or "bytes" for anything that is passed as its bytes.
    """
    item_bytes = number_bytes * lanes
    if kind == "bytes" or (kind, number_bytes) == ("f", 1):
        return ItemType("u8", item_bytes, item_bytes)
    if kind == "c":
        return item_type("f", number_bytes // 2, 2 * lanes)
    sizes = {"i": (1, 2, 4, 8), "u": (1, 2, 4, 8), "f": (2, 4, 8), "bf": (2,)}.get(kind, ())
    return ItemType(f"{kind}{8 * number_bytes}", item_bytes, lanes) if number_bytes in sizes else None


def make_view(
    owner: object,
    address: int,
    item: ItemType,
    shape: Sequence[int],
    strides_bytes: Sequence[int] | None,
    *,
    read_only: bool = False,
    on_host: bool = False,
    device: int | None = None,
    stream: int = 0,
    producer: Producer = Producer.IDLE,
) -> ArrayView:
    """Builds a view. Without strides, the array is dense."""
    shape = tuple(shape)
    if min(shape, default=0) < 0:
        raise ValueError(f"the array has the shape {shape}")
    dense, stride = [], item.item_bytes
    for size in reversed(shape):
        dense.append(stride)
        stride *= size
    dense_strides = tuple(reversed(dense))
    strides = dense_strides if strides_bytes is None else tuple(strides_bytes)
    if len(strides) != len(shape):
        raise ValueError(f"the array has the shape {shape}, but the strides {strides}")
    elements = math.prod(shape) * item.elements
    is_dense = (
        strides == dense_strides
        or elements == 0
        or all(size == 1 or a == b for size, a, b in zip(shape, strides, dense_strides, strict=True))
    )
    return ArrayView(
        address,
        item.element_type,
        elements,
        shape,
        strides,
        item.item_bytes,
        is_dense,
        read_only,
        on_host,
        device,
        0 if stream == 1 else stream,
        producer,
        owner,
    )
