"""A script's parameters and restrictions."""

import functools
import inspect
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from warptune import _native
from warptune._kernel.definition import Json, listed
from warptune.kernel_tuner._notes import refuse
from warptune.kernel_tuner.util import Params, replace_param_occurrences

Test = Callable[[Params], object]


def evaluate(rule: Any, params: Params) -> Any:
    """Returns the value of a function of the parameters, of an expression in their names, or of a number."""
    if isinstance(rule, str):
        return eval(replace_param_occurrences(rule, params), {"math": math})
    return rule(params) if callable(rule) else rule


def _plain(value: Any) -> bool | int | float | str:
    value = value.item() if hasattr(value, "item") else value
    return value if isinstance(value, int | float | str) else str(value)


@functools.lru_cache(typed=True)
def _as_read(value: bool | int | float | str) -> Any:
    """The engine reads a text such as "2" as a number."""
    return _read_spec({"p": [value]}, [])["parameters"]["p"]["values"][0] if isinstance(value, str) else value


def _function_test(function: Any, names: list[str]) -> Test:
    """A function takes the dictionary of parameters, some parameters by name, or all of them in order."""
    if hasattr(function, "preProcess"):
        refuse("constraint objects as restrictions", "write them as strings or functions")
    taken = inspect.signature(function).parameters.values()
    required = [
        each.name for each in taken if each.default is each.empty and each.kind is not each.VAR_KEYWORD
    ]
    if all(name in names for name in required) and required:
        return lambda params: function(*(params[name] for name in required))
    is_variadic = any(each.kind is each.VAR_POSITIONAL for each in taken)
    if len(required) == 1 and not is_variadic:
        return lambda params: function(dict(params))
    return lambda params: function(*params.values()) if required else function(**params)


class Space:
    """The engine applies the restrictions that it can read, which is faster. Python applies the others."""

    def __init__(self, tune_params: Mapping[str, Iterable[Any]], restrictions: Any = None) -> None:
        self.values = {name: list(values) for name, values in tune_params.items()}
        for name, values in self.values.items():
            if not values:
                raise ValueError(f"the parameter {name} has no values")
        self._originals = {
            name: {_as_read(_plain(each)): each for each in values} for name, values in self.values.items()
        }
        self._texts: dict[str, Test] = {}
        self._tests_by_last_name: dict[str, list[Test]] = {}
        self._python_tests: list[Test] = []
        for restriction in listed(restrictions):
            self.restrict(restriction)

    def restrict(self, restriction: Any) -> None:
        names = list(self.values)
        if callable(restriction):
            test = _function_test(restriction, names)
            self._python_tests.append(test)
        else:
            code = compile(restriction.strip(), restriction, "eval")
            test = self._texts[restriction.strip()] = lambda params: eval(
                code, {"math": math, "p": params} | params
            )
            if set(code.co_names) <= set(names) and not any(map(inspect.iscode, code.co_consts)):
                names = [name for name in names if name in code.co_names] or names
        self._tests_by_last_name.setdefault(names[-1] if names else "", []).append(test)

    def allows(self, params: Params) -> bool:
        return all(test(params) for tests in self._tests_by_last_name.values() for test in tests)

    @property
    def has_python_tests(self) -> bool:
        return bool(self._python_tests)

    def python_allows(self, params: Params) -> bool:
        return all(test(params) for test in self._python_tests)

    def __iter__(self) -> Iterator[Params]:
        """Yields the legal configurations, and applies each restriction as soon as its names have values."""
        names = list(self.values)

        def completions(params: Params) -> Iterator[Params]:
            if len(params) == len(names):
                yield params
                return
            name = names[len(params)]
            for value in self.values[name]:
                longer = params | {name: value}
                if all(test(longer) for test in self._tests_by_last_name.get(name, [])):
                    yield from completions(longer)

        return completions({})

    def params_of(self, scope: Mapping[str, Any]) -> Params:
        """Returns the script's own values for a configuration of the engine."""
        return {name: originals[scope[name]] for name, originals in self._originals.items()}

    def spec_keys(self, default: Params) -> Json:
        """Returns the keys "parameters" and "constraints". From then on, python_allows applies the rest."""
        parameters = {
            name: {"values": list(originals), "default": _as_read(_plain(default[name])), "macro": False}
            for name, originals in self._originals.items()
        }
        is_plain = all(
            read == own for originals in self._originals.values() for read, own in originals.items()
        )
        readable = [text for text in self._texts if is_plain and _engine_reads(text, parameters)]
        self._python_tests += [test for text, test in self._texts.items() if text not in readable]
        return {"parameters": parameters, "constraints": readable}


def _read_spec(parameters: Json, constraints: list[str]) -> Any:
    spec = {
        "name": "k",
        "source": "k.cu",
        "source_text": "k",
        "parameters": parameters,
        "constraints": constraints,
        "reference": "none",
        "arguments": [],
        "launches": [{"kernel": "k", "grid": 1, "block": 1}],
    }
    return json.loads(_native.text_from_tune_library("warptune_spec_json", json.dumps(spec).encode()))


def _engine_reads(constraint: str, parameters: Json) -> bool:
    try:
        _read_spec(parameters, [constraint])
    except _native.Error:
        return False
    return True
