"""Times the built-in kernels' winners against other libraries, and checks the ratios against their targets.

Usage: python bench/kernels/run.py DATABASE [--build build] [--json FILE] [--only SECTION]...
The database comes from `warptune tune` on this GPU, and is not changed. Needs PyTorch.
Exits with 1 if a target is missed.
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import peers
import torch
from tuned import DTYPES, Query, Warptune, as_pins

TRANSPOSES = [
    (8192, 8192, "f32"),
    (16384, 16384, "f32"),
    (8191, 8193, "f32"),
    (1048576, 64, "f32"),
    (16777216, 3, "f32"),
    (8192, 8192, "f64"),
    (16384, 16384, "f16"),
    (16384, 16384, "u8"),
]


@dataclass
class Ratio:
    """How many times as fast our kernel is as another library's. A ratio without a target is only printed."""

    case: str
    peer: str
    ratio: float
    target: float | None = None
    our_us: float | None = None
    peer_us: float | None = None
    config: str = ""

    def missed(self) -> bool:
        return self.target is not None and self.ratio < self.target

    def __str__(self) -> str:
        times = f"{self.our_us:9.1f} us {self.peer_us:9.1f} us" if self.our_us else ""
        verdict = f"{'MISSED' if self.missed() else 'meets'} {self.target:.2f}" if self.target else ""
        return f"{self.case:34} {self.peer:18} {times:25} {self.ratio:7.3f}x  {verdict}"


def random_array(element_type: str, count: int) -> torch.Tensor:
    dtype = getattr(torch, DTYPES[element_type])
    if dtype.is_floating_point:
        return torch.empty(count, dtype=dtype, device="cuda").uniform_(-1, 1)
    return torch.empty(count * dtype.itemsize, dtype=torch.uint8, device="cuda").random_().view(dtype)


class Ours:
    """The configuration from an answer of `warptune best`, compiled and ready to launch on random arrays."""

    def __init__(self, warptune: Warptune, answer: Any) -> None:
        if answer["stale"]:
            raise SystemExit(f"{answer['kernel']} must be tuned again: {answer['stale_reason']}")
        self.config = as_pins(answer["config"])
        self.arrays = {each["name"]: random_array(each["type"], each["count"]) for each in answer["arrays"]}
        for indices in (self.arrays[name] for name in ("to", "from") if answer["kernel"] == "gather"):
            indices.view(torch.int32).copy_(torch.randperm(len(indices), device="cuda"))
        self.launch = warptune.start(answer, self.arrays)

    def memcpy(self) -> peers.Work:
        return peers.memcpy(self.arrays["out"], self.arrays["in"])

    def ratio(self, case: str, times_us: dict[str, float], peer: str, target: float | None = None) -> Ratio:
        ours, theirs = times_us["ours"], times_us[peer]
        return Ratio(case, peer, theirs / ours, target, ours, theirs, self.config)


def tuned_answer(warptune: Warptune, query: Query) -> Any:
    """Tunes a case that a plain `warptune tune` skips or only samples, and returns its winner."""
    warptune.run("tune", *query.flags(), "--budget", "3s")
    return warptune.best(query)


def copy(warptune: Warptune) -> Iterator[Ratio]:
    ours = Ours(warptune, warptune.best(Query("copy", "16384x16384")))
    times = peers.median_times_us({"ours": ours.launch, "memcpy": ours.memcpy()})
    yield ours.ratio("copy 1 GiB", times, "memcpy", 1.0)


