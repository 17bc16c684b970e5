"""Render the sample sizes of `plan`."""

from typing import TYPE_CHECKING

from safetyspec.core.figures import confidence_level, counted, figure
from safetyspec.core.plans import Plan, PowerAnalysis, SampleSize
from safetyspec.reports import Display, Formats
from safetyspec.reports.screen import Screen

if TYPE_CHECKING:
    from safetyspec.reports.schema import Schema

PLAN = Formats[Plan](
    {"terminal": "plans.as_terminal", "json": "plans.as_json"}, lambda diagnostic: Plan((diagnostic,))
)


def _worded(size: SampleSize) -> str:
    if size.rows is None:
        return f"no number: {size.reason}"
    if not size.rows:
        return "no rows are needed"
    text = counted(size.rows, "row")
    if size.clusters:
        text += f" in {counted(size.clusters, 'cluster')}"
    if size.counted is not None:
        text += f", with about {size.counted:,} {size.counted_as}"
    return f"{text} ({size.method})"


def as_terminal(plan: Plan, display: Display) -> str:
    screen = Screen(display)
    for each in plan.requirements:
        if display.verbosity < 0 and each.size.rows is not None:
            continue
        under = f" under {each.under}" if each.under else ""
        level = f", at {confidence_level(each.confidence)}" if each.confidence else ""
        screen.say(f"{each.id}  {each.claim}{under}{level}", 2, "strong")
        screen.say(_worded(each.size), 4, "fail" if each.size.rows is None else None)
        if each.size.world:
            screen.say(f"worst world: {each.size.world}", 4)
    if plan.power and plan.verdict != "error":
        screen.gap()
        chance = figure(plan.power, [1], percent=True)
        screen.say(f"for all to pass with a chance of {chance}: {_worded(plan.together)}", role="strong")
    for diagnostic in plan.diagnostics:
        screen.diagnostic(diagnostic)
    return str(screen)


def as_json(plan: Plan, display: Display) -> str:
    from safetyspec.reports.documents import document

    requirements = [
        {"id": each.id, "claim": each.claim, "under": each.under, "confidence": each.confidence}
        | vars(each.size)
        for each in plan.requirements
    ]
    return document("plan", plan, power=plan.power, **vars(plan.together), requirements=requirements)


def schema() -> "Schema":
    from safetyspec.reports.documents import document_schema
    from safetyspec.reports.schema import COUNT, NUMBER, TEXT, list_of, object_of, one_of, optional

    size = {
        "rows": (optional(COUNT), "Whole rows, from which check passes with the power. Null if none do."),
        "method": (one_of(PowerAnalysis), "How that was found. A simulation is seeded."),
        "clusters": (optional(COUNT), "That hold these rows, if the pilot has clusters."),
        "counted": (optional(COUNT), "About how many of the rows the statistic is taken over, if not all."),
        "counted_as": (TEXT, "What those are, such as positives."),
        "reason": (optional(TEXT), "Why there is no number."),
        "world": (optional(TEXT), "With unknowns: the worst of the worlds tried."),
    }
    requirement = object_of(
        id=(TEXT, "The requirement's id."),
        claim=(TEXT, "As typed."),
        under=(optional(TEXT), "The distribution, if the requirement names one."),
        confidence=(NUMBER, "That was planned for."),
        **size,
    )
    return document_schema(
        "plan",
        "A pass if there is a number for all the requirements that gate, together.",
        power=(NUMBER, "The chance of a pass that was asked for."),
        requirements=(list_of(requirement), "Each by itself. The other fields are for all together."),
        **size,
    )
