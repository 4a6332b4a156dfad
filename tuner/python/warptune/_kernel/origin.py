"""Tells whether a Kernel was given a source file, source text or a spec, and where its files are."""

import os
from collections.abc import Mapping
from pathlib import Path

from warptune._kernel.definition import Json, json_text
from warptune._request import PathLike

Origin = PathLike | Mapping[str, object]


def _existing(path: Path, program_folder: Path) -> Path:
    """Looks in the working folder, and then beside the calling program."""
    return (
        path if path.exists() or not (program_folder / path).exists() else program_folder / path
    ).absolute()


def read_origin(origin: Origin, program_folder: Path) -> str | Json:
    """Returns a spec as the library takes it, or else the keys of a spec that give its source."""
    if isinstance(origin, Mapping):
        return json_text({"folder": Path.cwd(), **origin})
    if isinstance(origin, str) and origin.lstrip().startswith("{"):
        return origin
    if isinstance(origin, str) and ("\n" in origin or "__global__" in origin or "cudaStream_t" in origin):
        return {"folder": os.getcwd(), "source": "kernel.cu", "source_text": origin}
    path = _existing(Path(origin), program_folder)
    if isinstance(origin, str) and origin.isidentifier() and not path.is_file():
        return origin if not (path / "spec.json").exists() else os.fspath(path)
    if path.is_dir() or path.suffix.lower() in (".json", ".gz"):
        return os.fspath(path)
    return {"folder": os.fspath(path.parent), "source": path.name}
