"""The Python package's sources over the built libraries, and the examples."""

import dataclasses
import importlib.util
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest
from building import BUILD, SOURCE, run


@pytest.fixture
def warptune(monkeypatch: pytest.MonkeyPatch) -> ModuleType:
    monkeypatch.setenv("WARPTUNE_PREFIX", str(BUILD))
    monkeypatch.syspath_prepend(SOURCE / "tuner/python")
    return importlib.import_module("warptune")


def interface_array(**changes: object) -> SimpleNamespace:
    fields = {"shape": (3, 4), "typestr": "<f4", "data": (4096, False), "version": 3}
    return SimpleNamespace(__cuda_array_interface__=fields | changes)


@pytest.mark.parametrize("size", ["640x480", (640, 480), {"x": 640, "y": 480}])
def test_an_answer_is_what_the_command_prints(warptune: ModuleType, database: Path, size: object) -> None:
    answer = warptune.Database(database).lookup("axpy", size, gpu="Test GPU")
    assert (answer.match, answer.config, answer.time_us) == ("exact", {"bx": 32}, 1500)
    printed = run(
        BUILD / "bin/warptune",
        "best",
        "axpy",
        "--size",
        "640x480",
        "--gpu",
        "Test GPU",
        "--db",
        database,
        "--json",
    )
    assert json.loads(json.dumps(dataclasses.asdict(answer))) == json.loads(printed)


def test_keywords_reach_the_library(warptune: ModuleType, database: Path) -> None:
    db = warptune.Database(database)
    assert db.lookup("axpy", (640, 480), gpu="Test GPU", where={"bx": 16}).time_us == 2000
    assert db.lookup("axpy", (600, 480), gpu="Test GPU", accept="nearest_size").source.size == "x=640,y=480"
    with pytest.raises(warptune.Error) as refusal:
        db.lookup("axpy", (600, 480), gpu="Test GPU", accept=warptune.Match.EXACT)
    assert refusal.value.status == warptune.Status.NO_ANSWER

    default = db.lookup("transpose", (64, 96), labels={"type": "f16"}, gpu="Unknown", arch=80)
    assert (default.match, default.source, default.time_us) == (warptune.Match.DEFAULT, None, None)
    assert (default.arrays[0].type, default.arrays[0].count) == ("f16", 64 * 96)
    assert default.launches[0].grid == (6, 1, 1)


def test_bad_requests_raise(warptune: ModuleType, database: Path) -> None:
    with pytest.raises(warptune.Error, match=r"absent\.db") as refusal:
        warptune.Database("absent.db")
    assert refusal.value.status == warptune.Status.DB_MISSING
    db = warptune.Database(database)
    for error, kernel, size in [
        (warptune.Error, "axpi", None),
        (warptune.Error, "axpy", (0, 480)),
        (ValueError, "axpy\0more", None),
        (ValueError, "axpy", {"x": "640,y=480"}),
        (OverflowError, "axpy", (2**64 + 640, 480)),
        (TypeError, "axpy", (640.5, 480)),
    ]:
        with pytest.raises(error):
            db.lookup(kernel, size, gpu="Test GPU")


def test_sizes_and_architectures_are_read_as_the_command_reads_them(
    warptune: ModuleType, database: Path
) -> None:
    db = warptune.Database(database)
    assert db.lookup("transpose", "64 \u00d7 96, float16", arch="SM90a") == db.lookup(
        "transpose", (64, 96), labels="type=f16", arch=90
    )
    with pytest.raises(warptune.Error, match="hopper"):
        db.lookup("transpose", arch="hopper")
    assert "unchecked_size" in db.lookup("axpy", (64, 48), gpu="test-gpu\n").caveats


def test_a_refresh_finds_a_database_that_was_created_since(warptune: ModuleType, database: Path) -> None:
    db, launcher = warptune.Database(), warptune.Launcher("transpose")
    assert (db.refresh(), launcher.refresh()) == (False, False)
    run(BUILD / "bin/warptune", "merge", database)
    assert (db.refresh(), launcher.refresh()) == (True, True)
    assert db.lookup("axpy", gpu="Test GPU").time_us == 1500


def test_threads_share_a_database(warptune: ModuleType, database: Path) -> None:
    db = warptune.Database(database)
    with ThreadPoolExecutor(4) as pool:
        sizes = pool.map(lambda x: db.lookup("axpy", (x, 1), gpu="Test GPU").size, range(1, 200))
    assert list(sizes) == [f"x={x},y=1" for x in range(1, 200)]


def test_the_module_runs_the_command(warptune: ModuleType) -> None:
    assert warptune.version() in run(
        sys.executable, "-m", "warptune", "--version", PYTHONPATH=SOURCE / "tuner/python"
    )


@pytest.mark.parametrize(
    ("argument", "error", "cause"),
    [
        ([1.0], TypeError, "neither an array on a GPU nor a number"),
        (interface_array(strides=(4, 12)), ValueError, "not contiguous"),
    ],
)
def test_a_launch_refuses_bad_arguments(
    warptune: ModuleType, argument: object, error: type[Exception], cause: str
) -> None:
    with pytest.raises(error, match=cause):
        warptune.Launcher("transpose").launch((3, 4), {"in": argument, "out": interface_array()})


def test_a_launch_without_a_gpu_says_so(warptune: ModuleType, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(warptune.Error, match="driver|GPU|device"):
        warptune.Launcher("transpose").launch(
            (3, 4), {"in": interface_array(), "out": interface_array(), "band": 1}
        )


@pytest.mark.usefixtures("gpu")
def test_the_cpp_example_transposes() -> None:
    assert run(BUILD / "bin/example_transpose").count(": 0 wrong elements") == 3


@pytest.mark.usefixtures("gpu", "warptune")
def test_the_python_example_transposes() -> None:
    if not any(map(importlib.util.find_spec, ["cupy", "torch"])):
        pytest.skip("neither CuPy nor PyTorch is installed")
    assert ": right" in run(
        sys.executable, SOURCE / "examples/python/transpose.py", PYTHONPATH=SOURCE / "tuner/python"
    )
