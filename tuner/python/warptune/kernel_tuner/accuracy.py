"""Arguments that depend on a parameter, and the observer of a candidate's error."""

import contextlib
import importlib
import re
from collections import UserDict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from warptune.kernel_tuner.observers import OutputObserver
from warptune.kernel_tuner.util import Params

Metric = Callable[[Any, Any], Any]
_FLOAT_NAMES = {
    "half": "f2",
    "__half": "f2",
    "f16": "f2",
    "float": "f4",
    "f32": "f4",
    "double": "f8",
    "f64": "f8",
}


class Tunable(UserDict[Any, Any]):
    """An argument with an alternative for each value of `param_key`: a name, an expression or a function."""

    def __init__(self, param_key: Any, arrays: Mapping[Any, Any] | Sequence[Any]) -> None:
        super().__init__(arrays if isinstance(arrays, Mapping) else dict(enumerate(arrays)))
        self.param_key = param_key

    def key_for(self, params: Params) -> Any:
        key = self.param_key(params) if callable(self.param_key) else eval(self.param_key, dict(params))
        if key not in self.data:
            raise KeyError(
                f"{self.param_key} is {key!r}, but the argument has only: {', '.join(map(repr, self.data))}"
            )
        return key

    def select_for_configuration(self, params: Params) -> Any:
        return self.data[self.key_for(params)]

    __call__ = select_for_configuration


def _float_type(name: str) -> Any:
    if "bfloat16" in name or name == "bf16":
        return importlib.import_module("ml_dtypes").bfloat16
    return np.dtype(_FLOAT_NAMES.get(name, name))


class TunablePrecision(Tunable):
    """An array that is converted to the floating-point type that a parameter names."""

    def __init__(
        self, param_key: Any, array: Any, dtypes: Mapping[str, Any] | Sequence[str] | None = None
    ) -> None:
        if not isinstance(dtypes, Mapping):
            types = {name: _float_type(name) for name in dtypes or ("half", "float", "double")}
            with contextlib.suppress(ImportError):
                types |= {} if dtypes else {"bfloat16": _float_type("bfloat16")}
            dtypes = types
        value = array if isinstance(array, np.generic) else np.asarray(array)
        super().__init__(param_key, {name: value.astype(dtype) for name, dtype in dtypes.items()})


def error_metric_from_name(user_key: str, EPS: float = 1e-8) -> Metric:
    """Returns a function of the right values and a candidate's. `EPS` keeps it from dividing by zero."""

    def root_mean_square(errors: Any) -> Any:
        return np.sqrt(np.mean(errors**2))

    def relative(right: Any, found: Any) -> Any:
        return abs(right - found) / np.maximum(abs(right), EPS)

    def logarithmic(right: Any, found: Any) -> Any:
        return abs(np.log10(right + EPS) - np.log10(found + EPS))

    metrics: dict[tuple[str, ...], Metric] = {
        ("mse", "mean squared"): lambda right, found: np.mean((right - found) ** 2),
        ("rmse", "root mean squared"): lambda right, found: root_mean_square(right - found),
        ("nrmse", "normalized root mean squared"): lambda right, found: (
            root_mean_square(right - found) / root_mean_square(right)
        ),
        ("mae", "absolute", "mean absolute"): lambda right, found: np.mean(abs(right - found)),
        ("mre", "relative", "mean relative"): lambda right, found: np.mean(relative(right, found)),
        ("rmsre", "root mean squared relative"): lambda right, found: root_mean_square(
            relative(right, found)
        ),
        ("male", "mean absolute logarithmic"): lambda right, found: np.mean(logarithmic(right, found)),
        ("rmsle", "root mean squared logarithmic"): lambda right, found: root_mean_square(
            logarithmic(right, found)
        ),
        ("maximum", "maximum absolute"): lambda right, found: np.max(abs(right - found)),
        ("maximum relative",): lambda right, found: np.max(relative(right, found)),
    }
    synonyms = {
        "average": "mean",
        "avg": "mean",
        "square": "squared",
        "sq": "squared",
        "max": "maximum",
        "abs": "absolute",
        "rel": "relative",
        "log": "logarithmic",
    }
    name = " ".join(
        synonyms.get(word, word) for word in re.split(r"[\s_]+", user_key.lower().strip()) if word != "error"
    )
    for names, metric in metrics.items():
        if name in names:
            return lambda right, found: float(
                metric(np.ravel(right).astype(float), np.ravel(found).astype(float))
            )
    raise ValueError(
        f"there is no error metric '{user_key}'; there are: {', '.join(names[0] for names in metrics)}"
    )


class AccuracyObserver(OutputObserver):
    """Gives each result the largest error among its outputs, under `key`."""

    def __init__(self, metric: str | Metric | None = None, key: str = "error", *, atol: float = 1e-8) -> None:
        self.metric = metric if callable(metric) else error_metric_from_name(metric or "rmse", atol)
        self.key = key
        self.result: Any = None

    def process_output(self, answer: Any, output: Any) -> None:
        if answer is None:
            raise ValueError("an AccuracyObserver needs `answer`")
        self.result = max(
            self.metric(right, found)
            for right, found in zip(answer, output, strict=True)
            if right is not None
        )

    def get_results(self) -> Params:
        return {self.key: self.result}
