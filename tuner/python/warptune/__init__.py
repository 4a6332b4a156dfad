"""Asks warptune for a kernel's best configuration, and launches it on CuPy and PyTorch arrays."""

from warptune._answer import Answer, Array, Launch, Source
from warptune._launch import Launcher, Part
from warptune._lookup import Database, lookup
from warptune._native import Error, Status, version
from warptune._request import Match

__all__ = [
    "Answer",
    "Array",
    "Database",
    "Error",
    "Launch",
    "Launcher",
    "Match",
    "Part",
    "Source",
    "Status",
    "lookup",
    "version",
]
