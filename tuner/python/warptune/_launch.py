"""Launches a kernel's best configuration on the caller's arrays."""

import ctypes
import enum
import numbers
import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import SupportsIndex

from warptune._answer import Answer, parse_answer
from warptune._arrays import (
    ArrayView,
    common_device,
    launch_stream,
    read_array,
    rejoin_streams,
    stream_handle,
)
from warptune._native import SCALAR_COUNT, Argument, check, launch_library
from warptune._request import Match, PathLike, Settings, c_dimensions, c_integer, c_text, make_request
from warptune._streams import c_device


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


def _gpu_array(name: str, value: object, stream: int | None) -> ArrayView | None:
    try:
        array = read_array(value, stream)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"argument '{name}': {error}") from error
    return None if array is None or array.on_host else array


def _array_argument(name: str, array: ArrayView) -> Argument:
    if not array.is_dense:
        raise ValueError(f"argument '{name}' is not contiguous in row-major order")
    element_type = f"const {array.element_type}" if array.read_only else array.element_type
    return Argument(c_text(name), array.address, c_text(element_type), array.elements)


class Launcher:
    """Looks a kernel up, compiles it through the disk cache and launches it, choosing again for each size.

    `kernel` is a name, or a spec as a path or as JSON text. A spec runs its default until it is tuned.
    `labels` is text such as "type=f16", or a mapping. The keywords are those of Database.lookup.
    """

    def __init__(
        self,
        kernel: PathLike,
        labels: Settings | None = None,
        *,
        db: PathLike | None = None,
        where: Settings | None = None,
        accept: Match | str = Match.DEFAULT,
        cache: str | None = None,
        objective: str | None = None,
        fingerprint: str | None = None,
    ) -> None:
        if not isinstance(kernel, str):
            kernel = os.path.join(os.curdir, kernel)  # This keeps a path from being read as a kernel's name.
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
        have DLPack or `__cuda_array_interface__`. Types and lengths are checked. The launch waits for the
        work that is queued on the arrays' own streams.
        """
        given = None if stream is None else stream_handle(stream)
        arrays, passed = [], []
        for name, value in arguments.items():
            if array := _gpu_array(name, value, given):
                arrays.append(array)
            passed.append(_array_argument(name, array) if array else _scalar_argument(name, value))
        self._queue(dimensions, passed, arrays, given, parts)

    def _queue(
        self,
        dimensions: Sequence[SupportsIndex],
        passed: Sequence[Argument],
        arrays: Sequence[ArrayView],
        given: int | None,
        parts: Part,
    ) -> None:
        size, listed = c_dimensions(dimensions), (Argument * len(passed))(*passed)
        device = common_device(arrays)
        handle = launch_stream(arrays, given, device)
        with self._lock:
            self._set_device(device)
            status = self._library.warptune_launch_parts(
                self._handle, parts, size, len(size), listed, len(listed), handle
            )
        check(status, self._library.warptune_launch_last_error)
        rejoin_streams(arrays, handle, given, device)

    def choose(self, dimensions: Sequence[SupportsIndex], device: int | None = None) -> Answer:
        """Returns what a launch at this size would run, without compiling or launching it.

        `device` is a GPU's ordinal, by default that of the current context.
        """
        size = c_dimensions(dimensions)
        with self._lock:
            self._set_device(device)
            status = self._library.warptune_launcher_choose(self._handle, size, len(size))
            check(status, self._library.warptune_launch_last_error)
            return parse_answer(self._library.warptune_launcher_answer_json(self._handle))

    def _set_device(self, device: int | None) -> None:
        status = self._library.warptune_launcher_set_device(self._handle, c_device(device))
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
        """The configuration of the latest `launch` or `choose`, or None before the first."""
        with self._lock:
            text = self._library.warptune_launcher_answer_json(self._handle)
        return parse_answer(text) if text else None
