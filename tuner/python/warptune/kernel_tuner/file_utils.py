"""Reads T1 files, and writes results in the T4 format."""

import importlib.metadata
import json
import os
import platform
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from warptune._kernel.definition import Json, listed
from warptune.kernel_tuner.util import CompilationFailedConfig, InvalidConfig, NpEncoder, Params

_SCHEMA_VERSION = "1.0.0"
_DURATIONS = {
    "compilation": "compile_time",
    "benchmark": "benchmark_time",
    "framework": "framework_time",
    "search_algorithm": "strategy_time",
    "validation": "verification_time",
}


def get_input_file(filepath: Any, validate: bool = True) -> Json:
    """Returns a T1 file's contents. The engine validates them when it tunes, whatever `validate` is."""
    contents: Json = json.loads(Path(filepath).read_bytes())
    return contents


def _t4_result(result: Params, parameters: Collection[str], objectives: list[str]) -> Json:
    failure = result.get("__error__")
    invalidities: dict[type, str] = {CompilationFailedConfig: "compile", InvalidConfig: "constraints"}
    invalidity = invalidities.get(type(failure), "runtime")
    is_wrong = str.startswith(failure or "", "wrong_output")
    others = [
        name for name in result if name not in (*parameters, *_DURATIONS.values(), "timestamp", "times")
    ]
    return {key: result[key] for key in ("timestamp",) if key in result} | {
        "configuration": {name: result[name] for name in parameters},
        "times": {name: result.get(key, 0) for name, key in _DURATIONS.items()}
        | {"runtimes": result.get("times", [])},
        "invalidity": "correct" if failure is None else "correctness" if is_wrong else invalidity,
        "correctness": int(not is_wrong),
        "measurements": [
            {"name": name, "value": result[name], "unit": "ms" * name.startswith("time")} for name in others
        ],
        "objectives": objectives,
    }


def get_t4_results(results: Iterable[Params], tune_params: Collection[str], objective: Any = "time") -> Json:
    rows = [_t4_result(each, tune_params, listed(objective)) for each in results]
    return {"results": rows, "schema_version": _SCHEMA_VERSION, "metadata": {"timeunit": "milliseconds"}}


def get_t4_metadata() -> Json:
    """Describes the machine by what Python knows of it."""
    hardware = [{"id": platform.node(), "machine": platform.machine(), "processors": os.cpu_count()}]
    environment = {"device_query": {}, "requirements": [f"numpy=={importlib.metadata.version('numpy')}"]}
    metadata = {
        "operating_system": platform.system(),
        "hardware": {"hardware_description": hardware},
        "environment": environment,
    }
    return {"metadata": metadata, "schema_version": _SCHEMA_VERSION}


def _store(name: Any, contents: Json) -> None:
    path = Path(os.fspath(name).removesuffix(".json") + ".json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(contents, cls=NpEncoder), encoding="utf-8")


def store_output_file(
    output_filename: Any, results: Iterable[Params], tune_params: Collection[str], objective: Any = "time"
) -> None:
    _store(output_filename, get_t4_results(results, tune_params, objective))


def store_metadata_file(metadata_filename: Any) -> None:
    _store(metadata_filename, get_t4_metadata())
