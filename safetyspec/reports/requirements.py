"""Gather the results of each requirement, rank them worst first, and abridge those of many groups."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from safetyspec.core.figures import counted
from safetyspec.core.records import record
from safetyspec.core.results import Gate, Result, Run, SpecReport, slack
from safetyspec.reports import wording

MANY_GROUPS = 20  # past this many, a requirement shows only its worst
WORST = 10
MOST_CAUTIONS = 4
_VERDICTS = ("fail", "inconclusive", "pass")


class Titled(NamedTuple):
    title: str
    result: Result


def urgency(result: Result, strict: bool) -> tuple[bool, bool, int]:
    """Rank what closes the gate first, and a failure before what is inconclusive."""
    passed = result.verdict == "pass"
    return passed, passed or not result.gates(strict), _VERDICTS.index(result.verdict)


def rank(result: Result, strict: bool) -> tuple[tuple[bool, bool, int], float]:
    """Rank by `urgency`, and then by the least margin."""
    room = math.nan if result.value is None else slack(result.value, result.bounds)[0]
    return urgency(result, strict), math.inf if math.isnan(room) else room


@record
class Judged:
    """The results of one requirement under one distribution."""

    spec: SpecReport
    results: tuple[Titled, ...]
    is_abridged: bool = False

    @cached_property
    def ranked(self) -> list[Titled]:
        return sorted(self.results, key=lambda each: rank(each.result, self.spec.strict))

    @property
    def worst(self) -> Result:
        return self.ranked[0].result

    @cached_property
    def shown(self) -> Sequence[Titled]:
        """List the results to show in full. If abridged, the worst, with no reason said twice."""
        if not self.is_abridged:
            return self.results
        said: set[str] = set()
        shown: list[Titled] = []
        for title, result in self.ranked[:WORST]:
            reasons = tuple(reason for reason in result.reasons if reason not in said)
            said.update(reasons)
            description = None if shown else result.description
            shown.append(
                Titled(title, replace(result, reasons=reasons, cautions=(), description=description))
            )
        return shown

    @property
    def hidden(self) -> Sequence[Titled]:
        return self.ranked[WORST:] if self.is_abridged else ()

    @property
    def rest(self) -> str:
        """Count the groups that are not shown, as in `1,990 more groups: 3 failed, 1,987 passed`."""
        counts = wording.verdicts((result, self.spec.strict) for _, result in self.hidden)
        return f"{counted(len(self.hidden), 'more group')}: {', '.join(counts)}"

    @cached_property
    def cautions(self) -> list[str]:
        """Word each caution of the abridged groups once. Those that differ only in numbers count as one."""
        if not self.is_abridged:
            return []
        first: dict[str, tuple[Result, str]] = {}
        times: Counter[str] = Counter()
        for _, result in self.ranked:
            for caution in result.cautions:
                kind = re.sub(r"\d[\d,.]*|(?<=\brow)s", "", caution)
                first.setdefault(kind, (result, caution))
                times[kind] += 1
        last = self.results[-1].result  # which also carries the cautions of the whole requirement
        lines = []
        for kind in sorted(first, key=times.__getitem__)[:MOST_CAUTIONS]:
            result, caution = first[kind]
            others = f" (similar in {counted(times[kind] - 1, 'other group')})" * (times[kind] > 1)
            is_general = result is last and not others
            lines.append(caution if is_general else f"{wording.group_of(result)}: {caution}{others}")
        if len(first) > MOST_CAUTIONS:
            lines.append(f"and {counted(len(first) - MOST_CAUTIONS, 'more caution')}")
        return lines


def judged(spec: SpecReport, verbosity: int = 0) -> list[Judged]:
    """Gather a spec's results by requirement, in the spec's order. With `-v`, none is abridged."""
    found: dict[tuple[str, str | None], list[Titled]] = {}
    for title, result in wording.titled(spec):
        found.setdefault((result.id, result.under), []).append(Titled(title, result))
    return [Judged(spec, tuple(each), verbosity < 1 and len(each) > MANY_GROUPS) for each in found.values()]


def unmet(run: Run, verbosity: int = 0) -> list[Judged]:
    """List the requirements of all specs that did not pass, the most urgent first."""
    every = (each for spec in run.specs for each in judged(spec, verbosity))
    found = (each for each in every if each.worst.verdict != "pass")
    return sorted(found, key=lambda each: urgency(each.worst, each.spec.strict))


class GateStatus(NamedTuple):
    """The worst of some results, and why it leaves the gate open if it does."""

    verdict: Gate
    excuse: str = ""

    @staticmethod
    def of(results: Iterable[Result], strict: bool) -> "GateStatus":
        worst = min(results, key=lambda result: urgency(result, strict))
        if worst.verdict == "pass" or worst.gates(strict):
            return GateStatus(worst.verdict)
        return GateStatus(worst.verdict, "waived" if worst.waived else "not gating")

    def __str__(self) -> str:
        return f"{self.verdict} ({self.excuse})" if self.excuse else self.verdict
