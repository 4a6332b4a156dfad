"""The observer of a candidate's energy, and of the GPU's state."""

from collections.abc import Sequence
from typing import NoReturn

from warptune.kernel_tuner._notes import note, refuse
from warptune.kernel_tuner.observers import BenchmarkObserver
from warptune.kernel_tuner.util import Params

_STATES = {"core_freq": "core_mhz", "mem_freq": "memory_mhz", "temperature": "celsius"}
_ENERGIES = ("nvml_energy", "nvml_power")


class NVMLObserver(BenchmarkObserver):
    """Energy is in joules per launch, and power in watts. The GPU's state is read after the runs."""

    def __init__(
        self,
        observables: Sequence[str],
        device: object = None,
        save_all: bool = False,
        nvidia_smi_fallback: object = None,
        use_locked_clocks: bool = False,
        continuous_duration: float = 1,
    ) -> None:
        for name in observables:
            if name not in (*_STATES, *_ENERGIES):
                refuse(f"the observable {name}", f"it has {', '.join([*_ENERGIES, *_STATES])}")
        if save_all:
            refuse("`save_all`", "the GPU's state is read once per candidate")
        if device is not None or nvidia_smi_fallback or use_locked_clocks or continuous_duration != 1:
            note(
                "an NVMLObserver measures the GPU that is tuned on, for about a second, and changes no clocks"
            )
        self.observables = list(observables)
        self.needs_energy = True

    def get_results(self) -> Params:
        measured = self.dev.measured
        readings = {name: measured[key] for name, key in _STATES.items()}
        readings |= {
            "nvml_energy": measured["energy_j"],
            "nvml_power": measured["energy_j"] / measured["time_us"] * 1e6,
        }
        results = {name: readings[name] for name in self.observables}
        if results.keys() & _ENERGIES:
            # Kernel Tuner gives the state during the energy measurement under these names.
            results |= {f"pwr_{name}": results[name] for name in _STATES if name in results}
        return results


def get_nvml_gr_clocks(*_arguments: object, **_keywords: object) -> NoReturn:
    refuse("tuning clocks or the power limit", "it never changes a GPU's settings")


get_nvml_mem_clocks = get_nvml_pwr_limits = get_nvml_gr_clocks
