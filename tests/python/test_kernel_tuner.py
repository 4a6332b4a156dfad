"""Kernel Tuner's interface on the CPU device, where DELAY is a candidate's time in µs."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from scale_kernel import BUILD, ROOT

import warptune.kernel_tuner as kt
from warptune.kernel_tuner.kernelbuilder import PythonKernel
from warptune.kernel_tuner.observers import BenchmarkObserver
from warptune.kernel_tuner.observers.nvml import NVMLObserver

SOURCE = """
extern "C" __global__ void twice(float* y, const float* x, int n) {
  const int i = blockIdx.x * block_size_x + threadIdx.x;
  static_assert(FAULT != 1, "no");
  if (FAULT == 2) __trap();
  __nanosleep(DELAY * 1000);
  if (i < n) y[i] = 2 * x[i] + (FAULT == 3);
}
"""
X = np.arange(1, 301, dtype=np.float32)
ANSWER = [2 * X, None, None]


def arguments():
    return [np.zeros_like(X), X, np.int32(X.size)]


def tune(delays=(30, 10), faults=(0,), source=SOURCE, **keywords):
    parameters = {"block_size_x": [64], "DELAY": list(delays), "FAULT": list(faults)}
    return kt.tune_kernel("twice", source, X.size, arguments(), parameters, **{"quiet": True} | keywords)


def failures(results):
    return {each["FAULT"]: type(each["__error__"]).__name__ for each in results if "__error__" in each}


def warptune_json(*words):
    return json.loads(subprocess.check_output([BUILD / "bin/warptune", *words, "--json"]))


def run_example(name):
    outcome = ROOT / "bench/kernel_tuner/outcome.py"
    script = ROOT / "examples/kernel_tuner" / name
    subprocess.run([sys.executable, "-m", "warptune.kernel_tuner", outcome, script, "out.json"], check=True)
    with open("out.json") as file:
        return json.load(file)


def test_results_have_kernel_tuners_keys_and_units():
    results, env = tune(iterations=4, metrics={"us": lambda result: result["time"] * 1e3, "twice": "2 * us"})
    by_delay = {each["DELAY"]: each for each in results}
    assert by_delay[30]["us"] - by_delay[10]["us"] == pytest.approx(20, abs=1)
    assert by_delay[10]["twice"] == pytest.approx(2e3 * by_delay[10]["time"])
    assert [len(each["times"]) for each in results] == [4, 4]
    assert set(by_delay[10]) == {
        *("block_size_x", "DELAY", "FAULT", "time", "times", "us", "twice", "timestamp"),
        *("compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time"),
    }
    assert env["best_config"] == by_delay[10]
    assert json.loads(json.dumps(results)) == results


def test_env_describes_the_card_without_starting_the_driver_again(monkeypatch):
    card = warptune_json("devices")["devices"][0]
    monkeypatch.delattr(subprocess, "Popen")
    _, env = tune()
    # The CPU device has another UUID in each process.
    assert env["device_properties"] == card | {"uuid": env["uuid"]}
    assert env["device_name"] == card["name"]


def test_arrays_that_reach_the_worker_in_several_pieces_arrive_whole():
    source = 'extern "C" __global__ void nothing(int* a, int* b) {}'
    arrays = [np.arange(count, dtype=np.int32) for count in (2_500_001, 1_100_003)]
    outputs = kt.run_kernel("nothing", source, 1, arrays, {"block_size_x": 1})
    assert all(np.array_equal(output, array) for output, array in zip(outputs, arrays, strict=True))


def test_the_winner_is_in_the_database():
    tune(answer=ANSWER)
    best = warptune_json("best", "twice", "--size", "300", "--cache", "warm")
    assert best["config"]["DELAY"] == 10
    assert "unverified" not in best["caveats"]


@pytest.mark.parametrize("check", [{}, {"verify": lambda right, found: np.array_equal(right[0], found[0])}])
def test_each_failure_costs_one_candidate(check):
    results, env = tune([10], [1, 2, 3, 0], answer=ANSWER, **check)
    assert failures(results) == {
        1: "CompilationFailedConfig",
        2: "RuntimeFailedConfig",
        3: "RuntimeFailedConfig",
    }
    assert env["best_config"]["FAULT"] == 0


def test_without_an_answer_nothing_is_checked():
    assert failures(tune([10], [0, 3])[0]) == {}


def test_atol_is_numpys():
    assert failures(tune([10], [0, 3], answer=ANSWER, atol=1.5)[0]) == {}


def test_an_array_without_an_answer_may_hold_anything():
    source = SOURCE.replace("const float* x", "float* x").replace("(FAULT == 3);", "0, x[i] = DELAY;")
    assert failures(tune(source=source, answer=ANSWER)[0]) == {}


def test_an_exception_in_verify_reaches_the_script():
    with pytest.raises(ZeroDivisionError):
        tune(answer=ANSWER, verify=lambda _right, _found: 1 / 0)


@pytest.mark.parametrize(
    "restrictions",
    [["DELAY < 25"], "abs(DELAY) in [10, 20]", lambda p: p["DELAY"] < 25, [lambda DELAY: DELAY < 25]],
)
def test_restrictions_in_every_form(restrictions):
    assert sorted(each["DELAY"] for each in tune([30, 20, 10], restrictions=restrictions)[0]) == [10, 20]


def test_the_objective_may_be_any_metric():
    metrics = {"distance": lambda result: abs(result["DELAY"] - 20)}
    _, env = tune([30, 20, 10], metrics=metrics, objective="distance", objective_higher_is_better=False)
    assert env["best_config"]["DELAY"] == 20


def test_a_replaced_strategy_is_noted_and_keeps_its_limit(capfd):
    options = {"max_fevals": 3, "popsize": 5}
    results, _ = tune([10, 20, 30, 40, 50], strategy="genetic_algorithm", strategy_options=options)
    assert len(results) == 3
    notes = capfd.readouterr().err
    assert "genetic_algorithm is replaced" in notes
    assert "no effect: popsize" in notes


def test_a_cache_is_finished_and_simulated(tmp_path):
    first, _ = tune([10, 20, 30], cache="run", strategy_options={"max_fevals": 2})
    whole, _ = tune([10, 20, 30], cache="run")
    assert len(whole) == 3
    assert {each["timestamp"] for each in first} < {each["timestamp"] for each in whole}
    assert len(json.loads((tmp_path / "run.json").read_text())["cache"]) == 3
    simulated, env = tune([10, 20, 30], source="", cache="run", simulation_mode=True)
    assert [each["time"] for each in simulated] == [each["time"] for each in whole]
    assert env["best_config"]["DELAY"] == 10
    limited, _ = tune(
        [10, 20, 30], cache="run", simulation_mode=True, strategy="pso", strategy_options={"max_fevals": 2}
    )
    assert len(limited) == 2


def test_a_cache_that_kernel_tuner_left_open_is_simulated(tmp_path):
    shutil.copy(ROOT / "tests/formats/kernel_tuner/1.5.0.interrupted.json", tmp_path / "theirs.json")
    results, env = kt.tune_cache("theirs.json", quiet=True)
    assert [each["stride"] for each in results] == [1, 4]
    assert env["best_config"]["time"] == 1.5


def test_a_cache_of_another_kernel_is_refused_and_kept(tmp_path):
    shutil.copy(ROOT / "tests/formats/kernel_tuner/1.5.0.interrupted.json", tmp_path / "theirs.json")
    before = (tmp_path / "theirs.json").read_bytes()
    with pytest.raises(ValueError, match="the cache .* is for the"):
        tune(cache="theirs.json")
    assert (tmp_path / "theirs.json").read_bytes() == before


class EachLaunch(BenchmarkObserver):
    def after_finish(self):
        raise AssertionError

    def get_results(self):
        return {}


@pytest.mark.parametrize(
    ("keywords", "named"),
    [
        ({"lang": "OpenCL"}, "OpenCL"),
        ({"lang": "HIP"}, "HIP"),
        ({"observers": [EachLaunch()]}, "EachLaunch"),
        ({"strategy": object()}, "a strategy object"),
        ({"texmem_args": {"image": X}}, "texmem_args"),
    ],
)
def test_what_cannot_work_is_refused_by_name(keywords, named):
    with pytest.raises(NotImplementedError, match=named):
        tune(**keywords)


def test_clocks_are_never_set():
    with pytest.raises(NotImplementedError, match="nvml_gr_clock"):
        kt.tune_kernel("twice", SOURCE, 300, arguments(), {"nvml_gr_clock": [900]})


def test_the_nvml_observer_gives_energy_and_power(monkeypatch):
    monkeypatch.setenv("WARPTUNE_CPU_WATTS", "200")
    (result,), _ = tune([1000], observers=[NVMLObserver(["nvml_energy", "nvml_power", "core_freq"])])
    assert {name for name in result if name.endswith("freq")} == {"core_freq", "pwr_core_freq"}
    # The CPU device draws a tenth of its power while a kernel sleeps.
    assert result["nvml_power"] == pytest.approx(20, rel=0.1)
    assert result["nvml_energy"] == pytest.approx(0.02 * result["time"], rel=0.1)


def test_run_kernel_returns_every_argument_and_changes_none():
    given = arguments()
    outputs = kt.run_kernel("twice", SOURCE, X.size, given, {"block_size_x": 64, "DELAY": 1, "FAULT": 0})
    assert [each.tolist() for each in outputs] == [(2 * X).tolist(), X.tolist(), 300]
    assert not given[0].any()
    with pytest.raises(RuntimeError, match="compile_failed"):
        kt.run_kernel("twice", SOURCE, X.size, given, {"block_size_x": 64, "DELAY": 1, "FAULT": 1})


def test_a_python_kernel_returns_its_outputs():
    params = {"block_size_x": 64, "DELAY": 1, "FAULT": 0}
    kernel = PythonKernel("twice", SOURCE, X.size, arguments(), params, outputs=[True, False, False])
    (doubled,) = kernel(np.zeros_like(X), X + 1, np.int32(X.size))
    assert doubled.tolist() == (2 * X + 2).tolist()


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="no nvcc")
def test_a_c_function_gives_its_own_time(capfd):
    source = """
    #include <string.h>
    extern "C" float twice(float* y, float* x, int n) {
      for (int i = 0; i < n; ++i) y[i] = 2 * x[i] + (FAULT == 3);
      return DELAY;
    }
    #define cudaMemcpy(to, from, bytes, kind) memcpy(to, from, bytes)  // The CPU device has no runtime.
    """
    results, _ = tune([3, 0], [0, 3], source, lang="C", answer=ANSWER)
    assert {(each["DELAY"], each["FAULT"]): each["time"] for each in results if "time" in each} == {(3, 0): 3}
    assert "self_timed" in capfd.readouterr().err


def test_a_t1_file_is_tuned_and_its_cache_is_finished(tmp_path):
    (tmp_path / "twice.cu").write_text(SOURCE.replace("block_size_x", "64").replace("FAULT", "0"))
    vector = {"Type": "float", "MemoryType": "Vector", "Size": 300}
    file = {
        "ConfigurationSpace": {
            "TuningParameters": [{"Name": "DELAY", "Type": "int", "Values": "[30, 20, 10]"}]
        },
        "KernelSpecification": {
            "Language": "CUDA",
            "KernelName": "twice",
            "KernelFile": "twice.cu",
            "GlobalSizeType": "CUDA",
            "GlobalSize": {"X": "5"},
            "LocalSize": {"X": "64"},
            "Arguments": [
                vector | {"Name": "y", "AccessType": "WriteOnly", "FillType": "Constant", "FillValue": 0},
                vector | {"Name": "x", "AccessType": "ReadOnly", "FillType": "Random", "FillValue": 1},
                {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 300},
            ],
        },
    }
    (tmp_path / "t1.json").write_text(json.dumps(file))
    first, _ = kt.tune_kernel_T1("t1.json", "run.json", output_T4=False, strategy_options={"max_fevals": 2})
    _, t4 = kt.tune_kernel_T1("t1.json", "run.json")
    assert len(first) == 2
    assert sorted(each["configuration"]["DELAY"] for each in t4["results"]) == [10, 20, 30]


@pytest.mark.parametrize(
    ("name", "passed", "failed"),
    [("saxpy.py", 10, 0), ("smooth.py", 7, 0), ("generated.py", 6, 6), ("precision.py", 4, 0)],
)
def test_the_example_scripts_run_unchanged(name, passed, failed):
    found = [each["failure"] for each in run_example(name)["agreed"]["candidates"].values()]
    assert (found.count(None), found.count("CompilationFailedConfig")) == (passed, failed)


def test_too_large_a_block_is_invalid_if_its_sides_have_other_names():
    assert run_example("smooth.py")["agreed"]["candidates"]["64,32"]["failure"] == "InvalidConfig"


def test_a_lower_precision_has_a_larger_error():
    errors = {each["real"]: each["error"] for each in run_example("precision.py")["results"]}
    assert errors["double"] < 1e-15 < 1e-9 < errors["float"] < 1e-6


def test_a_text_restriction_needs_no_call_for_each_configuration():
    parameters = {"block_size_x": [64], "FAULT": [0], "DELAY": range(1, 1001), "unused": range(1000)}
    found = kt.tune_kernel(
        "twice", SOURCE, X.size, arguments(), parameters, restrictions=["DELAY + unused < 3"], quiet=True
    )[0]
    assert sorted((each["DELAY"], each["unused"]) for each in found) == [(1, 0), (1, 1), (2, 0)]


def test_texts_that_look_like_numbers_stay_texts():
    results, _ = tune(["30", "10", "2 * 10"], restrictions=['DELAY != "30"'])
    assert sorted(each["DELAY"] for each in results) == ["10", "2 * 10"]


def test_a_million_configurations_need_no_call_each():
    parameters = {"block_size_x": [64], "FAULT": [0], "DELAY": range(1, 1001), "unused": range(1000)}
    options = {"strategy": "random_sample", "strategy_options": {"max_fevals": 2}, "quiet": True}
    assert len(kt.tune_kernel("twice", SOURCE, X.size, arguments(), parameters, **options)[0]) == 2
