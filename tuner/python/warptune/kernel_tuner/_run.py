"""The steps around a search that tune_kernel and tune_kernel_T1 share."""

import functools
import re
import shutil
import subprocess
from collections.abc import Callable, Mapping
from typing import Any

from warptune._kernel.definition import Json
from warptune.kernel_tuner._cache import Cache
from warptune.kernel_tuner._notes import note
from warptune.kernel_tuner._results import DURATIONS, Results
from warptune.kernel_tuner._search import Outcome, Search, run_command, simulate
from warptune.kernel_tuner._space import Space
from warptune.kernel_tuner.util import Params


def device_finder(device: int | str) -> Callable[[], Json]:
    """The GPU is looked up only when that is needed, because it starts the driver once more."""

    @functools.cache
    def find() -> Json:
        devices: list[Json] = run_command("devices")["devices"]
        for each in devices:
            if device in (each["device"], each["name"]):
                return each
        raise ValueError(
            f"there is no device {device!r}; there are: {', '.join(each['name'] for each in devices)}"
        )

    return find


def compiler_versions() -> Json:
    """Returns what `env` says about the compilers of a C function."""
    versions = {}
    for key, program in (("CC Version", "g++"), ("NVCC Version", "nvcc")):
        printed = subprocess.getoutput(f"{program} --version") if shutil.which(program) else ""
        if found := re.search(r"\d+\.\d+\.\d+", printed):
            versions[key] = found[0]
    return versions


def run_search(
    search: Search,
    results: Results,
    space: Space,
    find_device: Callable[[], Json] | None,
    on_gpu: Callable[[], Outcome],
    env: Json,
) -> tuple[list[Params], Json]:
    """Without a device, the search is simulated. It adds to `env`."""
    outcome = on_gpu() if find_device else Outcome(simulate(search, results, space))
    tried = outcome.tried
    if find_device is None:
        env |= {"device_name": results.cache.header.get("device_name"), "simulation": True}
        env["simulated_time"] = sum(each.get(name, 0) for each in tried for name in DURATIONS[:3])
    else:
        gpu = outcome.gpu or find_device()
        env |= {
            "device_name": gpu["name"],
            "compute_capability": gpu["arch"].removeprefix("sm_"),
            "device_properties": gpu,
        }
        env |= {key: gpu[key] for key in ("uuid", "cuda_version", "pci_bus_id")}
        if gpu["emulated"]:
            note("these times are emulated, and were not measured on a GPU")
    if tried:
        env["best_config"] = results.best(tried, outcome.winner)
    else:
        results.print("no results to report")
    return tried, env | results.totals(tried)


def open_cache(
    path: Any,
    name: str,
    size: Any,
    space: Space,
    objectives: Mapping[str, bool],
    find_device: Callable[[], Json] | None,
) -> Cache:
    header = {
        "device_name": find_device()["name"] if path and find_device else None,
        "kernel_name": name,
        "problem_size": "callable" if callable(size) else size,
        "tune_params_keys": list(space.values),
        "tune_params": space.values,
        "objective": list(objectives),
    }
    return Cache(path, header)


def ordinal(device: int | str, find_device: Callable[[], Json] | None) -> int:
    return find_device()["device"] if isinstance(device, str) and find_device else int(device)
