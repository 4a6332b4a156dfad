"""Tells a script's user what differs from Kernel Tuner."""

import sys
from typing import NoReturn


def note(text: str) -> None:
    """Notes go to standard error even with `quiet`, so that nothing is replaced in silence."""
    print(f"warptune: {text}", file=sys.stderr)


def refuse(what: str, why: str) -> NoReturn:
    raise NotImplementedError(f"warptune does not support {what}: {why}")
