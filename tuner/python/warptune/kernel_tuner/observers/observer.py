"""The base classes of observers."""

import abc
from collections.abc import Iterable
from typing import Any

from warptune.kernel_tuner._notes import refuse
from warptune.kernel_tuner.util import Params

_LAUNCH_HOOKS = ("before_start", "after_start", "during", "after_finish")


class BenchmarkObserver(abc.ABC):
    """`get_results` is called once for each candidate that has passed."""

    needs_energy = False

    def register_device(self, dev: Any) -> None:
        """`dev.num_regs` is the number of the candidate's registers."""
        self.dev = dev

    def register_configuration(self, params: Params) -> None:
        self.params = params

    @abc.abstractmethod
    def get_results(self) -> Params:
        """Returns the entries to add."""


class OutputObserver(BenchmarkObserver):
    """An observer that sees each candidate's outputs."""

    @abc.abstractmethod
    def process_output(self, answer: Any, output: Any) -> None:
        """Gets the answer and the outputs, each as a list with an item per argument."""


def require_supported(observers: Iterable[object]) -> None:
    for observer in observers:
        hooks = [name for name in _LAUNCH_HOOKS if hasattr(observer, name)]
        if hooks or not isinstance(observer, BenchmarkObserver):
            cause = (
                f"its {hooks[0]} cannot run at each launch, as candidates run in another process"
                if hooks
                else "it is no BenchmarkObserver"
            )
            refuse(f"the observer {type(observer).__name__}", cause)
