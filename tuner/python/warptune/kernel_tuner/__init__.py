"""Kernel Tuner's interface, on warptune's engine. docs/kernel-tuner.md says what differs.

`interface` checks a script's keywords, and turns them into a `Problem`: a spec with its source, its geometry
and its `Arguments`. A `Session` makes one call of the tuning library. It passes each result on to `Results`,
which gives it Kernel Tuner's form and writes it to the `Cache`. The modules without an underscore are those
that scripts import.
"""

from warptune.kernel_tuner import file_utils, util
from warptune.kernel_tuner._t1 import tune_kernel_T1
from warptune.kernel_tuner.integration import create_device_targets, store_results
from warptune.kernel_tuner.interface import run_kernel, tune_cache, tune_kernel

__version__ = "1.5.0"
"""The release of Kernel Tuner whose interface this is."""

__all__ = [
    "create_device_targets",
    "file_utils",
    "run_kernel",
    "store_results",
    "tune_cache",
    "tune_kernel",
    "tune_kernel_T1",
    "util",
]
