"""Kernel Tuner's cache file, which has one result per line."""

import gzip
import json
import os
from pathlib import Path
from typing import Any

from warptune._kernel.definition import Json
from warptune.kernel_tuner import util
from warptune.kernel_tuner.util import ErrorConfig, NpEncoder, Params

_FAILURES = {
    each.__name__: each
    for each in (util.InvalidConfig, util.CompilationFailedConfig, util.RuntimeFailedConfig)
}


def read_cache(path: Path) -> Json:
    """Reads a file that is whole, or that a run has left open. Failures get the current release's form."""
    data = path.read_bytes()
    try:
        data = gzip.decompress(data) if path.suffix == ".gz" else data
        text = data.decode(json.detect_encoding(data)).strip()
        try:
            contents: Json = json.loads(text)
        except ValueError:
            contents = json.loads(text.rstrip(",") + "}}")
        for result in contents["cache"].values():
            for key in ("time", "__error__"):
                if isinstance(result.get(key), str):
                    result["__error__"] = _FAILURES.get(result.pop(key), util.RuntimeFailedConfig)()
                    break
    except (ValueError, OSError, EOFError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is not a cache file of Kernel Tuner: {error}") from None
    return contents


def key_of(params: Params) -> str:
    return ",".join(map(str, params.values()))


def _entry_line(key: str, result: Params) -> str:
    named = {name: str(value) if isinstance(value, ErrorConfig) else value for name, value in result.items()}
    return f"\n{json.dumps(key)}: {json.dumps(named, cls=NpEncoder)}"


def _as_list(size: Any) -> list[Any]:
    plain = json.loads(json.dumps(size, cls=NpEncoder))
    return plain if isinstance(plain, list) else [plain]


class Cache:
    """`header` has the file's members before "cache". Without a path, the results are only kept in memory."""

    def __init__(self, path: str | os.PathLike[str] | None, header: Json) -> None:
        name = os.fspath(path) if path else ""
        self.path = Path(name if name.endswith((".json", ".json.gz")) else name + ".json") if name else None
        self.header = header
        self.results: dict[str, Params] = {}
        if self.path is not None and self.path.exists():
            stored = read_cache(self.path)
            self.results = stored.pop("cache")
            self._require_same(stored)
            self.header = stored | {key: value for key, value in header.items() if value is not None}

    def _require_same(self, stored: Json) -> None:
        for key in ("device_name", "kernel_name", "problem_size", "tune_params_keys"):
            own = self.header.get(key)
            if (
                own is not None
                and key in stored
                and _as_list(own) not in (_as_list(stored[key]), ["callable"])
            ):
                raise ValueError(
                    f"the cache {self.path} is for the {key} {stored[key]!r}, and this run has {own!r}"
                )

    def write(self, *, is_open: bool, to: Path | None = None) -> None:
        """Replaces the file. An open one ends with a comma, so that `add` can append to it."""
        path = to or self.path
        if path is None:
            return
        if path.suffix == ".gz":
            raise ValueError(f"results cannot be added to {path}; unpack it first")
        members = "".join(
            f"{json.dumps(key)}: {json.dumps(value, cls=NpEncoder)},\n" for key, value in self.header.items()
        )
        lines = ",".join(_entry_line(key, result) for key, result in self.results.items())
        draft = path.resolve().with_name(f".{path.name}.{os.getpid()}")
        draft.write_text(
            f'{{\n{members}"cache": {{{lines}' + ("," * bool(lines) if is_open else "}\n}"), encoding="utf-8"
        )
        draft.replace(path.resolve())

    def add(self, key: str, result: Params) -> None:
        self.results[key] = result
        if self.path is not None:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(_entry_line(key, result) + ",")
