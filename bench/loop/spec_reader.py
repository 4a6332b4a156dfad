"""Reads as much of a spec with one launch as another tuner needs to search the same space."""

import json
from pathlib import Path
from typing import Any

import numpy as np

Config = dict[str, Any]
BUILT_IN_NAMES = {"ceil_div": lambda a, b: -(-a // b), "gpu_shared_bytes": 227 * 1024}
DTYPES = {"f32": np.float32, "i32": np.int32, "u32": np.uint32}


class Spec:
    """The spec's expressions are evaluated as Python, which they are a subset of."""

    def __init__(self, folder: Path) -> None:
        self.keys = json.loads((folder / "spec.json").read_text())
        self.source = (folder / self.keys["source"]).read_text()
        (self.launch,) = self.keys["launches"]
        self.parameters = {
            name: entry if isinstance(entry, dict) else {"values": entry}
            for name, entry in self.keys["parameters"].items()
        }
        self.default = {
            name: each.get("default", each["values"][0]) for name, each in self.parameters.items()
        }

    def scope(self, config: Config) -> dict[str, Any]:
        scope = BUILT_IN_NAMES | self.keys["dimensions"] | dict(config)
        for name, expression in self.keys["derived"].items():
            scope[name] = eval(str(expression), {}, scope)
        return scope

    def value(self, expression: object, config: Config) -> Any:
        return eval(str(expression), {}, self.scope(config))

    def extent(self, key: str, config: Config) -> tuple[int, ...]:
        """Returns the three sides of the launch's grid or block."""
        sides = self.launch[key] if isinstance(self.launch[key], list) else [self.launch[key]]
        return tuple(self.value(side, config) for side in [*sides, 1, 1][:3])

    def is_legal(self, config: Config) -> bool:
        scope = self.scope(config)
        return all(eval(text, {}, scope) for text in self.keys["constraints"]) and all(
            eval(each.get("when", "True"), {}, scope) or config[name] == self.default[name]
            for name, each in self.parameters.items()
        )

    def source_for(self, config: Config) -> str:
        macros = {name: name for name in self.parameters} | self.keys.get("defines", {})
        lines = [f"#define {name} {int(self.value(text, config))}\n" for name, text in macros.items()]
        return "".join(lines) + self.source

    def options_for(self, config: Config) -> list[str]:
        options = (self.value(f'f"{text}"', config) for text in self.keys.get("options", []))
        return [option for option in options if option]

    def arguments(self) -> dict[str, Any]:
        """Returns the scalars, and arrays of random numbers."""
        random = np.random.default_rng(0)
        made = {}
        for each in self.keys["arguments"]:
            dtype = DTYPES[each["type"]]
            if "count" in each:
                scale = 2**32 if dtype is np.uint32 else 1
                made[each["name"]] = (scale * random.random(self.value(each["count"], self.default))).astype(
                    dtype
                )
            else:
                made[each["name"]] = dtype(self.value(each["value"], self.default))
        return made
