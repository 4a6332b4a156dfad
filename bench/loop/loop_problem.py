"""Defines the transpose that the benchmarks in this folder share, and tunes it with warptune."""

import itertools
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
WARPTUNE = os.environ.get("WARPTUNE", str(HERE.parents[1] / "build/bin/warptune"))
SPEC: dict[str, Any] = json.loads((HERE / "spec.json").read_text())
SOURCE = (HERE / "transpose.cu").read_text()
PARAMETERS: dict[str, list[int]] = {
    name: entry["values"] if isinstance(entry, dict) else entry for name, entry in SPEC["parameters"].items()
}
# The constraints on the size are left out, because every size used here is a multiple of every vector width.
CONSTRAINTS: list[str] = [text for text in SPEC["constraints"] if "rows" not in text]

Config = dict[str, int]


def configs() -> list[Config]:
    every = (dict(zip(PARAMETERS, values, strict=True)) for values in itertools.product(*PARAMETERS.values()))
    return [config for config in every if all(eval(text, {}, config) for text in CONSTRAINTS)]


def timed_json(command: list[str], environment: dict[str, str]) -> tuple[float, Any]:
    """Runs a command, and returns its wall time and the JSON that it printed."""
    start = time.perf_counter()
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    wall_s = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr}")
    return wall_s, json.loads(done.stdout)


def tune_spec(spec: str, size: str, compile_cache: str, seed: int) -> tuple[float, dict[str, Any]]:
    """Tunes exhaustively with an empty database, and returns the wall time and the result."""
    with tempfile.TemporaryDirectory() as folder:
        command = [WARPTUNE, "tune", str(HERE / spec), "--size", size, "--seed", str(seed)]
        command += ["--strategy", "exhaustive", "--db", f"{folder}/results.db", "--json"]
        wall_s, printed = timed_json(
            command, {"WARPTUNE_CACHE_DIR": compile_cache, "CUDA_CACHE_DISABLE": "1"}
        )
    return wall_s, printed["results"][0]


def tune(side: int, compile_cache: str, seed: int = 0) -> tuple[float, dict[str, Any]]:
    """Tunes the transpose, and checks that every candidate passed."""
    wall_s, result = tune_spec("spec.json", f"{side}x{side}", compile_cache, seed)
    if result["failed"] or result["evaluated"] != len(configs()) or "unverified" in result["caveats"]:
        raise SystemExit(f"not every candidate was verified: {result}")
    return wall_s, result
