"""Turns what a script says about its kernel into a spec, and the functions that complete it."""

import json
import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from warptune import _native
from warptune._kernel.definition import Json, json_text, listed
from warptune.kernel_tuner._arguments import Arguments
from warptune.kernel_tuner._notes import note, refuse
from warptune.kernel_tuner._source import HOST_ENTRY, Source, host_wrapper
from warptune.kernel_tuner._space import Space, evaluate
from warptune.kernel_tuner.util import Params, replace_param_occurrences

_USUAL_BLOCK = {"block_size_x": 256, "block_size_y": 1, "block_size_z": 1}
_MAX_THREADS = 1024
_GRID_MACROS = ("grid_size_x", "grid_size_y", "grid_size_z")
# The names in the spec whose values Problem.computed gives for each candidate.
_GRID = ["launch_grid_x", "launch_grid_y", "launch_grid_z"]
_BLOCK = ["launch_block_x", "launch_block_y", "launch_block_z"]
_SHARED_BYTES, _LAUNCH_NUMBER = "launch_shared", "launch_number"


@dataclass(frozen=True)
class KernelKeywords:
    """The keywords that tune_kernel and run_kernel share."""

    kernel_name: str
    kernel_source: Any
    problem_size: Any
    arguments: Sequence[Any]
    grid_div_x: Any = None
    grid_div_y: Any = None
    grid_div_z: Any = None
    lang: str | None = None
    device: Any = 0
    platform: int = 0
    smem_args: Mapping[str, Any] | None = None
    cmem_args: Mapping[str, Any] | None = None
    texmem_args: Any = None
    compiler: str | None = None
    compiler_options: Sequence[str] | None = None
    defines: Mapping[str, Any] | None = None
    block_size_names: Sequence[str] | None = None

    def block_names(self) -> list[str]:
        names = list(self.block_size_names or [])
        if len(names) > len(_USUAL_BLOCK):
            raise ValueError("`block_size_names` can have at most three names")
        return names + list(_USUAL_BLOCK)[len(names) :]

    def limit_blocks(self, space: Space) -> None:
        if tuned := [name for name in self.block_names() if name in space.values]:
            space.restrict(" * ".join(tuned) + f" <= {_MAX_THREADS}")

    def oversized_blocks(self, unlimited: Space) -> list[Params]:
        """Returns the configurations with too many threads that Kernel Tuner would list as invalid.

        It does that only with `block_size_names`. With the usual names, it leaves them out of the results.
        """
        tuned = [name for name in self.block_names() if name in unlimited.values]
        largest = math.prod(max(unlimited.values[name]) for name in tuned)
        if set(tuned) <= set(_USUAL_BLOCK) or largest <= _MAX_THREADS:
            return []
        return [each for each in unlimited if math.prod(each[name] for name in tuned) > _MAX_THREADS]


def _product(divisor: Any, params: Params) -> float:
    if isinstance(divisor, str) or not np.iterable(divisor):
        value = evaluate(divisor, params)
        return int(value) if isinstance(divisor, str) else float(value)
    return math.prod(_product(each, params) for each in divisor)


