"""Open the files that `join` names, and join them to a distribution's main source."""

from collections.abc import Callable, Collection
from dataclasses import replace

from safetyspec.core.diagnostics import Fault, located
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats.layout import Hints
from safetyspec.models.data.formats.words import Words
from safetyspec.models.data.joined_source import JoinedSource
from safetyspec.models.data.joins import Join, Joined
from safetyspec.models.data.parsers import Conventions
from safetyspec.models.data.source import DataSource, identity
from safetyspec.models.data.spellings import MARKS
from safetyspec.spec import draft
from safetyspec.spec.sources.files import LAYOUT_KEYS
from safetyspec.spec.sources.words import wanted_by
from safetyspec.syntax.nodes import Scalar

# Opens a source, or what replaces it under this ending of its name, such as `.truth`.
Opener = Callable[[str, draft.Source, Hints], DataSource]


def open_joined(data: draft.Data, hints: Hints, opener: Opener) -> JoinedSource:
    keys = {identity(own.text) for entry in data.join for own, _ in entry.on}
    main = _in_duckdb(
        opener("", data.source, replace(hints, words=Words(frozenset(keys).union(hints.words))))
    )
    joined = []
    for entry in data.join:
        with located(entry.data.source.span):
            source = _in_duckdb(opener(f".{entry.name}", entry.data.source, _hints(entry, hints)))
        on = {_key(main, own): _key(source, other) for own, other in entry.on}
        mark = next((each for each in MARKS if each == entry.data.decimal), None)
        joined.append(Joined(entry.name, source, on, entry.unmatched, mark, entry.span))
    return JoinedSource(Join(main, joined, Conventions(data.na_values)), wanted_by(hints.words))


def _hints(entry: draft.Join, main: Hints) -> Hints:
    """Give a joined file its own layout, and those of the spec's words that have its prefix."""
    prefix = f"{identity(entry.name)}."

    def own(words: Collection[str]) -> frozenset[str]:
        return frozenset(word.removeprefix(prefix) for word in words if word.startswith((prefix, "*")))

    words = own(main.words) | {identity(other.text) for _, other in entry.on}
    layout = {key: getattr(entry.data, key) for key in LAYOUT_KEYS}
    return replace(main, words=Words(words), asked_missing=own(main.asked_missing), **layout)


def _key(source: DataSource, column: Scalar) -> str:
    with located(column.span):
        source.check(name := source.column(column.text))
    return name


def _in_duckdb(source: DataSource) -> DataSource:
    if not isinstance(source.engine, DuckDB):
        hint = "leave out --engine spark, or join the rows in Spark and give the result"
        raise Fault("wrong-engine", f'"join" needs DuckDB, and Spark reads {source.label}', hint=hint)
    return source
