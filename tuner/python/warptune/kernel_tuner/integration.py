"""Keeps the best results of several runs in one file, for PythonKernel."""

import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NoReturn

from warptune._kernel.definition import Json, listed
from warptune.kernel_tuner._notes import refuse
from warptune.kernel_tuner._results import higher_is_better
from warptune.kernel_tuner.util import NpEncoder, Params, get_best_config, get_kernel_string


def _device_key(name: str) -> str:
    return re.sub("[ -]", "_", name.strip())


def _size_key(problem_size: Any) -> str:
    return "x".join(map(str, listed(problem_size)))


class TuneResults:
    """The contents of a file that store_results has written."""

    def __init__(self, results_filename: Any) -> None:
        self._contents = json.loads(Path(results_filename).read_bytes())

    def get_best_config(self, gpu_name: str = "default", problem_size: Any = None) -> Params:
        """Returns the best configuration for that GPU and size, or else for the GPU, or else of all."""
        rows = self._contents["data"]
        for key, wanted in (
            ("device_name", _device_key(gpu_name)),
            ("problem_size", _size_key(problem_size)),
        ):
            rows = [each for each in rows if each[key] == wanted] or rows
        best: Params = get_best_config(
            rows, self._contents["objective"], self._contents["objective_higher_is_better"]
        )["tunable_parameters"]
        return best


def store_results(
    results_filename: Any,
    kernel_name: str,
    kernel_string: Any,
    tune_params: Collection[str],
    problem_size: Any,
    results: Iterable[Params],
    env: Json,
    top: float = 3,
    objective: str | None = None,
    objective_higher_is_better: bool | None = None,
) -> None:
    """Stores the results within `top` percent of the best, in place of the file's for this GPU and size."""
    objective = objective or "time"
    is_gain = higher_is_better(objective, objective_higher_is_better)
    passed = [each for each in results if "__error__" not in each]
    best = get_best_config(passed, objective, is_gain)[objective]
    place = {"device_name": _device_key(env["device_name"]), "problem_size": _size_key(problem_size)}
    rows = [
        place | {"tunable_parameters": {name: each[name] for name in tune_params}, objective: each[objective]}
        for each in passed
        if abs(each[objective] - best) <= abs(best) * top / 100
    ]
    contents = {
        "version_number": "1.0",
        "kernel_name": kernel_name,
        "kernel_string": "" if callable(kernel_string) else get_kernel_string(kernel_string),
        "objective": objective,
        "objective_higher_is_better": is_gain,
        "tunable_parameters": list(tune_params),
    }
    path = Path(results_filename)
    earlier: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else contents | {"data": []}
    for key in ("kernel_name", "objective", "tunable_parameters"):
        if earlier.get(key) != contents[key]:
            raise ValueError(f"{path} has results for the {key} {earlier.get(key)!r}")
    kept = [each for each in earlier["data"] if not place.items() <= each.items()]
    path.write_text(json.dumps(contents | {"data": kept + rows}, cls=NpEncoder, indent=1), encoding="utf-8")


def create_device_targets(*_arguments: object, **_keywords: object) -> NoReturn:
    refuse("create_device_targets", "`warptune export --format header` writes a header of the stored winners")
