"""Lay out lines for a terminal's width, encoding and colour support."""

import re
import textwrap
from collections.abc import Collection, Sequence
from typing import Any

from click import style

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.reports import Display
from safetyspec.reports.escaping import masked, plain, without_line_commands
from safetyspec.reports.wording import place

STYLES: dict[str, dict[str, Any]] = {
    "pass": {"fg": "green", "bold": True},
    "fail": {"fg": "red", "bold": True},
    "error": {"fg": "red", "bold": True},
    "inconclusive": {"fg": "yellow", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "note": {"fg": "cyan", "bold": True},
    "caution": {"fg": "yellow"},
    "strong": {"bold": True},
    "faint": {"dim": True},
}
TAGS = {"pass": "PASS", "fail": "FAIL", "inconclusive": "????"}
_IN_ASCII = dict(
    zip("→←⊥‖≤≥≠≈·–—−…×±∞", "-> <- _||_ || <= >= != ~ - - - - ... x +/- inf".split(), strict=True)  # noqa: SIM905
)
_NARROW = f"[ -~{''.join(_IN_ASCII)}]*"  # what reports are made of, unless a user's text has more


def cells(text: str) -> int:
    """Measure text in terminal columns."""
    if text.isascii() or re.fullmatch(_NARROW, text):
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - cells(text))


class Screen:
    def __init__(self, display: Display) -> None:
        self.display = display
        self.lines: list[str] = []

    def __str__(self) -> str:
        return without_line_commands("\n".join(self.lines).rstrip("\n") + "\n")

    def legible(self, text: str) -> str:
        """Escape text and fit it to the stream's encoding, so that it is measured as it will be printed."""
        text = plain(text)
        encoding = self.display.encoding
        if text.isascii() or encoding == "utf-8":
            return text
        spelled = (sign if sign.encode(encoding, "ignore") else _IN_ASCII.get(sign, sign) for sign in text)
        return "".join(spelled).encode(encoding, "backslashreplace").decode(encoding)

    def paint(self, text: str, role: str | None) -> str:
        return style(text, **STYLES[role]) if self.display.colour and role and text else text

    def gap(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append("")

    def wrapped(self, text: str, indent: int, hang: int = 0) -> list[str]:
        text, room = self.legible(text), max(20, self.display.width - indent)
        if cells(text) <= room:
            return [text]
        # textwrap counts characters, so a wide one is padded to its two columns meanwhile.
        widened = "".join(each.ljust(cells(each), "\0") for each in " ".join(text.split()))
        lines = textwrap.wrap(
            widened, room, subsequent_indent=" " * hang, break_long_words=False, break_on_hyphens=False
        )
        return [line.replace("\0", "") for line in lines] or [""]

    def say(self, text: str, indent: int = 0, role: str | None = None, lead: str = "", hang: int = 2) -> None:
        """Wrap text at an indent. `lead` is ready to print, and fills the first line's indent."""
        for line in self.wrapped(text, indent, hang):
            self.lines.append((lead or " " * indent) + self.paint(line, role))
            lead = ""

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Collection[int]) -> None:
        grid = [[self.legible(cell) for cell in row] for row in (header, *rows)]
        widths = [max(map(cells, column)) for column in zip(*grid, strict=True)]
        if sum(widths) + 2 * len(widths) > self.display.width:
            for row in rows:
                self.say(", ".join(f"{name} {cell}" for name, cell in zip(header, row, strict=True)), 2)
            return
        for number, row in enumerate(grid):
            laid = (
                " " * (width - cells(cell)) + cell if column in numeric else padded(cell, width)
                for column, (cell, width) in enumerate(zip(row, widths, strict=True))
            )
            self.lines.append("  " + self.paint("  ".join(laid).rstrip(), None if number else "faint"))

    def diagnostic(self, diagnostic: Diagnostic, path: str = "") -> None:
        self.gap()
        label, span, hint = f"{diagnostic.level}[{diagnostic.code}]", diagnostic.span, diagnostic.hint
        first, *rest = self.wrapped(f"{label}: {diagnostic.message}", 0, 2)
        self.lines.append(self.paint(label, diagnostic.level) + self.paint(first[len(label) :], "strong"))
        self.lines += [self.paint(line, "strong") for line in rest]
        margin = " " * max(2, len(str(span.line)) if span else 0)
        if where := place(diagnostic, path):
            self.lines.append(f"{margin}{self.paint('-->', 'faint')} {self.legible(where)}")
        if span and span.source.strip():
            source, start, width = self._excerpt(span.source, span.column - 1, span.width, len(margin) + 3)
            bar, pointer = self.paint(f"{margin} |", "faint"), " " * start + "^" * width
            beside = self.legible(hint or "")
            if beside and len(margin) + len(pointer) + cells(beside) + 4 <= self.display.width:
                pointer, hint = f"{pointer} {beside}", None
            number = self.paint(f"{span.line:>{len(margin)}} |", "faint")
            self.lines += [bar, f"{number} {source}", f"{bar} {self.paint(pointer, diagnostic.level)}"]
        if hint:
            self.say(hint, len(margin) + 9, lead=f"{margin} {self.paint('= hint:', 'note')} ", hang=0)
        self.gap()

    def _excerpt(self, line: str, start: int, width: int, indent: int) -> tuple[str, int, int]:
        """Clip a line around a marked span. Return the text, and the span's offset and width in columns."""
        room = max(30, self.display.width - indent)
        # The line is masked whole, since a piece of a URL does not show which part is the password.
        end = start + width + len(masked(line[: start + width])) - len(line[: start + width])
        start += len(masked(line[:start])) - len(line[:start])
        line, width = masked(line), end - start
        before = self.legible(line[max(0, start - room) : start])
        marked = self.legible(line[start : start + min(width, room)])
        after = self.legible(line[start + width : start + width + room].rstrip())
        spare = max(room // 3, room - cells(marked + after))
        if cells(before) > spare:
            before = "..." + _clipped(before[::-1], spare - 3)[::-1]
        text = self.legible(before + marked + after)
        if cells(text) > room:
            text = _clipped(text, room - 3) + "..."
        return text, cells(before), max(1, min(cells(marked), room - cells(before)))


def _clipped(text: str, room: int) -> str:
    text = text[:room]
    while cells(text) > room:
        text = text[:-1]
    return text
