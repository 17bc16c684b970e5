"""Write the SQL that turns what a column stores into what it stands for."""

import json
import re

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats.arrow_schema import Logical
from safetyspec.models.data.source import Field

_FINITE_HALVES = 0x7C00  # bit patterns, from 0 up
# From a pandas period's ordinal to its distance from 1970. Weeks and fiscal years start elsewhere.
_PERIODS = {
    "D": "to_days({})",
    "M": "to_months({})",
    "Q": "to_months(3 * {})",
    "Y": "to_years({})",
    "A": "to_years({})",
}
_BRACKETS = {"right": ("(", "]"), "left": ("[", ")"), "both": ("[", "]"), "neither": ("(", ")")}


def field(name: str, sql: str, logical: Logical, label: str, engine: DuckDB) -> Field:
    if logical.kind == "16-bit float":
        return Field(name, _as_printed(sql, engine), "DOUBLE")
    if logical.kind == "interval":
        opening, closing = _BRACKETS.get(logical.detail, _BRACKETS["right"])
        return Field(name, f"""'{opening}' || ({sql})."left" || ', ' || ({sql})."right" || '{closing}'""")
    if logical.kind == "duration":
        hint = "save it as a number of seconds, or of another unit"
        return refused(name, f"durations in {label}, and a spec has no unit for them", hint)
    if since := _PERIODS.get(re.sub("-DEC$", "", logical.detail)):
        return Field(name, f"DATE '1970-01-01' + {since.format(f'CAST({sql} AS INTEGER)')}", "DATE")
    hint = "save it as timestamps, with .dt.to_timestamp(), or as text"
    return refused(name, f"pandas periods of frequency {logical.detail} in {label}", hint)


def refused(name: str, what: str, hint: str) -> Field:
    """Make a field that is an error only if the spec reads it."""
    return Field(name, "NULL", fault=Fault("unreadable-column", f'column "{name}" holds {what}', hint=hint))


def _as_printed(half: str, engine: DuckDB) -> str:
    """Look up the shortest decimal of a 16-bit float by its bit pattern, so that 0.9 is not 0.8999."""
    if engine.connection.execute("SELECT getvariable('halves') IS NULL").fetchall() == [(True,)]:
        printed = np.arange(_FINITE_HALVES, dtype=np.uint16).view(np.float16).astype(str).astype(float)
        listed = engine.text(json.dumps(printed.tolist()))
        engine.connection.execute(f"""SET VARIABLE halves = from_json({listed}, '["DOUBLE"]')""")
    size = f"abs(CAST({half} AS DOUBLE))"
    exponent = f"floor(log2(greatest({size}, pow(2, -14))))"
    bits = f"CAST(({exponent} + 14) * 1024 + {size} / pow(2, {exponent} - 10) AS BIGINT)"
    return f"CASE WHEN isfinite({half}) THEN sign({half}) * getvariable('halves')[1 + {bits}] ELSE {half} END"
