"""Put expressions in a normal form, so that those which differ only in spelling or order are equal."""

from collections.abc import Container, Iterable
from dataclasses import replace
from itertools import pairwise

from safetyspec.core import outcomes
from safetyspec.spec.bind.functions import FUNCTIONS
from safetyspec.spec.keywords import variant_called
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.registry import Statistic, Takes
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import (
    Call,
    Chain,
    Comparison,
    Expression,
    Membership,
    Name,
    Numeral,
    Prefix,
    Within,
)

_OF_STATISTICS = frozenset({"gap", "ratio", "increasing", "decreasing", "lowest", "highest", "whole"})


def spelling(text: str) -> str:
    """Normalise the text of a number. `007` stays apart from `7`, as they are two outcomes.

    >>> spelling("92%") == spelling("0.92")
    True
    """
    number = outcomes.exact(text)
    is_code = text.strip().lstrip("+-")[:2].isdigit() and text.strip().lstrip("+-")[0] == "0"
    return text.strip() if number is None or is_code else outcomes.key(str(number))


def statistic_of(call: Call) -> Statistic | None:
    """Return the statistic that is called. `max(a, b)` and `max(s by g)` only share a name with one."""
    word = call.name.parts[-1].casefold()
    if call.by or word not in STATISTICS or (word in FUNCTIONS and sum(map(len, call.sets)) > 1):
        return None
    return variant_called(STATISTICS[word], call)


def normal(expression: Expression, declared: Container[str] | None = None) -> Expression:
    """Return the normal form. Pass `declared` where no variable is in scope: other words are statistics."""

    def each(parts: Iterable[Expression]) -> tuple[Expression, ...]:
        return tuple(normal(part, declared) for part in parts)

    match expression:
        case Numeral(span, text, value, unit):
            return Numeral(span, spelling(text), value, unit)
        case Name(span, (first, *_) as parts, False) if declared is not None and first not in declared:
            statistic = STATISTICS.get(parts[-1].casefold())
            return _call(Call(span, expression, ()), None) if statistic and statistic.is_word else expression
        case Call():
            return _call(expression, declared)
        case Prefix(_, _, operand):
            return replace(expression, operand=normal(operand, declared))
        case Chain(_, operands, ("and" | "or" as connective, *_)):
            return _joined(connective, each(operands))
        case Chain(_, operands, operators) if set(operators) in ({"+"}, {"*"}):
            return replace(expression, operands=_sorted(each(operands)))
        case Chain(_, operands):
            return replace(expression, operands=each(operands))
        case Comparison(_, operands, relations):
            return _joined("and", map(_ascending, pairwise(each(operands)), relations))
        case Membership(_, item, options):
            return replace(expression, item=normal(item, declared), options=_sorted(map(normal, options)))
        case Within(_, claim, tolerance):
            return replace(expression, claim=normal(claim, declared), tolerance=normal(tolerance, declared))
    return expression


def _sorted(parts: Iterable[Expression]) -> tuple[Expression, ...]:
    found = tuple(parts)
    return tuple(sorted(found, key=show)) if found[1:] else found


def _ascending(sides: tuple[Expression, Expression], relation: str) -> Comparison:
    if relation in ("=", "!="):
        return Comparison(sides[0].span, _sorted(sides), (relation,))
    return Comparison(sides[0].span, sides[:: -1 if ">" in relation else 1], (relation.replace(">", "<"),))


def _joined(connective: str, parts: Iterable[Expression]) -> Expression:
    flat = _sorted(
        inner
        for part in parts
        for inner in (
            part.operands if isinstance(part, Chain) and part.operators[0] == connective else [part]
        )
    )
    return Chain(flat[0].span, flat, (connective,) * (len(flat) - 1)) if flat[1:] else flat[0]


def _call(call: Call, declared: Container[str] | None) -> Call:
    statistic, word = statistic_of(call), call.name.parts[-1].casefold()
    takes = statistic.takes if statistic else ()
    is_plain = statistic is None and (word in _OF_STATISTICS or (word in FUNCTIONS and word != "harm"))
    keywords = statistic.keywords if statistic else ()

    def argument(part: Expression) -> Expression:
        match part:
            case Comparison(_, (Name(_, (key,)), *_), ("=", *_)) if key in keywords:
                return replace(part, operands=tuple(map(normal, part.operands)))
        return normal(part, declared if is_plain else None)

    sets = [tuple(map(argument, arguments)) for arguments in call.sets]
    if len(sets) == 1 and takes[:1] in ((Takes.EVENT,), (Takes.ANY_EVENT,)):
        sets = [(_joined("and", sets[0]),)]
    elif takes[:1] in ((Takes.SETS,), (Takes.TWO_SETS,)):
        apart = sets if len(sets) > 1 else [(part,) for arguments in sets for part in arguments]
        sets = sorted(map(_sorted, apart), key=lambda parts: list(map(show, parts)))
    elif takes[:1] == (Takes.VARIABLES,) or (statistic and statistic.is_word):
        sets = list(map(_sorted, sets))
    elif takes[:1] == (Takes.SIDES,):
        sets = [tuple(part for arguments in sets for part in arguments)]
    name = Name(call.name.span, (*call.name.parts[:-1], statistic.name if statistic else word))
    return Call(call.span, name, tuple(sets), _sorted(map(normal, call.by)), _sorted(map(normal, call.given)))
