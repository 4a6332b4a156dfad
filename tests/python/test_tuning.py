"""Kernel.tune with NumPy arrays, on the CPU device."""

import json
import signal
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from scale_kernel import NO_BOUNDS, NOTHING, SOURCE, TRAP, WRONG, arguments, command, scale, statuses

import warptune


def test_the_fastest_right_candidate_wins_and_the_arrays_stay_as_they_were(capfd):
    calls = []

    def reference(y, x, n, factor):
        calls.append(n)
        x *= factor
        return x

    y, x, n, factor = arguments()
    result = scale([NOTHING, WRONG, TRAP], reference=reference).tune(y, x, n, factor)
    assert result.config == {"DELAY": 10, "FAULT": 0}
    assert statuses(result) == {0: "ok", NOTHING: "wrong_output", WRONG: "wrong_output", TRAP: "crashed"}
    assert 10 < result.time_us < 15 and result.reference_us > 0 and result.caveats == []
    assert calls == [1000]
    assert not y.any() and (x == arguments()[1]).all()
    assert result.summary() in capfd.readouterr().err
    best = command("best", "scale")
    assert (best["config"], best["size"], best["match"]) == (result.config, "n=1000,T=f32", "exact")


def test_a_result_prints_and_becomes_a_table_and_a_report():
    result = scale([WRONG], store_as="a<b>").tune(*arguments())
    assert "DELAY=10 FAULT=0 takes" in repr(result) and "emulated" in repr(result)
    assert "3 candidates: 2 ok, 1 wrong_output" in repr(result)
    frame = result.to_dataframe()
    assert list(frame.columns) == ["DELAY", "FAULT", "status", "time_us", "message"]
    assert list(frame["status"]) == ["ok", "ok", "wrong_output"]
    page = result._repr_html_()
    assert "<iframe srcdoc=" in page and "&lt;!doctype html" in page.lower() and "a<b>" not in page


def test_an_output_that_is_right_already_lets_no_idle_candidate_pass():
    y, x, n, factor = arguments()
    assert statuses(scale([NOTHING]).tune(x * factor, x, n, factor))[NOTHING] == "wrong_output"


def test_a_reference_may_write_in_place_or_be_left_out():
    def in_place(y, x, n, factor):
        y[:] = x * factor

    assert statuses(scale([WRONG], reference=in_place).tune(*arguments()))[WRONG] == "wrong_output"
    assert statuses(scale([WRONG], reference=None).tune(*arguments(500)))[WRONG] == "wrong_output"


def test_a_corrected_reference_gives_failed_candidates_another_try():
    with pytest.raises(warptune.Error, match="no candidate passed"):
        scale(reference=lambda y, x, n, factor: -x).tune(*arguments())
    assert scale().tune(*arguments()).config["DELAY"] == 10


@pytest.mark.parametrize(
    ("reference", "error", "cause"),
    [
        (lambda y, x, n, factor: 1 / 0, ZeroDivisionError, "division"),
        (lambda y, x, n, factor: x[:5], ValueError, r"'y'.*\(5,\).*\(1000,\)"),
        (lambda y, x, n, factor: (x, x), ValueError, "returned 2"),
    ],
)
def test_a_fault_of_the_reference_is_raised(reference, error, cause):
    with pytest.raises(error, match=cause):
        scale(reference=reference).tune(*arguments())


def test_other_data_is_the_same_kernel_and_other_types_are_labels():
    kernel = scale()
    kernel.tune(*arguments())
    y, x, n, _ = arguments()
    assert kernel.tune(y, x + 1, n, 0.5).evaluated == 0
    assert kernel.tune(*arguments(dtype=np.float64)).size == "n=1000,T=f64"
    assert not command("best", "scale", "--size", "1000,T=f32")["stale"]


def test_an_example_verifies_and_tunes_other_sizes():
    assert scale([NO_BOUNDS]).tune(*arguments(1024)).config["FAULT"] == NO_BOUNDS
    result = scale([NO_BOUNDS], example=arguments, store_as="checked").tune(size={"n": 1024})
    assert result.config["FAULT"] == 0 and result.size == "n=1024,T=f32" and result.checked_sizes


