"""The exceptions that are particular to a Kernel."""

import re

from warptune._native import Error, Status

_COMPILER_MESSAGE = re.compile(r"([^\s:()]+)\((\d+)\): (?:catastrophic )?error")


class CompileError(Error):
    """The kernel does not compile. `filename` and `lineno` give the place of the first error."""

    def __init__(self, message: str, filename: str = "", lineno: int = 0) -> None:
        super().__init__(message, Status.INVALID_ARGUMENT)
        self.filename = filename
        self.lineno = lineno


def most_specific(error: Error) -> Error:
    """Returns a CompileError if the error quotes the compiler, and otherwise the error itself."""
    place = _COMPILER_MESSAGE.search(str(error))
    return CompileError(str(error), place[1], int(place[2])) if place else error
