"""Embedded DuckDB, kept off the network and out of the working folder."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from functools import cached_property
from glob import escape, has_magic
from hashlib import sha256
from itertools import count
from pathlib import Path

import duckdb
import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import Array
from safetyspec.models.data.engine import Engine, Unreadable, Watch, commas, too_deep

_MEBIBYTES_PER_THREAD = 200
_POLL = 0.1  # seconds
# In a pattern DuckDB takes a backslash for a slash, and SQL cannot hold a name that is not UTF-8.
_UNQUOTABLE = re.compile(r"[\\\ud800-\udfff]")
_SETTINGS: dict[str, str | bool] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_file_cache": False,
}
_UNWANTED_OPTIMIZERS = {
    "filter_pushdown",  # writes shared subexpressions out in full; without it, a join needs ON, not USING
    "filter_pullup",  # turns joins into cross products, which only the pushdown would turn back
    "join_order",  # every join here has its small table on the right already
    "build_side_probe_side",
    "statistics_propagation",  # trusts a Parquet file's statistics, which leave out NaN and may be wrong
    "common_subplan",  # keeps rows in memory that are cheaper read twice
    "type_pushdown",  # makes TRY_CAST on a CSV column raise
    "partial_aggregate_pushdown",  # writes shared subexpressions out in full, which doubles at each level
}


class DuckDB(Engine):
    def __init__(self, scratch: Path, watch: Watch | None = None, host: "DuckDB | None" = None) -> None:
        """`scratch` is an empty folder, which the caller removes after `close`.

        With a `host`, this is one more connection to its database: it shares the threads and the memory
        limit, and has temporary tables of its own.
        """
        self._scratch, self._watch, self._is_host = scratch, watch, host is None
        # Starting the database releases the GIL, so the files are looked at meanwhile.
        self._database: Future[duckdb.DuckDBPyConnection] = (
            host._database if host else ThreadPoolExecutor(1).submit(_connect, scratch)
        )
        self._serial: Iterator[int] = host._serial if host else count()
        self._loaded: set[str] = set()
        self._files: dict[Path, str] = {}  # each with its name for DuckDB

    @cached_property
    def connection(self) -> duckdb.DuckDBPyConnection:
        connection = self._database.result().cursor()
        return connection.execute("""
            SET enable_progress_bar_print = false; SET enable_progress_bar = true; SET progress_bar_time = 0;
            SET pandas_analyze_sample = 1000000000 -- or a late 0.4 among whole numbers becomes 0
        """)

    def close(self) -> None:
        self.connection.close()
        if self._is_host:
            self._database.result().close()

    def new_name(self) -> str:
        return f"t{next(self._serial)}"

    def new_file(self) -> Path:
        return self._scratch / self.new_name()

    def file_name(self, file: Path) -> str:
        """Return the name by which DuckDB opens a file."""
        if (name := self._files.get(file)) is None:
            name = str(file) if file.is_absolute() else self._working_folder + str(file)
            if _UNQUOTABLE.search(name.replace(os.sep, "/")):
                (link := self.new_file()).symlink_to(name)
                name = str(link)
            self._files[file] = name
        return name

    @cached_property
    def _working_folder(self) -> str:
        return str(Path.cwd() / "*").removesuffix("*")

    def paths(self, *files: Path) -> str:
        """Write what matches only these files, as DuckDB takes every path for a glob."""
        patterns = [escape(name) if has_magic(name) else name for name in map(self.file_name, files)]
        return self._list(patterns) if patterns[1:] else self.text(patterns[0])

    def _list(self, values: Sequence[str] | Sequence[float]) -> str:
        """Write a list as one text, because DuckDB is slow to bind many constants."""
        kind = "VARCHAR" if isinstance(values[0], str) else "DOUBLE"
        return f"""from_json({self.text(json.dumps(values))}, '["{kind}"]')"""

    def run(self, query: str) -> dict[str, Array]:
        # In a thread of its own, because DuckDB can ignore Ctrl-C for as long as one task takes.
        connection = self.connection
        watched = self._watch(self._done) if self._watch else nullcontext()
        with watched, translated(), ThreadPoolExecutor(1) as pool:
            running = pool.submit(lambda: connection.execute(query).fetchnumpy())
            try:
                while not wait([running], _POLL).done:
                    pass
            finally:
                while not running.done():
                    connection.interrupt()
                    wait([running], _POLL)
            result = running.result()
        return {name: _plain(column) for name, column in result.items()}

    def _done(self) -> float | None:
        percent = self.connection.query_progress()
        return percent / 100 if percent >= 0 else None

    def load(self, **columns: Sequence[str] | Sequence[float]) -> str:
        selected = commas(f"unnest({self._list(values)}) AS {column}" for column, values in columns.items())
        name = f"t{sha256(selected.encode()).hexdigest()[:32]}"
        if name not in self._loaded:
            with translated():
                self.connection.execute(f"CREATE TEMPORARY TABLE {name} AS SELECT {selected}")
            self._loaded.add(name)
        return name

    def fence(self, relation: str) -> str:
        return relation  # the optimizers that inline are off

    def repeated(self, rows: str, times: int) -> str:
        return f"{rows} CROSS JOIN (VALUES {commas(f'({n})' for n in range(times))}) AS layers(layer)"

    def text(self, value: str) -> str:
        return "('" + value.replace("'", "''").replace("\0", "' || chr(0) || '") + "')"

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_full_match({text}, {self.text(pattern)})"

    def total(self, number: str) -> str:
        return f"fsum({number})"

    def log_factorial(self, n: str) -> str:
        return f"lgamma(CASE WHEN {n} >= 0 THEN {n} + 1 END)"

    def roundings(self, rows: Array) -> Array:
        return np.minimum(rows - 1, 6)  # compensated within each thread, and again across them

    def position(self) -> str:
        return "row_number() OVER ()"


def _connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={**_SETTINGS, "temp_directory": str(scratch / "spill")})
    # Unlike Python's, DuckDB's count of cores heeds the quota of a container.
    ((threads,),) = connection.execute("SELECT current_setting('threads')").fetchall()
    known = connection.execute("SELECT name FROM duckdb_optimizers()").fetchall()
    connection.execute(f"""
        SET memory_limit = '{max(1000, _MEBIBYTES_PER_THREAD * threads)}MiB';
        SET disabled_optimizers = '{",".join(name for (name,) in known if name in _UNWANTED_OPTIMIZERS)}'
    """)
    return connection


def no_room() -> Fault:
    hint = "free some space in the temporary folder, or set TMPDIR to a larger one"
    return Fault("too-large", "the data needs more memory or disk than there is", hint=hint)


@contextmanager
def translated() -> Iterator[None]:
    """Translate DuckDB's errors about its input or its resources into faults."""
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise no_room() from None
    except (duckdb.ParserException, duckdb.BinderException) as error:
        if "expression depth" not in str(error):
            raise
        raise too_deep() from None
    except duckdb.Error as error:
        # Later lines quote the data, which a report must not hold.
        cause = str(error).partition("\n")[0].split("Error: ", 1)[-1]
        raise Unreadable("bad-data", f"cannot read the data: {cause}") from None
    except RuntimeError as error:
        if isinstance(error.__cause__, KeyboardInterrupt) or "interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise


def _plain(column: Array) -> Array:
    if not hasattr(column, "mask"):
        return column if column.dtype == object else column.astype(float, copy=False)
    values, null = column.data, column.mask
    return np.where(null, None, values) if values.dtype == object else np.where(null, np.nan, values)
