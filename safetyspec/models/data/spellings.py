"""Parse numbers and dates as people write them in cells."""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import Literal

from safetyspec.core.outcomes import EPOCH, visible

Mark = Literal[".", ","]
Order = Literal["day first", "month first"]
MARKS: tuple[Mark, Mark] = (".", ",")
OTHER: dict[Mark, Mark] = {".": ",", ",": "."}
ORDERS: tuple[Order, Order] = ("day first", "month first")

_SPACES = " \u00a0\u202f\u2009'’"
GROUPERS = {".": "," + _SPACES, ",": "." + _SPACES}
# In the syntax that Python, DuckDB and Spark share.
NUMBER = {
    mark: rf"[+−-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{groupers}_][0-9]{{3}})+)"
    rf"(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    rf"(?:[eE][+-]?[0-9]+|[{_SPACES}]?%)?"
    for mark, groupers in GROUPERS.items()
}
TIME = r"[T ] *[0-9]{1,2}:[0-9]{2}.*$"

_NAMES = "january february march april may june july august september october november december"
# Each name and abbreviation. Those of strptime's %b would depend on the locale.
_MONTHS = {name[:end]: str(month) for month, name in enumerate(_NAMES.split(), 1) for end in range(3, 10)}
_YEAR_FIRST = r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})"
_YEAR_LAST = r"([0-9]{1,2}|[a-z]{3,9})[-/. ]+([0-9]{1,2}|[a-z]{3,9})[-/., ]+([0-9]{4})"
_PACKED = r"([0-9]{1,2})([a-z]{3})([0-9]{4}|[0-9]{2})"  # SAS
_SHORT_YEAR = r"([0-9]{1,2})[-/ ]([a-z]{3,9})[-/ ]([0-9]{2})"  # Excel
_LONGEST = 100  # characters of a date or an amount
_SIGN = r"(?:[A-Z]{1,3}\$|[^\w\s.,()+−-])"  # may be a currency sign
_AMOUNT = re.compile(
    rf"(?P<minus>[+−-]?)(?P<before>{_SIGN}?)\s*(?P<open>\(?)(?P<inside>{_SIGN}?)\s*"
    rf"(?P<digits>{NUMBER['.']}|{NUMBER[',']})\s*(?P<after>{_SIGN}?)(?P<close>\)?)"
)
_PLAIN_DECIMAL = re.compile(r"-?[0-9]++(?:\.[0-9]++)?").fullmatch
_INFINITY = re.compile("[+-]?(?ai:inf|infinity)")
_NUMBERS = {mark: re.compile(pattern).fullmatch for mark, pattern in NUMBER.items()}
_ANY_NUMBER = re.compile("|".join([*NUMBER.values(), _INFINITY.pattern])).fullmatch
_TO_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-", "%": "e-2", **dict.fromkeys(groupers + "_")})
    for mark, groupers in GROUPERS.items()
}
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


def _narrow(spelling: str) -> str:
    """Keep what is visible, with full-width digits and signs as ASCII. NFKC would also turn 5² into 52."""
    text = visible(spelling)
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def number(spelling: str, mark: Mark) -> float | None:
    """Parse a number or an amount of money.

    >>> number("1.234,5", ","), number("($1,234.50)", ".")
    (1234.5, -1234.5)
    """
    text = _narrow(spelling)
    if _NUMBERS[mark](text) or _NUMBERS[mark](text := _without_currency(text)):
        return float(text.translate(_TO_PLAIN[mark]))
    return float(text) if _INFINITY.fullmatch(text) else None


def currency(spelling: str) -> str | None:
    """Return the currency sign of an amount, which is empty in `(80.00)`. A plain number is no amount."""
    amount = _amount(_narrow(spelling))
    return None if amount is None else amount[0]


def _without_currency(text: str) -> str:
    amount = _amount(text)
    return text if amount is None else amount[1]


