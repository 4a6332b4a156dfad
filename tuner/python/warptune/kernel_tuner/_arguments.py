"""A script's arguments and answers, as the engine takes them."""

import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from warptune._kernel.definition import Json
from warptune._native import SCALAR_COUNT, Argument
from warptune.kernel_tuner.accuracy import Tunable
from warptune.kernel_tuner.util import Params

Array = np.ndarray[Any, Any]


def on_host(value: Any) -> Any:
    """Returns a NumPy array or number. An array keeps its order in memory, if it is dense."""
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        is_bfloat = "bfloat" in str(tensor.dtype)
        return tensor.view(sys.modules["torch"].uint16).numpy() if is_bfloat else tensor.numpy()
    if hasattr(value, "__cuda_array_interface__") and hasattr(value, "get"):
        return value.get()
    if isinstance(value, np.ndarray):
        return value if value.flags.forc else np.ascontiguousarray(value)
    if isinstance(value, np.generic):
        return value
    raise TypeError(
        f"it is a {type(value).__name__}, but must be a NumPy array or number, such as np.int32(1)"
    )


def _element_type(dtype: np.dtype[Any]) -> tuple[str, int]:
    """Returns the engine's name for the elements, and how many of them make up one item."""
    if dtype.name == "bfloat16":
        return "bf16", 1
    if dtype.kind == "c":
        return f"f{4 * dtype.itemsize}", 2
    return (f"{dtype.kind}{8 * dtype.itemsize}", 1) if dtype.kind in "iuf" else ("u8", dtype.itemsize)


@dataclass
class _Passed:
    """An argument of the spec. A Tunable has one for each of its alternatives."""

    name: str
    value: Array
    is_scalar: bool
    is_written: bool = False
    symbol: str | None = None

    def spec_entry(self) -> Json:
        element_type, components = _element_type(self.value.dtype)
        if self.is_scalar and components > 1:
            return {"name": self.name, "example_bytes": list(self.value.tobytes())}
        if self.is_scalar:
            number = self.value.item()
            return {
                "name": self.name,
                "type": element_type,
                "example_value": +number if abs(number) < 2**63 else 0,
            }
        entry = {"name": self.name, "type": element_type, "role": "inout" if self.is_written else "input"}
        count = self.value.size * components
        return entry | ({"symbol": self.symbol, "count": count} if self.symbol else {"example_count": count})

    def c_argument(self, value: Array | None) -> Argument:
        element_type, components = _element_type(self.value.dtype)
        is_bytes = self.is_scalar and components > 1
        count = SCALAR_COUNT if self.is_scalar else self.value.size * components
        address = None if value is None else value.ctypes.data
        return Argument(self.name.encode(), address, b"u8" if is_bytes else element_type.encode(), count)


class Arguments:
    """`declared` has the kernel's parameters, if known. `wanted` are the positions whose outputs count."""

    def __init__(
        self,
        values: Sequence[Any],
        constants: Mapping[str, Any],
        declared: Sequence[Json] | None,
        wanted: Collection[int],
    ) -> None:
        if not isinstance(values, list | tuple):
            raise TypeError("`arguments` must be a list")
        self.values = values
        self.passed_count = len(values) if declared is None else min(len(values), len(declared))
        self._alternatives: list[dict[Any, _Passed]] = []
        for position, value in enumerate(values):
            parameter = declared[position] if declared and position < len(declared) else {}
            choices = value.items() if isinstance(value, Tunable) else [(None, value)]
            try:
                self._alternatives.append(
                    {
                        key: _passed(
                            f"argument_{position}" + (f"_{number}" if number else ""),
                            each,
                            parameter,
                            position in wanted,
                        )
                        for number, (key, each) in enumerate(choices)
                    }
                )
            except TypeError as error:
                raise TypeError(f"argument {position}: {error}") from None
        self._constants = [
            _Passed(f"constant_{number}", np.atleast_1d(on_host(value)), is_scalar=False, symbol=symbol)
            for number, (symbol, value) in enumerate(constants.items())
        ]

    def _all(self) -> Iterator[_Passed]:
        for alternatives in self._alternatives:
            yield from alternatives.values()
        yield from self._constants

    @property
    def has_tunables(self) -> bool:
        return any(isinstance(each, Tunable) for each in self.values)

    def _chosen(self, params: Params) -> list[_Passed]:
        return [
            alternatives[value.key_for(params) if isinstance(value, Tunable) else None]
            for value, alternatives in zip(self.values, self._alternatives, strict=True)
        ]

    def names(self, params: Params) -> tuple[str, ...]:
        """Returns the names of the spec's arguments that a configuration's launch passes."""
        return tuple(each.name for each in self._chosen(params)[: self.passed_count])

    def spec_entries(self) -> list[Json]:
        return [each.spec_entry() for each in self._all()]

    def c_arguments(self) -> list[Argument]:
        return [each.c_argument(each.value) for each in self._all()]

    def c_expected(self, answer: Sequence[Any]) -> list[Argument]:
        """Returns an entry for each array that may be written. Without an answer, it has no address."""
        entries = []
        for position, (passed, right) in enumerate(zip(self._chosen({}), answer, strict=True)):
            if not passed.is_written:
                continue
            if right is not None and (right.dtype != passed.value.dtype or right.size != passed.value.size):
                raise TypeError(
                    f"answer {position} has {right.size} elements of {right.dtype}, "
                    f"but its argument has {passed.value.size} of {passed.value.dtype}"
                )
            entries.append(passed.c_argument(right))
        return entries

    def after_run(self, params: Params, outputs: Mapping[str, bytearray]) -> list[Any]:
        """Returns every argument as a run has left it, in its own type and shape."""

        def contents(passed: _Passed) -> Any:
            if passed.name not in outputs:
                return passed.value[()] if passed.is_scalar else passed.value
            flat = np.frombuffer(outputs[passed.name], passed.value.dtype)
            return flat.reshape(passed.value.shape, order="C" if passed.value.flags.c_contiguous else "F")

        return [contents(each) for each in self._chosen(params)]


def _passed(name: str, value: Any, parameter: Json, is_wanted: bool) -> _Passed:
    host = on_host(value)
    if isinstance(host, np.ndarray) and (host.ndim > 0 or parameter.get("pointer", True)):
        return _Passed(name, host, is_scalar=False, is_written=is_wanted or not parameter.get("const"))
    # Kernel Tuner lets an integer have another width than its parameter.
    declared = parameter.get("type") or ""
    if (
        host.dtype.kind in "iu"
        and declared[:1] in ("i", "u")
        and parameter["components"] == 1
        and not parameter["pointer"]
    ):
        host = host.astype(f"{declared[0]}{int(declared[1:]) // 8}")
    return _Passed(name, np.asarray(host), is_scalar=True)
