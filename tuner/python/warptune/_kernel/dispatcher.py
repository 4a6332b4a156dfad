"""Launches calls, and decides what happens at a size that has no stored winner."""

import contextlib
import fcntl
import hashlib
import os
import threading
import warnings
from collections.abc import Hashable, Iterator
from pathlib import Path

from warptune._answer import Answer
from warptune._arrays import is_capturing, read_array
from warptune._kernel.call import Call
from warptune._kernel.callbacks import Callbacks
from warptune._kernel.copies import assign, copy_of
from warptune._kernel.errors import most_specific
from warptune._kernel.repeated_calls import RepeatedCalls
from warptune._kernel.result import Result
from warptune._kernel.tuner import Options, Tuner
from warptune._launch import Launcher, Part
from warptune._native import Error, RuleCallback, Status, check, launch_library
from warptune._request import Match, Value

MISS_POLICIES = ("tune", "never", "raise")
_NEAR_DISTANCE = 1.5  # Doubling one dimension is a distance of 1, and doubling two is 1.41.


def checked_policy(policy: str, place: str) -> str:
    if policy.strip().lower() not in MISS_POLICIES:
        raise ValueError(f"{place} is {policy!r}, but must be one of: {', '.join(MISS_POLICIES)}")
    return policy.strip().lower()


def _is_stored_winner(answer: Answer) -> bool:
    is_tuned = answer.match is Match.EXACT or (
        answer.match is Match.NEAREST_SIZE and answer.range is not None
    )
    return is_tuned and not answer.stale and "unlisted_value" not in answer.caveats


def _is_near(answer: Answer) -> bool:
    return (
        answer.match is Match.NEAREST_SIZE and not answer.stale and (answer.distance or 0) <= _NEAR_DISTANCE
    )


@contextlib.contextmanager
def _one_process_at_a_time(answer: Answer) -> Iterator[None]:
    """Lets the first of a job's processes tune, so that the others find its winner."""
    name = hashlib.sha256(f"{answer.kernel} {answer.fingerprint} {answer.gpu}".encode()).hexdigest()[:32]
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, RuntimeError):  # Without a lock, each process tunes.
            folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "warptune", "locks")
            folder.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context(open(folder / name, "w")), fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def _aligned(call: Call) -> Iterator[bool]:
    """Replaces arrays that are less aligned than the candidates' own. Yields whether there are any."""
    originals, copies = dict(call.arrays), {}
    for each in call.definition.declarations:
        array = originals.get(each.name)
        if array is not None and array.address % each.alignment != 0:
            copy = copies[each] = copy_of(each.name, call.values[each.name], array)
            view = read_array(copy)
            assert view is not None
            call.arrays[each.name] = array._replace(address=view.address, owner=view.owner)
    try:
        yield bool(copies)
    finally:
        call.arrays = originals
    for each, copy in copies.items():
        if each.is_written:
            assign(call.values[each.name], copy)


