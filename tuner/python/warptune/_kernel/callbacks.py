"""Carries exceptions and Ctrl-C across the library, which cannot pass them on."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any


class Callbacks:
    """Keeps the first exception of the functions that it wraps, to raise it once the library has returned."""

    def __init__(self) -> None:
        self.error: BaseException | None = None
        self._is_inside = False

    def wrap(self, function: Callable[..., int | None], on_error: int | None) -> Callable[..., int | None]:
        def guarded(*arguments: Any) -> int | None:
            try:
                try:
                    self._is_inside = True
                    return on_error if self.error else function(*arguments)
                finally:
                    self._is_inside = False
            except BaseException as error:
                self.error = self.error or error
                return on_error

        return guarded

    @contextlib.contextmanager
    def raising(self) -> Iterator[None]:
        """Raises the kept exception at the end of the block, in place of the library's own error."""
        try:
            yield
        finally:
            error, self.error = self.error, None
            if error is not None:
                raise error from error.__cause__

    @contextlib.contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """Keeps Ctrl-C from being lost. ctypes would drop an exception at the very start of a callback."""
        previous = signal.getsignal(signal.SIGINT)
        if threading.current_thread() is not threading.main_thread() or not callable(previous):
            yield
            return

        def on_interrupt(number: int, frame: Any) -> None:
            try:
                previous(number, frame)
            except BaseException as error:
                self.error = self.error or error
                if self._is_inside:
                    raise

        signal.signal(signal.SIGINT, on_interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)
