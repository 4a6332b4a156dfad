"""Checks a candidate's outputs in Python, where comparing them with an answer on the GPU is not enough."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from warptune.kernel_tuner._arguments import Arguments, on_host
from warptune.kernel_tuner._cache import key_of
from warptune.kernel_tuner._results import Results
from warptune.kernel_tuner.accuracy import Tunable
from warptune.kernel_tuner.observers import OutputObserver
from warptune.kernel_tuner.util import Params

RELATIVE_TOLERANCE = 1e-5
"""NumPy's allclose adds this share of the right value to `atol`."""


def host_answer(answer: Any, params: Params, count: int) -> list[Any] | None:
    answer = answer(params) if isinstance(answer, Tunable) else answer
    if answer is None:
        return None
    if not isinstance(answer, list | tuple) or len(answer) != count:
        raise TypeError("`answer` must be a list as long as `arguments`, with None for what is not checked")
    chosen = [each(params) if isinstance(each, Tunable) else each for each in answer]
    return [
        each if each is None else np.asarray(on_host(each) if hasattr(each, "dtype") else each)
        for each in chosen
    ]


def _are_close(answer: Sequence[Any], outputs: Sequence[Any], atol: float) -> bool:
    return all(
        right is None
        or np.allclose(
            np.ravel(right).astype(complex), np.ravel(output).astype(complex), RELATIVE_TOLERANCE, atol
        )
        for right, output in zip(answer, outputs, strict=True)
    )


def make_judge(
    arguments: Arguments, answer: Any, atol: float, verify: Callable[..., object] | None, results: Results
) -> Callable[[Params, dict[str, bytearray]], bool]:
    observers = [each for each in results.observers if isinstance(each, OutputObserver)]
    keywords = {"atol": atol} if verify and "atol" in inspect.signature(verify).parameters else {}

    def judge(params: Params, contents: dict[str, bytearray]) -> bool:
        right = host_answer(answer, params, len(arguments.values))
        outputs = arguments.after_run(params, contents)
        if right is not None:
            outputs = [
                None if wanted is None else output for wanted, output in zip(right, outputs, strict=True)
            ]
        observed: Params = {}
        for observer in observers:
            observer.register_configuration(params)
            observer.process_output(right, outputs)
            observed |= observer.get_results()
        results.from_outputs[key_of(params)] = observed
        if verify:
            return bool(verify(right, outputs, **keywords))
        return bool(observers) or right is None or _are_close(right, outputs, atol)

    return judge
