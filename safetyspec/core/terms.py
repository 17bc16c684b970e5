"""Expressions with every name resolved. The same terms describe a row of a table and a whole claim.

Every term stands for a number: an event is 1 or 0, an outcome is its position among its variable's
outcomes, and a date is a count of days. So spellings are matched once, when names are bound, and a
model only ever does arithmetic.
"""

import datetime
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import field
from functools import cached_property, lru_cache
from zlib import crc32

import numpy as np

from safetyspec.core import functions, limits, outcomes, periods
from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import ROUNDOFF, Array, Interval
from safetyspec.core.number import Enclosure, Number
from safetyspec.core.operators import OPERATORS, VARIADIC
from safetyspec.core.outcomes import NO_YES, Outcomes
from safetyspec.core.records import record

_SIZE, _DEPTH = operator.attrgetter("size"), operator.attrgetter("depth")


@lru_cache(4096)
def _steady_hash(name: str) -> int:
    """Hash alike in every process, so that a set of terms has one order, and so has the SQL made from it."""
    return crc32(ascii(name).encode())


class Term:
    """A node of an expression. Higher layers add leaves, such as statistics, which no model ever sees."""

    arguments: tuple["Term", ...] = ()
    size = 1  # operations, with shared parts written out
    depth = 1


@record
class Column(Term):
    """One of the variables that a distribution is made of."""

    name: str

    def __hash__(self) -> int:
        return _steady_hash(self.name)


@record
class Unknown(Term):
    """A number in an interval, or the position of a value in a finite set."""

    name: str


@record
class Constant(Term):
    value: float
    error: float = 0.0
    enclosure: Enclosure | None = None

    def __hash__(self) -> int:
        return hash((self.value, self.error, self.enclosure or 0))  # None is hashed by its address

    @staticmethod
    def of(number: Number | float) -> "Constant":
        if isinstance(number, Number):
            return Constant(float(number.value), float(number.error), number.enclosure)
        return Constant(
            float(number), 0.0 if number % 1 == 0 or abs(number) == np.inf else ROUNDOFF * abs(number)
        )

    @property
    def number(self) -> Number:
        return Number(np.float64(self.value), np.float64(self.error), self.enclosure)


@record
class Apply(Term):
    """One of `OPERATORS`, or `lookup`: the entry of `table` at the position that its one argument gives."""

    operator: str
    arguments: tuple[Term, ...] = field()
    table: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        vars(self).update(
            size=1 + sum(map(_SIZE, self.arguments)),
            depth=1 + max(map(_DEPTH, self.arguments)),
            _hash=hash((_steady_hash(self.operator), self.arguments, self.table)),
        )

    def __hash__(self) -> int:
        return self._hash  # type: ignore[attr-defined,no-any-return]

    @cached_property
    def entries(self) -> Array:
        return np.array(self.table, float)


RELATIONS = frozenset({"=", "!=", "<", "<=", ">", ">="})
KEEP_FROM_ZERO = frozenset({"*", "/", "^", "exp"})  # of operands that are neither 0 nor infinite
TRUE, FALSE = Constant(1.0), Constant(0.0)


def _compute(term: Apply, operands: Iterable[Number]) -> Number:
    if term.operator == "lookup":
        return functions.look_up(next(iter(operands)), term.entries)
    return OPERATORS[term.operator].function(*operands)


def _is_ordinary(constant: Constant) -> bool:
    return constant.error < abs(constant.value) < np.inf


def _underflowed(zero: Number) -> Constant:
    """Return the least float that is told from 0, so that an underflowed probability stays possible."""
    subnormal = float(np.copysign(1e-323, zero.value))
    return Constant(
        subnormal, 5e-324, zero.enclosure and Enclosure(zero.bounds.joined(Interval(subnormal, subnormal)))
    )


def apply(name: str, *arguments: Term | float, table: tuple[float, ...] = ()) -> Term:
    """Build an operation, folding it at once if all its operands are constants.

    >>> apply("+", 1, 2).value
    3.0
    >>> apply("<", Column("age"), 18).operator
    '<'
    """
    operands = tuple([each if isinstance(each, Term) else Constant.of(each) for each in arguments])
    if len(operands) == 1 and name in VARIADIC:
        return operands[0]
    term = Apply(name, operands, table)
    constants = [operand for operand in operands if isinstance(operand, Constant)]
    if len(constants) == len(operands):
        number = _compute(term, [constant.number for constant in constants])
        lost = number.value == 0 and name in KEEP_FROM_ZERO and all(map(_is_ordinary, constants))
        return _underflowed(number) if lost else Constant.of(number)
    if term.size > limits.OPERATIONS + len(operands) or term.depth > 5 * limits.NESTING:
        raise Fault(
            "too-large",
            f"written out in full, this is past the limit of {limits.OPERATIONS:,} operations "
            f"or of nesting {limits.NESTING} deep",
        )
    return term


def look_up(position: Term, table: Iterable[float]) -> Term:
    entries = tuple(map(float, table))
    if isinstance(position, Apply) and position.operator == "lookup":
        return look_up(position.arguments[0], (entries[int(code)] for code in position.table))
    return apply("lookup", position, table=entries)


