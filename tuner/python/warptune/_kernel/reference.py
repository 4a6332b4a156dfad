"""Runs the caller's reference on copies of the arguments."""

import contextlib
import sys
import time
from collections.abc import Callable, Collection
from typing import Any

from warptune._arrays import ArrayView, read_array, synchronize
from warptune._kernel.call import Call
from warptune._kernel.copies import assign, copy_of, library_of

Reference = Callable[..., Any]

_TIMING_S = 0.02
_MOST_TIMED_CALLS = 100


def _prepared(
    reference: Reference, call: Call, zeroed: Collection[str]
) -> tuple[Callable[[], Any], dict[str, Any]]:
    """Returns a function that runs the reference, and the copies that it runs on."""
    copies = call.values | {
        name: copy_of(name, call.values[name], array, zeroed=name in zeroed)
        for name, array in call.arrays.items()
    }
    positional, keywords = call.definition.unbind(copies)
    return lambda: reference(*positional, **keywords), copies


def _without_gradients() -> Any:
    torch = sys.modules.get("torch")
    return torch.no_grad() if torch else contextlib.nullcontext()


def expected_outputs(
    reference: Reference, call: Call, zeroed: Collection[str]
) -> tuple[dict[str, ArrayView], float]:
    """Returns the right contents of the arrays that are compared, and the seconds that the reference took."""
    compared = [each.name for each in call.written() if each.is_compared]
    run, copies = _prepared(reference, call, zeroed)
    with _without_gradients():
        start = time.perf_counter()
        returned = run()
        elapsed_s = time.perf_counter() - start
    is_several = isinstance(returned, tuple) or (isinstance(returned, list) and len(compared) > 1)
    outputs = [None] * len(compared) if returned is None else list(returned) if is_several else [returned]
    if len(outputs) != len(compared):
        raise ValueError(
            f"the reference returned {len(outputs)} of the outputs ({', '.join(compared)}) of "
            f"{call.definition.name}; name the other pointers in `inputs` or `scratch`"
        )
    expected = {}
    for name, output in zip(compared, outputs, strict=True):
        original, target = call.arrays[name], copies[name]
        if output is not None:
            # The reference may have returned a view of another copy, so none of those is overwritten.
            target = copy_of(name, call.values[name], original, zeroed=name in zeroed)
            try:
                assign(target, output)
            except (TypeError, ValueError) as error:
                raise ValueError(f"the reference's result for '{name}' is unusable: {error}") from error
        view = read_array(target)
        assert view is not None
        expected[name] = view._replace(element_type=original.element_type, elements=original.elements)
    return expected, elapsed_s


def warm_time_s(reference: Reference, call: Call) -> float:
    """Times a reference on a GPU, whose first call returns early and includes its library's start."""
    run, _ = _prepared(reference, call, ())
    streams = {array.stream for array in call.arrays.values()}

    def timed(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            returned = run()
        for output in returned if isinstance(returned, tuple) else [returned]:
            if library_of(output) == "jax":
                output.block_until_ready()
        for stream in streams:
            synchronize(stream, call.device)
        return (time.perf_counter() - start) / count

    with _without_gradients():
        once_s = timed(1)
        count = min(int(_TIMING_S / once_s), _MOST_TIMED_CALLS)
        return timed(count) if count > 1 else once_s
