"""The helpers and the types of failure that scripts take from kernel_tuner.util."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

Params = dict[str, Any]


class ErrorConfig(str):
    """Marks a candidate that failed. It prints as its class's name, and json.dump writes its message."""

    def __str__(self) -> str:
        return type(self).__name__

    __repr__ = __str__


class InvalidConfig(ErrorConfig):
    """It breaks a restriction."""


class CompilationFailedConfig(ErrorConfig):
    """It did not compile."""


class RuntimeFailedConfig(ErrorConfig):
    """It could not be launched, crashed, did not end or gave a wrong output."""


class NpEncoder(json.JSONEncoder):
    """Writes NumPy's numbers and arrays as plain ones."""

    def default(self, o: Any) -> Any:
        return o.tolist() if hasattr(o, "tolist") else super().default(o)


def get_best_config(
    results: Iterable[Params], objective: str, objective_higher_is_better: bool = False
) -> Params:
    """Returns the result with the best value of the objective, or the first one if all have failed."""
    results = list(results)
    passed = [each for each in results if "__error__" not in each and not isinstance(each[objective], str)]
    choose = max if objective_higher_is_better else min
    return choose(passed, key=lambda each: each[objective]) if passed else results[0]


def get_config_string(
    params: Mapping[str, Any], keys: Collection[str] | None = None, units: Mapping[str, str] | None = None
) -> str:
    """Returns text such as "block_size_x=128, time=0.052ms"."""

    def text_of(name: str, value: object) -> str:
        unit = "" if isinstance(value, ErrorConfig) else (units or {}).get(name, "")
        return f"{name}={value:.3f}{unit}" if isinstance(value, float) else f"{name}={value!s}{unit}"

    return ", ".join(text_of(name, value) for name, value in params.items() if not keys or name in keys)


def get_instance_string(params: Mapping[str, Any]) -> str:
    return "_".join(map(str, params.values()))


def replace_param_occurrences(string: str, params: Mapping[str, Any]) -> str:
    """Puts each parameter's value in the place of its name."""
    return re.sub(r"\w+", lambda word: str(params.get(word[0], word[0])), string)


def read_file(filename: str | Path) -> str:
    return Path(filename).read_text(encoding="utf-8-sig", errors="replace")


def write_file(filename: str | Path, string: str) -> None:
    Path(filename).write_text(string, encoding="utf-8")


def get_kernel_string(kernel_source: Any, params: Params | None = None) -> str:
    """Returns the code that a text, a file's name or a function of the parameters stands for."""
    if callable(kernel_source):
        return str(kernel_source(params))
    return read_file(kernel_source) if looks_like_a_filename(kernel_source) else str(kernel_source)


def looks_like_a_filename(kernel_source: object) -> bool:
    """Code always has a brace, a semicolon or several lines."""
    if isinstance(kernel_source, str):
        return not re.search(r"[{;\n]", kernel_source)
    return isinstance(kernel_source, Path)
