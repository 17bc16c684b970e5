"""Hold what a check found. The engine decides and words everything here; reports only lay it out."""

import datetime
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from safetyspec.core.diagnostics import Diagnostic, Span
from safetyspec.core.figures import figure
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.records import record

if TYPE_CHECKING:
    from safetyspec.core.charts import Chart

Json: TypeAlias = bool | int | float | str | Sequence["Json"] | Mapping[str, "Json"] | None
Verdict = Literal["pass", "fail", "inconclusive"]
Gate = Literal["pass", "fail", "inconclusive", "error"]
Severity = Literal["error", "warning"]
Charts: TypeAlias = Mapping[tuple[str, str | None], tuple["Chart", ...]]  # by a result's `id` and `under`

# For each inequality, the direction in which its left side moves towards a failure.
WORSE = {">": -1, ">=": -1, "<": 1, "<=": 1}
# Worst first, with the exit code of each.
EXIT_CODES: Mapping[Gate, int] = {"error": 2, "fail": 1, "inconclusive": 3, "pass": 0}


def worst(gates: Iterable[Gate]) -> Gate:
    present = set(gates)
    return next((gate for gate in EXIT_CODES if gate in present), "pass")


@record
class Input:
    """A file that a check read, or a table of a database, which has rows in place of bytes."""

    path: str
    bytes: int | None
    sha256: str | None
    rows: int | None = None

    @staticmethod
    def of(path: Path) -> "Input":
        return Input(path.as_posix(), path.stat().st_size, None)


class Provenance(NamedTuple):
    commit: str
    modified: bool  # whether some input file differs from that commit, or is not in it


class Definition(NamedTuple):
    term: str
    meaning: str
    under: str | None = None  # the distribution in which it means that


def slack(value: float, bounds: Sequence[tuple[str, float]]) -> tuple[float, float]:
    """Return the slack at the nearest bound, which is negative past it, and that bound."""
    rooms = (
        (WORSE[relation] * (bound - value) if relation in WORSE else -abs(value - bound), bound)
        for relation, bound in bounds
        if relation != "!="
    )
    return min(rooms, default=(math.nan, math.nan))


def today() -> datetime.date:
    return datetime.datetime.now(datetime.UTC).date()


@record
class Waiver:
    reason: str
    until: datetime.date
    owner: str | None = None
    span: Span | None = field(default=None, compare=False)
    group: tuple[tuple[str, str], ...] = ()  # the variables and outcomes that it is limited to
    condition: str | None = None  # its `while`, as typed

    @property
    def in_force(self) -> bool:
        return today() <= self.until

    def covered(self, results: Sequence["Result"]) -> list[int]:
        """Index the results of one requirement whose group has this waiver's outcomes."""
        groups = [{name.casefold(): label for name, label in (each.group or {}).items()} for each in results]
        found = list(range(len(results)))
        for variable, outcome in self.group:
            labels = {
                at: group[key] for at, group in enumerate(groups) if (key := variable.casefold()) in group
            }
            known = Outcomes(dict.fromkeys(labels.values()))
            code = known.find(outcome)
            found = [at for at in found if code is not None and labels.get(at) == known.names[code]]
        return found


@record
class Result:
    """One requirement, under one distribution and in one group.

    `evidence` holds whatever applies of:

    - `path`: the nodes along an open path, and `colliders`: each collider on it → the observed
      node that opened it;
    - `cell`: `{"outcomes": {variable: outcome}, "joint": p, "product": q}`, and `p_value`;
    - `groups`: a list of `{"group": {variable: outcome}, "value": v, "rows": n}`, and
      `skipped_groups`: a list of `{"group": …, "rows": n}`;
    - `segments`: how many were judged, and `pair`: the neighbouring groups that are out of order;
    - `contributions`: a list of `{"outcome": name, "p": p, "q": q, "part": part}` of a divergence;
    - `harms`: the names of the harms behind the value;
    - `hits`, `dropped_rows` and `dropped_hits` (dropped, and known to be in the event): numbers of rows;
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
    references: tuple[str, ...] = ()  # the clauses that the requirement answers to

    @property
    def file(self) -> str:
        return self.span.file

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def explanation(self) -> str:
        return "; ".join(filter(None, (self.group_text, self.headline, *self.reasons, *self.cautions)))

    def shown(self, value: float) -> str:
        """Format a number in the claim's notation, with the digits that tell it from the bounds."""
        return figure(value, (bound for _, bound in self.bounds), percent=self.percent)

    def gates(self, strict: bool) -> bool:
        """Tell whether the verdict counts towards the gate."""
        return not self.waived and (strict or self.severity == "error")


@record
class HarmSummary:
    """One harm under one distribution. With unknowns, each number is its worst over the worlds."""

    name: str
    under: str
    cost: float | str | None  # the expression as typed, if it reads variables
    threshold: float | None
    is_harm: bool | None  # whether it can cost more than its threshold
    probability: float | None  # of its `when`
    risk: float | None
    description: str | None = None
    unit: str | None = None  # of the cost, the threshold and the risk
    severity: str | None = None  # its class
    harm_probability: float | None = None  # that it occurs and costs more than its threshold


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
    provenance: Provenance | None = None
    definitions: tuple[Definition, ...] = ()
    assumptions: tuple[str, ...] = ()
    charts: Charts = field(default_factory=dict)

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
    def provenance(self) -> Provenance | None:
        """Return the commit that all the specs are at, if there is one."""
        found = [spec.provenance for spec in self.specs if spec.provenance]
        if len(found) < len(self.specs) or len({each.commit for each in found}) != 1:
            return None
        return Provenance(found[0].commit, any(each.modified for each in found))

    @property
    def summary(self) -> Mapping[Verdict, int]:
        found = Counter(result.verdict for spec in self.specs for result in spec.results)
        return {"pass": found["pass"], "fail": found["fail"], "inconclusive": found["inconclusive"]}
