"""Split lines into rows of cells, under each way that programs quote a cell."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

# A quote inside a cell is written twice (RFC 4180), follows a backslash (Spark and R), or is plain text.
Quoting = Literal["doubled", "backslash", "none"]
_QUOTE_OR_ESCAPE = re.compile(r'\\[\\"]|"')


class Row(NamedTuple):
    line: int  # where it starts
    end: int
    cells: list[str]
    quoted: bool = False  # whether it starts with a quote; noted only while the layout is detected

    @property
    def filled(self) -> list[str]:
        return list(filter(str.strip, self.cells))


class Malformed(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def quotings(delimiter: str) -> list[Quoting]:
    """List the ways of quoting that are in use with a delimiter, the commonest first."""
    return ["doubled", "backslash", "none"] if delimiter == "\t" else ["doubled", "backslash"]


def split(
    lines: Iterable[str], delimiter: str, above: int = 0, quoting: Quoting = "doubled"
) -> Iterator[Row]:
    """Split the lines after the first `above`.

    >>> next(split([r'"a \\"b\\"",c'], ",", quoting="backslash")).cells
    ['a "b"', 'c']
    """
    rest: Iterable[str] = islice(lines, above, None)
    if quoting == "backslash":
        rest = _doubled(rest)
    reader = csv.reader(
        (line.strip() + "\n" for line in rest) if delimiter == " " else rest,
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    end = above
    try:
        for cells in reader:
            yield Row(end + 1, end := above + reader.line_num, cells)
    except csv.Error:
        raise Malformed(end + 1) from None


def _doubled(lines: Iterable[str]) -> Iterator[str]:
    """Rewrite backslash escapes as RFC 4180. The `csv` module would also drop those outside quotes."""
    inside = False

    def rewrite(match: re.Match[str]) -> str:
        nonlocal inside
        if match[0] == '"':
            inside = not inside
        elif inside:
            return '""' if match[0] == '\\"' else "\\"
        return match[0]

    return (_QUOTE_OR_ESCAPE.sub(rewrite, line) for line in lines)
