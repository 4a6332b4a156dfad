"""Calls of a Kernel. The CPU device tunes under the name of the mock driver's GPU, which launches."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from scale_kernel import BUILD, command

PRELUDE = """
import ctypes, os, pytest, mock_cupy, warptune
from scale_kernel import *
from warptune._kernel.tuner import Tuner

def on_gpu(n=1000, dtype=np.float32):
    y, x, *scalars = arguments(n, dtype)
    return mock_cupy.asarray(y), mock_cupy.asarray(x), *scalars

def announced(method):
    def run(*arguments):
        print(method.__name__, flush=True)
        return method(*arguments)
    return run

def last_launch():
    return tuple(map(int, Path("shapes").read_text().split()[-3:]))

Tuner.tune, Tuner.verify = announced(Tuner.tune), announced(Tuner.verify)
"""


@pytest.fixture(autouse=True)
def mock_gpu(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "mock-drivers/cuda13"))
    monkeypatch.setenv("WARPTUNE_CPU_DEVICES", "Acme Big 80GB:90")
    monkeypatch.setenv("WARPTUNE_MOCK_SMS", "2")
    monkeypatch.setenv("WARPTUNE_MOCK_SHAPES", "shapes")
    monkeypatch.setenv("WARPTUNE_MOCK_LOG", "log")


def start(script):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process):
    """Returns what the script did at its misses: "tune" and "verify"."""
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return output.split()


def run(script):
    return finish(start(script))


def test_the_first_call_tunes_and_later_ones_and_later_processes_launch():
    script = """
        kernel, given = scale(block="64 + DELAY"), on_gpu()
        for _ in range(3):
            kernel(*given)
            assert last_launch() == (16, 74, given[0].data.ptr)
    """
    assert run(script) == ["tune"]
    assert run(script) == []
    assert len(Path("shapes").read_text().splitlines()) == 6


def test_a_near_size_is_verified_once_and_a_far_one_is_tuned():
    assert run("""
        kernel = scale()
        for n in (1000, 1100, 1100, 1000, 20000):
            kernel(*on_gpu(n))
            assert last_launch()[0] == -(-n // 64)
    """) == ["tune", "verify", "tune"]


def test_a_neighbours_winner_that_is_wrong_here_is_not_launched():
    assert run("""
        kernel = scale([ONLY_1000], block="64 + FAULT")
        kernel(*on_gpu(1000))
        assert last_launch()[1] == 69
        kernel(*on_gpu(1100))
        assert last_launch()[1] == 64
    """) == ["tune", "verify", "tune"]


def test_the_policy_for_a_miss_comes_from_the_keyword_or_the_environment():
    assert run("""
        os.environ["WARPTUNE_ON_MISS"] = "raise"
        with pytest.raises(warptune.Error, match="has not been tuned for n=1000,T=f32"):
            scale()(*on_gpu())
        scale(on_miss="never", block="64 + DELAY")(*on_gpu())
        assert last_launch()[1] == 94
        kernel = scale()
        kernel.tune(*on_gpu())
        kernel(*on_gpu())
    """) == ["tune"]


def test_a_capture_never_tunes():
    assert run("""
        kernel, driver = scale(), ctypes.CDLL("libcuda.so.1")
        mock_cupy.stream.ptr = 0x40
        driver.cuStreamBeginCapture_v2(ctypes.c_void_p(0x40), 0)
        with pytest.warns(RuntimeWarning, match="before the capture"):
            kernel(*on_gpu())
        driver.cuStreamEndCapture(None, ctypes.byref(ctypes.c_void_p()))
        print("captured")
        kernel(*on_gpu())
    """) == ["captured", "tune"]


def test_recorded_calls_are_counted_and_can_be_tuned_by_the_command(monkeypatch):
    with monkeypatch.context() as recording:
        recording.setenv("WARPTUNE_RECORD", "calls.jsonl")
        run("""
            kernel = scale()
            for n, calls in ((1000, 7), (3000, 3)):
                given = on_gpu(n)
                for _ in range(calls):
                    kernel(*given)
        """)
    tuned = command("tune", "--workload", "calls.jsonl", "--budget", "10s")
    assert sorted(each["workload"]["calls"] for each in tuned["results"]) == [3, 7]


def test_eight_processes_that_miss_together_tune_once():
    processes = [start("scale()(*on_gpu())") for _ in range(8)]
    assert [word for process in processes for word in finish(process)] == ["tune"]


def test_two_kernels_of_one_name_keep_their_own_winners():
    script = """
        for factor in (1, -1):
            source = SOURCE.replace("DELAY * 1000", f"50000 + {factor} * DELAY * 1000")
            scale(source=source, block="64 + DELAY")(*on_gpu())
            assert last_launch()[1] == (74 if factor == 1 else 94)
    """
    assert run(script) == ["tune", "tune"]
    assert run(script) == []


def test_a_function_gives_the_grid_at_every_size():
    assert run("""
        kernel = scale(grid=lambda n: n // 64 + 5 + 0 // (n - 900))
        for n in (1000, 1200):
            kernel(*on_gpu(n))
            assert last_launch()[0] == n // 64 + 5
        with pytest.raises(ZeroDivisionError):
            kernel(*on_gpu(900))
    """) == ["tune", "verify"]


def test_the_extension_repeats_a_call_and_leaves_every_other_to_python():
    run("""
        kernel = scale(on_miss="never")
        y, x, n, factor = on_gpu()
        kernel(y, x, n, factor)
        checked, launch = [], kernel._launch
        kernel._launch = lambda *given: (checked.append(1), launch(*given))

        other = on_gpu()[0]
        mock_cupy.stream.ptr = 0x40
        kernel(other, x, n, 0.25)
        assert not checked and last_launch() == (16, 64, other.data.ptr)
        assert Path("log").read_text().endswith("launch on device 0 in 64\\n")

        wide = on_gpu(2000)[0]
        for given, cause in [
            ((y, y, n, factor), "overlaps"),
            ((wide[::2], x, n, factor), "not contiguous"),
            ((y, x.astype(np.float64), n, factor), "f64"),
            ((y, x, 1000.0, factor), "an integer"),
            ((y, x, n, 1e300), "does not fit"),
            ((y, x, n + 2**32, factor), "does not fit"),
            ((y, x, n), "missing"),
        ]:
            with pytest.raises((TypeError, ValueError, OverflowError), match=cause):
                kernel(*given)
        kernel(wide[1:1001], x, n, factor)
        assert last_launch()[2] % 16 == 0
        kernel(*on_gpu(64))
        assert last_launch()[0] == 1 and len(checked) == 9
    """)
