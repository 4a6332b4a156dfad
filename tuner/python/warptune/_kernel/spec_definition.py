"""Reads the arguments of a kernel from its spec."""

import json
import os
from collections.abc import Sequence

from warptune._kernel.call import Call
from warptune._kernel.declaration import ELEMENT_TYPES, FP8_TYPES, Declaration
from warptune._kernel.definition import Definition, Json, listed, require_known
from warptune._native import text_from_tune_library
from warptune._request import c_text


def _declare(argument: Json, spec: Json, strided: Sequence[str]) -> Declaration:
    name, role, type_text = argument["name"], argument["role"], argument.get("type", "")
    known_types = {*ELEMENT_TYPES, *FP8_TYPES}
    label = type_text.removeprefix("{").removesuffix("}")
    has_label = label != type_text and set(spec.get("labels", {}).get(label, [""])) <= known_types
    extent = argument.get("value", argument.get("example_value", argument.get("count")))
    return Declaration(
        name,
        role,
        type_text if type_text in known_types else None,
        len(extent) if isinstance(extent, list) else 1,
        label=label if has_label else None,
        dimension=extent if str(extent) in spec.get("dimensions", {}) and role != "scratch" else None,
        is_optional=role in ("tensor_map", "texture")
        or "value" in argument
        or (role == "scratch" and "count" in argument),
        alignment=1 if "alignment" in argument else 16,
        is_strided=name in strided,
    )


class SpecDefinition(Definition):
    """`spec` is JSON text, an absolute path, or the name of a built-in kernel."""

    def __init__(self, spec: str, strided: Sequence[str] | bool) -> None:
        self._spec = spec
        keys = json.loads(text_from_tune_library("warptune_spec_json", c_text(spec)))
        by_name = {each["name"]: each for each in keys["arguments"]}
        strided = list(by_name) if strided is True else listed(strided or None)
        require_known("strided", strided, by_name)
        # With several launches there is no one signature, so the spec's order is the kernel's.
        is_single = len(keys["launches"]) == 1 and not keys.get("setup") and not keys.get("finish")
        passed = keys["launches"][0]["arguments"] if is_single else list(by_name)

        def taken_by(name: str) -> str:
            """A call passes a texture's array in its place."""
            return str(by_name[name]["of"]) if by_name[name]["role"] == "texture" else name

        structs = {
            name: {member.rpartition(".")[2]: taken_by(member) for member in each["fields"]}
            for name, each in by_name.items()
            if each["role"] == "struct"
        }
        members = set() if is_single else {name for each in structs.values() for name in each.values()}
        positional = [name for name in dict.fromkeys(map(taken_by, passed)) if name not in members]
        declarations = [
            _declare(by_name[name], keys, strided)
            for name in dict.fromkeys([*positional, *by_name])
            if name not in structs
        ]
        labels = {name: values[0] for name, values in keys.get("labels", {}).items()}
        super().__init__(keys, declarations, positional, structs, keys.get("dimensions", {}), labels)

    def spec_for(self, call: Call | None) -> str:
        return self._spec

    def exported_spec(self, call: Call | None) -> Json:
        if self._spec.lstrip().startswith("{"):
            spec: Json = json.loads(self._spec)
            return spec
        raise ValueError(
            f"{self.name} already has a spec, which the command and the libraries take as "
            f"{self._spec if os.path.isabs(self._spec) else repr(self._spec)}"
        )
