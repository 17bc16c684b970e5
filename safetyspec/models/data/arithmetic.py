"""The operators of `core.terms` in SQL, each with the rounding error that `core.number` gives it.

Every value is a DOUBLE, and NULL where it is undefined. An operand is a name or a literal.
"""

from collections.abc import Callable, Mapping, Sequence
from math import log
from typing import NamedTuple

from safetyspec.core.functions import BINOMIAL_ROUNDINGS, MAX_COMPARISON_ERROR
from safetyspec.core.interval import ROUNDOFF
from safetyspec.core.number import AS_GOOD_AS_INFINITE
from safetyspec.core.periods import FURTHEST_DAY
from safetyspec.models.data.engine import INFINITY, NAN, Engine, double

EXACT = "0e0"
STEP = double(ROUNDOFF)


class SqlValue(NamedTuple):
    sql: str
    error: str = EXACT


def as_read(number: str, engine: Engine) -> SqlValue:
    return SqlValue(
        number, f"CASE WHEN {number} = {engine.floor(number)} THEN 0e0 ELSE {STEP} * abs({number}) END"
    )


def _rounded(sql: str, carried: str, roundings: int = 1) -> SqlValue:
    error = f"{carried} + {roundings} * {STEP} * abs({sql})"
    return SqlValue(f"nullif({sql}, {NAN})", f"CASE WHEN abs({sql}) < {INFINITY} THEN {error} ELSE 0e0 END")


def _truth(test: str) -> SqlValue:
    return SqlValue(f"CAST({test} AS DOUBLE)")


def _flush_to_zero(x: SqlValue) -> str:
    return x.sql if x.error == EXACT else f"(CASE WHEN abs({x.sql}) <= {x.error} THEN 0e0 ELSE {x.sql} END)"


def _at_least(a: SqlValue, b: SqlValue) -> str:
    """Write `functions.at_least`. SQL orders NaN above every number, so a NaN error leaves it undecided."""
    if a.error == b.error == EXACT:
        return f"({a.sql} >= {b.sql})"
    gap, error = f"abs({a.sql} - {b.sql})", f"{a.error} + {b.error}"
    sharp = f"CASE WHEN {error} <= {double(MAX_COMPARISON_ERROR)} * greatest(abs({a.sql}), 1) THEN true END"
    return f"(CASE WHEN {gap} <= {error} AND {gap} < {INFINITY} THEN {sharp} ELSE {a.sql} >= {b.sql} END)"


def equal(a: SqlValue, b: SqlValue) -> str:
    return f"({_at_least(a, b)} AND {_at_least(b, a)})"


def _times(a: SqlValue, b: SqlValue) -> SqlValue:
    return _rounded(
        f"({a.sql} * {b.sql})", f"(abs({a.sql}) + {a.error}) * {b.error} + abs({b.sql}) * {a.error}"
    )


def _over(a: SqlValue, b: SqlValue) -> SqlValue:
    least = f"{a.error} + {double(AS_GOOD_AS_INFINITE)} * {b.error}"
    beyond = f"CASE WHEN abs({a.sql}) > {least} THEN {a.sql} * {INFINITY} END"
    value = f"(CASE WHEN {_flush_to_zero(b)} = 0 THEN {beyond} ELSE {a.sql} / {b.sql} END)"
    return _rounded(value, f"({a.error} + abs({value}) * {b.error}) / (abs({b.sql}) - {b.error})")


def _power(base: SqlValue, exponent: SqlValue) -> SqlValue:
    whole = f"(abs({exponent.sql} - round({exponent.sql})) <= {exponent.error})"
    k = f"(CASE WHEN {whole} THEN round({exponent.sql}) ELSE {exponent.sql} END)"
    at = f"(CASE WHEN {whole} AND {k} >= 0 THEN {base.sql} ELSE {_flush_to_zero(base)} END + 0e0)"
    # Java leaves 1 to an infinite power undefined.
    value = (
        f"pow({at}, CASE WHEN abs({base.sql}) = 1 AND abs({exponent.sql}) = {INFINITY} THEN 0 ELSE {k} END)"
    )
    moved = f"abs(pow(abs({at}) + 2 * {base.error}, {k}) - abs({value}))"
    turned = (
        f"CASE WHEN {whole} OR {at} = 0 THEN 0e0 ELSE abs({value} * ln(abs({at}))) * {exponent.error} END"
    )
    return _rounded(value, f"CASE WHEN abs({at}) < {INFINITY} THEN {moved} + {turned} ELSE 0e0 END", 2)


def _logarithm(x: SqlValue, base: float | None = None) -> SqlValue:
    scale = double(log(base) if base else 1.0)
    zero = f"{_flush_to_zero(x)} = 0"
    value = f"(CASE WHEN {zero} THEN -{INFINITY} WHEN {x.sql} > 0 THEN ln({x.sql}) / {scale} END)"
    return _rounded(value, f"2 * {x.error} / ({x.sql} - {x.error}) / {scale}", 4 if base else 2)


