"""Builds a warptune_request.

Values are checked here, because ctypes would silently cut text at a NUL and wrap large integers.
"""

import ctypes
import enum
import operator
import os
from collections.abc import Mapping, Sequence
from typing import SupportsIndex

from warptune._native import Request

Value = int | float | bool | str
Settings = str | Mapping[str, Value]
Size = Settings | Sequence[SupportsIndex]
PathLike = str | os.PathLike[str]


class Match(str, enum.Enum):
    """Where an answer came from, weakest first. Each equals its name in JSON, such as "exact"."""

    DEFAULT = "default"
    SIMILAR_GPU = "similar_gpu"
    NEAREST_SIZE = "nearest_size"
    EXACT = "exact"

    def __str__(self) -> str:
        return self.value


def c_text(text: PathLike | None) -> bytes | None:
    if text is None:
        return None
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a NUL character")
    return encoded


def c_integer(number: SupportsIndex, bits: int = 64) -> int:
    whole = operator.index(number)
    if not -(1 << bits - 1) <= whole < 1 << bits - 1:
        raise OverflowError(f"{whole} does not fit in {bits} bits")
    return whole


def c_dimensions(dimensions: Sequence[SupportsIndex]) -> "ctypes.Array[ctypes.c_int64]":
    return (ctypes.c_int64 * len(dimensions))(*map(c_integer, dimensions))


def _settings_text(settings: Settings | None) -> str:
    if settings is None or isinstance(settings, str):
        return settings or ""
    pairs = [f"{name}={value}" for name, value in settings.items()]
    for pair in pairs:
        if "," in pair:
            raise ValueError(f"{pair!r} holds a comma")
    return ",".join(pairs)


def make_request(
    kernel: str,
    size: Size | None,
    labels: Settings | None,
    where: Settings | None,
    accept: Match | str,
    **texts: str | None,
) -> Request:
    request = Request(struct_size=ctypes.sizeof(Request), kernel=c_text(kernel))
    size_texts = [_settings_text(labels)]
    if size is None or isinstance(size, str | Mapping):
        size_texts.insert(0, _settings_text(size))
    else:
        request.dimensions, request.dimension_count = c_dimensions(size), len(size)
    request.size = c_text(",".join(filter(None, size_texts)) or None)
    request.where = c_text(_settings_text(where) or None)
    request.accept = list(Match).index(Match(accept))
    for name, text in texts.items():
        setattr(request, name, c_text(text))
    return request
