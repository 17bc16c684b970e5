"""Expressions as they were written. Two trees are equal when they differ only in place and spacing."""

import datetime
from collections.abc import Callable, Iterator
from dataclasses import field, replace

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

    def within(self, distribution: str) -> str:
        """Return the dotted name, without the prefix of this distribution."""
        is_prefixed = len(self.parts) > 1 and self.parts[0] == distribution
        return ".".join(self.parts[is_prefixed:])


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


def name_of(expression: Expression) -> Name | None:
    """Return a name itself, or the name that a call calls."""
    name = expression.name if isinstance(expression, Call) else expression
    return name if isinstance(name, Name) else None


def conjunction(span: Span, parts: tuple[Expression, ...]) -> Expression:
    """Join one claim or more with `and`."""
    return Chain(span, parts, ("and",) * (len(parts) - 1)) if parts[1:] else parts[0]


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


def with_children(expression: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """Copy the expression with each of its children changed."""

    def each(parts: tuple[Expression, ...]) -> tuple[Expression, ...]:
        return tuple(map(change, parts))

    match expression:
        case Call(_, _, sets, by, given):
            return replace(expression, sets=tuple(map(each, sets)), by=each(by), given=each(given))
        case Prefix(_, _, operand):
            return replace(expression, operand=change(operand))
        case Chain(_, operands) | Comparison(_, operands):
            return replace(expression, operands=each(operands))
        case Membership(_, item, options):
            return replace(expression, item=change(item), options=each(options))
        case Within(_, claim, tolerance):
            return replace(expression, claim=change(claim), tolerance=change(tolerance))
    return expression


def walk(expression: Expression) -> Iterator[Expression]:
    """Yield the expression and its descendants, left to right. A call's own name is not visited."""
    stack = [expression]
    while stack:
        yield (current := stack.pop())
        stack.extend(reversed(children(current)))
