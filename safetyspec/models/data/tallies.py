"""Detect a table of tallies, in which a column says how many cases each row stands for."""

import re
from dataclasses import replace

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.engine import commas
from safetyspec.models.data.profile import SAMPLE
from safetyspec.models.data.source import DataSource, spelled

NAMES = ("count", "n", "freq", "frequency")
_ID_WORDS = {"id", "uid", "uuid", "guid"}
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_WHOLE = "[0-9]+(?:[,. '\u00a0\u202f][0-9]{3})*(?:[.,]0*)?"


def is_named_like_id(name: str) -> bool:
    """Tell whether a name starts or ends with the word id, as `patient_id` and `promptId` do."""
    words = [word.lower() for word in _WORD.findall(name)]
    return not _ID_WORDS.isdisjoint(words[:1] + words[-1:])


def refuse(source: DataSource, name: str) -> None:
    """Raise if a column holds whole numbers, and in each file the other columns never repeat a row."""
    others = [other for other in source.names.values() if other != name]
    if not others or any(map(is_named_like_id, others)):
        return
    files = [DataSource(source.engine, part.label, [replace(part, together=None)]) for part in source.parts]
    files = [file for file in files if name in file.names.values()]
    # The first rows rule out nearly any table of cases, which then needs no scan.
    if files and _count_tallies(files[0], name, f"LIMIT {SAMPLE}") is None:
        return
    above_one = 0
    for file in files:
        if (found := _count_tallies(file, name)) is None:
            return
        above_one += found
    if above_one:
        message = f'column "{name}" of {source.label} seems to say how many cases each row stands for'
        hint = f"add count: {name} if it does, or count: none if each row is one case"
        raise Fault("tallies", message, hint=hint)


def _count_tallies(file: DataSource, name: str, limit: str = "") -> int | None:
    """Count the tallies other than 1, or return None if the rows are no tallies."""
    names, matches = list(file.names.values()), file.engine.matches
    keys = commas(file.alias(other) for other in names if other != name) or "one"
    cell = f"trim({spelled(file.alias(name))})"

    def query(rows: str) -> str:
        groups = f"""SELECT count(*) AS repeats, max({cell}) AS tally FROM (SELECT * FROM {rows} {limit})
            WHERE {matches(cell, ".*[0-9].*")} GROUP BY {keys}"""
        whole, one = matches("tally", _WHOLE), matches("tally", "1(?:[.,]0)?")
        return f"""SELECT count(CASE WHEN repeats > 1 OR NOT {whole} THEN 1 END) AS against,
            count(CASE WHEN NOT {one} THEN 1 END) AS tallies FROM ({groups})"""

    found = file.scan(names, query)
    return None if found["against"][0] else int(found["tallies"][0])
