"""Runs the scripts of examples/kernel_tuner under Kernel Tuner and under warptune, and compares them."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SCRIPTS = HERE.parents[1] / "examples/kernel_tuner"


def outcome(script: Path, *python_options: str) -> dict[str, Any]:
    """Runs the script with empty caches and an empty database."""
    with tempfile.TemporaryDirectory() as folder:
        fresh = {
            "WARPTUNE_CACHE_DIR": folder,
            "CUPY_CACHE_DIR": folder,
            "WARPTUNE_DB": f"{folder}/results.db",
        }
        done = subprocess.run(
            [sys.executable, *python_options, HERE / "outcome.py", script, "outcome.json"],
            cwd=folder,
            env=os.environ | fresh | {"CUDA_CACHE_DISABLE": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode != 0:
            return {"agreed": {"error": done.stderr[-2000:]}}
        found: dict[str, Any] = json.loads(Path(folder, "outcome.json").read_text())
        return found


def differences(theirs: Any, ours: Any, path: str = "") -> list[str]:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return [
            line
            for key in theirs | ours
            for line in differences(theirs.get(key), ours.get(key), f"{path}/{key}")
        ]
    return [] if theirs == ours else [f"  {path}: Kernel Tuner has {theirs}, and warptune {ours}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", type=Path, default=sorted(SCRIPTS.glob("*.py")))
    all_agree = True
    for script in parser.parse_args().scripts:
        theirs, ours = outcome(script.resolve()), outcome(script.resolve(), "-m", "warptune.kernel_tuner")
        # warptune may say more about the machine.
        ours["agreed"]["env"] = [
            key for key in ours["agreed"].get("env", []) if key in theirs["agreed"].get("env", [])
        ]
        lines = differences(theirs["agreed"], ours["agreed"])
        if "elapsed_s" in theirs and "elapsed_s" in ours:
            print(
                f"{script.name}: {len(ours['results'])} candidates; tune_kernel returns after "
                f"{theirs['elapsed_s']:.2f} s and {ours['elapsed_s']:.2f} s, "
                f"{theirs['elapsed_s'] / ours['elapsed_s']:.1f} times sooner"
            )
        else:
            lines.append(f"  {script.name} has failed")
        print("\n".join(lines) or "  they agree", flush=True)
        all_agree &= not lines
    sys.exit(not all_agree)


if __name__ == "__main__":
    main()
