"""Evaluates the grids, blocks, shared memory sizes and constraints that are Python functions."""

import hashlib
import inspect
import json
import operator
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from warptune._request import c_integer

Function = Callable[..., Any]


class Scope(dict[str, Any]):
    """The dimensions, labels, parameters and derived names, as items and as attributes."""

    def __missing__(self, name: str) -> Any:
        raise NameError(f"'{name}' is no dimension, label or parameter; there are: {', '.join(self)}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self[name]


def by_name(function: Function) -> Callable[[Mapping[str, Any]], Any]:
    """Wraps a function that takes some names of a scope, or the whole scope as its only argument."""
    parameters = inspect.signature(function).parameters.values()
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters)
    named = [each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    required = [each.name for each in named if each.default is each.empty]

    def call(names: Mapping[str, Any]) -> Any:
        scope = Scope(names)
        if len(required) == 1 and required[0] not in scope:
            return function(scope)
        given = scope if takes_all else {each.name: scope[each.name] for each in named if each.name in scope}
        return function(**given | {name: scope[name] for name in required})

    return call


def _description(value: object, depth: int = 0) -> Iterator[str]:
    """Yields text that changes with a function's code, or with the constants and functions that it uses."""
    if isinstance(value, types.CodeType):
        yield f"{value.co_code.hex()} {value.co_names} {value.co_varnames}"
        for constant in value.co_consts:
            yield from _description(constant, depth)
    elif isinstance(value, types.FunctionType) and depth < 3:
        used = inspect.getclosurevars(value)
        for part in (value.__code__, value.__defaults__, *used.nonlocals.values(), *used.globals.values()):
            yield from _description(part, depth + 1)
    elif isinstance(value, tuple):
        for item in value:
            yield from _description(item, depth)
    elif isinstance(value, int | float | str):
        yield repr(value)


class Rule:
    """Takes the place of functions in a spec, as its key "computed" describes."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._geometry: list[tuple[str, Function, list[str]]] = []
        self._constraints: list[Function] = []
        self._digest = hashlib.sha256()

    @property
    def is_needed(self) -> bool:
        return bool(self._geometry or self._constraints)

    @property
    def digest(self) -> str:
        """Stands for the geometry's functions in the fingerprint, which covers no constraints."""
        return self._digest.hexdigest()[:16]

    def add_constraint(self, function: Function) -> None:
        self._constraints.append(by_name(function))

    def add_geometry(self, key: str, function: Function, count: int) -> list[str]:
        """Returns the names that stand for the `count` numbers that the function gives."""
        names = [f"computed_{key}_{len(self.names) + axis}" for axis in range(count)]
        self.names += names
        self._geometry.append((key, by_name(function), names))
        self._digest.update(" ".join(_description(function)).encode())
        return names

    def computed(self, scope: Mapping[str, Any]) -> dict[str, int]:
        values: dict[str, int] = {}
        for key, function, names in self._geometry:
            result = function(scope)
            numbers = list(result) if isinstance(result, tuple | list) else [result]
            if not 1 <= len(numbers) <= len(names):
                raise ValueError(f"the function for {key} returned {len(numbers)} numbers")
            numbers += [1] * (len(names) - len(numbers))
            for name, number in zip(names, numbers, strict=True):
                is_whole = isinstance(number, float) and number.is_integer()
                values[name] = c_integer(int(number) if is_whole else operator.index(number))
        return values

    def answer(self, _context: object, scope_json: bytes, values: Any, _count: int) -> int:
        """Is a warptune_rule, except that it raises what the functions raise."""
        scope = json.loads(scope_json)
        if not all(constraint(scope) for constraint in self._constraints):
            return 0
        for position, value in enumerate(self.computed(scope).values()):
            values[position] = value
        return 1
