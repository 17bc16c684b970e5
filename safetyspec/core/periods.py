"""Number the calendar period of a day, so that consecutive periods are consecutive whole numbers."""

import datetime
import re
from collections.abc import Callable, Mapping

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.number import Number
from safetyspec.core.outcomes import EPOCH

FURTHEST_DAY = 3e6  # from `EPOCH`: past the year 9999. A day beyond it is in no period.
EXAMPLES = {"quarter": "2026-Q1", "month": "2026-03", "week": "2026-W09"}  # a year is a plain number
_SPELLINGS = {
    "quarter": re.compile(r"([0-9]{4})-Q([1-4])"),
    "month": re.compile(r"([0-9]{4})-(0[1-9]|1[0-2])"),
    "week": re.compile(r"([0-9]{4})-W([0-9]{2})"),
}
_PER_YEAR = {"quarter": 4, "month": 12}
_FIRST_MONDAY = EPOCH - datetime.timedelta(3)  # of week 0


def _months(days: Array) -> Array:
    """Count the months since the start of the year 0."""
    dates = np.floor(days).astype(np.int64).astype("datetime64[D]")
    return dates.astype("datetime64[M]").astype(np.int64) + 12 * EPOCH.year


PERIODS: Mapping[str, Callable[[Array], Array]] = {
    "year": lambda days: _months(days) // 12,
    "quarter": lambda days: _months(days) // 3,
    "month": _months,
    "week": lambda days: (np.floor(days) + 3) // 7,
}


def containing(period: str, day: Number) -> Number:
    """Number the period that holds each day."""

    def numbered(days: Array) -> Array:
        is_day = np.abs(days) < FURTHEST_DAY
        return np.where(is_day, PERIODS[period](np.where(is_day, days, 0.0)), np.nan)

    found = Number.exact(numbered(day.value))
    return found if day.enclosure is None else found.between(*map(numbered, day.bounds))


def label(period: str, number: float) -> str:
    """Spell a quarter, a month or an ISO week.

    >>> label("week", parse("week", "2026-W53") + 1), label("month", parse("month", "2026-12") + 1)
    ('2027-W01', '2027-01')
    """
    if period == "week":
        year, week, _ = (_FIRST_MONDAY + datetime.timedelta(weeks=number)).isocalendar()
        return f"{year:04}-W{week:02}"
    year, index = divmod(int(number), _PER_YEAR[period])
    return f"{year:04}-Q{index + 1}" if period == "quarter" else f"{year:04}-{index + 1:02}"


def parse(period: str, spelling: str) -> float | None:
    """Invert `label`. Return None if the spelling is not that of such a period."""
    if not (found := _SPELLINGS[period].fullmatch(spelling.strip().upper())):
        return None
    year, index = map(int, found.groups())
    if period != "week":
        return float(year * _PER_YEAR[period] + index - 1)
    try:
        return (datetime.date.fromisocalendar(year, index, 1) - _FIRST_MONDAY).days / 7
    except ValueError:
        return None
