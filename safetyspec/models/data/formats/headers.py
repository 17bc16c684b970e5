"""Tell a header from data by its cells, and undo what R, numpy and others do to its names."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, takewhile

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault
from safetyspec.models.data import spellings
from safetyspec.models.data.formats.quoting import Row
from safetyspec.models.data.parsers import Conventions
from safetyspec.models.data.source import identity
from safetyspec.models.data.tallies import is_named_like_id

Words = Collection[str]  # the names that a spec uses
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.[a-z]{2,}", re.IGNORECASE)
_SINGLE_QUOTED = re.compile(r"\s*'([^']*)'\s*")
_GAPS = Conventions().gaps
_MARK = re.compile(r"\s*[\[(]?[-–—_+][-–—_+ ]*[\])]?\s*")  # such as - or [-], for no unit


def known(row: Row, words: Words) -> int:
    """Count the cells that the spec uses as names."""
    return sum(identity(cell) in words and not spellings.is_number(cell) for cell in row.cells)


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in reversed(rows))
    return widths.most_common(1)[0][0]


def is_textual(row: Row) -> bool:
    return not any(spellings.is_number(cell) or spellings.is_day(cell) for cell in row.filled)


def is_data(first: Row, rest: Sequence[Row], words: Words) -> bool:
    """Tell whether a would-be header is like the rows below it, so that no message quotes it as names."""
    is_alike = is_name = False
    has_address = any(_form(cell) == "address" for cell in first.filled)
    for cell, below, usual in _columns(first, rest):
        form = _form(cell)
        if form == usual == "address":
            return True
        recurs = identity(cell) in map(identity, below)
        is_alike |= recurs or form == usual != "words"
        is_name |= _is_heading(cell, usual)
        is_name |= identity(cell) in words and form != "number" and not recurs
        if is_name and not has_address:
            return False
    return is_alike and not is_name


def is_second_header(first: Row, rest: Sequence[Row], declared: Collection[str]) -> bool:
    """Tell whether a row holds names or units: words over two or more columns of numbers, and no number."""

    def is_name(cell: str, below: Sequence[str], usual: str) -> bool:
        is_value = cell.strip() in (*declared, "None") or outcomes.truth(cell) is not None
        is_unique = identity(cell) not in map(identity, below)
        return _is_heading(cell, usual) and is_unique and not is_value

    names = [column[0] for column in _columns(first, rest) if is_name(*column)] if is_textual(first) else []
    return len(names) >= 2 and any(name.strip(" .-–—") for name in names)  # dashes alone are missing cells


def is_row_of_units(first: Row, rest: Sequence[Row], declared: Collection[str]) -> bool:
    """Tell whether a row has only blanks, dashes and units, none of which the rows below have.

    Beside a unit above numbers, a word above text is one too, if it fills several cells or the text recurs.
    """

    def is_unit(cell: str, below: Sequence[str], usual: str) -> bool:
        if _MARK.fullmatch(cell):
            return "+" not in cell and not any(map(_MARK.fullmatch, below))
        others = set(map(identity, below))
        if cell.strip() == "None" or outcomes.truth(cell) is not None or identity(cell) in others:
            return False
        if usual in ("number", "date"):
            return len(first.cells) > 1
        return has_unit and (filled.count(cell) > 1 or 2 * len(others) <= len(below))

    filled = [cell for cell in first.filled if identity(cell) not in _GAPS]
    if not is_textual(first) or any(cell.strip() in declared for cell in filled):
        return False
    columns = [column for column in _columns(first, rest) if column[0] in filled]
    has_unit = any(_is_heading(cell, usual) and not _MARK.fullmatch(cell) for cell, _, usual in columns)
    return 0 < len(columns) == len(filled) and all(is_unit(*column) for column in columns)


def heads_values(row: Row, rest: Sequence[Row]) -> bool:
    """Tell whether a row has no number or date, and has words above some column of them."""
    return is_textual(row) and any(_is_heading(cell, usual) for cell, _, usual in _columns(row, rest))


def _columns(first: Row, rest: Sequence[Row]) -> Iterator[tuple[str, Sequence[str], str]]:
    """Yield each filled cell of a row, with the cells below it and their commonest form."""
    names = sorted(map(identity, first.cells))
    body = [row.cells for row in rest if len(row.cells) == len(names)]
    body = [
        cells for cells in body if identity(cells[0]) not in names or sorted(map(identity, cells)) != names
    ]
    for cell, *below in zip(first.cells, *body, strict=True):
        forms = Counter(_form(each) for each in below if each.strip())
        if cell.strip() and forms:
            yield cell, below, forms.most_common(1)[0][0]


def _is_heading(cell: str, usual: str) -> bool:
    return usual in ("number", "date") and _form(cell) in ("words", "prose") and identity(cell) not in _GAPS


def _form(cell: str) -> str:
    text = cell.strip()
    if spellings.is_number(text) or spellings.currency(text) is not None:
        return "number"
    if spellings.is_day(text):
        return "date"
    if _ADDRESS.fullmatch(text):
        return "address"
    if text[0].isdigit():
        return "code"
    return "prose" if len(text.split(maxsplit=3)) > 3 else "words"


def unquoted(row: Row, words: Words) -> Row:
    """Remove single quotes if every cell has them, unless the spec writes them too."""
    if not all(map(_SINGLE_QUOTED.fullmatch, filter(str.strip, row.cells))) or known(row, words):
        return row
    return row._replace(cells=[cell.strip()[1:-1] for cell in row.cells])


def uncommented(rows: Sequence[Row], words: Words) -> list[Row]:
    """Drop the `#` comments above a header. The header may be a comment itself, as numpy writes it."""
    comments = list(takewhile(lambda row: row.cells[0].lstrip().startswith("#"), rows))
    if not comments:
        return list(rows)
    width = usual_width(rows)
    rows = [*(_without_hash(row, width, words) for row in comments), *rows[len(comments) :]]
    # A row that starts with # may be data, so it is dropped only above a row that is surely a header.
    most = max(known(row, words) for row in rows[: len(comments)])
    for index in range(min(len(comments), len(rows) - 1), 0, -1):
        row, rest = rows[index], rows[index + 1 :]
        if len(row.cells) not in (width, width - 1) or not is_textual(row):
            continue
        if known(row, words) > most and not is_data(row, rest, words):
            return rows[index:]
        if known(row, words) == most and heads_values(row, rest):
            return rows[index:]
    return rows


def _without_hash(row: Row, width: int, words: Words) -> Row:
    first, *others = row.cells
    name = first.lstrip("# ")
    if not name:  # a column called #, unless it is one cell too many
        return row._replace(cells=others) if len(others) == width else row
    if identity(first) in words or identity(name) in map(identity, others):
        return row
    return row._replace(cells=[name, *others])


def with_row_names(rows: Sequence[Row], delimiter: str, words: Words) -> list[Row]:
    """Give the header a first, empty cell where R's `write.table` has left out that of the row names."""
    index = _above_row_names(rows, delimiter, words)
    if index is None or not any(row.cells[-1].strip() for row in rows[index + 1 :]):
        return list(rows)
    header = rows[index]._replace(cells=["", *rows[index].cells])
    return [header, *rows[index + 1 :]]


