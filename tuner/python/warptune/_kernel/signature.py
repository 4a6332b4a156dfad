"""Reads a kernel's signature from its source."""

import json
from collections.abc import Iterator

from warptune._kernel.definition import Json, json_text
from warptune._native import text_from_tune_library
from warptune._request import c_text

_SOURCE_KEYS = ("folder", "source", "source_text", "include_dirs", "options")


def _holds_memory(parameter: Json) -> bool:
    return bool(parameter["pointer"] or parameter["texture"]) or any(map(_holds_memory, parameter["members"]))


class Signature:
    """A struct that holds pointers or textures is taken apart, into parameters with names such as "p.x"."""

    def __init__(self, keys: Json, kernel_name: str | None) -> None:
        source = json_text({key: keys[key] for key in _SOURCE_KEYS if key in keys}).encode()
        described = json.loads(text_from_tune_library("warptune_signature_json", source, c_text(kernel_name)))
        self.name: str = described["name"]
        self.is_function: bool = described["function"]
        self.template: list[Json] = described["template"]
        self.positional = [each["name"] or f"argument{i}" for i, each in enumerate(described["parameters"])]
        self.structs: dict[str, dict[str, str]] = {}
        self.parameters = [
            part
            for name, each in zip(self.positional, described["parameters"], strict=True)
            for part in self._parts(name, each)
        ]
        # In expressions, a member has its own name, unless another parameter has that too.
        own_names = [each["name"].rpartition(".")[2] for each in self.parameters]
        for each, name in zip(self.parameters, own_names, strict=True):
            each["dimension"] = name if own_names.count(name) == 1 else each["name"].replace(".", "_")

    def _parts(self, name: str, parameter: Json) -> Iterator[Json]:
        if parameter["pointer"] or not any(map(_holds_memory, parameter["members"])):
            yield parameter | {"name": name}
            return
        self.structs[name] = {each["name"]: f"{name}.{each['name']}" for each in parameter["members"]}
        for each in parameter["members"]:
            yield from self._parts(f"{name}.{each['name']}", each)

    def template_call(self, own_names: set[str]) -> tuple[str, list[str]]:
        """Returns the kernel's name with its template arguments, and the types that the call decides."""
        used_types = {each["declared"] for each in self.parameters}
        arguments, types, required = [], [], 0
        for each in self.template:
            name = each["name"]
            if name in own_names:
                arguments.append(f"{{{name}}}")
            elif name in used_types:
                arguments.append(f"{{ctype({name})}}")
                types.append(name)
            elif each["default"]:
                arguments.append(each["default"].replace("{", "{{").replace("}", "}}"))
                continue
            else:
                raise TypeError(
                    f"no argument decides the template parameter {name} of {self.name}; "
                    "give it values in `parameters`, or an expression in `derived`"
                )
            required = len(arguments)
        brackets = f"<{', '.join(arguments[:required])}>" if self.template else ""
        return self.name + brackets, types
