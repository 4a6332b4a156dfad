"""Launches a kernel's best configuration on the caller's arrays."""

import contextlib
import ctypes
import enum
import numbers
import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import SupportsIndex

from warptune._answer import Answer, parse_answer
from warptune._arrays import GpuArray, gpu_array, stream_handle
from warptune._native import SCALAR_COUNT, Argument, check, launch_library
from warptune._request import Match, PathLike, Settings, c_dimensions, c_integer, c_text, make_request


class Part(enum.IntFlag):
    """The parts of a spec's job. SETUP packs inputs into the configuration's layout, and FINISH unpacks."""

    SETUP = 1
    TIMED = 2
    FINISH = 4
    ALL = 7


def _scalar_argument(name: str, value: object) -> Argument:
    number: ctypes.c_int64 | ctypes.c_double
    if isinstance(value, numbers.Integral):
        number, element_type = ctypes.c_int64(c_integer(value)), b"i64"
    elif isinstance(value, numbers.Real):
        number, element_type = ctypes.c_double(float(value)), b"f64"
    else:
        raise TypeError(
            f"argument '{name}' is neither an array on a GPU nor a number: {type(value).__name__}"
        )
    # The cast keeps `number` alive as long as the argument.
    return Argument(
        c_text(name), ctypes.cast(ctypes.pointer(number), ctypes.c_void_p), element_type, SCALAR_COUNT
    )


def _array_argument(name: str, array: GpuArray) -> Argument:
    if not array.is_dense:
        raise ValueError(f"argument '{name}' is not contiguous in row-major order")
    return Argument(c_text(name), array.address, c_text(array.element_type), array.elements)


def _shared_stream(arrays: Sequence[GpuArray]) -> int:
    streams = {array.stream for array in arrays} or {0}
    if len(streams) > 1:
        raise ValueError("the arrays' libraries are on different streams; choose one with stream=")
    return streams.pop()


class Launcher:
    """Looks a kernel up, compiles it through the disk cache and launches it, choosing again for each size.

    `labels` is text such as "type=f16", or a mapping. The keywords are those of Database.lookup.
    """

    def __init__(
        self,
        kernel: str,
        labels: Settings | None = None,
        *,
        db: PathLike | None = None,
        where: Settings | None = None,
        accept: Match | str = Match.DEFAULT,
        cache: str | None = None,
        objective: str | None = None,
        fingerprint: str | None = None,
    ) -> None:
        request = make_request(
            kernel, None, labels, where, accept, cache=cache, objective=objective, fingerprint=fingerprint
        )
        self._library = launch_library()
        self._handle = ctypes.c_void_p()
        self._lock = threading.Lock()
        status = self._library.warptune_launcher_create(c_text(db), request, self._handle)
        check(status, self._library.warptune_launch_last_error)
        weakref.finalize(self, self._library.warptune_launcher_destroy, self._handle).atexit = False

    def launch(
        self,
        dimensions: Sequence[SupportsIndex],
        arguments: Mapping[str, object],
        *,
        stream: object = None,
        parts: Part = Part.TIMED,
    ) -> None:
        """Queues the job on the arrays' device, and on their library's current stream unless one is given.

        `arguments` has the spec's arrays by name, and any scalars that should differ from the spec's. Arrays
        are from CuPy or PyTorch, or have `__cuda_array_interface__`. Types and lengths are checked.
        """
        arrays, passed = [], []
        for name, value in arguments.items():
            if array := gpu_array(value):
                arrays.append(array)
            passed.append(_array_argument(name, array) if array else _scalar_argument(name, value))
        placed = {array.device: array.on_device for array in arrays if array.device is not None}
        if len(placed) > 1:
            raise ValueError(f"the arrays are on different GPUs: {sorted(placed)}")
        handle = _shared_stream(arrays) if stream is None else stream_handle(stream)
        size, listed = c_dimensions(dimensions), (Argument * len(passed))(*passed)
        with self._lock, next(iter(placed.values()), contextlib.nullcontext()):
            status = self._library.warptune_launch_parts(
                self._handle, parts, size, len(size), listed, len(listed), handle
            )
        check(status, self._library.warptune_launch_last_error)

    def refresh(self) -> bool:
        """Picks up later tuning, and returns whether the databases have changed.

        If they have, every size is looked up again at its next launch, so run any SETUP part again.
        """
        changed = ctypes.c_int()
        with self._lock:
            status = self._library.warptune_launcher_refresh(self._handle, changed)
        check(status, self._library.warptune_launch_last_error)
        return bool(changed.value)

    @property
    def answer(self) -> Answer | None:
        """The configuration that the latest launch ran, or None before the first launch."""
        with self._lock:
            text = self._library.warptune_launcher_answer_json(self._handle)
        return parse_answer(text) if text else None
