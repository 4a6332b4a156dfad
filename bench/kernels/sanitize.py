"""Runs the winners and a sample of every variant under compute-sanitizer's memcheck and racecheck.

Usage: python bench/kernels/sanitize.py DATABASE [--build build] [--samples 4]
Each array is allocated separately and at its exact size, so that even a read just past its end is reported.
Needs CuPy. Exits with 1 if the sanitizer reports an error.
"""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import cupy
from tuned import DTYPES, Query, Warptune, as_pins

# Some `wide` configurations take only a short span of row counts, such as 32 to 64. Each such span has one
# of these counts in it.
WIDE_SHAPES = [f"{2**power + 1}x4113" for power in range(2, 9)]
# These sizes span a few tiles and end in partial ones. Each configuration runs at those where it is legal.
SMALL_SIZES = {
    "copy": [f"131x129,mode={mode}" for mode in ("copy", "read", "write")],
    "gather": ["2500"],
    "transpose": [
        f"{shape},type={element_type}"
        for element_type in ("f32", "f64", "f16", "u8")
        for shape in ("272x304", "261x259", "261x269", "4112x3", "4113x131", "3x4112", *WIDE_SHAPES)
    ],
    "diffusion": [
        f"{shape},type={t}"
        for t in ("f32", "f64")
        for shape in ("70x264x1", "70x264x2", "70x264x19", "45x131x19")
    ],
    "record_load": ["19x745", "19x3"],
}
PROCESSES = 4  # The number of processes per sanitizer tool.


def labels_of(size: str) -> list[str]:
    return [part for part in size.split(",") if part.startswith(("type=", "mode="))]


def small_cases(warptune: Warptune, samples: int) -> list[Query]:
    with closing(sqlite3.connect(f"{warptune.database.as_uri()}?mode=ro", uri=True)) as connection:
        winners = connection.execute("SELECT kernel, problem, config FROM best_configs").fetchall()
    if not winners:
        raise SystemExit(f"{warptune.database} has no winners; run `warptune tune` first")
    arch = warptune.run("devices")["devices"][0]["arch"]
    chooser = random.Random(1)
    cases = []
    for kernel, sizes in SMALL_SIZES.items():
        legal = [
            (size, config)
            for size in sizes
            for config in warptune.run("space", kernel, "--size", size, "--arch", arch, "--list", "99999")[
                "configs"
            ]
        ]
        chosen = []
        for problem, winner in [(p, json.loads(config)) for name, p, config in winners if name == kernel]:
            fits = [(size, c) for size, c in legal if c == winner and labels_of(size) == labels_of(problem)]
            if not fits:
                raise SystemExit(
                    f"the winner of {kernel} at {problem} is legal at no small size; is it stale?"
                )
            chosen += fits
        for variant in sorted({config["VARIANT"] for _, config in legal}):
            chosen += chooser.choices([each for each in legal if each[1]["VARIANT"] == variant], k=samples)
        cases += [Query(kernel, size, as_pins(config)) for size, config in chosen]
    return list(dict.fromkeys(cases))


def launch_all(warptune: Warptune, answers: list[Any]) -> None:
    """Launches the given cases. This is the part of the script that runs under the sanitizer."""
    cupy.cuda.set_allocator(None)
    for answer in answers:
        print("launching", answer["kernel"], answer["size"], as_pins(answer["config"]), flush=True)
        arrays = {each["name"]: cupy.zeros(each["count"], DTYPES[each["type"]]) for each in answer["arrays"]}
        launch = warptune.start(answer, arrays)
        launch()
        cupy.cuda.runtime.deviceSynchronize()


def is_clean(warptune: Warptune, tool: str, answers: list[Any]) -> bool:
    command = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1", "--print-limit", "5"]
    command += ["--report-api-errors", "no"]
    command += [
        "--target-processes",
        "application-only",
        *(["--padding", "256"] if tool == "memcheck" else []),
    ]
    command += [sys.executable, __file__, str(warptune.database), "--build", str(warptune.build), "--launch"]
    done = subprocess.run(command, input=json.dumps(answers), capture_output=True, text=True)
    lines = done.stdout.splitlines()
    clean = done.returncode == 0 and sum(line.startswith("launching") for line in lines) == len(answers)
    print(f"{tool}, {len(answers)} cases: " + (lines[-1] if clean else f"FAILED\n{done.stdout}{done.stderr}"))
    return clean


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--samples", type=int, default=4, help="configurations of each variant")
    parser.add_argument("--launch", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    warptune = Warptune(arguments.build, arguments.database)
    if arguments.launch:
        launch_all(warptune, json.load(sys.stdin))
        return 0

    cases = small_cases(warptune, arguments.samples)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        answers = list(pool.map(lambda case: warptune.best(case, accept="default"), cases))
        checks = [
            pool.submit(is_clean, warptune, tool, answers[first::PROCESSES])
            for tool in ("memcheck", "racecheck")
            for first in range(PROCESSES)
        ]
    return 0 if all(check.result() for check in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
