"""What a tuning returns."""

import dataclasses
import html
import importlib
import json
import os
from dataclasses import dataclass
from typing import Any

from warptune._command import command_output
from warptune._request import PathLike, Value

_SHOWN_CANDIDATES = 5


def _config_text(config: dict[str, Value]) -> str:
    return " ".join(f"{name}={value}" for name, value in config.items()) or "the only candidate"


def _portfolio_text(portfolio: dict[str, Any]) -> str:
    lines = [f"from {portfolio['low']} to {portfolio['high']}, takes the first legal one of these:"]
    for clause in portfolio["rule"]:
        condition = "" if clause["when"] == "True" else f" if {clause['when']}"
        lines.append(f"  {_config_text(clause['config'])}{condition}")
    if portfolio["mean_loss"] is not None:
        mean, worst = portfolio["mean_loss"], portfolio["worst_loss"]
        lines.append(f"At sizes held out, that loses {mean:.1%} in the mean and {worst:.1%} at worst.")
    return "\n".join(lines)


@dataclass(frozen=True)
class Candidate:
    """A configuration that was tried. Its status is "ok", or the kind of its failure."""

    config: dict[str, Value]
    status: str
    time_us: float | None
    message: str


@dataclass(frozen=True, repr=False)
class Explanation:
    """What `warptune explain` prints, and the lists of its JSON. docs/explain.md describes them."""

    text: str
    findings: list[dict[str, str]]
    configs: list[dict[str, Any]]

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Result:
    """The winner of a tuning, and every candidate. docs/tune-api.md describes the fields."""

    kernel: str
    gpu: str
    size: str
    origin: str
    run_id: str
    config: dict[str, Value]
    time_us: float
    low_us: float
    high_us: float
    kernel_time_us: float | None
    default_us: float | None
    max_error: float | None
    checked_sizes: list[str]
    caveats: list[str]
    evaluated: int
    exhausted: bool
    elapsed_s: float
    tflops: float | None
    baselines: list[dict[str, Any]]
    portfolio: dict[str, Any] | None
    """The rule for a range of sizes, and its losses. The other fields are then those of its largest size."""
    candidates: list[Candidate]
    reference_us: float | None
    """The time of one call of the Python reference, with its overhead and with warm caches."""
    notes: list[str]
    database: PathLike | None

    def summary(self) -> str:
        """Returns the winner and its time in one line, or the rule of a range."""
        others = {"default": self.default_us, "reference": self.reference_us}
        others |= {each["name"]: each["time_us"] for each in self.baselines}
        beside = ", ".join(f"{name} {time:.4g} us" for name, time in others.items() if time is not None)
        origin = "" if self.origin == "measured" else f" {self.origin}"
        if self.portfolio is not None:
            caveats = f"\nCaveats: {', '.join(self.caveats)}" if self.caveats else ""
            return f"{self.kernel}{origin} on {self.gpu}, {_portfolio_text(self.portfolio)}{caveats}"
        text = f"{self.kernel} {self.size} on {self.gpu}: {_config_text(self.config)}"
        text += f" takes {self.time_us:.4g} us{origin}" + (f" ({beside})" if beside else "")
        return text + (f"; caveats: {', '.join(self.caveats)}" if self.caveats else "")

    def __repr__(self) -> str:
        timed = [each for each in self.candidates if each.time_us is not None]
        statuses = [each.status for each in self.candidates]
        counts = ", ".join(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
        rows = [f"{each.time_us:12.3f} us  {_config_text(each.config)}" for each in timed[:_SHOWN_CANDIDATES]]
        return "\n".join([self.summary(), f"{len(statuses)} candidates: {counts}", *rows])

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row per candidate, and a column per parameter."""
        columns: dict[str, list[object]] = {
            name: [each.config[name] for each in self.candidates] for name in self.config
        }
        for name in ("status", "time_us", "message"):
            columns[f"{name}_" if name in columns else name] = [
                getattr(each, name) for each in self.candidates
            ]
        return importlib.import_module("pandas").DataFrame(columns)

    def report(self) -> str:
        """Returns the HTML report of this kernel and size, as `warptune report` writes it."""
        size = [f"--size={self.size}"] if self.size and not self.portfolio else []
        return self._run("report", "-o", "-", f"--kernel={self.kernel}", *size)

    def explain(self) -> Explanation:
        """Says why the winner wins. It has hardware counters if the kernel was tuned with `counters=True`."""
        words = ["explain", "--stored", f"--gpu={self.gpu}", *([f"--size={self.size}"] if self.size else [])]
        details = json.loads(self._run(*words, "--json", last=self.kernel))["explanations"][0]
        return Explanation(self._run(*words, last=self.kernel), details["findings"], details["configs"])

    def _run(self, *words: str, last: str | None = None) -> str:
        database = [f"--db={os.fspath(self.database)}"] if self.database else []
        return command_output([*words, *database, *(["--", last] if last else [])])

    def _repr_html_(self) -> str:
        frame = f'<iframe srcdoc="{html.escape(self.report())}" sandbox="allow-scripts" '
        return f'<pre>{html.escape(repr(self))}</pre>{frame}style="width:100%;height:40em;border:0"></iframe>'


def parse_result(text: str, **more: Any) -> Result:
    fields = json.loads(text) | more
    fields["candidates"] = [Candidate(**each) for each in fields["candidates"]]
    return Result(**{field.name: fields[field.name] for field in dataclasses.fields(Result)})
