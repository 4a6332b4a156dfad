"""Runs a script under whichever `kernel_tuner` Python finds, and writes what both tools must agree on."""

import json
import runpy
import sys
import time
from pathlib import Path

import kernel_tuner
import numpy as np

script, target = sys.argv[1:]
tune_kernel, calls = kernel_tuner.tune_kernel, []


def watched(*arguments, **keywords):
    start_s = time.perf_counter()
    results, env = tune_kernel(*arguments, **keywords)
    calls.append((list(arguments[4]), results, env, time.perf_counter() - start_s))
    return results, env


kernel_tuner.tune_kernel = watched
names = runpy.run_path(script, run_name="__main__")
((parameters, results, env, elapsed_s),) = calls
candidates = {
    ",".join(str(each[name]) for name in parameters): {
        "keys": sorted(each),
        "failure": type(each["__error__"]).__name__ if "__error__" in each else None,
        "samples": len(each.get("times", [])),
    }
    for each in results
}
sums = [float(np.sum(each, dtype=np.float64)) for each in names.get("outputs", [])]
agreed = {"candidates": candidates, "env": sorted(env), "outputs": [f"{each:.6g}" for each in sums]}
Path(target).write_text(
    json.dumps({"agreed": agreed, "elapsed_s": elapsed_s, "results": results}, default=float)
)
