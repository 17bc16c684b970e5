"""Render the candidates of `sweep`."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from safetyspec.core.diagnostics import listing
from safetyspec.core.figures import confidence_level, counted, figure
from safetyspec.core.results import Result
from safetyspec.core.sweeps import Candidate, Sweep
from safetyspec.reports import Display, Formats
from safetyspec.reports.requirements import rank
from safetyspec.reports.screen import TAGS, Screen

if TYPE_CHECKING:
    from safetyspec.reports.schema import Schema

SWEEP = Formats[Sweep](
    {"terminal": "sweeps.as_terminal", "json": "sweeps.as_json", "html": "html.sweeps.render"},
    lambda diagnostic: Sweep((diagnostic,)),
)


def by_requirement(candidate: Candidate) -> dict[str, Result]:
    """Keep each requirement's worst result over its groups and distributions."""
    found: dict[str, Result] = {}
    for result in candidate.results:
        found[result.id] = min(found.get(result.id, result), result, key=partial(rank, strict=True))
    return found


def grid(sweep: Sweep) -> tuple[list[str], list[list[str]]]:
    """Tabulate the candidates against the requirements. Return the header and the rows."""
    worst = list(map(by_requirement, sweep.candidates))
    claims = {name: result.claim for each in worst for name, result in each.items()}
    rows = [
        [
            *(figure(value, digits=15) for value in candidate.values.values()),
            *(_cell(results.get(name)) for name in claims),
            TAGS[candidate.verdict],
            listing(dict.fromkeys(each.id for each in candidate.blocking), most=3),
        ]
        for candidate, results in zip(sweep.candidates, worst, strict=True)
    ]
    return [*sweep.candidates[0].values, *claims, "gate", "blocked by"], rows


def _cell(result: Result | None) -> str:
    if result is None or result.value is None:
        return result.verdict if result else ""
    return result.shown(result.value)


def summary(candidates: Sequence[Candidate]) -> list[str]:
    """Say how many candidates pass, and at which confidence each was judged."""
    verdicts = Counter(each.verdict for each in candidates)
    lines = [f"{verdicts['pass']:,} of {counted(len(candidates), 'candidate')} passed"]
    if verdicts["inconclusive"]:
        lines[0] += f", {verdicts['inconclusive']:,} inconclusive"
    levels = sorted(
        {result.confidence for each in candidates for result in each.results if result.confidence}
    )
    if levels and len(candidates) > 1:
        shown = listing(map(confidence_level, levels), "or", most=3)
        lines.append(f"the candidates share the risk, so each is judged at {shown} and any may be picked")
    return lines


def as_terminal(sweep: Sweep, display: Display) -> str:
    screen = Screen(display)
    if sweep.candidates:
        header, rows = grid(sweep)
        shown = [row for row in rows if display.verbosity >= 0 or row[-1]]
        screen.table(header, shown, range(len(header) - 2))
        screen.gap()
        for line in summary(sweep.candidates):
            screen.say(line)
    for diagnostic in sweep.diagnostics:
        screen.diagnostic(diagnostic)
    return str(screen)


def as_json(sweep: Sweep, display: Display) -> str:
    from safetyspec.reports.documents import document
    from safetyspec.reports.json import result_record

    candidates = [
        {"values": each.values, "verdict": each.verdict, "results": list(map(result_record, each.results))}
        for each in sweep.candidates
    ]
    return document("sweep", sweep, candidates=candidates)


def schema() -> "Schema":
    from safetyspec.reports.documents import document_schema
    from safetyspec.reports.schema import NUMBER, list_of, mapping, object_of, result_schema

    candidate = object_of(
        values=(mapping(NUMBER), "The number chosen for each name."),
        verdict=({"enum": list(TAGS)}, "Of the gate with these values."),
        results=(
            list_of(result_schema()),
            "As check gives them, but with the risk shared among the candidates.",
        ),
    )
    candidates = list_of(candidate), "Each combination, with the last name changing fastest."
    return document_schema("sweep", "The best of any candidate.", candidates=candidates)
