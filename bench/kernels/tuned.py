"""Gives the scripts in this folder access to the checkout's `warptune` command and Python package."""

import functools
import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tuner/python"))

from warptune import Launcher, Part

DTYPES = {"u8": "uint8", "u32": "uint32", "f16": "float16", "f32": "float32", "f64": "float64"}


@dataclass(frozen=True)
class Query:
    kernel: str
    size: str
    where: str = ""

    def flags(self) -> list[str]:
        return [self.kernel, "--size", self.size, *(["--where", self.where] if self.where else [])]


class Warptune:
    def __init__(self, build: Path, database: Path) -> None:
        self.build, self.database = build.resolve(), database.resolve()
        self._gpu_flags: list[str] = []
        os.environ["WARPTUNE_PREFIX"] = str(self.build)

    def run(self, *arguments: str) -> Any:
        command = [str(self.build / "bin/warptune"), *arguments, "--json", "--db", str(self.database)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
        return json.loads(done.stdout)

    def best(self, query: Query, accept: str = "exact") -> Any:
        # With the GPU's name, later commands need not start the driver.
        answer = self.run("best", *query.flags(), "--accept", accept, *self._gpu_flags)
        self._gpu_flags = ["--gpu", answer["gpu"]]
        return answer

    def start(self, answer: Any, arrays: Mapping[str, object]) -> Callable[[], None]:
        """Runs the answer's configuration with its setup and finish. Returns a function that runs the job."""
        launcher = Launcher(answer["kernel"], answer["size"], db=self.database, where=answer["config"])
        launcher.launch((), arrays, parts=Part.ALL)
        return functools.partial(launcher.launch, (), arrays)


def as_pins(config: dict[str, Any]) -> str:
    return ",".join(f"{name}={value}" for name, value in config.items())
