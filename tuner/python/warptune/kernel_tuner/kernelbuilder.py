"""Calls one configuration of a kernel like a function."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from warptune.kernel_tuner._run import device_finder
from warptune.kernel_tuner.integration import TuneResults
from warptune.kernel_tuner.interface import run_kernel
from warptune.kernel_tuner.util import Params


class PythonKernel:
    """Each call is a run_kernel, which starts a process. For quick calls, use warptune.Kernel."""

    def __init__(
        self,
        kernel_name: str,
        kernel_string: Any,
        problem_size: Any,
        arguments: Sequence[Any],
        params: Params | None = None,
        inputs: Sequence[bool] | None = None,
        outputs: Sequence[bool] | None = None,
        device: int = 0,
        platform: int = 0,
        block_size_names: Sequence[str] | None = None,
        grid_div_x: Any = None,
        grid_div_y: Any = None,
        grid_div_z: Any = None,
        verbose: bool = True,
        lang: str | None = None,
        results_file: Any = None,
    ) -> None:
        self.params = dict(params or {})
        if results_file:
            self.params |= TuneResults(results_file).get_best_config(
                device_finder(device)()["name"], problem_size
            )
        self.inputs = inputs or [True] * len(arguments)
        self.outputs = outputs or [True] * len(arguments)
        self._state = list(arguments)
        self._run: Callable[[Sequence[Any]], list[Any]] = lambda values: run_kernel(
            kernel_name,
            kernel_string,
            problem_size,
            values,
            self.params,
            grid_div_x,
            grid_div_y,
            grid_div_z,
            lang,
            device,
            platform,
            block_size_names=block_size_names,
        )

    def run_kernel(self, args: Sequence[Any]) -> list[Any]:
        """Returns the NumPy arrays that are outputs. One that is no input keeps what the last call left."""
        self._state = self._run(
            [
                new if is_input else old
                for new, old, is_input in zip(args, self._state, self.inputs, strict=True)
            ]
        )
        return [
            after.copy()
            for after, given, is_output in zip(self._state, args, self.outputs, strict=True)
            if is_output and isinstance(given, np.ndarray)
        ]

    def __call__(self, *args: Any) -> list[Any]:
        return self.run_kernel(args)
