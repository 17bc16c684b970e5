"""Find how edits to `constraints` widen or narrow the worlds."""

from collections.abc import Mapping
from dataclasses import replace

from safetyspec.analysis.dependencies import linked
from safetyspec.core.operators import DOWN, UP
from safetyspec.review.diff.direction import DirectionAnalysis, Edit, Moves, from_to, merged
from safetyspec.review.diff.normal import normal
from safetyspec.review.diff.pairing import paired
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Expression

_SUBJECT = "constraints"


def with_constraints(worlds: Mapping[str, Moves], analysis: DirectionAnalysis) -> dict[str, Moves]:
    """Add the edits of constraints to each unknown's moves. Unknowns that they link share all their moves."""
    old, new = analysis.old, analysis.new
    bound = [*old.spec.world_constraints, *new.spec.world_constraints]
    found = dict(worlds)

    def subject(claim: Expression) -> str:
        return new.subject(normal(claim))

    for before, after in paired(old.draft.constraints, new.draft.constraints, [normal, subject]):
        if moves := _moves(before, after, analysis):
            spans = [each.span for each in (before, after) if each]
            names = {name for each in bound if each.span in spans for name in each.unknowns}
            # One that is not bound may be about any of them.
            for name in names or {_SUBJECT, *old.possibilities, *new.possibilities}:
                found[name] = merged([found.get(name, {}), moves])
    ties = [each.unknowns for each in bound]
    for group in {frozenset(linked(tie, ties)) for tie in ties}:
        if shared := merged(found.get(name, {}) for name in sorted(group)):
            found |= dict.fromkeys(group, shared)
    return found


def _moves(old: Expression | None, new: Expression | None, analysis: DirectionAnalysis) -> Moves:
    """Compare two versions of a constraint. Up is looser, which leaves more worlds."""
    if old and new:
        edit = Edit(_SUBJECT, from_to(old, new), new.span)
        scopes = [analysis.old.binder.scope], [analysis.new.binder.scope]
        return replace(analysis, edit=edit, scopes=scopes).of_claims(old, new)
    if new:
        return {Edit(_SUBJECT, f"constraint added: {show(new)}", new.span): DOWN}
    assert old is not None
    return {Edit(_SUBJECT, f"constraint removed: {show(old)}", None): UP}