def _root(x: SqlValue) -> SqlValue:
    value = f"(CASE WHEN {_flush_to_zero(x)} >= 0 THEN sqrt({_flush_to_zero(x)}) END)"
    return _rounded(
        value, f"CASE WHEN {value} = 0 THEN sqrt(2 * {x.error}) ELSE 2 * {x.error} / {value} END", 2
    )


def binomial(n: SqlValue, k: SqlValue, engine: Engine) -> SqlValue:
    a, b = f"round({n.sql})", f"round({k.sql})"
    whole = f"abs({n.sql} - {a}) <= {n.error} AND abs({k.sql} - {b}) <= {k.error}"
    logarithm = " - ".join(map(engine.log_factorial, (a, b, f"({a} - {b})")))
    value = f"CASE WHEN {b} < 0 OR {b} > {a} THEN 0e0 ELSE round(exp({logarithm})) END"
    error = f"({value}) * {double(BINOMIAL_ROUNDINGS * ROUNDOFF)} * (1 + {engine.log_factorial(a)})"
    return SqlValue(
        f"nullif(CASE WHEN {whole} THEN {value} END, {NAN})",
        f"CASE WHEN {error} >= 5e-1 AND {error} < {INFINITY} THEN {error} ELSE 0e0 END",
    )


def _choose(yes: str, a: SqlValue, b: SqlValue) -> SqlValue:
    error = a.error if a.error == b.error else f"CASE WHEN {yes} THEN {a.error} ELSE {b.error} END"
    return SqlValue(f"CASE WHEN {yes} THEN {a.sql} WHEN NOT {yes} THEN {b.sql} END", error)


def look_up(position: SqlValue, table: Sequence[float], engine: Engine) -> SqlValue:
    cases = " ".join(f"WHEN {code} THEN {double(entry)}" for code, entry in enumerate(table))
    found = f"(CASE {position.sql} {cases} END)"
    return SqlValue(found) if all(entry.is_integer() for entry in table) else as_read(found, engine)


def _period(formula: str) -> Callable[[SqlValue], SqlValue]:
    """Write `periods.containing`, from a formula over the `date` or the whole number of `days`."""

    def numbered(day: SqlValue) -> SqlValue:
        days = f"CAST(floor(CASE WHEN abs({day.sql}) < {double(FURTHEST_DAY)} THEN {day.sql} END) AS INT)"
        date = f"(DATE '1970-01-01' + {days})"
        return SqlValue(f"CAST({formula.format(days=days, date=date)} AS DOUBLE)")

    return numbered


# These take any number of operands, but are written here for two.
FOLDED = frozenset({"+", "*", "min", "max"})
OPERATORS: Mapping[str, Callable[..., SqlValue]] = {
    "+": lambda a, b: _rounded(f"({a.sql} + {b.sql})", f"{a.error} + {b.error}"),
    "*": _times,
    "/": _over,
    "^": _power,
    "neg": lambda x: SqlValue(f"-{x.sql}", x.error),
    "abs": lambda x: SqlValue(f"abs({x.sql})", x.error),
    "sqrt": _root,
    "exp": lambda x: _rounded(f"exp({x.sql})", f"(exp({x.sql} + 2 * {x.error}) - exp({x.sql}))", 2),
    "ln": _logarithm,
    "log2": lambda x: _logarithm(x, 2),
    "log10": lambda x: _logarithm(x, 10),
    "min": lambda a, b: _choose(f"({a.sql} <= {b.sql})", a, b),
    "max": lambda a, b: _choose(f"({a.sql} >= {b.sql})", a, b),
    "if": lambda truth, a, b: _choose(f"({truth.sql} = 1)", a, b),
    ">=": lambda a, b: _truth(_at_least(a, b)),
    "<=": lambda a, b: _truth(_at_least(b, a)),
    ">": lambda a, b: _truth(f"NOT {_at_least(b, a)}"),
    "<": lambda a, b: _truth(f"NOT {_at_least(a, b)}"),
    "=": lambda a, b: _truth(equal(a, b)),
    "!=": lambda a, b: _truth(f"NOT {equal(a, b)}"),
    "not": lambda truth: SqlValue(f"1 - {truth.sql}"),
    "and": lambda *truths: _truth(" AND ".join(f"{truth.sql} = 1" for truth in truths)),
    "or": lambda *truths: _truth(" OR ".join(f"{truth.sql} = 1" for truth in truths)),
    "bins": lambda x, *edges: SqlValue(" + ".join(_truth(_at_least(x, edge)).sql for edge in edges)),
    "year": _period("year({date})"),
    "quarter": _period("4 * year({date}) + quarter({date}) - 1"),
    "month": _period("12 * year({date}) + month({date}) - 1"),
    "week": _period("floor(({days} + 3) / 7e0)"),
    "missing": lambda cell: _truth(f"{cell.sql} IS NULL"),
    "fill": lambda cell, other: _choose(f"({cell.sql} IS NULL)", other, cell),
}
