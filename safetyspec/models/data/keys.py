"""Normalise the cells that identify a row or a group of rows: the keys of `join`, `cluster` and `per`.

Surrounding spaces and a final `.0` do not tell keys apart. Case and leading zeros do.
"""

from collections.abc import Collection, Sequence

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data import times
from safetyspec.models.data.columns import quoted
from safetyspec.models.data.engine import Engine, commas
from safetyspec.models.data.parsers import Conventions
from safetyspec.models.data.source import DataSource, spelled

_WHOLE = "^(-?(?:0|[1-9][0-9]*))[.,]0+$"
_THOUSANDS = "-?[1-9][0-9]{0,2}[.,]000"  # may be 1 or 1000, so it equals neither


def key(source: DataSource, name: str, conventions: Conventions) -> str:
    """Write a column's key over the source's relation: a text, which is NULL if the cell is missing."""
    engine, cell, kind = source.engine, source.alias(name), source.type(name)
    text = f"CAST({cell} AS STRING)"
    if kind == "STRING":
        text = _from_text(cell, engine)
    elif kind == "DOUBLE":
        whole = f"CAST({engine.try_cast(cell, 'BIGINT')} AS STRING)"
        is_whole = f"{cell} = {engine.floor(cell)} AND abs({cell}) < 9e18"
        text = f"CASE WHEN isnan({cell}) THEN NULL WHEN {is_whole} THEN {whole} ELSE {text} END"
    elif instant := source.instant(name):
        microseconds = f"CAST(CAST({instant} AS BIGINT) AS STRING)"
        text = f"CASE WHEN {instant} % {times.DAY} <> 0 THEN {microseconds} ELSE {text} END"
    gaps = commas(map(engine.text, sorted(conventions.gaps)))
    normal = f"CASE WHEN lower({text}) NOT IN ({gaps}) THEN {text} END"
    if kind != "STRING":
        return normal
    return f"CASE WHEN {_is_own_key(cell, conventions.gaps)} THEN {cell} ELSE {normal} END"


def _is_own_key(cell: str, gaps: Collection[str]) -> str:
    """Write a test that most ids pass, and that is several times quicker than normalising them."""
    unpadded = f"{cell} >= '0' AND bit_length({cell}) = 8 * length({cell}) AND {cell} NOT LIKE '% '"
    longest = max((len(gap) for gap in gaps if gap >= "0"), default=0)
    no_gap = f"length({cell}) > {longest}"
    if not any("0" <= gap < ":" for gap in gaps):
        no_gap += f" OR {cell} < ':'"
    unmarked = f"NOT contains({cell}, '.') AND NOT contains({cell}, ',')"
    no_zeros = f"{cell} >= ':' OR {cell} NOT LIKE '%0' OR ({unmarked})"
    return f"{unpadded} AND ({no_gap}) AND ({no_zeros})"


def _from_text(cell: str, engine: Engine) -> str:
    text = f"trim({cell})"
    whole = engine.extract(text, _WHOLE, 1)
    is_whole = f"{whole} <> '' AND NOT {engine.matches(text, _THOUSANDS)}"
    no_zero = f"NOT contains({cell}, '.0') AND NOT contains({cell}, ',0')"  # spares most rows the patterns
    return f"CASE WHEN {no_zero} THEN {text} WHEN {is_whole} THEN {whole} ELSE {text} END"


def refuse_missing(source: DataSource, names: Sequence[str], conventions: Conventions, owner: str) -> None:
    """Raise at the first row that lacks a part of its key. `owner` is the word of the spec that needs it."""
    for name in names:
        _refuse_missing(source, name, conventions, owner)


def _refuse_missing(source: DataSource, name: str, conventions: Conventions, owner: str) -> None:
    lacking = f"({key(source, name, conventions)}) IS NULL"
    found = source.scan([name], lambda rows: f"SELECT count(*) AS n FROM {rows} WHERE {lacking}")
    if not (count := int(found["n"][0])):
        return
    shown = spelled(source.alias(name))
    first = source.first([name], lambda rows: f"SELECT row_at, {shown} AS shown FROM {rows} WHERE {lacking}")
    rows = "on" if count == 1 else f"in {count:,} rows, the first on"
    message = f'column "{name}" is a key of {owner}, and is missing {rows} {first.place}'
    hint = "give every row its key"
    if first.value.strip():
        hint += f"; if {quoted(first.value)} is a real key, set na_values to a list without it"
    raise Fault("missing-key-cell", message, hint=hint)
