"""What a kernel from a source and a kernel from a spec have in common."""

import abc
import difflib
import json
import math
import os
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from warptune._kernel.declaration import Declaration
from warptune._kernel.rule import Rule

if TYPE_CHECKING:
    from warptune._kernel.call import Call

Json = dict[str, Any]

_LARGEST_DIMENSION = 1 << 62
_KEYS_WITHOUT_EXPRESSIONS = {"name", "description", "folder", "source", "source_text", "dimensions", "sizes"}
_KEYS_WITHOUT_EXPRESSIONS |= {"check_sizes", "example_value", "example_count"}
_GRID_FUNCTIONS = {"ceil_div": lambda a, b: -(-a // b), "round_up": lambda a, b: -(-a // b) * b}
_GRID_FUNCTIONS |= {"ceil": math.ceil, "floor": math.floor}  # type: ignore[dict-item]


def _plain(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Iterable):
        return dict(value) if isinstance(value, Mapping) else list(value)
    raise TypeError(f"a spec cannot hold {value!r}")


def json_text(value: object) -> str:
    """Writes JSON, with ranges and NumPy's arrays as lists and paths as text."""
    return json.dumps(value, default=_plain, allow_nan=False)


def listed(value: Any) -> list[Any]:
    """Returns the items of an option that takes one item or several."""
    if value is None:
        return []
    return [value] if isinstance(value, str | Mapping) or not isinstance(value, Iterable) else list(value)


def require_known(option: str, names: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for name in names:
        if name not in known:
            guess = difflib.get_close_matches(str(name), known, 1)
            hint = f"did you mean '{guess[0]}'?" if guess else f"expected one of: {', '.join(known)}"
            raise TypeError(f"{option}: unknown name {name!r}; {hint}")


def _names_in(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, str) and key != "arguments":
        yield from re.findall(r"[A-Za-z_]\w*", value)
    elif isinstance(value, list):
        for item in value:
            yield from _names_in(item, key)
    elif isinstance(value, dict):
        for member in value.keys() - _KEYS_WITHOUT_EXPRESSIONS:
            yield from _names_in(value[member], member)


class Definition(abc.ABC):
    """`keys` are those keys of the spec that are the same for every call."""

    def __init__(
        self,
        keys: Json,
        declarations: Sequence[Declaration],
        positional: Sequence[str],
        structs: Mapping[str, Mapping[str, str]],
        dimensions: dict[str, int],
        labels: dict[str, str],
        rule: Rule | None = None,
    ) -> None:
        self.name: str = keys["name"]
        self.keys = keys
        self.declarations = declarations
        self.positional = list(positional)
        self.structs = structs
        """The structs that are passed as dicts. Each maps its members to their declarations or structs."""
        self.dimensions = dimensions
        """The dimensions in order, with the values that they have unless a call decides them."""
        self.labels = labels
        self.rule = rule
        self._names_in_expressions = set(_names_in(keys))

    @abc.abstractmethod
    def spec_for(self, call: "Call | None") -> str:
        """Returns the spec as JSON text, or as a path or a name."""

    @abc.abstractmethod
    def exported_spec(self, call: "Call | None") -> Json:
        """Returns a spec that works from any folder."""

    def bind(self, positional: Sequence[object], keywords: Mapping[str, object]) -> dict[str, object]:
        """Returns a call's arguments by the names of their declarations."""
        names = [*(each.name for each in self.declarations), *self.structs]
        require_known(self.name, keywords, dict.fromkeys([*names, *self.dimensions, *self.labels]))
        values = dict(zip(self.positional, positional, strict=False))
        if twice := values.keys() & keywords.keys():
            raise TypeError(f"argument '{min(twice)}' of {self.name} is given twice")
        values |= {name: keywords[name] for name in names if name in keywords}
        while given := values.keys() & self.structs.keys():
            for name in given:
                values |= self._members(name, values.pop(name))
        missing = [
            each.name for each in self.declarations if each.name not in values and not each.is_optional
        ]
        if missing or len(positional) > len(self.positional):
            fault = f"'{missing[0]}' is missing" if missing else f"{len(positional)} were given"
            raise TypeError(f"{self.name} takes the arguments ({', '.join(self.positional)}), but {fault}")
        return values

    def _members(self, name: str, value: object) -> dict[str, object]:
        members = self.structs[name]
        if not isinstance(value, Mapping):
            raise TypeError(
                f"argument '{name}' of {self.name} is a struct, so pass a dict of: {', '.join(members)}"
            )
        require_known(f"argument '{name}' of {self.name}", value, members)
        return {members[key]: each for key, each in value.items()}

    def unbind(self, values: Mapping[str, object]) -> tuple[list[object], dict[str, object]]:
        """Turns what `bind` returned into positional and keyword arguments again."""
        left = dict(values)

        def take(name: str) -> object:
            if name in self.structs:
                return {key: take(member) for key, member in self.structs[name].items()}
            left.pop(name, None)
            return values.get(name)

        return [take(name) for name in self.positional if name in values or name in self.structs], left

    def depends_on(self, dimension: str) -> bool:
        """Returns whether anything but the kernel's own argument may depend on the dimension."""
        return self.rule is not None or dimension in self._names_in_expressions

    def size_of(self, call: "Call") -> dict[str, int]:
        """Returns the dimensions under which results are stored. Those must be positive."""
        return {
            name: value if self.depends_on(name) else max(1, min(value, _LARGEST_DIMENSION))
            for name, value in call.dimensions.items()
        }

    def variant_of(self, call: "Call") -> Hashable:
        """Returns a value that is equal for calls whose specs differ only in their sizes and examples."""
        arrays = tuple((name, array.element_type) for name, array in call.arrays.items())
        scalars = tuple((name, scalar.type, len(scalar.data)) for name, scalar in call.scalars.items())
        return arrays, scalars, tuple(call.labels.items())

    def is_empty(self, call: "Call") -> bool:
        """Returns whether a call has nothing to write, or a dimension of zero that leaves it no block."""
        written = [call.arrays[each.name] for each in call.written()]
        if written and all(array.elements == 0 for array in written):
            return True
        return 0 in call.dimensions.values() and all(
            self._has_no_block(launch, call) for launch in listed(self.keys["launches"])
        )

    def _has_no_block(self, launch: Json, call: "Call") -> bool:
        """The library takes no dimension of zero, so Python evaluates the grid for some configuration."""
        scope: dict[str, Any] = {"gpu_sms": 1} | call.dimensions | call.labels
        try:
            for name, values in self.keys.get("parameters", {}).items():
                values = values["values"] if isinstance(values, dict) else values
                scope[name] = next(iter(eval(values, {}) if isinstance(values, str) else listed(values)))
            for name, text in self.keys.get("derived", {}).items():
                scope[name] = eval(str(text), _GRID_FUNCTIONS | scope)
            scope |= self.rule.computed(scope) if self.rule else {}
            return any(eval(str(axis), _GRID_FUNCTIONS | scope) == 0 for axis in listed(launch.get("grid")))
        except (ArithmeticError, NameError, SyntaxError):
            return False  # The library reports what is wrong with this size.
