"""Open the rows of a `data` distribution: those of its source, or of what the caller put in its place."""

import os
from pathlib import Path
from typing import Any

from safetyspec.models.data import totals
from safetyspec.models.data.formats import lists, nested, paths, typed
from safetyspec.models.data.formats.layout import Hints
from safetyspec.models.data.source import DataSource
from safetyspec.models.data.spark import tables
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context
from safetyspec.spec.bind.kinds.joins import open_joined
from safetyspec.spec.sources.engines import Engines
from safetyspec.spec.sources.files import open_files

_FRAME = "the data frame"


def open_source(name: str, data: draft.Data, hints: Hints, context: Context) -> DataSource:
    """Open the rows, once for all the bindings of a sweep. Those of `per` depend on the values."""
    known = context.options.sources
    if known is None or isinstance(data, draft.Units):
        return _open_all(name, data, hints, context)
    if name not in known:
        known[name] = _open_all(name, data, hints, context)
    return known[name]


def _open_all(name: str, data: draft.Data, hints: Hints, context: Context) -> DataSource:
    options = context.options
    engines = Engines(
        options.engine, context.resources, options.progress, context.record, options.run, bool(data.join)
    )

    def opener(ending: str, source: draft.Source, hints: Hints) -> DataSource:
        return _open(source, options.data.get(name + ending), hints, engines)

    return open_joined(data, hints, opener) if data.join else opener("", data.source, hints)


def _open(written: draft.Source, replacement: object, hints: Hints, engines: Engines) -> DataSource:
    if replacement is None:
        return written.open(hints, engines)
    if not isinstance(replacement, str | os.PathLike):
        return _open_frame(replacement, hints, engines)
    # A replacement is relative to the working folder, and its format need not use the spec's layout keys.
    source, _ = open_files(paths.find(os.fspath(replacement), Path()), hints, engines)
    return source


def _open_frame(frame: Any, hints: Hints, engines: Engines) -> DataSource:
    """Open a Spark DataFrame in its own session, and any other frame in DuckDB."""
    if any(kind.__module__.startswith("pyspark.") for kind in type(frame).__mro__):
        engines.require("spark", "a Spark DataFrame")
        spark = engines.spark(_FRAME, tables.session_of(frame))
        return DataSource(spark, _FRAME, [tables.open_frame(frame, _FRAME, spark)])

    engines.require("duckdb", "a data frame in memory")
    duck = engines.duckdb(_FRAME)
    part = typed.open_frame(_with_margins(frame), duck)
    if hints.rows and nested.starts_in(part, hints.rows):  # otherwise the frame is the rows already
        part = nested.unnest_typed(part, hints, duck)
    return DataSource(duck, _FRAME, lists.with_list_cells([part], hints.words, duck))


def _with_margins(frame: Any) -> Any:
    """Name a pandas index that labels a row of totals, since only a named one is read."""
    index = getattr(frame, "index", None)
    if getattr(index, "names", None) != [None] or "index" in getattr(frame, "columns", ["index"]):
        return frame
    is_labelled = any(map(totals.is_label, [*frame.index[:1], *frame.index[-1:]]))
    return frame.rename_axis("index") if is_labelled else frame
