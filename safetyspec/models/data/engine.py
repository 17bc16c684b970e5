"""The backend interface: all that differs between SQL engines. Every query is written once, over it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from math import isfinite, isnan, log, pi
from typing import Literal

from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import Array

Type = Literal["STRING", "BIGINT", "DOUBLE", "BOOLEAN", "DATE"]
# Wraps a scan, given a way to poll the share done.
Watch = Callable[[Callable[[], float | None]], AbstractContextManager[object]]

UNDEFINED = "CAST(NULL AS DOUBLE)"
NAN = "CAST('nan' AS DOUBLE)"
INFINITY = "CAST('inf' AS DOUBLE)"


class Unreadable(Fault):
    """The engine could not read its input."""


def too_deep() -> Fault:
    return Fault("too-large", "this is nested too deeply to be computed on data")


def double(value: float) -> str:
    """Write a float literal. NaN becomes NULL, because SQL orders NaN above every number."""
    if isnan(value):
        return UNDEFINED
    return f"({value:.16e})" if isfinite(value) else f"CAST('{value}' AS DOUBLE)"


def commas(*lists: Iterable[str]) -> str:
    return ", ".join(chain(*lists))


class Engine(ABC):
    @abstractmethod
    def run(self, query: str) -> dict[str, Array]:
        """Run a query and return its columns: floats with NaN for NULL, or else objects with None."""

    @abstractmethod
    def load(self, **columns: Sequence[str] | Sequence[float]) -> str:
        """Create a small table, which has rows and no NaN, and return its FROM item."""

    @abstractmethod
    def fence(self, relation: str) -> str:
        """Wrap a relation so that the optimizer computes each column once, and does not inline it."""

    @abstractmethod
    def repeated(self, rows: str, times: int) -> str:
        """Write a FROM item with `times` copies of each row, numbered from 0 in the column `layer`."""

    @abstractmethod
    def text(self, value: str) -> str:
        """Write a string literal."""

    @abstractmethod
    def matches(self, text: str, pattern: str) -> str:
        """Write a test that all of a text matches a regular expression."""

    @abstractmethod
    def total(self, number: str) -> str:
        """Write the engine's most accurate sum of finite numbers."""

    @abstractmethod
    def roundings(self, rows: Array) -> Array:
        """Bound the error of a `total` over so many rows, in roundings of the sum of magnitudes."""

    @abstractmethod
    def position(self) -> str | None:
        """Write each row's number in its file, from 1. Return None if rows have no order."""

    # The rest is dialect that several engines share. One that differs overrides it.

    def try_cast(self, value: str, kind: Type) -> str:
        """Write a cast that gives NULL where it fails."""
        return f"TRY_CAST({value} AS {kind})"

    def number(self, text: str) -> str:
        """Write a text as a DOUBLE, or NULL if it is not a plain number."""
        return self.try_cast(text, "DOUBLE")

    def floor(self, number: str) -> str:
        """Write the floor, as a DOUBLE."""
        return f"floor({number})"

    def log_factorial(self, n: str) -> str:
        """Write ln n! for a whole DOUBLE, by Stirling's series past 20. It is NULL below 0."""
        square = f"({n} * {n})"
        series = (
            f"(1e0 / 12 - (1e0 / 360 - (1e0 / 1260 - 1e0 / 1680 / {square}) / {square}) / {square}) / {n}"
        )
        stirling = f"({n} + 5e-1) * ln({n}) - {n} + {double(log(2 * pi) / 2)} + {series}"
        exact = f"ln(CAST(factorial(CAST({n} AS INT)) AS DOUBLE))"
        return f"(CASE WHEN {n} > 20 THEN {stirling} WHEN {n} >= 0 THEN {exact} END)"

    def value_at(self, end: str, key: str, value: str) -> str:
        """Write the aggregate for `value` in the row with the "min" or "max" `key`, skipping NULL keys."""
        return f"{end}_by({value}, {key})"

    def approx_distinct(self, value: str) -> str:
        return f"approx_count_distinct({value})"

    def extract(self, text: str, pattern: str, group: int) -> str:
        """Write a group of a regular expression's first match, which is empty if there is none."""
        return f"regexp_extract({text}, {self.text(pattern)}, {group})"

    def substitute(self, text: str, pattern: str, replacement: str) -> str:
        """Write a text with a regular expression's match replaced. Engines differ if it has several."""
        return f"regexp_replace({text}, {self.text(pattern)}, {self.text(replacement)})"
