"""Compare the entries of `include`, and what policies allow of parameters and waivers."""

import math
from collections.abc import Iterator
from dataclasses import replace

from safetyspec.core.diagnostics import Span
from safetyspec.core.figures import counted
from safetyspec.core.operators import DOWN, EITHER, UP
from safetyspec.review.diff.direction import DirectionAnalysis, Edit, Moves, from_to, merged, scaled
from safetyspec.spec import draft
from safetyspec.syntax.printer import show


def moves(analysis: DirectionAnalysis) -> Iterator[Moves]:
    """Yield the edits that no claim shows. Up is easier to pass."""
    old, new = analysis.old.draft, analysis.new.draft
    if old.policy and new.policy:
        yield from _waiver_bounds("policy", old.policy, new.policy)
        if old.harm_threshold and not new.harm_threshold:
            yield {Edit("policy", "no harm_threshold caps those of the including spec", None): UP}
    elif new.policy:
        yield {Edit("policy", "the spec becomes a policy, which is not checked", new.policy.span): UP}
    elif old.policy:
        yield {Edit("policy", "the policy becomes a spec, which none can include", None): EITHER}
    entries = {each.name: each for each in new.includes}
    for before in old.includes:
        if (after := entries.get(before.name)) is None:
            yield {Edit(before.name, f"policy removed: {before.file.text}", None): UP}
            continue
        assert before.policy is not None
        assert after.policy is not None
        yield from _waiver_bounds(after.name, before.policy, after.policy)
        yield _harm_threshold(before, after, analysis)
        defaults = old.default(before.name), new.default(after.name)
        if defaults[0] != defaults[1] and len({*analysis.old.distributions, *analysis.new.distributions}) > 1:
            yield {Edit(after.name, f"under: {from_to(*defaults)}", after.span): EITHER}
    for name, value in analysis.new.values.items():
        if isinstance(value, draft.Parameter) and name in analysis.old.values:
            yield _limits(analysis.old.values[name], value, analysis)


def rehoming(old: draft.Declared, new: draft.Declared, analysis: DirectionAnalysis) -> Moves:
    """Find a move to another file, which has its own default distribution, waivers and view of harms."""
    before, after = old.span.policy, new.span.policy
    is_removed = before and all(each.name != before for each in analysis.new.draft.includes)
    if before == after or is_removed:  # which is an edit already
        return {}
    homes = (f"the policy {name}" if name else "the spec" for name in (before, after))
    return {Edit(new.name, f"declared in: {from_to(*homes)}", new.span): EITHER}


def _waiver_bounds(subject: str, old: draft.Policy, new: draft.Policy) -> Iterator[Moves]:
    def edit(key: str, before: str, after: str, span: Span = new.span) -> Edit:
        return Edit(subject, f"{key}: {from_to(before, after)}", span)

    if old.allows_waivers != new.allows_waivers:
        words = ("allowed" if each.allows_waivers else "none" for each in (old, new))
        yield {edit("waivers", next(words), next(words)): UP if new.allows_waivers else DOWN}
        return
    if old.needs_owner != new.needs_owner:
        words = ("required" if each.needs_owner else "optional" for each in (old, new))
        yield {edit("a waiver's owner", next(words), next(words)): DOWN if new.needs_owner else UP}
    if old.longest != new.longest:
        was, now = (math.inf if each.longest is None else each.longest for each in (old, new))
        words = ("any" if each.longest is None else counted(each.longest, "day") for each in (old, new))
        yield {edit("the longest waiver", next(words), next(words)): UP if now > was else DOWN}


def _harm_threshold(old: draft.Include, new: draft.Include, analysis: DirectionAnalysis) -> Moves:
    """Compare the caps that a policy puts on the thresholds of other files' harms, if there are any."""
    if all(harm.span.policy == new.name for harm in analysis.new.draft.harms):
        return {}
    before, after = old.harm_threshold, new.harm_threshold
    edit = Edit(new.name, f"harm_threshold: {from_to(before, after)}", after.span if after else new.span)
    if before and after:
        return replace(analysis, edit=edit, values={}).of_claims(before, after)
    return {edit: UP if before else DOWN} if before or after else {}


def _limits(old: draft.Declared, new: draft.Parameter, analysis: DirectionAnalysis) -> Moves:
    """Compare the values that a spec may give to a parameter. More of them is easier to pass."""
    if not isinstance(old, draft.Parameter):
        return {Edit(new.name, "becomes a parameter, which a spec may set", new.span): UP}
    before, after = (" to ".join(map(show, each.between or ())) for each in (old, new))
    span = new.between[0].span if new.between else new.span
    edit = Edit(new.name, f"between: {from_to(before, after)}", span)
    if old.between and new.between:
        low, high = map(replace(analysis, edit=edit, values={}).of_claims, old.between, new.between)
        return merged([scaled(low, DOWN), high])
    return {edit: UP if old.between else DOWN} if before != after else {}
