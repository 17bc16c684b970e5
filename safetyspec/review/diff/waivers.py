"""Compare the waivers of a requirement. Up is easier to pass."""

from collections.abc import Iterator
from dataclasses import replace

from safetyspec.core.figures import assignments
from safetyspec.core.operators import DOWN, UP
from safetyspec.review.diff.direction import DirectionAnalysis, Edit, Moves, from_to
from safetyspec.review.diff.pairing import paired
from safetyspec.spec.draft import Requirement, Waiver


def moves(old: Requirement, new: Requirement, analysis: DirectionAnalysis) -> Iterator[Moves]:
    """Pair the waivers by group, and yield what each edit to their groups, dates and conditions does."""
    keys = (lambda each: (_group(each), each.terms.until, each.condition), _group)
    pairs = paired(old.waivers, new.waivers, keys)
    gone = [before for before, after in pairs if before and not after]
    for before, after in pairs:
        if after is None:
            continue
        before = before or next((each for each in gone if _group(each) < _group(after)), None)
        gone = [each for each in gone if each is not before]
        span = after.terms.span if after.requirement else new.span
        edit = Edit(new.name, f"waiver: {from_to(before and _shown(before), _shown(after))}", span)
        if before is None:
            yield {edit: UP}
        else:
            yield from _edited(before, after, replace(analysis, edit=edit, values={}))
    for before in gone:
        yield {Edit(new.name, f"waiver: {from_to(_shown(before), None)}", new.span): DOWN}


def _edited(old: Waiver, new: Waiver, analysis: DirectionAnalysis) -> Iterator[Moves]:
    if _group(old) != _group(new):  # it names more variables, so covers fewer groups
        yield {analysis.edit: DOWN}
    if old.terms.until != new.terms.until:
        yield {analysis.edit: UP if new.terms.until > old.terms.until else DOWN}
    if old.condition and new.condition:
        yield analysis.of_claims(old.condition, new.condition)
    elif old.condition or new.condition:
        yield {analysis.edit: UP if old.condition else DOWN}


def _group(waiver: Waiver) -> frozenset[tuple[str, str]]:
    return frozenset(waiver.terms.group)


def _shown(waiver: Waiver) -> str:
    terms = waiver.terms
    group = f" for {assignments(dict(terms.group))}" if terms.group else ""
    condition = f" while {terms.condition}" if terms.condition else ""
    return f"until {terms.until}{group}{condition}"
