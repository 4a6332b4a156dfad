"""The code that Kernel Tuner would compile for each configuration."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from warptune._kernel.definition import Json, listed
from warptune.kernel_tuner._notes import refuse
from warptune.kernel_tuner.util import (
    Params,
    get_kernel_string,
    looks_like_a_filename,
    replace_param_occurrences,
)

HOST_ENTRY = "warptune_host_entry"
_LANGUAGES = ("CUDA", "NVCUDA", "CUPY", "PYCUDA", "C")

# A C function takes arrays in the host's memory, and the engine has them on the GPU.
_HOST_WRAPPER = """
#include <cuda_runtime_api.h>
#include <cstdlib>
struct warptune_host_array {{
  void* device;
  size_t bytes;
  void* host;
  warptune_host_array(void* from, size_t length)
      : device(from), bytes(length), host(aligned_alloc(4096, (length | 4095) + 1)) {{
    cudaMemcpy(host, device, bytes, cudaMemcpyDefault);
  }}
  ~warptune_host_array() {{
    cudaMemcpy(device, host, bytes, cudaMemcpyDefault);
    free(host);
  }}
  template <class warptune_item>
  operator warptune_item*() const {{ return static_cast<warptune_item*>(host); }}
}};
float {entry}({parameters}void*) {{ return {function}({arguments}); }}
"""
_C_TYPES = {"f32": "float", "f64": "double"}


class Source:
    """Of several files, the first has the kernel, and those that it includes see its macros."""

    def __init__(self, kernel_source: Any, lang: str | None, defines: Mapping[str, Any] | None) -> None:
        self._main, *others = (
            listed(kernel_source) if isinstance(kernel_source, list | tuple) else [kernel_source]
        )
        if not all(map(looks_like_a_filename, others)):
            raise ValueError("every source after the first must be the name of a file")
        self._text = None if callable(self._main) else get_kernel_string(self._main)
        self._defines = defines
        self._lang = lang.upper() if lang else None
        self.folders = [
            Path(each).resolve().parent for each in (self._main, *others) if looks_like_a_filename(each)
        ]
        if self._lang not in (None, *_LANGUAGES):
            refuse(f'lang="{lang}"', "it runs CUDA kernels, and host functions in C or C++")

    def plain_text(self, params: Params) -> str:
        return get_kernel_string(self._main, dict(params)) if self._text is None else self._text

    def language(self, params: Params) -> str:
        text = self.plain_text(params)
        if self._lang is None and "__global__" not in text and "__kernel" in text:
            refuse("OpenCL", "it runs CUDA kernels, and host functions in C or C++")
        return self._lang or ("CUDA" if "__global__" in text else "C")

    def text(self, params: Params, geometry: Params) -> str:
        """`geometry` has the sizes of the grid and the block, under the names of their macros."""
        text, lines = self.plain_text(params), []
        macros = geometry | params | {"kernel_tuner": 1} if self._defines is None else self._defines
        for name, rule in macros.items():
            if not name.isidentifier():
                raise ValueError(f"'{name}' cannot be the name of a macro")
            value = str(rule(params) if callable(rule) else rule)
            value = replace_param_occurrences(value, params) if isinstance(rule, str) else value
            if "loop_unroll_factor" not in name or self._lang == "C":
                lines.append(f"#define {name} " + value.replace("\n", "\\\n"))
            elif value != "0":
                lines.append(f"constexpr int {name} = {value};")  # A pragma does not expand macros.
            else:
                text = re.sub(rf"#[ \t]*pragma\s+unroll\s+{name}\b", "", text)
        return "\n".join([*lines, "#line 1", text])


def host_wrapper(function: str, arguments: Sequence[Json]) -> str:
    """Returns a host function for the engine, which calls the script's with copies of the arrays."""
    parameters, passed = [], []
    for argument in arguments:
        name, element_type = argument["name"], argument.get("type")
        if "role" in argument:
            size = argument["example_count"] * int(re.sub(r"\D", "", argument["type"])) // 8
            parameters.append(f"void* {name}, ")
            passed.append(f"warptune_host_array({name}, {size})")
        elif element_type in _C_TYPES or str(element_type).startswith(("i", "u")):
            c_type = (
                _C_TYPES.get(argument["type"])
                or f"__{'U' * (argument['type'][0] == 'u')}INT{argument['type'][1:]}_TYPE__"
            )
            parameters.append(f"{c_type} {name}, ")
            passed.append(name)
        else:
            refuse(f'the type of {name} with lang="C"', "a scalar must be an integer, a float or a double")
    return _HOST_WRAPPER.format(
        entry=HOST_ENTRY, parameters="".join(parameters), function=function, arguments=", ".join(passed)
    )