def refuse_doubtful_row_names(rows: Sequence[Row], delimiter: str, words: Words, label: str) -> None:
    """Refuse rows that start with a row name and end with an empty cell, or else end with a delimiter."""
    if (index := _above_row_names(rows, delimiter, words)) is not None:
        header = rows[index]
        message = (
            f"the rows of {label} have one cell more than line {header.line}: "
            "they start with row names, or end with a delimiter"
        )
        hint = f"write skip: {header.end} and name every column under columns, row names too"
        raise Fault("ragged-row", message, hint=hint)


def _above_row_names(rows: Sequence[Row], delimiter: str, words: Words) -> int | None:
    """Find a header that is one cell short, above rows whose first cells are like R's row names."""
    width = usual_width(rows)
    start = next(index for index, row in enumerate(rows) if len(row.cells) == width)
    if not start or len(rows[start - 1].cells) != width - 1:
        return None
    header, body = rows[start - 1], rows[start:]
    names = [row.cells[0].strip() for row in body]
    if len(set(names)) < len(names) or not is_textual(header):
        return None
    numbered = all(name.isdecimal() and len(name) < 10 for name in names)
    has_id = is_named_like_id(header.cells[0])
    if header.quoted and all(row.quoted for row in body):
        below_title = not numbered and not is_data(body[0], body[1:], words)
        trailing = has_id and not any(row.cells[-1].strip() for row in body)
        return None if below_title or trailing else start - 1
    # Without quotes, the spare cell could as well be a column with no name, or follow a decimal comma.
    ascending = numbered and all(int(low) < int(high) for low, high in pairwise(["0", *names]))
    return start - 1 if ascending and delimiter in "\t " and not has_id else None
