"""Spark SQL, written so that it means the same whatever the session's settings are."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.models.data.engine import Engine, Watch, commas
from safetyspec.models.data.spark.faults import translated


class Spark(Engine):
    def __init__(self, session: Any, watch: Watch | None = None) -> None:
        self.session, self._watch = session, watch
        self._frames: dict[str, Any] = {}

    def table(self, frame: Any) -> str:
        """Return a FROM item for a DataFrame, without creating a view."""
        name = f"t{len(self._frames)}"
        # Spark makes it a view for a moment, and on dropping that uncaches any frame with the same rows.
        self._frames[name] = frame.selectExpr("*", "0 AS unlike")
        return f"{{{name}}}"

    def run(self, query: str) -> dict[str, Array]:
        frames = {name: frame for name, frame in self._frames.items() if f"{{{name}}}" in query}
        with self._watch(lambda: None) if self._watch else nullcontext(), translated(self.session):
            result = self.session.sql(query, **frames)
            rows, columns = result.collect(), result.dtypes
        return {
            name: np.array([row[index] for row in rows], object if kind.startswith("string") else float)
            for index, (name, kind) in enumerate(columns)
        }

    def load(self, **columns: Sequence[str] | Sequence[float]) -> str:
        # One literal, since Spark is slow to parse many.
        types = commas(f"{n}: {'STRING' if isinstance(c[0], str) else 'DOUBLE'}" for n, c in columns.items())
        cells = zip(*columns.values(), strict=True)
        rows = self.text(json.dumps([dict(zip(columns, row, strict=True)) for row in cells]))
        return f"(SELECT inline(from_json({rows}, 'ARRAY<STRUCT<{types}>>', map('mode', 'FAILFAST'))))"

    def fence(self, relation: str) -> str:
        return f"(SELECT inline(array(struct(*))) FROM {relation})"  # the optimizer cannot see through this

    def repeated(self, rows: str, times: int) -> str:
        return f"(SELECT *, explode(sequence(0, {times - 1})) AS layer FROM {rows})"  # a join would be a job

    def text(self, value: str) -> str:
        # Between quotes, settings would decide what a backslash and ${name} mean.
        return f"CAST(X'{value.encode().hex()}' AS STRING)"

    def matches(self, text: str, pattern: str) -> str:
        whole = self.text(rf"\A(?:{pattern})\z")
        return f"({text} RLIKE {whole})"

    def number(self, text: str) -> str:
        # Java takes 5d, 12F and 0x1p3 for numbers.
        return f"CASE WHEN NOT {text} RLIKE '[dDfFxX]' THEN {super().number(text)} END"

    def floor(self, number: str) -> str:
        # Spark's own is a BIGINT. Past 2^52 every DOUBLE is whole.
        return f"(CASE WHEN abs({number}) < 5e15 THEN CAST(floor({number}) AS DOUBLE) ELSE {number} END)"

    def total(self, number: str) -> str:
        return f"sum({number})"

    def roundings(self, rows: Array) -> Array:
        return rows - 1

    def position(self) -> None:
        return None
