"""Expressions as they were written. Two trees are equal when they differ only in place and spacing."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field

from safetyspec.core.diagnostics import Span


@dataclass(frozen=True, slots=True)
class Expression:
    span: Span = field(compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Numeral(Expression):
    text: str  # as typed, without the unit: `92%`, `010`, `inf`
    value: float
    unit: str | None = None  # `bits` or `nats`; `value` is not converted


@dataclass(frozen=True, slots=True)
class Date(Expression):
    day: datetime.date


@dataclass(frozen=True, slots=True)
class Quoted(Expression):
    text: str


@dataclass(frozen=True, slots=True)
class Name(Expression):
    parts: tuple[str, ...]
    backticked: bool = False  # whether the last part is


@dataclass(frozen=True, slots=True)
class Call(Expression):
    """`name(a, b; c by g | d)`. The parser knows no function by name, and reads `a ⊥ b` as a call."""

    name: Name
    sets: tuple[tuple[Expression, ...], ...]  # split at `;` and `||`
    by: tuple[Expression, ...] = ()
    given: tuple[Expression, ...] = ()


@dataclass(frozen=True, slots=True)
class Prefix(Expression):
    operator: str  # `-` or `not`
    operand: Expression


@dataclass(frozen=True, slots=True)
class Chain(Expression):
    """Operands joined by operators of one precedence: `or`; `and`; `+ -`; `* /`; or a single `^`."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Comparison(Expression):
    operands: tuple[Expression, ...]
    relations: tuple[str, ...]  # each one of `=` `!=` `<` `<=` `>` `>=`


@dataclass(frozen=True, slots=True)
class Membership(Expression):
    item: Expression
    options: tuple[Expression, ...]
    negated: bool = False


@dataclass(frozen=True, slots=True)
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
