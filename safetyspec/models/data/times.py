"""Parse timestamps in text: Python reads the day and the zone, and the engine the time of day."""

import re
from typing import NamedTuple

from safetyspec.models.data.engine import Engine

DAY = 86_400_000_000  # microseconds
# In the syntax that Python, DuckDB and Spark share.
CLOCK = "[T ] *([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,:]([0-9]+))?)?(?:[ \u202f]*([AaPp])[.]?[Mm][.]?)?"
ANY_CLOCK = " 0:00"  # stands for each, so that a column has few spellings
_OFFSET = re.compile(r"(?:Z|UTC|GMT)? ?(?:([+-])([0-9]{1,2}):?([0-9]{2})?)?(?: UTC|\[.*\])?", re.IGNORECASE)


class Zone(NamedTuple):
    """Two timestamps can be compared if their zones are of one `kind`."""

    kind: str
    offset: int = 0  # microseconds ahead of UTC


LOCAL, UTC = Zone("no time zone"), Zone("a time zone")


def zone(spelling: str) -> Zone | None:
    """Read what follows the time of day. A date with no time gives None."""
    clock = re.search(CLOCK, spelling)
    if clock is None:
        return None
    rest = spelling[clock.end() :].strip()
    if not rest:
        return LOCAL
    if (offset := seconds_ahead(rest)) is None:
        return Zone(f'the zone "{rest[:12]}"')  # such as CST, which is three zones
    return UTC._replace(offset=offset * 1_000_000)


def seconds_ahead(zone: str) -> int | None:
    """Read an offset from UTC, such as Z or +09:00."""
    if not (found := _OFFSET.fullmatch(zone)):
        return None
    sign, hours, minutes = found.groups("0")
    return (-60 if sign == "-" else 60) * (60 * int(hours) + int(minutes))


def clock(cell: str, engine: Engine) -> str:
    """Write SQL for a cell's time of day in microseconds, which is 0 if it has none."""
    hours, minutes, seconds, fraction, half = (engine.extract(cell, CLOCK, group) for group in range(1, 6))

    def whole(digits: str) -> str:
        return f"CAST(concat('0', {digits}) AS DOUBLE)"

    shifts = "WHEN 'a' THEN {0} % 12 WHEN 'p' THEN {0} % 12 + 12 ELSE {0}".format(whole(hours))
    total = f"((CASE lower({half}) {shifts} END) * 60 + {whole(minutes)}) * 60 + {whole(seconds)}"
    microseconds = whole(f"rpad({fraction}, 6, '0')")
    return f"(({total}) * 1e6 + {microseconds})"
