"""Render what `explain` found."""

from typing import Any

from safetyspec.core.diagnostics import listing
from safetyspec.core.explanation import Explanation
from safetyspec.core.figures import counted, figure
from safetyspec.core.results import SpecReport
from safetyspec.core.separation import Separation, Trail
from safetyspec.reports import Display, Formats
from safetyspec.reports.screen import TAGS, Screen
from safetyspec.reports.wording import remarks, titled

EXPLANATION = Formats[Explanation](
    {"terminal": "explanations.as_terminal", "json": "explanations.as_json"},
    lambda diagnostic: Explanation((diagnostic,)),
)
_MOST_RESULTS, _MOST_UNREAL, _MOST_NODES = 10, 3, 30  # shown without -v
_LONGEST_HEADER = 16


def as_terminal(found: Explanation, display: Display) -> str:
    screen = Screen(display)
    _results(screen, found)
    if found.searched:
        _segments(screen, found)
    if found.contributions:
        _heading(screen, f"The outcomes that carry most of {found.statistic}:")
        rows = [
            (
                f"{each.variable} = {each.outcome}",
                *map(figure, (each.probability, each.value)),
                _percent(each.share),
            )
            for each in found.contributions
        ]
        screen.table(("outcome", "probability", "value given it", "share"), rows, (1, 2, 3))
    if found.influences:
        _heading(screen, f"How {found.statistic} moves from the worst world, one unknown at a time:")
        ranges = [(name, *map(figure, (low, high, high - low))) for name, low, high in found.influences]
        screen.table(("unknown", "lowest", "highest", "swing"), ranges, (1, 2, 3))
    for separation in found.separations:
        _separation(screen, separation)
    screen.gap()
    for note in found.notes:
        screen.say(f"note: {note}", role="caution")
    if found.rows_written is not None:
        screen.say(f"wrote the {counted(found.rows_written, 'row')} against the claim")
    for diagnostic in found.diagnostics:
        screen.diagnostic(diagnostic)
    return str(screen)


def _percent(share: float) -> str:
    return figure(share, (0, 1), percent=True)


def _heading(screen: Screen, text: str) -> None:
    screen.gap()
    screen.say(text, role="strong", hang=0)


def _results(screen: Screen, found: Explanation) -> None:
    results = sorted(
        titled(SpecReport("", results=found.results)), key=lambda each: each[1].verdict == "pass"
    )
    shown = results if screen.display.verbosity > 0 else results[:_MOST_RESULTS]
    for title, result in shown:
        tag = screen.paint(TAGS[result.verdict], result.verdict)
        screen.say(f"{title}: {result.claim}", 6, "strong", f"{tag}  ")
        for line in filter(None, (result.headline, *remarks(result, strict=False, verbose=True))):
            screen.say(line, 6)
    if len(shown) < len(results):
        screen.say(f"and {len(results) - len(shown):,} more, which -v shows", 6)


def _segments(screen: Screen, found: Explanation) -> None:
    real = [each for each in found.segments if each.significant]
    searched = f"{counted(found.searched, 'segment')} searched"
    if found.under and len({result.under for result in found.results}) > 1:
        searched += f" under {found.under}"
    if found.confidence is None:
        _heading(screen, f"Of the {searched}, none could be tested." + " The worst:" * bool(found.segments))
    elif real:
        _heading(
            screen,
            f"Of the {searched}, these are worse than the other rows, at {_percent(found.confidence)}:",
        )
    else:
        chance = " The worst could be chance:" * bool(found.segments)
        _heading(screen, f"Of the {searched}, none stands out at {_percent(found.confidence)}.{chance}")
    shown = found.segments if screen.display.verbosity > 0 else real or found.segments[:_MOST_UNREAL]
    rows = [
        (
            each.text + " (could be chance)" * bool(real and not each.significant),
            f"{each.rows:,}",
            figure(each.value, (0, 1)),
            figure(each.without, (0, 1)),
        )
        for each in shown
    ]
    if rows:
        statistic = found.statistic or "value"
        is_long = len(statistic) > _LONGEST_HEADER
        screen.table(("segment", "rows", "value" if is_long else statistic, "without it"), rows, (1, 2, 3))
        if is_long:
            screen.say(f"The value is {statistic}.", 2, "faint")