def transpose(warptune: Warptune) -> Iterator[Ratio]:
    shares = []
    for rows, cols, element_type in TRANSPOSES:
        case = f"transpose {element_type} {rows}x{cols}"
        ours = Ours(warptune, warptune.best(Query("transpose", f"{rows}x{cols},type={element_type}")))
        matrix, out = ours.arrays["in"].view(rows, cols), ours.arrays["out"].view(cols, rows)
        libraries = {"torch.compile": peers.compiled_transpose(matrix)}
        if element_type in ("f32", "f64"):
            libraries["cuBLAS geam"] = peers.geam(out, matrix)
        for name, work in {"ours": ours.launch, **libraries}.items():
            out.zero_()
            returned = work()
            if not torch.equal(returned if isinstance(returned, torch.Tensor) else out, matrix.t()):
                raise SystemExit(f"{case}: {name} gave a wrong result")
        times = peers.median_times_us({"ours": ours.launch, "memcpy": ours.memcpy(), **libraries})
        shares.append(times["memcpy"] / times["ours"])
        yield ours.ratio(case, times, "memcpy", 0.90)
        yield from (ours.ratio(case, times, name, 0.99) for name in libraries)
    yield Ratio("transpose, geometric mean", "memcpy", statistics.geometric_mean(shares), 0.96)


def diffusion(warptune: Warptune) -> Iterator[Ratio]:
    ours = Ours(warptune, warptune.best(Query("diffusion", "8192x8192x1")))
    times = peers.median_times_us({"ours": ours.launch, "memcpy": ours.memcpy()})
    yield ours.ratio("diffusion 8192x8192, 1 step", times, "memcpy", 0.92)

    for side, target in [(8192, 6.5), (1600, 2.5)]:
        ours = Ours(warptune, warptune.best(Query("diffusion", f"{side}x{side}x240")))
        contenders: dict[str, peers.Work] = {"ours": ours.launch}
        for name, variant in [("best plain step", "global"), ("best marching step", "column_march")]:
            answer = tuned_answer(warptune, Query("diffusion", f"{side}x{side}x1", f"VARIANT={variant}"))
            contenders[name] = repeated_steps(warptune, answer, ours, 240)
        times = peers.median_times_us(contenders, rounds=5)
        case = f"diffusion {side}x{side}, 240 steps"
        yield ours.ratio(case, times, "best plain step", target)
        yield ours.ratio(case, times, "best marching step")


def repeated_steps(warptune: Warptune, one_step: Any, ours: Ours, steps: int) -> peers.Work:
    start, out, spare = (ours.arrays[name] for name in ("in", "out", "spare"))
    first, forth, back = (
        warptune.start(one_step, {"in": source, "out": target})
        for source, target in [(start, spare), (spare, out), (out, spare)]
    )

    def work() -> None:
        first()
        for step in range(1, steps):
            (forth if step % 2 else back)()

    return work


def record_load(warptune: Warptune) -> Iterator[Ratio]:
    ceiling = Ours(warptune, warptune.best(Query("copy", "16384x16384,mode=read")))
    for case, answer, target in [
        ("record_load", warptune.best(Query("record_load", "200000x745")), 0.97),
        ("record_load, ALIGN=4", tuned_answer(warptune, Query("record_load", "200000x745", "ALIGN=4")), 0.93),
    ]:
        ours = Ours(warptune, answer)
        times = peers.median_times_us({"ours": ours.launch, "read ceiling": ceiling.launch})
        times["read ceiling"] *= ours.arrays["fields"].nbytes / ceiling.arrays["in"].nbytes
        yield ours.ratio(case, times, "read ceiling", target)


def main() -> int:
    sections = {each.__name__: each for each in (copy, diffusion, record_load, transpose)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--json", type=Path, help="also write the rows here, with the configurations")
    parser.add_argument("--only", choices=sections, action="append")
    arguments = parser.parse_args()

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"{'':34} {'peer':18} {'ours':>12} {'peer':>12} {'speed':>8}")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        warptune = Warptune(arguments.build, Path(shutil.copy(arguments.database, folder)))
        for name in arguments.only or sections:
            for ratio in sections[name](warptune):
                print(ratio, flush=True)
                ratios.append(ratio)
    if arguments.json:
        arguments.json.write_text(json.dumps([asdict(each) for each in ratios], indent=1))
    return int(any(each.missed() for each in ratios))


if __name__ == "__main__":
    sys.exit(main())
