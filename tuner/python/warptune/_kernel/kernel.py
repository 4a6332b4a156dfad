"""Tunes and launches a CUDA kernel on the caller's own arrays."""

import dataclasses
import itertools
import json
import os
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from warptune._answer import Answer
from warptune._arrays import is_capturing, stream_handle
from warptune._kernel.call import Call
from warptune._kernel.definition import Definition, listed, require_known
from warptune._kernel.dispatcher import Dispatcher, checked_policy
from warptune._kernel.origin import Origin, read_origin
from warptune._kernel.reference import Reference
from warptune._kernel.result import Result
from warptune._kernel.source_definition import SourceDefinition
from warptune._kernel.spec_definition import SpecDefinition
from warptune._kernel.tuner import Example, Options, Tuner, example_call
from warptune._request import PathLike

Extent = int | str | Sequence[int | str] | Callable[..., Any]
Names = str | Sequence[str]

KERNELS: "weakref.WeakValueDictionary[str, Kernel]" = weakref.WeakValueDictionary()
"""The live kernels, under the keys by which compiled graphs name them."""

_numbers = itertools.count()
_LAUNCH_KEYS = ("cluster", "cooperative", "dependent", "fit_grid", "carveout")
_OPTION_NAMES = {field.name for field in dataclasses.fields(Options)}


def _take_options(keywords: dict[str, Any]) -> dict[str, Any]:
    return {name: keywords.pop(name) for name in _OPTION_NAMES & keywords.keys()}


