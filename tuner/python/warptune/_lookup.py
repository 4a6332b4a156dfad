"""Looks up the stored configuration that fits a kernel, a GPU and a size."""

import weakref
from ctypes import c_int, c_int32, c_void_p

from warptune._answer import Answer, parse_answer
from warptune._native import check, lookup_library
from warptune._request import Match, PathLike, Settings, Size, c_integer, c_text, make_request


class Database:
    """The winners as they were when it was opened or last refreshed. Threads may share it.

    Without a path, it opens the database that WARPTUNE_DB names. If that is not set, it opens the user's
    database, and falls back on the shipped one.
    """

    def __init__(self, path: PathLike | None = None) -> None:
        self._library = lookup_library()
        self._handle = c_void_p()
        check(self._library.warptune_open(c_text(path), self._handle), self._library.warptune_last_error)
        # It is not closed at exit, when a daemon thread may still be looking something up.
        weakref.finalize(self, self._library.warptune_close, self._handle).atexit = False

    def refresh(self) -> bool:
        """Picks up later tuning, and returns whether the databases have changed. It is cheap if not."""
        changed = c_int()
        check(self._library.warptune_refresh(self._handle, changed), self._library.warptune_last_error)
        return bool(changed.value)

    def _arch_number(self, arch: int | str) -> int:
        if not isinstance(arch, str):
            return c_integer(arch, 32)
        number = c_int32()
        check(self._library.warptune_parse_arch(c_text(arch), number), self._library.warptune_last_error)
        return number.value

    def lookup(
        self,
        kernel: str,
        size: Size | None = None,
        *,
        labels: Settings | None = None,
        gpu: str | None = None,
        arch: int | str = 0,
        where: Settings | None = None,
        accept: Match | str = Match.DEFAULT,
        max_distance: float | None = None,
        alignment: int = 0,
        cache: str | None = None,
        objective: str | None = None,
        fingerprint: str | None = None,
        driver: str | None = None,
        compiler: str | None = None,
        any_launch: bool = False,
    ) -> Answer:
        """Returns the best legal configuration. Raises Error if none matches at least as well as `accept`.

        `size` is "8192x4096", (8192, 4096) or {"rows": 8192, "type": "f16"}. `gpu` defaults to the current
        GPU. `arch` is 90 or "sm_90". The other keywords are the fields of warptune_request (docs/lookup.md).
        Give `any_launch=True` if you honour every field of a Launch, such as its cluster.
        """
        request = make_request(
            kernel,
            size,
            labels,
            where,
            accept,
            gpu=gpu,
            cache=cache,
            objective=objective,
            fingerprint=fingerprint,
            driver=driver,
            compiler=compiler,
        )
        request.arch, request.alignment = self._arch_number(arch), c_integer(alignment)
        if max_distance is not None and not max_distance > 0:
            raise ValueError(f"max_distance must be above zero, not {max_distance}")
        request.max_distance = max_distance or 0
        answer = c_void_p()
        ask = self._library.warptune_lookup_any_launch if any_launch else self._library.warptune_lookup
        check(ask(self._handle, request, answer), self._library.warptune_last_error)
        try:
            return parse_answer(self._library.warptune_answer_json(answer))
        finally:
            self._library.warptune_answer_free(answer)


def lookup(
    kernel: str,
    size: Size | None = None,
    *,
    labels: Settings | None = None,
    gpu: str | None = None,
    where: Settings | None = None,
) -> Answer:
    """Does one lookup in the default databases. To ask often, or for more options, keep a Database."""
    return Database().lookup(kernel, size, labels=labels, gpu=gpu, where=where)
