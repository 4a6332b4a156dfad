"""One call of the tuning library, with the script's functions as its callbacks."""

import ctypes
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warptune import _native
from warptune._kernel.callbacks import Callbacks
from warptune._kernel.definition import Json, json_text
from warptune._request import Match, c_integer, c_text, make_request
from warptune.kernel_tuner._notes import note
from warptune.kernel_tuner._space import Space
from warptune.kernel_tuner.util import Params


@dataclass
class Session:
    """Each function gets the script's own values of a configuration."""

    spec: Json | Path
    space: Space
    computed: Callable[[Params], Sequence[int] | None]
    device: int = 0
    text: Callable[[Params], str] | None = None
    arguments: Sequence[_native.Argument] = ()
    expected: Sequence[_native.Argument] = ()
    on_outputs: Callable[[Params, dict[str, bytearray]], bool] | None = None
    """It gets the written arrays after a run, and returns whether they are right."""
    outputs_are_judged: bool = False
    on_result: Callable[[Params, Json], float | None] | None = None
    """It may return a positive cost, which the search then minimises in place of the time."""

    def __post_init__(self) -> None:
        self._callbacks = Callbacks()
        self._latest_text = ctypes.create_string_buffer(0)

    def tune(self, **settings: Any) -> Json:
        """`settings` are fields of warptune_tuning. Returns the library's result."""
        result: Json = json.loads(self._run("warptune_tune", [None], [], settings))
        return result

    def run_once(self) -> str:
        """Runs the default configuration, and returns why it failed, or ""."""
        return self._run("warptune_verify", [], [b"{}"], {})

    def _run(self, function: str, before: list[object], after: list[object], settings: Json) -> str:
        wrap = self._callbacks.wrap
        arguments, expected = (
            (_native.Argument * len(each))(*each) for each in (self.arguments, self.expected)
        )
        tuning = _native.Tuning(
            struct_size=ctypes.sizeof(_native.Tuning),
            data=_native.Data(arguments, len(arguments), expected, len(expected), True),
            progress=_native.ProgressCallback(wrap(lambda _context, _progress: 0, 1)),
            note=_native.NoteCallback(wrap(lambda _context, text: note(text.decode(errors="replace")), None)),
            rule=_native.RuleCallback(wrap(self._rule, -1)),
            judges_outputs=self.outputs_are_judged,
            device=c_integer(self.device, 32),
            fresh=True,
            **settings | {"strategy": c_text(settings.get("strategy"))},
        )
        if self.text:
            tuning.source = _native.SourceCallback(wrap(self._source, None))
        if self.on_outputs:
            tuning.outputs = _native.OutputsCallback(wrap(self._outputs, -1))
        if self.on_result:
            tuning.result = _native.ResultCallback(wrap(self._result, 1))
        spec = str(self.spec) if isinstance(self.spec, Path) else json_text(self.spec)
        request = make_request(spec, {}, None, None, Match.DEFAULT, cache="warm")
        with self._callbacks.raising(), self._callbacks.catching_interrupts():
            return _native.text_from_tune_library(function, *before, request, tuning, *after)

    def _params(self, scope_json: bytes) -> Params:
        return self.space.params_of(json.loads(scope_json))

    def _rule(self, _context: object, scope_json: bytes, values: Any, _count: int) -> int:
        numbers = self.computed(self._params(scope_json))
        for position, number in enumerate(numbers or ()):
            values[position] = c_integer(number)
        return numbers is not None

    def _source(self, _context: object, scope_json: bytes) -> int:
        assert self.text is not None
        self._latest_text = ctypes.create_string_buffer(self.text(self._params(scope_json)).encode())
        return ctypes.addressof(self._latest_text)

    def _outputs(self, _context: object, config_json: bytes, arrays: Any, count: int) -> int:
        assert self.on_outputs is not None
        outputs = {
            each.name.decode(): bytearray((ctypes.c_char * each.count).from_address(each.data))
            for each in arrays[:count]
        }
        return not self.on_outputs(self._params(config_json), outputs)

    def _result(self, _context: object, result_json: bytes, cost: Any) -> int:
        assert self.on_result is not None
        result = json.loads(result_json.decode(errors="replace"))
        cost[0] = self.on_result(self.space.params_of(result["config"]), result) or 0
        return 0
