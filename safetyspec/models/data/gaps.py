"""Find the rows in which a term reads a missing cell."""

from collections.abc import Mapping
from functools import lru_cache

from safetyspec.core.terms import FALSE, Apply, Column, Term, all_of, apply


@lru_cache(maxsize=1024)
def read_directly(term: Term) -> frozenset[str]:
    """Return the columns whose cells a term needs. `missing` and `fill` do not need theirs."""
    if isinstance(term, Column):
        return frozenset({term.name})
    return frozenset().union(*map(read_directly, _needed(term)))


def _needed(term: Term) -> tuple[Term, ...]:
    if isinstance(term, Apply) and term.operator in ("missing", "fill"):
        return term.arguments[1:]
    return term.arguments


def lacks(term: Term, name: str) -> Term:
    """Return the event that a term needs a column's cell, and that it is missing.

    A test that needs no cell itself guards what it goes with, as in `if(missing(x), 0, x)`.
    """
    if name not in read_directly(term):
        return FALSE
    if not isinstance(term, Apply):
        return apply("missing", term)
    if term.operator == "if" and not read_directly(test := term.arguments[0]):
        return apply("if", test, *(lacks(branch, name) for branch in term.arguments[1:]))
    parts = dict.fromkeys(lacks(argument, name) for argument in _needed(term))
    event = apply("or", *(part for part in parts if part != FALSE))
    guards = [argument for argument in term.arguments if not read_directly(argument)]
    if term.operator in ("and", "or") and guards:
        return all_of(
            [event, *(guard if term.operator == "and" else apply("not", guard) for guard in guards)]
        )
    return event


def lacks_any(term: Term) -> Term:
    """Return the event that a term needs some cell that is missing."""
    return apply("or", *([lacks(term, name) for name in sorted(read_directly(term))] or [FALSE]))


def surely(event: Term) -> Term:
    """Return the event that the cells a row does have settle `event` as true. It needs no cell itself."""
    return apply("fill", event, FALSE) if read_directly(event) else event


def filled(term: Term, kept: Mapping[str, int]) -> Term:
    """Rewrite a term so that a missing cell of each column in `kept` reads as that outcome."""
    if kept.keys().isdisjoint(read_directly(term)):
        return term
    if isinstance(term, Column):
        return apply("fill", term, kept[term.name])
    assert isinstance(term, Apply)
    free = len(term.arguments) - len(_needed(term))
    arguments = (*term.arguments[:free], *(filled(argument, kept) for argument in _needed(term)))
    return apply(term.operator, *arguments, table=term.table)
