"""What a check found. The engine decides and words everything here; reports only lay it out."""

import datetime
import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import Literal, TypeAlias

from safetyspec.core.diagnostics import Diagnostic, Span
from safetyspec.core.records import record

Json: TypeAlias = bool | int | float | str | Sequence["Json"] | Mapping[str, "Json"] | None
Verdict = Literal["pass", "fail", "inconclusive"]
Gate = Literal["pass", "fail", "inconclusive", "error"]
Severity = Literal["error", "warning"]

# Worst first, with the exit code of each.
EXIT_CODES: Mapping[Gate, int] = {"error": 2, "fail": 1, "inconclusive": 3, "pass": 0}
HASHED_BYTES = 64 * 2**20


def worst(gates: Iterable[Gate]) -> Gate:
    present = set(gates)
    return next((gate for gate in EXIT_CODES if gate in present), "pass")


@record
class Input:
    """A file that a check read."""

    path: str
    bytes: int
    sha256: str | None

    @staticmethod
    def of(path: Path) -> "Input":
        size = path.stat().st_size
        if size > HASHED_BYTES:
            return Input(path.as_posix(), size, None)
        with path.open("rb") as file:
            return Input(path.as_posix(), size, hashlib.file_digest(file, "sha256").hexdigest())


@record
class Waiver:
    reason: str
    until: datetime.date
    owner: str | None = None
    span: Span | None = field(default=None, compare=False)

    @property
    def in_force(self) -> bool:
        return datetime.datetime.now(datetime.UTC).date() <= self.until


@record
class Result:
    """One requirement, under one distribution and in one group.

    `evidence` holds whatever applies of:

    - `path`: the nodes along an open path, and `colliders`: each collider on it → the observed
      node that opened it;
    - `cell`: `{"outcomes": {variable: outcome}, "joint": p, "product": q}`, and `p_value`;
    - `groups`: a list of `{"group": {variable: outcome}, "value": v, "rows": n}`, and
      `skipped_groups`: a list of `{"group": …, "rows": n}`;
    - `harms`: the names of the harms behind the value;
    - `hits` and `dropped_rows`: numbers of rows;
    - `holds_for`, `failing_values` and `influence`: what would settle a failure, by unknown.
    """

    id: str
    claim: str
    span: Span
    verdict: Verdict
    severity: Severity = "error"
    waiver: Waiver | None = None
    waived: bool = False  # it did not pass, and a waiver keeps the gate open
    under: str | None = None
    group: Mapping[str, str] | None = None
    group_text: str = ""  # the same in words, with the pieces of `bins` spelt out
    value: float | None = None
    unit: str | None = None
    bounds: tuple[tuple[str, float], ...] = ()  # what `value` is held against, such as (">=", 0.92)
    percent: bool = False  # whether the claim writes its bound as a percentage
    range: tuple[float, float] | None = None
    world: Mapping[str, float | str] | None = None
    interval: tuple[float, float] | None = None
    confidence: float | None = None
    method: str = "exact"
    rows: int | None = None
    rows_needed: int | None = None
    evidence: Mapping[str, Json] = field(default_factory=dict)
    headline: str = ""  # by how much: "0.921 (129 of 140), at least 0.873 at 95%"
    cautions: tuple[str, ...] = ()  # always shown: rows dropped, groups skipped, a pass within sampling error
    reasons: tuple[str, ...] = ()  # why; for a pass, shown only on request
    description: str | None = None
    tags: tuple[str, ...] = ()

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def explanation(self) -> str:
        return "; ".join(filter(None, (self.group_text, self.headline, *self.reasons, *self.cautions)))

    def gates(self, strict: bool) -> bool:
        """Whether the verdict counts towards the gate."""
        return not self.waived and (strict or self.severity == "error")


@record
class HarmSummary:
    """One harm under one distribution. With unknowns, each number is its worst over the worlds."""

    name: str
    under: str
    cost: float | str  # the expression as typed, if it reads variables
    threshold: float | None
    is_harm: bool | None  # whether it can cost more than its threshold
    probability: float | None
    risk: float | None
    description: str | None = None


@record
class SpecReport:
    path: str
    name: str | None = None
    version: str | None = None
    description: str | None = None
    metadata: Json = None
    inputs: tuple[Input, ...] = ()
    overrides: Mapping[str, Mapping[str, float | str]] = field(default_factory=dict)  # "set" and "data"
    selection: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # "only" and "tag"
    diagnostics: tuple[Diagnostic, ...] = ()
    harms: tuple[HarmSummary, ...] = ()
    graphs: Mapping[str, Mapping[str, tuple[str, ...]]] = field(default_factory=dict)  # name → node → parents
    results: tuple[Result, ...] = ()
    strict: bool = False

    @property
    def verdict(self) -> Gate:
        levels = {diagnostic.level for diagnostic in self.diagnostics}
        if "error" in levels:
            return "error"
        if self.strict and "warning" in levels:
            return "fail"
        return worst(result.verdict for result in self.results if result.gates(self.strict))


@record
class Run:
    """All the specs of one command."""

    specs: tuple[SpecReport, ...]
    command: Literal["check", "lint"] = "check"

    @property
    def verdict(self) -> Gate:
        return worst(spec.verdict for spec in self.specs) if self.specs else "error"

    @property
    def summary(self) -> Mapping[Verdict, int]:
        found = Counter(result.verdict for spec in self.specs for result in spec.results)
        return {"pass": found["pass"], "fail": found["fail"], "inconclusive": found["inconclusive"]}
