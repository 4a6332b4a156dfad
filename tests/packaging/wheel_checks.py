"""The manylinux wheel, installed into fresh virtual environments. Only scripts/wheel runs these tests."""

import json
import os
import re
import sys
import zipfile
from pathlib import Path

import pytest
from building import BUILD, run
from test_installed import check_command

WHEEL = Path(os.environ["WARPTUNE_WHEEL"])
OLDEST_PYTHON = os.environ["WARPTUNE_OLDEST_PYTHON"]
SYSTEM_LIBRARIES = {"ld-linux-x86-64", "libc", "libdl", "libgcc_s", "libm", "libpthread", "librt"}


@pytest.fixture(autouse=True)
def no_other_installation(monkeypatch: pytest.MonkeyPatch) -> None:
    for name in (
        "CUDA_HOME",
        "CUDA_PATH",
        "LD_LIBRARY_PATH",
        "PYTHONPATH",
        "WARPTUNE_NVRTC",
        "WARPTUNE_PREFIX",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", os.defpath)


def install(python: str, folder: Path, *requirements: str) -> Path:
    """Creates a virtual environment in `folder`, and returns its site-packages."""
    run(python, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", *requirements)
    return next(folder.glob("lib/*/site-packages"))


@pytest.fixture(scope="module")
def binaries(tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    folder = tmp_path_factory.mktemp("unpacked")
    with zipfile.ZipFile(WHEEL) as wheel:
        wheel.extractall(folder)
    found = [
        file for file in folder.rglob("*") if file.is_file() and file.read_bytes().startswith(b"\x7fELF")
    ]
    assert found
    return found


@pytest.fixture(scope="module")
def venv(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("venv")
    install(sys.executable, folder, str(WHEEL))
    return folder


def binutils(tool: str, *arguments: str | Path) -> str:
    return run(Path(OLDEST_PYTHON).with_name(f"x86_64-conda-linux-gnu-{tool}"), *arguments, LC_ALL="C")


def symbols(binary: Path, selection: str) -> list[str]:
    return binutils("nm", "--dynamic", "--format=just-symbols", selection, binary).split()


def test_it_holds_every_library_that_was_built(binaries: list[Path]) -> None:
    built = {file.name for file in (BUILD / "lib").rglob("*.so*") if not file.is_symlink()}
    assert "libwarptune.so.1" in built
    assert built <= {binary.name for binary in binaries}
    assert "-cp310-abi3-" in WHEEL.name


def test_it_needs_only_glibc_and_libgcc(binaries: list[Path]) -> None:
    bundled = {binary.name for binary in binaries}
    for binary in binaries:
        dynamic = binutils("readelf", "--dynamic", binary)
        needed = set(re.findall(r"Shared library: \[(.*)\]", dynamic)) - bundled
        assert {name.partition(".so")[0] for name in needed} <= SYSTEM_LIBRARIES, binary.name
        for folders in re.findall(r"Library r(?:un)?path: \[(.*)\]", dynamic):
            assert all(folder.startswith("$ORIGIN") for folder in folders.split(":")), binary.name


def test_no_symbol_can_clash_with_another_library(binaries: list[Path]) -> None:
    for library in (binary for binary in binaries if ".so" in binary.name):
        exported = symbols(library, "--defined-only")
        ours = re.compile(r"warptune_|WARPTUNE_|PyInit_|_init$|_fini$")
        assert [name for name in exported if not ours.match(name)] == [], library.name
        imported = symbols(library, "--undefined-only")
        assert [name for name in imported if name.startswith(("sqlite3", "_ZN", "_ZS"))] == [], library.name


def test_the_libraries_share_one_sqlite_beside_that_of_python(venv: Path, database: Path) -> None:
    script = """import os, sys
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
import sqlite3, warptune
print(warptune.lookup("axpy", (640, 480), gpu="Test GPU").config, warptune.Launcher("transpose").answer)
print(len({line.split()[-1] for line in open("/proc/self/maps") if "warptune.libs/libsqlite3" in line}))
try:
    warptune.Database("absent.db")
except warptune.Error as error:
    print(error.status.name)"""
    assert run(venv / "bin/python", "-c", script, WARPTUNE_DB=database) == "{'bx': 32} None\n1\nDB_MISSING\n"


def test_reports_have_charts(venv: Path, database: Path) -> None:
    run(venv / "bin/warptune", "report", "--db", database, "-o", "report.html")
    assert "Chart.js v" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("python", "requirements"),
    [
        pytest.param(OLDEST_PYTHON, [f"{WHEEL}[cu12]"], id="cu12"),
        pytest.param(sys.executable, [f"{WHEEL}[cu13]"], id="cu13"),
        # PyTorch brings NVRTC and the runtime's headers, and may lack the other packages of the extras.
        pytest.param(
            sys.executable,
            [str(WHEEL), "nvidia-cuda-nvrtc-cu12==12.8.*", "nvidia-cuda-runtime-cu12==12.8.*"],
            id="as-pytorch-cu128",
        ),
        pytest.param(
            OLDEST_PYTHON,
            [str(WHEEL), "nvidia-cuda-nvrtc==13.0.*", "nvidia-cuda-runtime==13.0.*"],
            id="as-pytorch-cu130",
        ),
    ],
)
def test_it_compiles_with_nvidias_packages(python: str, requirements: list[str], tmp_path: Path) -> None:
    packages = install(python, tmp_path / "venv", *requirements)
    command = tmp_path / "venv/bin/warptune"
    check_command(command, packages / "warptune")
    # Without a GPU, the exit status of `doctor` is 1.
    report = json.loads(run("sh", "-c", '"$0" doctor --json || true', command))
    parts = {part["part"]: part for part in report["parts"]}
    assert str(packages / "nvidia") in parts["nvrtc"]["found"]
    assert str(packages / "nvidia") in parts["headers"]["found"]
    assert "<cuda_fp16.h> does not compile" not in parts["headers"]["found"]
    if requirements[0].endswith("]"):
        assert parts["headers"]["state"] == "ok", parts["headers"]
