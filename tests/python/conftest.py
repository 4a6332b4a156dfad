"""Gives each test an empty database and the CPU device, and imports the package from the sources."""

import os
import sys

import pytest
from scale_kernel import BUILD, ROOT

sys.path.insert(0, str(ROOT / "tuner/python"))


@pytest.fixture(autouse=True)
def own_machine(tmp_path, tmp_path_factory, monkeypatch):
    for name in ("WARPTUNE_DB", "WARPTUNE_ON_MISS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv(
        "PYTHONPATH", os.pathsep.join([str(ROOT / "tuner/python"), str(ROOT / "tests/python")])
    )
    monkeypatch.setenv("WARPTUNE_WORKER", str(BUILD / "bin/warptune-cpu-worker"))
    monkeypatch.setenv("WARPTUNE_PREFIX", str(BUILD))
    monkeypatch.chdir(tmp_path)
