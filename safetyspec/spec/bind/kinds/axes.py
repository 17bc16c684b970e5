"""Find the outcomes of a node, or of one axis of a table: those listed, or that the cells mention."""

from collections.abc import Sequence
from functools import lru_cache

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault, suggestion
from safetyspec.core.outcomes import Outcomes
from safetyspec.spec import draft
from safetyspec.syntax.nodes import Scalar

_outcomes = lru_cache(8)(Outcomes)  # most nodes of a network have the same ones


def listed_outcomes(listed: Sequence[Scalar]) -> Outcomes:
    typed = tuple(each.text.strip() for each in listed)
    same = _sameness(typed)
    earlier: dict[str, list[str]] = {}
    for text, scalar in zip(typed, listed, strict=True):
        twins = earlier.setdefault(same[text], [])
        if not all(_case_only(twin, text) for twin in twins):
            raise Fault("repeated-outcome", f'"{text}" is the same outcome as "{twins[0]}"', scalar.span)
        twins.append(text)
    return _outcomes(typed)


def written_outcomes(cells: Sequence[draft.Cell], index: int) -> Outcomes:
    typed = tuple(dict.fromkeys(cell.keys[index].text.strip() for cell in cells))
    same = _sameness(typed)
    if len(set(same.values())) == len(typed):
        return _outcomes(typed)
    # Spellings that differ only in case are two outcomes if they name two cells of one row.
    seen: dict[object, str] = {}
    for cell in cells:
        texts = [key.text.strip() for key in cell.keys]
        own = texts.pop(index)
        if _case_only(seen.setdefault((same[own], *texts), own), own):
            same = {text: text if text.casefold() == own.casefold() else key for text, key in same.items()}
    first: dict[str, str] = {}
    for text in typed:
        first.setdefault(same[text], text)
    return Outcomes(first.values())


def position(key: Scalar, name: str, axis: Outcomes | None) -> int:
    assert axis is not None
    if (found := axis.find(key.text)) is None:
        hint = suggestion(key.text, axis.names, "outcomes")
        raise Fault("unknown-outcome", f'{name} has no outcome "{key.text}"', key.span, hint)
    return found


def _sameness(spellings: tuple[str, ...]) -> dict[str, str]:
    """Map each spelling to a key that is the same for all spellings of one outcome."""
    listed = _outcomes(spellings)
    return dict(zip(spellings, listed.keys if listed.yes_no else map(outcomes.key, spellings), strict=True))


def _case_only(a: str, b: str) -> bool:
    return (
        a != b and a.casefold() == b.casefold() and outcomes.truth(a) is None and outcomes.number(a) is None
    )
