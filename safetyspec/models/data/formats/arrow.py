"""Read Feather and Arrow IPC files, and Arrow streams."""

from dataclasses import replace
from pathlib import Path

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats import text, typed
from safetyspec.models.data.source import Part

_STREAM = b"\xff" * 4
SIGNATURES = (b"ARROW1\0\0", b"FEA1\0", _STREAM)


def open_arrow(path: Path, label: str, engine: DuckDB) -> Part:
    try:
        from pyarrow import ArrowException, feather, ipc
    except ImportError:
        hint = "install the arrow extra (pip install pyarrow), or save the rows as Parquet"
        raise Fault("missing-extra", f"reading {label} needs the arrow extra", hint=hint) from None
    with path.open("rb") as file:
        try:
            is_stream = text.head(path, 4) == _STREAM
            table = ipc.open_stream(file).read_all() if is_stream else feather.read_table(file)
            table.validate(full=True)  # DuckDB trusts the offsets in its buffers
        except (ArrowException, OSError):
            raise Fault("bad-data", f"{label} is not a whole Arrow file") from None
    return replace(typed.open_frame(table, engine, label), rows=lambda: table.num_rows)
