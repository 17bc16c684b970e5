"""Copy the rows in which an event holds to a CSV or Parquet file, each with its place in the input."""

import re
import shutil
from pathlib import Path

from safetyspec.core.diagnostics import Fault
from safetyspec.core.terms import Term
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.duck import DuckDB, translated
from safetyspec.models.data.engine import commas
from safetyspec.models.data.joined_source import JoinedSource
from safetyspec.models.data.source import DataSource

FORMATS = {".csv": "FORMAT csv, HEADER", ".parquet": "FORMAT parquet"}
_FORMULA = r"(?s)(\s*[=+\-@＝＋－＠]|[\t\r\n]).*"
_NUMBER = r"\s*[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*"


def write(dataset: Dataset, event: Term, file: Path) -> int:
    """Write the rows to a new file, in the format of its extension and in their order. Count them."""
    source, engine = dataset.source, dataset.engine
    if not isinstance(engine, DuckDB):
        raise Fault("no-rows-against", "--rows cannot take rows out of Spark", hint="use --engine duckdb")
    program, names = dataset.program(), list(source.names.values())
    test = f"{program.value(event).sql} = 1"
    position = "CAST(NULL AS BIGINT)" if isinstance(source, JoinedSource) else engine.position()
    parts = (
        f"SELECT {nth} AS part_at, {engine.text(part.label)} AS label, {position} AS row_at, * "
        f"FROM {source.relation(names, part)}"
        for nth, part in enumerate(source.parts)
    )
    kept = f"(SELECT * FROM {program.over('(' + ' UNION ALL '.join(parts) + ')')} WHERE {test})"
    cells = [("input_file", "label", True), ("input_row", "row_at", False)]
    cells += [(name, _cell(source, name), source.type(name) == "STRING") for name in names]
    suffix = file.suffix.lower()
    if suffix == ".csv":
        cells = [(_inert_name(name), _inert(sql, engine) if text else sql, text) for name, sql, text in cells]
    selected = commas(f"{sql} AS {_identifier(name)}" for name, sql, _ in cells)
    copy = engine.new_file()
    query = f"SELECT {selected} FROM {kept} ORDER BY part_at, row_at"
    with translated():
        ((count,),) = engine.connection.execute(
            f"COPY ({query}) TO ? ({FORMATS[suffix]})", [str(copy)]
        ).fetchall()
    with copy.open("rb") as rows, file.open("xb") as target:
        shutil.copyfileobj(rows, target)
    return int(count)


def _cell(source: DataSource, name: str) -> str:
    """Write a column as it was read, and a timestamp with its time of day."""
    if instant := source.instant(name):
        moment = f"make_timestamp(CAST({instant} AS BIGINT))"
        return f"CAST({moment} AS STRING)" if source.type(name) == "STRING" else moment
    return source.alias(name)


def _inert(cell: str, engine: DuckDB) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. A signed number is none."""
    runs = f"{engine.matches(cell, _FORMULA)} AND NOT {engine.matches(cell, _NUMBER)}"
    return f"CASE WHEN {runs} THEN '''' || {cell} ELSE {cell} END"


def _inert_name(name: str) -> str:
    return f"'{name}" if re.fullmatch(_FORMULA, name) else name


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""').replace("\0", "") + '"'
