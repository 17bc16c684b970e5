"""Find whether each set of possible values has become wider or narrower."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import AlreadyReported, listing
from safetyspec.core.operators import DOWN, EITHER, UP
from safetyspec.core.terms import Apply
from safetyspec.review.diff.direction import (
    DirectionAnalysis,
    Edit,
    Moves,
    from_to,
    merged,
    scaled,
    unknown_direction,
)
from safetyspec.review.diff.normal import spelling
from safetyspec.review.diff.version import Version
from safetyspec.spec import draft
from safetyspec.spec.bound import Continuum
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Name

Worlds = dict[Hashable, str]  # each with its name


def compare(analysis: DirectionAnalysis) -> Iterator[tuple[str, Moves]]:
    """Yield each unknown that changed, with its moves. Up is wider."""
    for name, new in analysis.new.possibilities.items():
        if (old := analysis.old.possibilities.get(name)) and (moves := _moves(old, new, analysis)):
            yield name, moves


def _moves(old: draft.Possibility, new: draft.Possibility, analysis: DirectionAnalysis) -> Moves:
    written = Edit(new.name, from_to(_written(old), _written(new)), new.span)
    if isinstance(old, draft.Between) and isinstance(new, draft.Between):
        ends = replace(analysis, edit=written)
        return merged([scaled(ends.of_claims(old.low, new.low), DOWN), ends.of_claims(old.high, new.high)])
    try:
        before, after = _worlds(old, analysis.old), _worlds(new, analysis.new)
    except AlreadyReported:  # it takes a number from a file that is not there
        values = (
            each for each in (*draft.options_in(old), *draft.options_in(new)) if each in analysis.declared
        )
        names = [Name(new.span, (each,)) for each in values]
        own = {} if _written(old) == _written(new) else {written: EITHER}
        return unknown_direction(own, *map(analysis.of_claims, names, names))
    if isinstance(before, Continuum) or isinstance(after, Continuum):
        return {written: UP if _covers(after, before) else DOWN if _covers(before, after) else EITHER}
    gained, lost = ([b[key] for key in b if key not in a] for a, b in ((before, after), (after, before)))
    if not gained and not lost:
        return {} if _ruled_out(old) == _ruled_out(new) else {written: EITHER}
    parts = [
        f"{word} possible: {listing(each)}" for word, each in (("no longer", lost), ("now", gained)) if each
    ]
    return {Edit(new.name, "; ".join(parts), new.span): bool(gained) - bool(lost)}


def _worlds(declared: draft.Possibility, version: Version) -> Worlds | Continuum:
    variables = version.binder.unknown(declared)
    if isinstance(domain := version.spec.unknowns[declared.name], Continuum):
        return domain
    found: Worlds = {}
    for code in range(domain.count):
        labels = {
            name: each.label(each.term.table[code] if isinstance(each.term, Apply) else code)
            for name, each in variables.items()
        }
        fields = [f"{name.partition('.')[2]} = {label}" for name, label in labels.items()][1:]
        key = frozenset((name, spelling(label)) for name, label in labels.items())
        found[key] = labels[declared.name] + (f" ({', '.join(fields)})" if fields else "")
    return found


def _covers(whole: Worlds | Continuum, part: Worlds | Continuum) -> bool:
    if not isinstance(whole, Continuum) or isinstance(part, Continuum):
        return False
    numbers = map(outcomes.number, part.values())
    return all(each is not None and whole.low <= each <= whole.high for each in numbers)


def _ruled_out(declared: draft.Possibility) -> set[str]:
    return (
        {spelling(each.text) for each in declared.impossible}
        if isinstance(declared, draft.Choices)
        else set()
    )


def _written(declared: draft.Possibility) -> str:
    if isinstance(declared, draft.Between):
        return f"between {show(declared.low)} and {show(declared.high)}"
    if isinstance(declared, draft.Scenarios):
        return ", ".join(
            f"{name} ({', '.join(f'{key} = {each.text}' for key, each in fields.items())})"
            for name, fields in declared.scenarios.items()
        )
    possible, ruled_out = (
        ", ".join(each.text for each in side) for side in (declared.possible, declared.impossible)
    )
    return possible + (f" (not {ruled_out})" if ruled_out else "")
