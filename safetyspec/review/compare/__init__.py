"""Pair the results of two reports, and list what changed."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import TypeVar, get_args

from safetyspec.core.comparison import Comparison, InputChange, Kind, ReportedResult, ResultChange
from safetyspec.core.figures import counted
from safetyspec.review.compare import moves
from safetyspec.review.compare.saved import SavedResult, SavedSpec

T = TypeVar("T")

_ABSENT = SavedSpec("", None, {}, {}, [])


def compare(old: Sequence[SavedSpec], new: Sequence[SavedSpec]) -> Comparison:
    sized: list[tuple[ResultChange, float]] = []
    inputs: list[InputChange] = []
    unchanged = 0
    for before, after in _paired(old, new):
        path, were, are = after.path or before.path, _keyed(before, after), _keyed(after, before)
        for key, result in (were | are).items():
            sides = [found[key].reported if key in found else None for found in (were, are)]
            if (change := _classified(*sides)) is None:
                unchanged += 1
            else:
                kind, size = change
                sized.append((ResultChange(kind, path, result.id, result.under, result.group, *sides), size))
        if before.results and after.results:
            inputs += _inputs(before, after)
    kinds = get_args(Kind)
    sized.sort(key=lambda each: (kinds.index(each[0].kind), not each[0].is_regression, -each[1]))
    return Comparison((), tuple(change for change, _ in sized), tuple(inputs), unchanged)


def _paired(old: Sequence[SavedSpec], new: Sequence[SavedSpec]) -> list[tuple[SavedSpec, SavedSpec]]:
    """Pair specs by path. Two reports of one spec each pair whatever their paths."""
    if len(old) == len(new) == 1:
        return [(old[0], new[0])]
    were, are = (_numbered([PurePosixPath(spec.path) for spec in specs], specs) for specs in (old, new))
    return [(were.get(key, _ABSENT), are.get(key, _ABSENT)) for key in were | are]


def _numbered(keys: Sequence[Hashable], items: Sequence[T]) -> dict[Hashable, T]:
    """Index items by key, and by their order where keys repeat, so that none hides another."""
    seen = Counter[Hashable]()
    found: dict[Hashable, T] = {}
    for key, item in zip(keys, items, strict=True):
        seen[key] += 1
        found[key, seen[key]] = item
    return found


def _keyed(spec: SavedSpec, other: SavedSpec) -> dict[Hashable, SavedResult]:
    """Index results by id, distribution and group.

    Where either report names no distribution for an id, as a release may, it pairs with a lone named one.
    """
    unnamed = {each.id for each in (*spec.results, *other.results) if each.under is None}
    named = Counter(
        id for id, _ in {(each.id, each.under) for each in (*spec.results, *other.results) if each.under}
    )
    keys = [
        (
            each.id,
            None if each.id in unnamed and named[each.id] < 2 else each.under,
            frozenset((each.group or {}).items()),
        )
        for each in spec.results
    ]
    return _numbered(keys, spec.results)


def _classified(before: ReportedResult | None, after: ReportedResult | None) -> tuple[Kind, float] | None:
    """Name and size a change, or return None if there is none beyond rounding."""
    if before is None or after is None:
        return "gone" if after is None else "new", 0
    if before.verdict != after.verdict:
        return "verdict", 0
    if before.claim.split() != after.claim.split():
        return "claim", 0
    a, b = before.value, after.value
    if a == b or (a is not None and b is not None and math.isclose(a, b, rel_tol=1e-12, abs_tol=1e-300)):
        return None
    return moves.classify(after.claim, a, b)


def _inputs(before: SavedSpec, after: SavedSpec) -> Iterator[InputChange]:
    renamed = {after.path if name == before.path else name: each for name, each in before.inputs.items()}
    for name in {**renamed, **after.inputs}:
        was, now = renamed.get(name), after.inputs.get(name)
        if was != now:
            yield InputChange(after.path, name, _described(was), _described(now))
    for option in {**before.options, **after.options}:
        if before.options.get(option) != after.options.get(option):
            yield InputChange(after.path, option, before.options.get(option), after.options.get(option))


def _described(found: tuple[object, ...] | None) -> str | None:
    if found is None:
        return None
    size, rows, digest = found
    parts = [
        counted(count, noun) for count, noun in ((size, "byte"), (rows, "row")) if isinstance(count, int)
    ]
    return ", ".join([*parts, f"sha256 {str(digest)[:8]}"] if digest else parts)
