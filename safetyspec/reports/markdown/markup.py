"""Escape text for Markdown, and lay out sections within the length that a code host takes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.core.figures import counted
from safetyspec.reports import wording
from safetyspec.reports.escaping import plain

LONGEST = 60_000  # GitHub takes 65,536 characters in a comment, and 1 MiB in a job summary
LONGEST_TEXT = 1500  # before it is escaped
_RESERVED = 200  # for the note on what was left out
MARKS = {"pass": "✅", "fail": "❌", "inconclusive": "❓", "error": "⛔"}

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_ACTIVE = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[a-z_]\w*:)|(?<=www)\.")


def _clipped(words: str) -> str:
    line = plain(words)
    return line if len(line) <= LONGEST_TEXT else line[:LONGEST_TEXT] + "…"


def text(words: str) -> str:
    """Escape text for use within a line or a table cell."""
    escaped = _ACTIVE.sub(r"\\\g<0>", _clipped(words)).translate(_ENTITIES)
    # Code hosts find mentions after they undo escapes, so it takes a zero-width space to stop one.
    return re.sub(r"@(?=[\w\\])", "@&#8203;", escaped)


def code(words: str) -> str:
    """Format code for a table cell. Text that renderers disagree on is escaped as plain text instead."""
    if re.search(r"[`\\]|<[A-Za-z/!?]", plain(words)):
        return text(words)
    return "`" + _clipped(words).replace("|", r"\|") + "`"


class Section(NamedTuple):
    """A table with what stands above it, all in Markdown. With no header, it is that text alone."""

    lead: str = ""
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    summary: str = ""  # if it is folded
    most: int = LONGEST  # characters

    def laid_out(self, count: int) -> str:
        """Lay it out with its first `count` rows."""
        lines = (self.header, ["---"] * len(self.header), *self.rows[:count]) if self.header else ()
        body = "\n\n".join(filter(None, (self.lead, "\n".join(map(_line, lines)))))
        return (
            f"<details>\n<summary>{self.summary}</summary>\n\n{body}\n\n</details>" if self.summary else body
        )


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def document(sections: Iterable[Section]) -> str:
    """Join sections until the room is used up, and then say how much was left out."""
    blocks, room, is_full = [], LONGEST - _RESERVED, False
    lost_rows = lost_sections = 0
    for section in sections:
        spare = min(room, section.most) - len(section.laid_out(0))
        count = sum(size <= spare for size in accumulate(len(_line(row)) + 1 for row in section.rows))
        lost_rows += len(section.rows) - count
        is_cut = spare < 0 or count < len(section.rows)
        if is_full or spare < 0 or (section.rows and not count):
            lost_rows, lost_sections = lost_rows + count, lost_sections + 1
        else:
            blocks.append(section.laid_out(count))
            room -= len(blocks[-1]) + 2
        # Nothing may follow a heading that was left out, or it would seem to belong to the one before.
        is_full |= is_cut and not section.rows
    if lost_rows or lost_sections:
        lost = counted(lost_rows, "row") + f" and {counted(lost_sections, 'section')}" * bool(lost_sections)
        blocks.append(
            f"**Left out to stay under {LONGEST:,} characters: {lost}.** The JSON report has every result."
        )
    return "\n\n".join(blocks) + "\n"


def opening(command: str, verdict: str, tally: str, diagnostics: Iterable[Diagnostic] = ()) -> list[Section]:
    """Start a report with its heading, by which `-o` knows it, its tally and its diagnostics."""
    heading = Section(f"## {MARKS[verdict]} safetyspec {command}: {verdict}")
    return [heading, Section(f"{tally}."), *findings((each, "") for each in diagnostics)]


def findings(diagnostics: Iterable[tuple[Diagnostic, str]]) -> Iterator[Section]:
    """Tabulate diagnostics, each with the path of its spec, if there are any."""
    rows = [
        (f"**{each.level}** {code(each.code)}", text(wording.place(each, path)), text(wording.sentence(each)))
        for each, path in diagnostics
    ]
    if rows:
        yield Section("", ("Finding", "Place", "Message"), rows, most=LONGEST // 3)
