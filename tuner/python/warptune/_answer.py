"""What a lookup returns: the fields of `warptune best --json`."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any, TypeVar

from warptune._request import Match, Value

_Record = TypeVar("_Record", "Answer", "Array", "Launch", "Source")


@dataclass(frozen=True)
class Launch:
    """One timed launch, at the size that was asked for."""

    kernel: str
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    shared_bytes: int
    repeat: int
    kind: str = "kernel"
    """This, `cluster`, `cooperative` and `fit_grid` have other values only after `any_launch=True`."""
    cluster: tuple[int, int, int] = (1, 1, 1)
    cooperative: bool = False
    fit_grid: bool = False
    dependent: bool = False
    carveout: int | None = None


@dataclass(frozen=True)
class Array:
    """An array that the kernel takes. `count` is in elements, and `alignment` in bytes."""

    name: str
    type: str
    count: int
    alignment: int


@dataclass(frozen=True)
class Source:
    """The run that measured an answer."""

    gpu: str
    size: str
    origin: str
    database: str
    run_id: str
    driver: str | None
    compiler: str | None
    cache: str
    objective: str
    caveats: tuple[str, ...]


@dataclass(frozen=True)
class Answer:
    """A configuration that is legal for the request. Its times are those of `source`; a default has none."""

    kernel: str
    gpu: str | None
    size: str
    match: Match
    stale: bool
    stale_reason: str | None
    toolchain_change: str | None
    config: dict[str, Value]
    time_us: float | None
    low_us: float | None
    high_us: float | None
    gbps: float | None
    energy_j: float | None
    fingerprint: str | None
    macros: dict[str, str]
    launches: tuple[Launch, ...]
    arrays: tuple[Array, ...]
    source: Source | None
    kernel_time_us: float | None = None
    max_error: float | None = None
    checked_sizes: tuple[str, ...] | None = None
    caveats: tuple[str, ...] = ()
    """Those of `source`, and those that depend on the request, such as "unchecked_size"."""
    distance: float | None = None
    """How far the size is from what was measured, in doublings of a dimension. A default has none."""
    range: str | None = None
    """The tuned range whose rule chose the configuration, if one did."""


def _record(kind: type[_Record], fields: dict[str, Any]) -> _Record:
    values = (fields[field.name] for field in dataclasses.fields(kind))
    frozen: list[Any] = [tuple(value) if isinstance(value, list) else value for value in values]
    return kind(*frozen)


def parse_answer(text: bytes) -> Answer:
    fields = json.loads(text)
    fields["match"] = Match(fields["match"])
    fields["launches"] = [_record(Launch, launch) for launch in fields["launches"]]
    fields["arrays"] = [_record(Array, array) for array in fields["arrays"]]
    fields["source"] = fields["source"] and _record(Source, fields["source"])
    return _record(Answer, fields)
