"""Map an offset in a scalar's text back to the line and column where it was typed."""

import re
from bisect import bisect_left

from safetyspec.core.diagnostics import Span
from safetyspec.syntax.nodes import PLAIN, Scalar

# YAML folds and strips blanks but keeps every other character, in order. The first group is one of those.
_VISIBLE = r"([^ \t\n])"
_AS_TYPED = {
    "'": r"(''|[^ \t])",
    '"': r"""(?x) \\(?: [nt\ \t] | (?:x|u00|U000000)(?:20|0[9aA]) | $ )
        | ( \\u[dD][89abAB]..\\u.{4} | \\(?: x.. | u.{4} | U.{8} | . ) | [^\ \t] )""",
}


class Places:
    """The spans of the pieces of one scalar."""

    def __init__(self, scalar: Scalar) -> None:
        self._whole = scalar.span
        self._lines = (scalar.span.source, *scalar.layout.later_lines)
        self._offsets: list[int] = []
        self._typed: list[tuple[int, int, int]] = []  # row, start and end of each visible character
        if scalar.layout != PLAIN:
            self._align(scalar)

    def _align(self, scalar: Scalar) -> None:
        pattern = re.compile(_AS_TYPED.get(scalar.layout.style, _VISIBLE))
        typed = (
            (row, *found.span())
            for row, line in enumerate(self._lines)
            for found in pattern.finditer(line, 0 if row else scalar.span.column - 1)
            if found[1]
        )
        for found, place in zip(re.finditer(_VISIBLE, scalar.text), typed, strict=False):
            self._offsets.append(found.start())
            self._typed.append(place)

    def span(self, start: int, end: int) -> Span:
        """Locate `text[start:end]`, up to the end of its first line."""
        file, line, column, _, source, _ = self._whole
        if not self._typed:
            return Span(file, line, column + start, max(end - start, 1), source)
        first, last = bisect_left(self._offsets, start), bisect_left(self._offsets, end) - 1
        if first == len(self._typed):
            row, _, right = self._typed[-1]
            return Span(file, line + row, right + 1, 1, self._lines[row])
        row, left, _ = self._typed[first]
        last_row, _, right = self._typed[max(first, last)]
        if last_row != row:
            right = len(self._lines[row].rstrip())
        return Span(file, line + row, left + 1, max(right - left, 1), self._lines[row])