def _amount(text: str) -> tuple[str, str] | None:
    """Split an amount into its currency sign and a plain number, which is negative for one in brackets."""
    found = _AMOUNT.fullmatch(text) if len(text) <= _LONGEST else None
    if not found or bool(found["open"]) != bool(found["close"]):
        return None
    signs = [sign for sign in found.group("before", "inside", "after") if sign]
    if len(signs) > 1 or not (signs or found["open"]):
        return None
    if signs and unicodedata.category(signs[0][-1]) != "Sc":
        return None
    plain = found["minus"] + "-" * len(found["open"]) + found["digits"]
    return ("".join(signs), plain) if _ANY_NUMBER(plain) else None


def is_number(spelling: str) -> bool:
    return _ANY_NUMBER(_narrow(spelling)) is not None


def are_numbers(spellings: Iterable[str]) -> bool:
    return all(map(is_number, filterfalse(_PLAIN_DECIMAL, spellings)))


def is_code(spelling: str) -> bool:
    """Tell whether digits would lose something as a number: leading zeros, or the end of a long id."""
    text = _narrow(spelling)
    return text.isdecimal() and (len(text) > 15 or (len(text) > 1 and text[0] == "0"))


def marks_shown(spellings: Iterable[str]) -> dict[Mark, str]:
    """Find each decimal mark that some number requires, with one such number."""
    shown: dict[Mark, str] = {}
    rest = iter(spellings)
    for mark, spelling in showing_marks(rest):
        shown.setdefault(mark, spelling)
        if mark == ".":
            break
    # A plain decimal can show nothing but the point, and is far quicker to tell than to parse.
    for mark, spelling in showing_marks(filterfalse(_PLAIN_DECIMAL, rest)):
        shown.setdefault(mark, spelling)
    return shown


def showing_marks(spellings: Iterable[str]) -> Iterator[tuple[Mark, str]]:
    """Yield each spelling that is a number under just one decimal mark, after that mark."""
    for spelling in filterfalse(str.isdecimal, spellings):
        text = _without_currency(_narrow(spelling))
        point, comma = _NUMBERS["."](text), _NUMBERS[","](text)
        if bool(point) != bool(comma):
            yield "." if point else ",", spelling


def is_ambiguous(spelling: str) -> bool:
    """Tell whether a number's value depends on the decimal mark, as that of `1,234` does."""
    point, comma = (number(spelling, mark) for mark in MARKS)
    return point is not None and comma is not None and point != comma


def day(spelling: str, order: Order) -> float | None:
    """Parse a date into days since the epoch, ignoring any time of day.

    >>> day("Feb 1, 1970", "day first"), day("2/1/1970 23:00", "day first")
    (31.0, 1.0)
    """
    text = _narrow(spelling)
    if not len("1jan70") <= len(text) <= _LONGEST:
        return None
    text = re.sub(TIME, "", text).casefold()
    if match := re.fullmatch(_YEAR_FIRST, text):
        layout = "%Y %m %d"
    elif match := re.fullmatch(_YEAR_LAST, text):
        month_first = match[1].isalpha() or (order == "month first" and not match[2].isalpha())
        layout = "%m %d %Y" if month_first else "%d %m %Y"
    elif match := re.fullmatch(_PACKED, text) or re.fullmatch(_SHORT_YEAR, text):
        if len(match[3]) == 2 and 30 <= int(match[3]) <= 68:
            return None  # in the 1900s to Excel, and in the 2000s to POSIX
        layout = "%d %m %y" if len(match[3]) == 2 else "%d %m %Y"
    if not match or (match[1].isalpha() and match[2].isalpha()):
        return None
    numbers = " ".join(_MONTHS.get(part, part) for part in match.groups())
    try:
        return float((datetime.datetime.strptime(numbers, layout).date() - EPOCH).days)
    except ValueError:
        return None


def is_day(spelling: str) -> bool:
    return any(day(spelling, order) is not None for order in ORDERS)
