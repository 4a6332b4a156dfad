"""Builds a spec from a kernel's signature, the keywords of Kernel, and the arguments of a call."""

import json
import keyword
import math
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

from warptune._arrays import ArrayView
from warptune._kernel.call import Call
from warptune._kernel.declaration import ELEMENT_TYPES, FP8_TYPES, Declaration, element_bytes, is_integer
from warptune._kernel.definition import Definition, Json, json_text, listed, require_known
from warptune._kernel.rule import Rule
from warptune._kernel.signature import Signature

_GEOMETRY_COUNTS = {"grid": 3, "block": 3, "shared_bytes": 1}
_LAUNCH_LISTS = ("setup", "launches", "finish")
_TEXTURE_KEYS = {
    "shape",
    "pitch",
    "channels",
    "filter",
    "address",
    "normalized_coordinates",
    "normalized_values",
}


def _header_options(keys: Json, types: Sequence[str]) -> list[str]:
    """Returns options that include the headers of the narrow floats, where a template needs them."""
    file = Path(keys["folder"], keys["source"])
    source = keys["source_text"].encode() if "source_text" in keys else file.read_bytes()
    headers = {"f16": "cuda_fp16.h", "bf16": "cuda_bf16.h"} | dict.fromkeys(FP8_TYPES, "cuda_fp8.h")
    return [
        f"{{'--pre-include={header}' if '{element_type}' in [{', '.join(types)}] else ''}}"
        for element_type, header in headers.items()
        if types and header.encode() not in source
    ]


def _replace_functions(keys: Json) -> Rule | None:
    """Puts computed names in the place of the functions in `keys`. Returns their rule, if there are any."""
    rule = Rule()
    constraints = listed(keys.get("constraints"))
    keys["constraints"] = [each for each in constraints if not callable(each)]
    for function in filter(callable, constraints):
        rule.add_constraint(function)
    for launch in (each for part in _LAUNCH_LISTS for each in keys.get(part, [])):
        for key, count in _GEOMETRY_COUNTS.items():
            if callable(launch.get(key)):
                names = rule.add_geometry(key, launch[key], count)
                launch[key] = names if count > 1 else names[0]
    if rule.is_needed:
        keys["computed"] = rule.names
    if rule.names:
        keys["derived"] = {**keys.get("derived", {}), "python_functions": repr(rule.digest)}
    return rule if rule.is_needed else None


