"""Declares warptune's C headers for ctypes. Each library is loaded on first use."""

import ctypes
import enum
import functools
import os
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any


class Status(enum.IntEnum):
    """Why a call failed: the codes of warptune_status."""

    NO_ANSWER = 1
    UNKNOWN_KERNEL = 2
    INVALID_ARGUMENT = 3
    DB_MISSING = 4
    DB_LOCKED = 5
    DB_DAMAGED = 6
    DB_NEWER = 7
    IO_ERROR = 8
    OUT_OF_MEMORY = 9
    FAILED = 10
    CANCELLED = 11


class Error(Exception):
    """A failure in warptune, with its `status`."""

    def __init__(self, message: str, status: Status = Status.FAILED) -> None:
        super().__init__(message)
        self.status = status


class Request(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("kernel", c_char_p),
        ("size", c_char_p),
        ("dimensions", POINTER(c_int64)),
        ("dimension_count", c_size_t),
        ("gpu", c_char_p),
        ("where", c_char_p),
        ("fingerprint", c_char_p),
        ("driver", c_char_p),
        ("compiler", c_char_p),
        ("cache", c_char_p),
        ("objective", c_char_p),
        ("alignment", c_int64),
        ("arch", c_int32),
        ("accept", c_int32),
        ("max_distance", c_double),
    )


class Argument(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("data", c_void_p), ("type", c_char_p), ("count", c_int64))


class Data(ctypes.Structure):
    _fields_ = (
        ("arguments", POINTER(Argument)),
        ("argument_count", c_size_t),
        ("expected", POINTER(Argument)),
        ("expected_count", c_size_t),
        ("on_host", c_int),
    )


class Progress(ctypes.Structure):
    _fields_ = (("evaluated", c_int64), ("elapsed_s", c_double), ("left_s", c_double), ("best_us", c_double))


DataCallback = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(c_int64), c_size_t, POINTER(c_char_p), POINTER(Data))
ProgressCallback = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(Progress))
NoteCallback = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
ReleaseCallback = ctypes.CFUNCTYPE(None, c_void_p)
RuleCallback = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p, POINTER(c_int64), c_size_t)
SourceCallback = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_char_p)
OutputsCallback = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p, POINTER(Argument), c_size_t)
ResultCallback = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p, POINTER(c_double))


class Tuning(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("data", Data),
        ("context", c_void_p),
        ("reference", c_void_p),
        ("make_data", DataCallback),
        ("makes_expected", c_int),
        ("makes_other_sizes", c_int),
        ("progress", ProgressCallback),
        ("note", NoteCallback),
        ("rule", RuleCallback),
        ("budget_s", c_double),
        ("max_evals", c_int64),
        ("strategy", c_char_p),
        ("seed", c_uint64),
        ("timeout_s", c_double),
        ("device", c_int32),
        ("fresh", c_int),
        ("mean_loss", c_double),
        ("worst_loss", c_double),
        ("configs", c_int64),
        ("release_data", ReleaseCallback),
        ("counters", c_int),
        ("source", SourceCallback),
        ("outputs", OutputsCallback),
        ("judges_outputs", c_int),
        ("result", ResultCallback),
        ("samples", c_int32),
        ("energy", c_int),
        ("rule_accepts_all", c_int),
    )


SCALAR_COUNT = -2
ANY_DEVICE = -1


def installed_file(relative: str) -> Path:
    """Finds a file in the package, or else in the build folder that WARPTUNE_PREFIX names."""
    for prefix in (Path(__file__).parent, os.environ.get("WARPTUNE_PREFIX")):
        if prefix and (file := Path(prefix, relative)).exists():
            return file.absolute()
    raise Error(f"{relative} is not in this package; install it with pip, or set WARPTUNE_PREFIX to a build")


def _load(name: str, signatures: dict[str, tuple[Any, ...]]) -> ctypes.CDLL:
    library = ctypes.CDLL(str(installed_file(f"lib/{name}.so.1")))
    for function_name, (result, *arguments) in signatures.items():
        function = getattr(library, function_name)
        function.restype, function.argtypes = result, arguments
    return library


@functools.cache
def lookup_library() -> ctypes.CDLL:
    signatures: dict[str, tuple[Any, ...]] = {
        "warptune_version": (c_char_p,),
        "warptune_last_error": (c_char_p,),
        "warptune_open": (c_int, c_char_p, POINTER(c_void_p)),
        "warptune_close": (None, c_void_p),
        "warptune_refresh": (c_int, c_void_p, POINTER(c_int)),
        "warptune_parse_arch": (c_int, c_char_p, POINTER(c_int32)),
        "warptune_lookup": (c_int, c_void_p, POINTER(Request), POINTER(c_void_p)),
        "warptune_lookup_any_launch": (c_int, c_void_p, POINTER(Request), POINTER(c_void_p)),
        "warptune_answer_json": (c_char_p, c_void_p),
        "warptune_answer_free": (None, c_void_p),
    }
    return _load("libwarptune", signatures)


@functools.cache
def launch_library() -> ctypes.CDLL:
    dimensions, arguments = (POINTER(c_int64), c_size_t), (POINTER(Argument), c_size_t)
    signatures: dict[str, tuple[Any, ...]] = {
        "warptune_launch_last_error": (c_char_p,),
        "warptune_launcher_create": (c_int, c_char_p, POINTER(Request), POINTER(c_void_p)),
        "warptune_launcher_destroy": (None, c_void_p),
        "warptune_launcher_refresh": (c_int, c_void_p, POINTER(c_int)),
        "warptune_launcher_set_device": (c_int, c_void_p, c_int),
        "warptune_launcher_set_rule": (c_int, c_void_p, RuleCallback, c_void_p),
        "warptune_launcher_choose": (c_int, c_void_p, *dimensions),
        "warptune_array_device": (c_int, c_void_p, POINTER(c_int)),
        "warptune_stream_wait": (c_int, c_void_p, c_void_p, c_int),
        "warptune_stream_synchronize": (c_int, c_void_p, c_int),
        "warptune_stream_is_capturing": (c_int, c_void_p, POINTER(c_int)),
        "warptune_launch_parts": (c_int, c_void_p, c_uint, *dimensions, *arguments, c_void_p),
        "warptune_launcher_answer_json": (c_char_p, c_void_p),
    }
    return _load("libwarptune_launch", signatures)


@functools.cache
def tune_library() -> ctypes.CDLL:
    task, text = (POINTER(Request), POINTER(Tuning)), POINTER(c_char_p)
    signatures: dict[str, tuple[Any, ...]] = {
        "warptune_tune_last_error": (c_char_p,),
        "warptune_tune_free": (None, c_char_p),
        "warptune_tune": (c_int, c_char_p, *task, text),
        "warptune_verify": (c_int, *task, c_char_p, text),
        "warptune_spec_json": (c_int, c_char_p, text),
        "warptune_signature_json": (c_int, c_char_p, c_char_p, text),
    }
    return _load("libwarptune_tune", signatures)


def text_from_tune_library(function: str, *arguments: object) -> str:
    """Calls a function whose last argument receives a text, and returns that text."""
    library, text = tune_library(), c_char_p()
    try:
        check(getattr(library, function)(*arguments, text), library.warptune_tune_last_error)
        return (text.value or b"").decode()
    finally:
        library.warptune_tune_free(text)


def check(status: int, last_error: Callable[[], bytes]) -> None:
    if status != 0:
        raise Error(last_error().decode(errors="replace"), Status(status))


def version() -> str:
    """Returns the version of the library that the package carries."""
    return str(lookup_library().warptune_version().decode())