def minus(a: Term | float, b: Term | float) -> Term:
    return apply("+", a, apply("neg", b))


def all_of(events: Iterable[Term]) -> Term:
    return apply("and", *(tuple(events) or (TRUE,)))


def conjuncts(event: Term) -> Iterator[Term]:
    if isinstance(event, Apply) and event.operator == "and":
        for part in event.arguments:
            yield from conjuncts(part)
    elif event != TRUE:
        yield event


def leaves(*terms: Term) -> Iterator[Term]:
    """Yield the leaves from left to right, with repeats."""
    stack = list(reversed(terms))
    while stack:
        if isinstance(term := stack.pop(), Apply):
            stack.extend(reversed(term.arguments))
        else:
            yield term


def reads_only_columns(term: Term) -> bool:
    """Tell whether a term follows from a row alone, with no unknown or statistic."""
    return all(isinstance(leaf, Column | Constant) for leaf in leaves(term))


def columns(*terms: Term) -> frozenset[str]:
    return frozenset([leaf.name for leaf in leaves(*terms) if isinstance(leaf, Column)])


def substitute(term: Term, replace: Callable[[Term], Term]) -> Term:
    """Replace each leaf, and fold the constants that result."""
    if not isinstance(term, Apply):
        return replace(term)
    arguments = [substitute(argument, replace) for argument in term.arguments]
    if all(map(operator.is_, arguments, term.arguments)):
        return term
    return apply(term.operator, *arguments, table=term.table)


def evaluate(term: Term, value_of: Callable[[Term], Number]) -> Number:
    """Compute a term, given the value of each leaf that is not a constant."""
    if isinstance(term, Constant):
        return term.number
    if isinstance(term, Apply):
        return _compute(term, [evaluate(argument, value_of) for argument in term.arguments])
    return value_of(term)


@record
class Variable:
    """A term with a name and a type: a variable of a distribution, or any expression over some.

    With `outcomes`, the term is a position among them. Without, it is the number or the date itself.
    """

    name: str
    term: Term
    outcomes: Outcomes | None = None
    declared: bool = True  # whether the outcomes are all there can be, and not just those seen in a file
    continuous: bool = False
    dates: bool = False
    zones: frozenset[str] = frozenset()  # of a column of timestamps: the kinds that its cells have, in words
    between: tuple[float, float] | None = None  # what the number is declared to lie within
    spelt: tuple[str, ...] = ()  # longer forms of the outcomes, for reports
    unread: bool = False  # a column of a file that was not opened, which may be of any type
    ordered: bool = False  # whether the term ranks outcomes or periods, which are no numbers
    period: str | None = None  # the kind of period that the term numbers; see `core.periods`
    amounts: tuple[float, ...] = ()  # of outcomes that are sums of money, such as $5

    @staticmethod
    def of_event(name: str, event: Term) -> "Variable":
        return Variable(name, event, NO_YES)

    @property
    def shown(self) -> tuple[str, ...]:
        """List the outcomes that a message may quote or suggest, which are none of a private column's."""
        return () if self.outcomes is None or self.outcomes.private else self.outcomes.names

    @property
    def event(self) -> Term | None:
        """Return the event that it is yes, or None unless it is a yes/no variable."""
        if self.outcomes is NO_YES or self.unread:
            return self.term
        if self.outcomes is None or not self.outcomes.yes_no:
            return None
        return look_up(self.term, map(float, self.outcomes.keys))

    @property
    def number(self) -> Term | None:
        """Return its numeric value, or None unless its outcomes are numbers."""
        if self.ordered:
            return None
        if self.outcomes is None:
            return None if self.dates else self.term
        if self.amounts:
            return look_up(self.term, self.amounts)
        return self.event or self._read_as(outcomes.number)

    @property
    def date(self) -> Term | None:
        if self.ordered:
            return None
        if self.outcomes is None:
            return self.term if self.dates or self.unread else None
        return self._read_as(outcomes.day)

    def _read_as(self, read: Callable[[str], float | None]) -> Term | None:
        assert self.outcomes is not None
        values = [value for name in self.outcomes.names if (value := read(name)) is not None]
        return look_up(self.term, values) if len(values) == len(self.outcomes) else None

    def keys(self, values: Iterable[float]) -> list[str]:
        """Return for each value a key that equals that of the same outcome in any other variable."""
        if self.outcomes is None:
            return [outcomes.key(self.label(value)) for value in values]
        return [self.outcomes.keys[int(value)] for value in values]

    def value_of(self, spelling: str) -> float | None:
        """Invert `label`. Return None if the variable can have no such value."""
        if self.outcomes is not None:
            code = self.outcomes.find(spelling)
            return None if code is None else float(code)
        if self.period:
            return periods.parse(self.period, spelling)
        return (outcomes.day if self.dates else outcomes.number)(spelling)

    def label(self, value: float) -> str:
        """Format one value of the term for a report."""
        if self.outcomes is not None:
            return self.outcomes.names[int(value)]
        if self.period:
            return periods.label(self.period, value)
        if self.dates:
            moment = datetime.datetime.combine(outcomes.EPOCH, datetime.time()) + datetime.timedelta(value)
            return moment.isoformat(" ") if value % 1 else moment.date().isoformat()
        return f"{value + 0.0:.15g}"