class Problem:
    """`wanted` are the positions of the arguments whose contents after a run are needed."""

    def __init__(self, keywords: KernelKeywords, space: Space, wanted: Collection[int]) -> None:
        if keywords.texmem_args:
            refuse(
                "`texmem_args`",
                "CUDA 12 has removed texture references; pass a texture object through a spec",
            )
        if keywords.platform != 0:
            refuse("`platform`", "that is for OpenCL")
        self._keywords, self._space = keywords, space
        self._source = Source(keywords.kernel_source, keywords.lang, keywords.defines)
        first = next(iter(space), None)
        if first is None:
            raise ValueError("the restrictions leave no configuration")
        self._language = self._source.language(first)
        if keywords.compiler not in (None, "nvcc", "g++"):
            note(f"compiler={keywords.compiler!r} is replaced with nvcc and its own host compiler")
        self.arguments = Arguments(
            keywords.arguments, keywords.cmem_args or {}, self._declared(first), wanted
        )
        everything = space if self.arguments.has_tunables else [first]
        self._argument_lists = list(dict.fromkeys(self.arguments.names(each) for each in everything))
        self._entries = self.arguments.spec_entries()
        self.spec = self._spec(first)

    @property
    def is_host_function(self) -> bool:
        return self._language == "C"

    def _source_keys(self, text: str) -> Json:
        options = [
            str(each).replace("{", "{{").replace("}", "}}") for each in self._keywords.compiler_options or []
        ]
        if self.is_host_function:
            options = [
                f"-Xcompiler={each}" if re.match("-f|-m(?!axrreg)|-W[a-z]{2}", each) else each
                for each in options
            ]
            options += ["-Xcompiler=-fopenmp", "-lgomp"] if "<omp.h>" in text else []
        folders = [str(each) for each in self._source.folders]
        return {
            "source": "kernel.cu",
            "source_text": text,
            "folder": str(Path.cwd()),
            "include_dirs": folders,
            "options": options,
        }

    def _declared(self, params: Params) -> list[Json] | None:
        """Returns the kernel's parameters as its text declares them, or None if the text does not tell."""
        keys = self._source_keys(self._source.plain_text(params))
        name = replace_param_occurrences(self._keywords.kernel_name, params).partition("<")[0].strip()
        try:
            described = json.loads(
                _native.text_from_tune_library(
                    "warptune_signature_json", json_text(keys).encode(), name.encode()
                )
            )
        except _native.Error:
            return None
        parameters: list[Json] = described["parameters"]
        is_reliable = not self.is_host_function and all(
            each["name"] and each["declared"] for each in parameters
        )
        return parameters if is_reliable and len(parameters) <= len(self._keywords.arguments) else None

    def _sizes(self, params: Params) -> list[int]:
        size = self._keywords.problem_size
        size = size(params) if callable(size) else size
        return [
            int(evaluate(each, params))
            for each in (listed(size) if isinstance(size, str) or np.iterable(size) else [size])
        ]

    def _geometry(self, params: Params) -> Params:
        keywords, names = self._keywords, self._keywords.block_names()
        divisors = (keywords.grid_div_x, keywords.grid_div_y, keywords.grid_div_z)
        grid = {
            macro: math.ceil(size / _product(params.get(name, 1) if divisor is None else divisor, params))
            for macro, size, divisor, name in zip(
                _GRID_MACROS, [*self._sizes(params), 1, 1], divisors, names, strict=False
            )
        }
        return grid | {
            name: int(params.get(name, usual))
            for name, usual in zip(names, _USUAL_BLOCK.values(), strict=True)
        }

    def computed(self, params: Params) -> list[int] | None:
        """Returns the values of the spec's "computed" names, or None if the configuration is not allowed."""
        if not self._space.python_allows(params):
            return None
        geometry = [1] * 6 if self.is_host_function else self._geometry(params).values()
        shared_bytes = int(evaluate((self._keywords.smem_args or {}).get("size", 0), params))
        return [*geometry, shared_bytes, self._argument_lists.index(self.arguments.names(params))]

    def text(self, params: Params) -> str:
        text = self._source.text(params, self._geometry(params))
        if not self.is_host_function:
            return text
        by_name = {each["name"]: each for each in self._entries}
        function = replace_param_occurrences(self._keywords.kernel_name, params)
        return text + host_wrapper(function, [by_name[name] for name in self.arguments.names(params)])

    def _launch(self, number: int) -> Json:
        launch = {"when": f"{_LAUNCH_NUMBER} == {number}", "arguments": list(self._argument_lists[number])}
        if self.is_host_function:
            return launch | {"function": HOST_ENTRY, "returns_time": True}
        kernel = replace_param_occurrences(
            self._keywords.kernel_name, {name: f"{{{name}}}" for name in self._space.values}
        )
        return launch | {
            "kernel": kernel,
            "grid": _GRID,
            "block": _BLOCK,
            "shared_bytes": _SHARED_BYTES,
        }

    def _spec(self, first: Params) -> Json:
        return (
            self._source_keys(self.text(first))
            | self._space.spec_keys(first)
            | {
                "name": self._keywords.kernel_name.partition("<")[0].strip(),
                "compiler": "nvcc" if self._language in ("PYCUDA", "C") else "nvrtc",
                "dimensions": {
                    f"problem_size_{axis}": max(size, 1)
                    for axis, size in zip("xyz", self._sizes(first), strict=False)
                },
                "computed": [*_GRID, *_BLOCK, _SHARED_BYTES, _LAUNCH_NUMBER],
                "arguments": self._entries,
                "launches": [self._launch(number) for number in range(len(self._argument_lists))],
                "reference": "none",
                "check_sizes": [],
            }
        )

    def switch_to_nvcc(self, message: str) -> bool:
        """Returns whether a compiler's message shows that the source needs nvcc, which is then used."""
        needs_it = (
            self._language == "CUDA" and self.spec["compiler"] == "nvrtc" and '"compiler": "nvcc"' in message
        )
        if needs_it:
            note("NVRTC cannot compile this source, so nvcc does")
            self.spec["compiler"] = "nvcc"
        return needs_it