def _count_expression(array: ArrayView, size: Mapping[str, int]) -> str | int:
    """Guesses an array's length at other sizes from its shape. Where dimensions are equal, it is generous."""

    def extent_text(extent: int) -> str | None:
        names = [name for name, value in size.items() if value == extent and extent > 1]
        return None if not names else names[0] if len(names) == 1 else f"max({', '.join(names)})"

    if not array.is_dense:
        return array.elements
    extents = [*array.shape, array.item_bytes // element_bytes(array.element_type)]
    if len(size) > 1 and array.elements == math.prod(size.values()):
        return " * ".join(size)
    return " * ".join(extent_text(extent) or str(extent) for extent in extents if extent != 1) or 1


class SourceDefinition(Definition):
    """`keys` are a spec's keys. `arguments` among them maps a name to the keys that the call cannot tell."""

    def __init__(
        self,
        keys: Json,
        kernel_name: str | None,
        geometry: Json,
        roles: Mapping[str, Sequence[str]],
        strided: Sequence[str] | bool,
    ) -> None:
        signature = Signature(keys, kernel_name)
        parameters = signature.parameters
        pointers = [each["name"] for each in parameters if each["pointer"]]
        self._given: dict[str, Json] = {name: dict(each) for name, each in keys.pop("arguments", {}).items()}
        for role, names in roles.items():
            require_known(role, names, pointers)
            for name in names:
                self._given.setdefault(name, {})["role"] = role
        strided = pointers if strided is True else listed(strided or None)
        require_known("strided", strided, pointers)

        dimensions = self._dimensions(parameters, keys.pop("dimensions", None))
        own_names = {name for key in ("parameters", "derived", "labels") for name in keys.get(key, {})}
        kernel, types = signature.template_call(own_names | set(dimensions))
        templated = {each["name"] for each in signature.template}
        declarations = [self._declare(each, dimensions, types, templated, strided) for each in parameters]
        names = [each.name for each in declarations]
        declarations += [self._declare_extra(name) for name in self._given if name not in names]
        self._textures = {each.name for each in declarations if each.is_texture}

        for part in _LAUNCH_LISTS & keys.keys():
            keys[part] = [dict(each) for each in listed(keys[part])]
        if "launches" in keys and geometry:
            raise TypeError(f"give either `launches` or `{min(geometry)}`")
        if "launches" not in keys:
            if not signature.is_function and ("grid" not in geometry or "block" not in geometry):
                raise TypeError(f"{signature.name} needs a `grid` and a `block`")
            passed = [self._passed_as(name) for name in signature.positional]
            keys["launches"] = [
                {"function" if signature.is_function else "kernel": kernel, **geometry, "arguments": passed}
            ]
        keys.setdefault("name", signature.name.rpartition("::")[2])
        keys["options"] = listed(keys.get("options")) + _header_options(keys, types)
        rule = _replace_functions(keys)
        keys = json.loads(json_text(keys | {"arguments": list(self._given.values())}))
        labels = {name: listed(values)[0] for name, values in keys.get("labels", {}).items()}
        labels |= {each.label: "f32" for each in declarations if each.label}
        super().__init__(
            keys, declarations, signature.positional, signature.structs, dimensions, labels, rule
        )

    def _passed_as(self, name: str) -> str:
        """A texture's array has the parameter's name. The name after the last dot finds a struct's member."""
        return f"texture.{name}" if name in self._textures else name

    def _dimensions(self, parameters: Sequence[Json], chosen: Any) -> dict[str, int]:
        integers = [
            each["dimension"]
            for each in parameters
            if not each["pointer"] and each["components"] == 1 and each["type"] and is_integer(each["type"])
            if each["declared"] != "bool" and "value" not in self._given.get(each["name"], {})
            if not keyword.iskeyword(each["dimension"])
        ]
        if isinstance(chosen, Mapping):
            return dict(chosen)
        chosen = integers if chosen is None else listed(chosen)
        require_known("dimensions", chosen, (each["dimension"] for each in parameters if not each["pointer"]))
        return dict.fromkeys(chosen, 1)

    def _declare(
        self,
        parameter: Json,
        dimensions: Mapping[str, int],
        types: list[str],
        templated: set[str],
        strided: list[str],
    ) -> Declaration:
        name, declared, is_pointer = parameter["name"], parameter["declared"], parameter["pointer"]
        given = self._given.get(name, {})
        role = given.get("role", "scalar" if not is_pointer else "input" if parameter["const"] else "inout")
        if parameter["texture"]:
            label = None if "type" in given else f"{parameter['dimension']}_type"
            return Declaration(
                name, "input", label=label, is_strided=name in strided, is_texture=True, alignment=512
            )
        element_type = None if declared in templated else parameter["type"]
        label = declared if declared in types else None
        if label is None and is_pointer and element_type is None and "type" not in given:
            label = f"{parameter['dimension']}_type"
        return Declaration(
            name,
            role,
            element_type,
            parameter["components"],
            declared,
            label,
            is_template=declared in types,
            dimension=parameter["dimension"]
            if parameter["dimension"] in dimensions and not is_pointer
            else None,
            is_optional=role == "tensor_map" or "value" in given or (role == "scratch" and "count" in given),
            alignment=1 if "alignment" in given else 16,
            is_strided=name in strided,
        )

    def _declare_extra(self, name: str) -> Declaration:
        given = self._given[name]
        if "role" not in given and "value" not in given:
            raise TypeError(f"arguments: the kernel has no argument '{name}', and an added one needs a role")
        role = given.get("role", "scalar")
        is_optional = role in ("tensor_map", "texture", "scratch") or "value" in given
        return Declaration(name, role, is_optional=is_optional, alignment=1)

    def _constants(self, call: Call) -> dict[str, int]:
        """Returns the arguments that expressions use but that cannot be dimensions, such as a 0."""
        return {name: value for name, value in call.dimensions.items() if value < 1 and self.depends_on(name)}

    def size_of(self, call: Call) -> dict[str, int]:
        return {name: value for name, value in super().size_of(call).items() if value >= 1}

    def variant_of(self, call: Call) -> Hashable:
        return super().variant_of(call), tuple(self._constants(call).items())

    def _argument(self, declaration: Declaration, call: Call, size: Mapping[str, int]) -> Json:
        name, given = declaration.name, self._given.get(declaration.name, {})
        array, scalar = call.arrays.get(name), call.scalars.get(name)
        if declaration.is_array and array is None and not declaration.is_optional:
            return {"name": name, "type": "u64", "value": 0}  # This is a null pointer.
        argument: Json = {"name": name, "role": declaration.role}
        own_type = array.element_type if array else scalar.type if scalar else declaration.type
        if scalar is not None and scalar.number is None:
            return argument | {"example_bytes": list(scalar.data)}
        if declaration.role not in ("tensor_map", "texture"):
            argument["type"] = f"{{{declaration.label}}}" if declaration.label else own_type
        if array is not None and "count" not in given:
            argument["example_count"] = _count_expression(array, size)
        if scalar is not None and "value" not in given:
            number = scalar.number if abs(scalar.number or 0) < 2**63 else 0
            argument["example_value"] = declaration.dimension or number
        is_texture = declaration.is_texture
        return argument | {
            key: value for key, value in given.items() if not is_texture or key not in _TEXTURE_KEYS
        }

    def _texture(self, name: str, call: Call) -> Json:
        given = {key: value for key, value in self._given.get(name, {}).items() if key in _TEXTURE_KEYS}
        if "shape" not in given and name in call.arrays and len(call.arrays[name].shape) > 1:
            raise TypeError(
                f"the texture '{name}' needs its width and height, as in "
                f"arguments={{'{name}': {{'shape': ['width', 'height']}}}}; for tex1Dfetch, pass a flat array"
            )
        return {"name": self._passed_as(name), "role": "texture", "of": name, **given}

    def spec_for(self, call: Call | None) -> str:
        if call is None:
            raise ValueError(f"the spec of {self.name} depends on its arguments; call or tune it first")
        size = self.size_of(call)
        spec: Json = self.keys | {"dimensions": size}
        spec["derived"] = self._constants(call) | spec.get("derived", {})
        choices = {
            name: listed(spec.get("labels", {}).get(name, ELEMENT_TYPES + FP8_TYPES)) for name in call.labels
        }
        for name, value in call.labels.items():
            require_known(f"the label {name}", [value], choices[name])
        spec["labels"] = {
            name: list(dict.fromkeys([value, *choices[name]])) for name, value in call.labels.items()
        }
        spec["arguments"] = [self._argument(each, call, size) for each in self.declarations]
        spec["arguments"] += [self._texture(name, call) for name in sorted(self._textures)]
        spec["arguments"] += [
            {"name": name, "fields": [self._passed_as(member) for member in members.values()]}
            for name, members in self.structs.items()
        ]
        return json_text(spec)

    def exported_spec(self, call: Call | None) -> Json:
        if self.rule is not None:
            raise ValueError(
                f"a spec cannot hold the Python functions of {self.name}; "
                "write its grid, block, shared memory and constraints as expressions"
            )
        spec: Json = json.loads(self.spec_for(call))
        return {key: value for key, value in spec.items() if value not in ({}, []) or key == "check_sizes"}