class Dispatcher:
    """Keeps a Launcher for each variant of the kernel and each GPU. Threads may share it."""

    def __init__(self, options: Options, on_miss: str | None) -> None:
        self.repeated = RepeatedCalls()
        self.latest_result: Result | None = None
        self._options, self._on_miss = options, on_miss
        self._lock = threading.RLock()
        self._callbacks = Callbacks()
        self._launchers: dict[Hashable, Launcher] = {}
        self._kept: list[object] = []  # The library holds the rules, and graphs may hold replaced launchers.
        self._settled: dict[tuple[Launcher, tuple[int, ...]], dict[str, Value]] = {}

    def launch(self, call: Call, stream: int | None, is_repeatable: bool) -> None:
        for name, array in call.arrays.items():
            if array.on_host:
                raise TypeError(
                    f"argument '{name}' is in host memory, which only `tune` takes; move it to the GPU"
                )
        size = tuple(call.definition.size_of(call).values())
        with self._lock, self._callbacks.raising():
            answer = self.choose(call)
            is_settled = self._is_settled(call, answer) or self._settle(call, stream)
            launcher = self._launcher(call)
            with _aligned(call) as has_copies:
                if has_copies and stream is not None:
                    raise ValueError("with `stream`, every array must be aligned to 16 bytes")
                try:
                    launcher._queue(size, call.c_arguments(), list(call.arrays.values()), stream, Part.ALL)
                except Error as error:
                    raise most_specific(error) from None
            if is_settled and is_repeatable and not has_copies:
                self.repeated.add(call, launcher, size)

    def choose(self, call: Call) -> Answer:
        with self._lock, self._callbacks.raising():
            return self._launcher(call).choose(list(call.definition.size_of(call).values()), call.device)

    def refresh(self) -> None:
        """Picks up later tuning."""
        with self._lock:
            self.repeated.forget_sizes()
            for launcher in self._launchers.values():
                launcher.refresh()

    def _launcher(self, call: Call, *, renew: bool = False) -> Launcher:
        definition, options = call.definition, self._options
        key = definition.variant_of(call), call.device
        if renew or key not in self._launchers:
            launcher = self._launchers[key] = Launcher(
                definition.spec_for(call),
                call.labels,
                db=options.db,
                where=options.where,
                cache=options.cache,
                objective=options.objective,
            )
            self._kept.append(launcher)
            if definition.rule is not None:
                rule, library = (
                    RuleCallback(self._callbacks.wrap(definition.rule.answer, -1)),
                    launch_library(),
                )
                self._kept.append(rule)
                check(
                    library.warptune_launcher_set_rule(launcher._handle, rule, None),
                    library.warptune_launch_last_error,
                )
        return self._launchers[key]

    def _key(self, call: Call) -> tuple[Launcher, tuple[int, ...]]:
        return self._launcher(call), tuple(call.definition.size_of(call).values())

    def _is_settled(self, call: Call, answer: Answer) -> bool:
        return _is_stored_winner(answer) or self._settled.get(self._key(call)) == answer.config

    def _settle(self, call: Call, stream: int | None) -> bool:
        """Applies the policy for a miss. Returns whether later calls at this size may skip it."""
        from_environment = os.environ.get("WARPTUNE_ON_MISS") or "tune"
        policy = self._on_miss or checked_policy(from_environment, "WARPTUNE_ON_MISS")
        if self._launcher(call).refresh():
            self.repeated.forget_sizes()
        answer = self.choose(call)
        if policy == "never" or _is_stored_winner(answer):
            return True
        miss = f"{answer.kernel} has not been tuned for {answer.size} on {answer.gpu}"
        if policy == "raise":
            raise Error(f"{miss}, and the policy for a miss is 'raise'", Status.NO_ANSWER)
        if any(map(is_capturing, {stream or 0, *(array.stream for array in call.arrays.values())})):
            warning = (
                f"{miss}, so the graph gets the '{answer.match}' answer; call it once before the capture"
            )
            warnings.warn(warning, RuntimeWarning, stacklevel=4)
            return False
        self._verify_or_tune(call, answer)
        return True

    def _verify_or_tune(self, call: Call, answer: Answer) -> None:
        if not _is_near(answer):
            with _one_process_at_a_time(answer):
                self.refresh()
                answer = self.choose(call)
                if _is_stored_winner(answer):
                    return
                if not _is_near(answer):
                    return self._tune(call)
        if not Tuner(call, self._options).verify(answer.config):
            with _one_process_at_a_time(answer):
                self.refresh()
                if not _is_stored_winner(self.choose(call)):
                    self._tune(call)
            return
        self._settled[self._key(call)] = answer.config

    def _tune(self, call: Call) -> None:
        result = self.latest_result = Tuner(call, self._options).tune()
        self.refresh()
        if not _is_stored_winner(self.choose(call)):
            self._launcher(call, renew=True)  # The source has been edited since the launcher read it.
        answer = self.choose(call)
        if not _is_stored_winner(answer) and answer.config != result.config:
            raise Error(
                f"the tuning stored no winner that can be launched: {result.summary()}", Status.NO_ANSWER
            )
        self._settled[self._key(call)] = answer.config
