"""Tunes or verifies a kernel on the arguments of one call, through libwarptune_tune."""

import ctypes
import inspect
import itertools
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from warptune import _native
from warptune._arrays import ArrayView
from warptune._kernel.call import Call, array_argument
from warptune._kernel.callbacks import Callbacks
from warptune._kernel.definition import Definition
from warptune._kernel.errors import most_specific
from warptune._kernel.progress import Display, display_for
from warptune._kernel.reference import Reference, expected_outputs, warm_time_s
from warptune._kernel.result import Result, parse_result
from warptune._request import Match, PathLike, Settings, Value, c_integer, c_text, make_request

Example = Callable[..., Sequence[object] | Mapping[str, object]]


@dataclass(frozen=True)
class Options:
    """How a kernel is tuned. The fields are keywords of Kernel and of Kernel.tune."""

    reference: Reference | None = None
    example: Example | None = None
    db: PathLike | None = None
    where: Settings | None = None
    cache: str | None = None
    objective: str | None = None
    budget: float | None = None
    max_evals: int | None = None
    strategy: str | None = None
    timeout: float | None = None
    seed: int = 0
    fresh: bool = False
    counters: bool = False
    device: int | None = None
    progress: bool = True
    mean_loss: float | None = None
    worst_loss: float | None = None
    configs: int | None = None

    def __post_init__(self) -> None:
        for name in ("budget", "max_evals", "timeout", "mean_loss", "worst_loss", "configs"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise ValueError(f"{name} must be above zero, not {value}")


def example_call(definition: Definition, example: Example, dimensions: Mapping[str, int]) -> Call:
    """Gives `example` the dimensions by name, or in order if its parameters have other names."""
    try:
        inspect.signature(example).bind(**dimensions)
    except TypeError:
        made = example(*dimensions.values())
    else:
        made = example(**dimensions)
    if not isinstance(made, tuple | list | Mapping):
        raise TypeError(
            f"`example` must return the arguments of {definition.name}, not {type(made).__name__}"
        )
    return Call(definition, (), made) if isinstance(made, Mapping) else Call(definition, made, {})


class Tuner:
    """Serves one call of the library. Every callback runs on the thread that called `tune` or `verify`."""

    def __init__(self, call: Call, options: Options, ranges: Mapping[str, range] | None = None) -> None:
        """`ranges` replaces some of the call's dimensions."""
        self._call, self._options, self._definition = call, options, call.definition
        self._size = self._definition.size_of(call)
        texts = {name: f"{each[0]}..{each[-1]}" for name, each in (ranges or {}).items()}
        self._wanted: dict[str, Value] = {**self._size, **texts, **call.labels}
        self._callbacks = Callbacks()
        self._display = Display()
        self._notes: list[str] = []
        self._reference_s: float | None = None
        self._in_use: list[object] = []  # The library reads this memory until it returns.

    def tune(self) -> Result:
        title = ",".join(f"{name}={value}" for name, value in self._wanted.items())
        if self._options.progress:
            self._display = display_for(f"{self._definition.name} {title}")
        try:
            text = self._run("warptune_tune", [c_text(self._options.db)], [])
        finally:
            self._display.close()
        is_one_size = self._wanted == self._size | self._call.labels
        if is_one_size and self._options.reference is not None and not self._call.on_host:
            self._reference_s = warm_time_s(self._options.reference, self._call)
        reference_us = 1e6 * self._reference_s if self._reference_s and is_one_size else None
        result = parse_result(text, reference_us=reference_us, notes=self._notes, database=self._options.db)
        self._display.print(result.summary())
        return result

    def verify(self, config: Mapping[str, Value]) -> bool:
        """Runs one configuration once, and returns whether its outputs are right."""
        return not self._run("warptune_verify", [], [json.dumps(config).encode()])

    def _run(self, function: str, before: list[object], after: list[object]) -> str:
        options, call, wrap = self._options, self._call, self._callbacks.wrap
        request = make_request(
            self._definition.spec_for(call),
            self._wanted,
            None,
            options.where,
            Match.DEFAULT,
            cache=options.cache,
            objective=options.objective,
        )
        device = call.device
        tuning = _native.Tuning(
            struct_size=ctypes.sizeof(_native.Tuning),
            make_data=_native.DataCallback(wrap(self._make_data, 1)),
            makes_expected=options.reference is not None,
            makes_other_sizes=options.example is not None,
            progress=_native.ProgressCallback(wrap(self._show_progress, 1)),
            note=_native.NoteCallback(wrap(self._note, None)),
            budget_s=options.budget or 0,
            max_evals=c_integer(options.max_evals or 0),
            strategy=c_text(options.strategy),
            seed=c_integer(options.seed),
            timeout_s=options.timeout or 0,
            device=c_integer(options.device or 0, 32) if device is None else device,
            fresh=options.fresh,
            counters=options.counters,
            mean_loss=options.mean_loss or 0,
            worst_loss=options.worst_loss or 0,
            configs=c_integer(options.configs or 0),
            release_data=_native.ReleaseCallback(lambda _context: self._in_use.clear()),
        )
        if self._definition.rule is not None:
            tuning.rule = _native.RuleCallback(wrap(self._definition.rule.answer, -1))
        try:
            with self._callbacks.raising(), self._callbacks.catching_interrupts():
                try:
                    return _native.text_from_tune_library(function, *before, request, tuning, *after)
                except _native.Error as error:
                    raise most_specific(error) from None
        finally:
            self._in_use.clear()

    def _call_at(self, size: dict[str, int]) -> Call:
        if size == self._size or self._options.example is None:
            return self._call
        definition = self._definition
        call = example_call(definition, self._options.example, self._call.dimensions | size)
        for name in filter(definition.depends_on, size):
            if call.dimensions[name] != size[name]:
                raise ValueError(
                    f"`example` was asked for {name}={size[name]}, and gave {call.dimensions[name]}"
                )
        if definition.variant_of(call) != definition.variant_of(self._call):
            raise TypeError(f"`example` gives {definition.name} arguments of other types than the call's")
        return call

    def _make_data(self, _context: object, dimensions: Any, count: int, zeroed_names: Any, made: Any) -> int:
        call = self._call_at(dict(zip(self._size, dimensions[:count], strict=True)))
        zeroed = [name.decode() for name in itertools.takewhile(bool, zeroed_names)]
        expected: dict[str, ArrayView] = {}
        if self._options.reference is not None:
            expected, elapsed_s = expected_outputs(self._options.reference, call, zeroed)
            self._reference_s = self._reference_s or elapsed_s
        arguments = call.c_arguments()
        outputs = [array_argument(name, array) for name, array in expected.items()]
        data = _native.Data(
            (_native.Argument * len(arguments))(*arguments),
            len(arguments),
            (_native.Argument * len(outputs))(*outputs),
            len(outputs),
            call.on_host,
        )
        self._in_use += [call, expected, arguments, outputs, data]
        made[0] = data
        return 0

    def _show_progress(self, _context: object, progress: Any) -> int:
        self._display.update(progress[0])
        return 0

    def _note(self, _context: object, text: bytes) -> None:
        self._notes.append(text.decode(errors="replace"))
        self._display.print(self._notes[-1])
