"""Find how `harm`, `cost` and `risk` move when the entries of `harms` are edited."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from safetyspec.core.operators import DOWN, EITHER, UP
from safetyspec.review.diff.direction import (
    DirectionAnalysis,
    Edit,
    Moves,
    from_to,
    merged,
    scaled,
    unknown_direction,
)
from safetyspec.review.diff.normal import normal
from safetyspec.review.diff.pairing import paired
from safetyspec.review.diff.policies import rehoming
from safetyspec.review.diff.version import Version
from safetyspec.spec import draft
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Expression, Numeral


@dataclass
class Harms:
    moves: dict[tuple[str, ...], Moves] = field(default_factory=dict)  # as `DirectionAnalysis.harms`
    edits: Moves = field(default_factory=dict)  # up is more harm, as the entry itself has it


def compare(analysis: DirectionAnalysis) -> Harms:
    old, new = analysis.old, analysis.new
    pairs = paired(old.draft.harms, new.draft.harms, [lambda each: each.name, lambda each: normal(each.when)])
    found, costs, harms, edits = Harms(), [], [], [_shared_threshold(analysis)]
    for before, after in pairs:
        if before and after:
            cost, harm = _edited(before, after, analysis)
            pool = merged(_pool(before, after, analysis))
            for name in {before.name, after.name}:
                renamed = {Edit(after.name, f"renamed from {before.name}", after.span): EITHER}
                reused = before.name != after.name and name in old.declared and name in new.declared
                found.moves["risk", name] = found.moves["cost", name] = renamed if reused else cost
                found.moves["harm", name] = renamed if reused else harm
            costs.append(cost)
            harms += [harm, pool]
            edits += [harm, pool]
            continue
        entry, having, lacking, direction = (after, new, old, UP) if after else (before, old, new, DOWN)
        assert entry is not None
        size = f"at a cost of {show(entry.cost)}" if entry.cost else f"of class {entry.severity}"
        message = f"harm {'added' if after else 'removed'}: {show(entry.when)}, {size}"
        edit: Moves = {Edit(entry.name, message, after.span if after else None): direction}
        edits.append(edit)
        edit = scaled(edit, having.harms_keep_rows)
        costs.append(scaled(edit, _never_gains(entry, having)))
        harms.append(costs[-1] if entry.pool or (not entry.threshold and lacking.sharing > 1) else edit)
    # An entry may be a function of another, as with `threshold: 2 * risk(other)`.
    alone = DirectionAnalysis(new, new, analysis.declared, analysis.edit, harms=dict(found.moves))
    parts = draft.expressions((new.draft.harms, new.draft.harm_threshold))
    indirect = unknown_direction(*(alone.of_rows(part, part) for part in parts))
    found.moves["cost",] = found.moves["risk",] = merged(costs)
    found.moves["harm",], found.edits = merged(harms), merged(edits)
    found.moves = {key: merged([moves, indirect]) for key, moves in found.moves.items()}
    return found


def _never_gains(harm: draft.Harm, version: Version) -> bool:
    """Tell whether a harm's cost is never negative. A gain would offset the other harms."""
    return harm.cost is None or version.range(harm.cost, version.harm_scopes(harm.name)).low >= 0


def _threshold(harm: draft.Harm | None, version: Version) -> Expression:
    own = harm and harm.threshold
    return own or version.draft.harm_threshold or Numeral(version.draft.requirements[0].span, "0", 0)


def _shared_threshold(analysis: DirectionAnalysis) -> Moves:
    old, new = _threshold(None, analysis.old), _threshold(None, analysis.new)
    written = analysis.new.draft.harm_threshold
    edit = Edit("harm_threshold", from_to(old, new), written.span if written else None)
    return scaled(replace(analysis, edit=edit).of_claims(old, new), DOWN)


def _threshold_edit(old: draft.Harm, new: draft.Harm, analysis: DirectionAnalysis) -> Edit:
    shown = (
        show(_threshold(harm, version)) + ("" if harm.threshold else " (shared)")
        for harm, version in ((old, analysis.old), (new, analysis.new))
    )
    return Edit(new.name, f"threshold: {from_to(*shown)}", new.span)


def _edited(old: draft.Harm, new: draft.Harm, analysis: DirectionAnalysis) -> tuple[Moves, Moves]:
    """Return the moves of the entry's cost, and of the event that it is a harm."""
    analysis = replace(
        analysis, scopes=(analysis.old.harm_scopes(old.name), analysis.new.harm_scopes(new.name))
    )
    when = replace(analysis, edit=Edit(new.name, f"when: {from_to(old.when, new.when)}", new.span))
    amount = replace(analysis, edit=Edit(new.name, f"cost: {from_to(old.cost, new.cost)}", new.span))
    kinds = (("class", old.severity, new.severity), ("unit", old.unit, new.unit))
    cost = merged(
        [
            unknown_direction(when.of_rows(old.when, new.when)),
            amount.of_rows(old.cost, new.cost, True),
            rehoming(old, new, analysis),
            {Edit(new.name, f"{key}: {from_to(a, b)}", new.span): EITHER for key, a, b in kinds if a != b},
        ]
    )
    if old.threshold is None and new.threshold is None:
        return cost, merged([cost, _shared_threshold(analysis)])
    threshold = replace(analysis, edit=_threshold_edit(old, new, analysis))
    raised = threshold.of_rows(_threshold(old, analysis.old), _threshold(new, analysis.new), True)
    return cost, merged([cost, scaled(raised, DOWN)])


def _pool(old: draft.Harm, new: draft.Harm, analysis: DirectionAnalysis) -> Iterator[Moves]:
    """Yield the move of joining or leaving the shared threshold, which entries can exceed together."""
    if old.pool != new.pool:
        message = f"shares its threshold with the harms of: {from_to(old.pool, new.pool)}"
        yield {Edit(new.name, message, new.span): EITHER}
    elif (old.threshold is None) != (new.threshold is None):
        entry, version, direction = (old, analysis.old, DOWN) if new.threshold else (new, analysis.new, UP)
        if version.sharing > 1:
            yield {_threshold_edit(old, new, analysis): direction * _never_gains(entry, version)}
