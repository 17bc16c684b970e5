"""Expressions as they were written. Two trees are equal when they differ only in place and spacing."""

import datetime
from collections.abc import Iterator
from dataclasses import field

from safetyspec.core.diagnostics import Span
from safetyspec.core.records import record


@record
class Expression:
    span: Span = field(compare=False, repr=False)


@record
class Numeral(Expression):
    text: str  # as typed, without the unit: `92%`, `010`, `inf`
    value: float
    unit: str | None = None  # `bits` or `nats`; `value` is not converted


@record
class Date(Expression):
    day: datetime.date


@record
class Quoted(Expression):
    text: str


@record
class Name(Expression):
    parts: tuple[str, ...]
    backticked: bool = False  # whether the last part is


@record
class Call(Expression):
    """`name(a, b; c by g | d)`. The parser knows no function by name, and reads `a ⊥ b` as a call."""

    name: Name
    sets: tuple[tuple[Expression, ...], ...]  # split at `;` and `||`
    by: tuple[Expression, ...] = ()
    given: tuple[Expression, ...] = ()


@record
class Prefix(Expression):
    operator: str  # `-` or `not`
    operand: Expression


@record
class Chain(Expression):
    """Operands joined by operators of one precedence: `or`; `and`; `+ -`; `* /`; or a single `^`."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


@record
class Comparison(Expression):
    operands: tuple[Expression, ...]
    relations: tuple[str, ...]  # each one of `=` `!=` `<` `<=` `>` `>=`


@record
class Membership(Expression):
    item: Expression
    options: tuple[Expression, ...]
    negated: bool = False


@record
class Within(Expression):
    claim: Expression
    tolerance: Expression


def children(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Call(_, _, sets, by, given):
            return (*(argument for arguments in sets for argument in arguments), *by, *given)
        case Prefix(_, _, operand):
            return (operand,)
        case Chain(_, operands) | Comparison(_, operands):
            return operands
        case Membership(_, item, options):
            return (item, *options)
        case Within(_, claim, tolerance):
            return (claim, tolerance)
    return ()


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and everything inside it, left to right. A call's own name is not visited."""
    stack = [expression]
    while stack:
        yield (current := stack.pop())
        stack.extend(reversed(children(current)))
