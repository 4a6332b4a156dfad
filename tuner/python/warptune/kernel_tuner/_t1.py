"""tune_kernel_T1, for which the engine reads the file itself."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from warptune import _native
from warptune._kernel.definition import Json
from warptune.kernel_tuner import file_utils
from warptune.kernel_tuner._results import Results
from warptune.kernel_tuner._run import device_finder, open_cache, ordinal, run_search
from warptune.kernel_tuner._search import Outcome, choose_search, measure
from warptune.kernel_tuner._session import Session
from warptune.kernel_tuner._space import Space


def tune_kernel_T1(
    input_filepath: Any,
    cache_filepath: Any = None,
    objective: str = "time",
    objective_higher_is_better: bool = False,
    simulation_mode: bool = False,
    output_T4: bool = True,
    iterations: int = 7,
    device: int | str | None = None,
    strategy: str | None = None,
    strategy_options: Mapping[str, Any] | None = None,
) -> tuple[Any, Any]:
    """Returns the metadata and the results as T4, or without `output_T4` what tune_kernel returns."""
    path = Path(input_filepath).resolve()
    spec: Json = json.loads(_native.text_from_tune_library("warptune_spec_json", os.fsencode(path)))
    file = file_utils.get_input_file(path)
    kernel = file["KernelSpecification"]
    parameters = [each["Name"] for each in file["ConfigurationSpace"]["TuningParameters"]]
    space = Space(
        {name: spec["parameters"][name]["values"] for name in parameters},
        [
            each["Expression"]
            for each in file["ConfigurationSpace"].get("Conditions", [])
            if "BenchmarkConfig" not in file
        ],
    )
    limits = {
        "max_fevals": spec.get("search", {}).get("max_evals"),
        "time_limit": spec.get("search", {}).get("budget_s"),
    }
    options = {name: value for name, value in limits.items() if value} | dict(strategy_options or {})
    search = choose_search(
        strategy or file.get("Search", {}).get("Name"), options, None, lambda: sum(1 for _ in space)
    )
    goals = {objective: objective_higher_is_better}
    find_device = None if simulation_mode else device_finder(device or 0)
    cache = cache_filepath or kernel.get("SimulationInput")
    results = Results(
        open_cache(cache, kernel["KernelName"], kernel.get("ProblemSize"), space, goals, find_device), goals
    )

    def on_gpu() -> Outcome:
        session = Session(
            path, space, lambda _params: [], ordinal(device or 0, find_device), on_result=results.add
        )
        default = {name: spec["parameters"][name]["default"] for name in parameters}
        return measure(search, results, session, default, samples=iterations)

    tried, env = run_search(search, results, space, find_device, on_gpu, {"iterations": iterations})
    return (
        (file_utils.get_t4_metadata(), file_utils.get_t4_results(tried, space.values, objective))
        if output_T4
        else (tried, env)
    )
