"""Runs the `warptune` command, for what the libraries do not offer."""

import os
import subprocess
from collections.abc import Sequence

from warptune._native import Error, installed_file


def command_output(words: Sequence[str], error_type: type[Exception] = Error) -> str:
    """Returns what the command prints. If it fails, this raises `error_type` with its message."""
    command = [os.fspath(installed_file("bin/warptune")), *words]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise error_type(done.stderr.strip())
    return done.stdout