class Kernel:
    """A CUDA kernel that tunes itself on the arguments of its first call. docs/python.md is its manual.

    `source` is a file, source text or a spec. Other keywords are the keys of a spec, such as `parameters` and
    `constraints`, those of its launch, such as `cluster`, or the defaults for those of `tune`,
    such as `budget` and `db`.
    """

    def __init__(
        self,
        source: Origin,
        *,
        name: str | None = None,
        store_as: str | None = None,
        grid: Extent | None = None,
        block: Extent | None = None,
        shared_bytes: Extent | None = None,
        reference: Reference | str | Mapping[str, Any] | None = None,
        example: Example | None = None,
        inputs: Names = (),
        outputs: Names = (),
        scratch: Names = (),
        strided: Names | bool = False,
        on_miss: str | None = None,
        **keywords: Any,
    ) -> None:
        options = _take_options(keywords)
        options["reference"] = reference if callable(reference) else None
        if options.get("db") is not None:
            options["db"] = os.path.abspath(options["db"])
        self._options = Options(example=example, **options)
        geometry = {"grid": grid, "block": block, "shared_bytes": shared_bytes}
        geometry |= {key: keywords.pop(key) for key in _LAUNCH_KEYS if key in keywords}
        keys = keywords | {"name": store_as, "reference": None if callable(reference) else reference}
        keys = {key: value for key, value in keys.items() if value is not None}
        geometry = {key: value for key, value in geometry.items() if value is not None}
        roles = {"input": listed(inputs), "output": listed(outputs), "scratch": listed(scratch)}

        origin = read_origin(source, Path(sys._getframe(1).f_code.co_filename).parent)
        self._definition: Definition
        if not isinstance(origin, str):
            self._definition = SourceDefinition(origin | keys, name, geometry, roles, strided)
        elif keys or geometry or name or any(roles.values()):
            raise TypeError(
                "a spec says by itself what its kernel is, so change the spec, or give the source"
            )
        else:
            self._definition = SpecDefinition(origin, strided)
        self._dispatcher = Dispatcher(self._options, on_miss and checked_policy(on_miss, "on_miss"))
        self._repeated = self._dispatcher.repeated
        self._latest_call: Call | None = None
        self._is_written = tuple(each.is_written for each in self._definition.declarations)
        self._key = f"{self.name}#{next(_numbers)}"
        KERNELS[self._key] = self

    @property
    def name(self) -> str:
        """The name under which results are stored."""
        return self._definition.name

    @property
    def result(self) -> Result | None:
        """The result of the latest tuning in this process, including one that a call started."""
        return self._dispatcher.latest_result

    def __call__(self, *arguments: object, **keywords: object) -> None:
        """Launches the best configuration on the arrays' stream, or on `stream=`. It may tune first."""
        torch = sys.modules.get("torch")
        if torch is not None and torch.compiler.is_dynamo_compiling():
            self._trace(arguments, keywords)
        elif keywords or not self._repeated.launch(self._repeated.patterns, arguments):
            self._launch(arguments, keywords)

    def _trace(self, arguments: Sequence[object], keywords: Mapping[str, object]) -> None:
        from warptune._kernel import torch_op  # It imports PyTorch, which is optional.

        later = [keywords[name] for name in self._definition.positional[len(arguments) :] if name in keywords]
        if len(later) != len(keywords) or (
            later and len(arguments) + len(later) != len(self._definition.positional)
        ):
            raise TypeError("inside torch.compile, a Kernel takes only the arguments of its signature")
        torch_op.trace(self._key, self._is_written, [*arguments, *later])

    def _launch(self, arguments: Sequence[object], keywords: dict[str, object]) -> None:
        is_repeatable = not keywords
        given = None if "stream" in self._definition.positional else keywords.pop("stream", None)
        stream = None if given is None else stream_handle(given)
        call = Call(self._definition, arguments, keywords, stream)
        if not self._definition.is_empty(call):
            self._latest_call = call.without_data()
            self._dispatcher.launch(call, stream, is_repeatable)

    def tune(
        self,
        *arguments: object,
        size: Mapping[str, int | range] | Sequence[int | range] | None = None,
        **keywords: Any,
    ) -> Result:
        """Tunes on copies of these arguments, or of what `example` gives for `size`. Stores the winner.

        A dimension of `size` may be a range, such as `range(1, 4097)`. That stores a few configurations and
        a rule for choosing among them, whose goal is set by `mean_loss`, `worst_loss` or `configs`.

        The other keywords are `budget` (seconds), `max_evals`, `strategy`, `timeout`, `seed`, `fresh`,
        `counters`, `device`, `progress`, `reference` and `example`.
        """
        own_names = {
            name: keywords.pop(name)
            for name in self._definition.positional[len(arguments) :]
            if name in keywords
        }
        changes = _take_options(keywords)
        if fixed := changes.keys() & {"db", "where", "cache", "objective"}:
            raise TypeError(
                f"`{min(fixed)}` decides what a call launches, so give it to Kernel and not to tune"
            )
        options = dataclasses.replace(self._options, **changes)
        if size is not None and "size" in self._definition.positional[len(arguments) :]:
            own_names["size"], size = size, None
        ranges: dict[str, range] = {}
        if size is None:
            call = Call(self._definition, arguments, keywords | own_names)
        elif arguments or own_names or keywords or options.example is None:
            raise TypeError("`size` takes the place of the arguments, and needs `example`")
        else:
            dimensions = self._dimensions([size] if isinstance(size, range) else size)
            ranges = {name: each for name, each in dimensions.items() if isinstance(each, range)}
            if any(each.step != 1 or not each or each[0] < 1 for each in ranges.values()):
                raise ValueError(
                    "a range in `size` must start at 1 or more, have a step of 1 and not be empty"
                )
            smallest = {
                name: each[0] if isinstance(each, range) else each for name, each in dimensions.items()
            }
            call = example_call(self._definition, options.example, smallest)
        if self._definition.is_empty(call):
            raise ValueError(f"{self.name} cannot be tuned on an empty batch")
        if any(is_capturing(array.stream) for array in call.arrays.values()):
            raise RuntimeError(f"{self.name} cannot be tuned while a graph is being captured")
        self._latest_call = call.without_data()
        result = self._dispatcher.latest_result = Tuner(call, options, ranges).tune()
        self._dispatcher.refresh()
        return result

    def _dimensions(self, size: Mapping[str, int | range] | Sequence[int | range]) -> dict[str, int | range]:
        names = list(self._definition.dimensions)
        given = size if isinstance(size, Mapping) else dict(zip(names, listed(size), strict=False))
        require_known("size", given, names)
        if len(listed(size) if given is not size else given) != len(names):
            raise TypeError(f"`size` must give the dimensions of {self.name}: {', '.join(names)}")
        return {name: given[name] for name in names}

    def choose(self, *arguments: object, **keywords: object) -> Answer:
        """Returns the stored configuration that suits these arguments best, without tuning or launching."""
        return self._dispatcher.choose(Call(self._definition, arguments, keywords))

    def refresh(self) -> None:
        """Picks up what other programs have tuned since. A call does so by itself only at a miss."""
        self._dispatcher.refresh()

    def spec(self, path: PathLike | None = None) -> dict[str, Any]:
        """Returns the spec of the latest call or tuning, and writes it to `path` if that is given.

        The `warptune` command and the C libraries share their results with this kernel through that spec.
        """
        spec = self._definition.exported_spec(self._latest_call)
        if path is not None:
            if "folder" in spec:
                spec["folder"] = os.path.relpath(
                    os.path.realpath(spec["folder"]), Path(path).resolve().parent
                )
            Path(path).write_text(json.dumps(spec, indent=2) + "\n", encoding="utf-8")
        return spec

    def __deepcopy__(self, _memo: object) -> "Kernel":
        return self

    def __repr__(self) -> str:
        return f"<warptune.Kernel {self.name}({', '.join(self._definition.positional)})>"
