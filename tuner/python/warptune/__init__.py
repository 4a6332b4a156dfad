"""Tunes CUDA kernels on the caller's own arrays, looks their best configurations up, and launches them."""

from warptune._answer import Answer, Array, Launch, Source
from warptune._kernel.errors import CompileError
from warptune._kernel.kernel import Kernel
from warptune._kernel.result import Candidate, Explanation, Result
from warptune._launch import Launcher, Part
from warptune._lookup import Database, lookup
from warptune._native import Error, Status, version
from warptune._request import Match

__all__ = [
    "Answer",
    "Array",
    "Candidate",
    "CompileError",
    "Database",
    "Error",
    "Explanation",
    "Kernel",
    "Launch",
    "Launcher",
    "Match",
    "Part",
    "Result",
    "Source",
    "Status",
    "lookup",
    "version",
]