def test_functions_may_stand_for_grids_and_constraints():
    kernel = scale(
        [WRONG],
        grid=lambda n: (n + 63) // 64,
        block=lambda meta: (meta["DELAY"] * 0 + 64, 1),
        constraints=[lambda DELAY, FAULT: (DELAY, FAULT) != (10, 0)],
    )
    result = kernel.tune(*arguments())
    assert result.config == {"DELAY": 30, "FAULT": 0} and len(result.candidates) == 3
    assert command("best", "scale")["config"] == result.config
    with pytest.raises(ValueError, match="Python functions"):
        kernel.spec()
    with pytest.raises(NameError, match="'rows' is no dimension"):
        scale(grid=lambda n, rows: n).tune(*arguments())


def test_a_changed_grid_function_reuses_no_result():
    scale(grid=lambda n: (n + 63) // 64).tune(*arguments())
    assert scale(grid=lambda n: (n + 63) // 64).tune(*arguments()).evaluated == 0
    assert scale(grid=lambda n: (n + 31) // 32).tune(*arguments()).evaluated == 2


def test_the_spec_shares_its_results_with_the_command_and_with_other_kernels():
    Path("source").mkdir()
    Path("out").mkdir()
    Path("source/scale.cu").write_text(SOURCE)
    kernel = scale(source="source/scale.cu")
    kernel.tune(*arguments())
    assert kernel.spec("out/scale.json")["arguments"][0]["example_count"] == "n"
    best = command("best", "out/scale.json")
    assert (best["match"], best["stale"]) == ("exact", False)
    command("tune", "out/scale.json", "--size", "300")
    for spec in ("out/scale.json", kernel.spec(), json.dumps(kernel.spec())):
        assert warptune.Kernel(spec).tune(*arguments(300)).evaluated == 0


def test_a_built_in_kernel_takes_the_callers_arrays():
    kernel = warptune.Kernel("transpose", reference=lambda out, a, *rest: a.T, where="VARIANT=naive")
    a = np.arange(40 * 24, dtype=np.float64).reshape(40, 24)
    assert kernel.tune(np.zeros((24, 40)), a, 40, 24, max_evals=2).size == "rows=40,cols=24,type=f64"


def test_a_compile_error_points_at_the_line():
    Path("broken.cu").write_text(SOURCE.replace("x[i] * factor", "x[i] * facter"))
    for reference in (None, lambda y, x, n, factor: x):
        with pytest.raises(warptune.CompileError, match="facter") as caught:
            scale(source="broken.cu", reference=reference).tune(*arguments())
        assert (caught.value.filename, caught.value.lineno) == ("broken.cu", 8)


def test_ctrl_c_raises_and_keeps_what_was_measured():
    script = """
import os, signal, sys
from scale_kernel import *
from warptune._kernel import progress
def update(self, state):
    if state.evaluated >= 3:
        os.killpg(0, signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
progress.Display.update = update
scale(parameters={"DELAY": range(1, 5000), "FAULT": [0]}).tune(*arguments())
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, start_new_session=True
    )
    assert done.returncode == -signal.SIGINT and done.stderr.endswith("KeyboardInterrupt\n"), done.stderr
    exported = subprocess.check_output([sys.executable, "-m", "warptune", "export", "--no-shipped"])
    assert 3 <= len(json.loads(exported)["runs"][0]["results"]) < 4000


def test_a_range_is_tuned_on_examples_that_are_freed_between_sizes():
    alive = []

    def example(n):
        made = arguments(n)
        alive.append(weakref.ref(made[1]))
        assert sum(each() is not None for each in alive) < 8
        return made

    source = SOURCE.replace("DELAY * 1000", "(n <= 100) == (DELAY == 10) ? 100000 : 200000")
    kernel = scale(source=source, example=example)
    result = kernel.tune(size={"n": range(1, 2001)}, strategy="exhaustive")
    assert [clause["config"]["DELAY"] for clause in result.portfolio["rule"]] == [10, 30]
    assert len(alive) > 20 and "DELAY=10 FAULT=0 if n <= " in result.summary()
    answer = warptune.lookup("scale", [77], gpu=result.gpu)
    assert (answer.config["DELAY"], answer.distance) == (10, 0) and answer.range.startswith("n=1..2000")
    with pytest.raises(warptune.Error, match="within a distance"):
        warptune.Database().lookup("scale", [90000], gpu=result.gpu, max_distance=2)
    with pytest.raises(ValueError, match="step of 1"):
        kernel.tune(size=range(2, 100, 2))
