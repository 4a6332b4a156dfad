"""The observer of a candidate's registers."""

from warptune.kernel_tuner.observers import BenchmarkObserver
from warptune.kernel_tuner.util import Params


class RegisterObserver(BenchmarkObserver):
    """Gives each result `num_regs`, the registers per thread."""

    def get_results(self) -> Params:
        return {"num_regs": self.dev.num_regs}