def _separation(screen: Screen, found: Separation) -> None:
    most = len(found.ancestral) ** 2 if screen.display.verbosity > 0 else _MOST_NODES
    edges = listing((f"{a} – {b}" for a, b in found.moral_edges), most=most)
    steps = (
        f"Keep these nodes and their ancestors: {listing(found.ancestral, most=most)}.",
        f"Join the parents of each node, and drop the directions: {edges or 'no new edge'}.",
        f"Delete what is observed: {listing(found.deleted, most=most) or 'nothing'}.",
        "No path is left, so they are separated."
        if found.separated
        else "A path is left, so they are not separated.",
    )
    _heading(screen, f"{found.claim}, by construction:")
    for number, step in enumerate(steps, 1):
        screen.say(step, 5, lead=f"  {number}. ", hang=0)
    if found.paths:
        _heading(screen, "The paths:" if found.all_paths else "The shortest paths:")
    for path in found.paths:
        screen.say(path.text, 2)
        screen.say(_blockers(path), 4, "faint")


def _blockers(path: Trail) -> str:
    observed = (f"{node} (observed)" for node in path.observed)
    colliders = (f"{node} (an unobserved collider)" for node in path.colliders)
    blockers = listing([*observed, *colliders])
    return f"blocked by {blockers}" if blockers else "open"


def as_json(found: Explanation, display: Display) -> str:
    from safetyspec.reports import documents, json

    def separation(each: Separation) -> dict[str, object]:
        return each._asdict() | {"paths": [path._asdict() for path in each.paths]}

    return documents.document(
        "explain",
        found,
        requirement_verdict=found.requirement_verdict,
        results=[json.result_record(each) for each in found.results],
        statistic=found.statistic,
        under=found.under,
        value=found.value,
        segments=[each._asdict() for each in found.segments],
        searched=found.searched,
        confidence=found.confidence,
        contributions=[each._asdict() for each in found.contributions],
        influences=[each._asdict() for each in found.influences],
        separations=list(map(separation, found.separations)),
        rows_written=found.rows_written,
        notes=found.notes,
    )


def schema() -> dict[str, Any]:
    from safetyspec.reports import documents
    from safetyspec.reports.schema import (
        COUNT,
        NUMBER,
        TEXT,
        YES_NO,
        list_of,
        mapping,
        object_of,
        optional,
        result_schema,
    )

    nodes = list_of(TEXT)
    segment = object_of(
        group=(mapping(TEXT), "The outcome of each of its columns."),
        text=(TEXT, "The same in words."),
        rows=(COUNT, "The rows behind its value."),
        value=(NUMBER, "The statistic in the segment."),
        without=(NUMBER, "The statistic of all the other rows."),
        significant=(YES_NO, "Whether it is worse than those, with the risk shared among all searched."),
    )
    contribution = object_of(
        variable=(TEXT, "A variable or a node."),
        outcome=(TEXT, "One of its outcomes."),
        probability=(NUMBER, "Of the outcome."),
        value=(NUMBER, "The statistic, given the outcome."),
        share=(NUMBER, "Of the mean, or of the probability that counts against the claim."),
    )
    influence = object_of(
        unknown=(TEXT, "The one that varies, with the others as in the worst world."),
        low=(NUMBER, "The lowest value found."),
        high=(NUMBER, "The highest value found."),
    )
    path = object_of(
        nodes=(nodes, "From one end to the other."),
        text=(TEXT, "The same with arrows."),
        observed=(nodes, "The nodes that block it by being observed."),
        colliders=(nodes, "The colliders that block it. With neither kind, it is open."),
    )
    separation = object_of(
        claim=(TEXT, "The separation or independence."),
        ancestral=(nodes, "Its nodes and their ancestors."),
        moral_edges=(list_of(nodes), "The edges added between parents."),
        deleted=(nodes, "The observed nodes."),
        separated=(YES_NO, "Whether no path is then left."),
        paths=(list_of(path), "The shortest paths in the whole graph."),
        all_paths=(YES_NO, "Whether there are known to be no others."),
    )
    return documents.document_schema(
        "explain",
        "As the exit code: pass unless the input is bad, whatever the requirement's verdict.",
        requirement_verdict=(optional(TEXT), "The worst of its results, whatever its severity or waiver."),
        results=(list_of(result_schema()), "As check gives them."),
        statistic=(optional(TEXT), "The side of the claim that is explained."),
        under=(optional(TEXT), "The distribution that it is explained under."),
        value=(NUMBER, "Of the statistic, over all groups and in the worst world."),
        segments=(
            list_of(segment),
            "The worst: those that are significant first, then by how much they explain.",
        ),
        searched=(COUNT, "The number of segments that were searched."),
        confidence=(NUMBER, "That no segment is called significant wrongly."),
        contributions=(list_of(contribution), "On a model, by variable: the most telling first."),
        influences=(list_of(influence), "The widest swing first."),
        separations=(list_of(separation), "One for each in the claim."),
        rows_written=(optional(COUNT), "With --rows."),
        notes=(list_of(TEXT), "What was left out, and why."),
    )
