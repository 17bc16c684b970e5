"""The files or the table behind a distribution, as one relation with a column for each name."""

import unicodedata
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import starmap
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from safetyspec.core.diagnostics import Fault, suggestion
from safetyspec.core.interval import Array
from safetyspec.core.records import record
from safetyspec.models.data.engine import Engine, Type, Unreadable, commas

if TYPE_CHECKING:  # compiling its patterns would slow the start of specs without data
    from safetyspec.models.data.spellings import Mark

T = TypeVar("T")
_KEPT = "SELECT row_at, '' AS shown FROM {} WHERE kept".format


@lru_cache(4096)
def identity(name: str) -> str:
    """Normalise a column's name: case, white space and Unicode form do not tell columns apart.

    >>> identity(" Risk  Score")
    'risk score'
    """
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def spelled(cell: str) -> str:
    """Write a cell as text, which is empty for NULL."""
    return f"coalesce(CAST({cell} AS STRING), '')"


class Field(NamedTuple):
    name: str
    sql: str
    type: Type = "STRING"
    instant: str | None = None  # of a timestamp, which `sql` gives the day of: microseconds since the epoch
    zoned: bool = False  # whether that epoch is in UTC, and not in local time
    quoted: bool = False  # whether the format says that the cells are text, as CSV cannot
    decimal: "Mark | None" = None  # the decimal mark of text, where the format fixes it
    fault: Fault | None = None  # why a spec may not read it


@record
class Part:
    """One file, or one table."""

    label: str
    table: str  # what goes after FROM
    fields: tuple[Field, ...]
    place: Callable[[int], str] = "row {}".format  # from a row's position
    position: str | None = None  # if the table holds it
    times: str = "1"  # how many rows each row of the table stands for
    together: str | None = None  # one table for this file and all others that have the same here
    # Writes a table that is quicker to open, and has at least so many first rows of `together` or `table`.
    leading: Callable[[int], str | None] = lambda rows: None
    sparse: bool = False  # whether a field that is absent is merely missing from every row
    decimal_commas: bool = False  # whether those who save such a file tend to write them
    # Of a file: counts them apart from any scan, and gives None if the engine cannot be trusted with it.
    rows: Callable[[], int | None] | None = None
    about: Callable[[], int] | None = None  # estimates them, where that count has to be waited for
    # For when the engine cannot read it: a copy that it can read, or else a fault that says where and why.
    mend: Callable[[], "Part"] | None = None
    empty_rows: int = 0  # how many rows of nothing but delimiters were skipped
    # Of delimited text: whether some cell may label a row of totals. None where no reader has looked.
    mentions_totals: Callable[[], bool] | None = None
    # Of a copy that holds only some columns: makes sure that `table` has those of these names.
    fetch: Callable[[Iterable[str]], None] = lambda names: None
    is_remote: bool = False  # whether `fetch` must copy a column before it is read

    @cached_property
    def named(self) -> Mapping[str, Sequence[Field]]:
        return _by_identity(self.fields)


@lru_cache(8)  # the files of a folder have the same
def _by_identity(fields: tuple[Field, ...]) -> dict[str, list[Field]]:
    named: dict[str, list[Field]] = {}
    for field in fields:
        if field.name.strip():
            named.setdefault(identity(field.name), []).append(field)
    return named


class LocatedCell(NamedTuple):
    place: str  # such as `line 7 of rows.csv`
    value: str


class DataSource:
    def __init__(self, engine: Engine, label: str, parts: Sequence[Part]) -> None:
        self.engine, self.label, self.parts = engine, label, list(parts)
        self.names: dict[str, str] = {}  # by identity
        for part in parts:
            for key, fields in part.named.items():
                self.names.setdefault(key, fields[0].name.strip())
        self._aliases = {name: f"c{index}" for index, name in enumerate(self.names.values())}
        self._fields: dict[str, list[Field]] = {}  # by identity
        self._derived: dict[Hashable, Any] = {}

    def once(self, key: Hashable, build: Callable[[], T]) -> T:
        """Derive something from the rows once, for all the distributions and specs that share them."""
        if key not in self._derived:
            self._derived[key] = build()
        return cast(T, self._derived[key])

    @property
    def usual_mark(self) -> "Mark":
        return "," if any(part.decimal_commas for part in self.parts) else "."

    @property
    def files(self) -> Sequence[Part]:
        """List the files or tables that the rows come from."""
        return self.parts

    def is_unique(self, name: str) -> bool:
        """Tell whether it is known already that no two rows share a column's key."""
        return False

    def origin(self, name: str) -> "DataSource":
        """Return the source that a column comes from, which is another if it was joined."""
        return self

    def decimal(self, name: str, told: "Mark | None") -> "Mark | None":
        """Return a column's decimal mark if it is known, given the one that the distribution declares."""
        return self.fields(name)[0].decimal or told

    def column(self, written: str) -> str:
        """Return the name of the column that a spec means, or raise."""
        if identity(written) not in self.names:
            hint = suggestion(written, list(self.names.values()), "columns")
            raise Fault("unknown-column", f'{self.label} has no column "{written}"', hint=hint)
        return self.names[identity(written)]

    def alias(self, name: str) -> str:
        """Return a column's name in SQL, so that no query holds a user's name."""
        return self._aliases[name]

    def fields(self, name: str) -> list[Field]:
        """List a column's distinct fields in the parts that have it."""
        if (key := identity(name)) not in self._fields:
            self._fields[key] = [*{part.named[key][0]: None for part in self.parts if key in part.named}]
        return self._fields[key]

    def instant(self, name: str) -> str | None:
        """Name the column of the relation that holds a column's typed timestamps, if it has any."""
        return f"i{self.alias(name)}" if any(field.instant for field in self.fields(name)) else None

    def type(self, name: str) -> Type:
        types = {field.type for field in self.fields(name)}
        if types == {"BIGINT", "DOUBLE"}:
            return "DOUBLE"
        return types.pop() if len(types) == 1 else "STRING"

    def relation(self, names: Iterable[str], only: Part | None = None) -> str:
        types = {name: self.type(name) for name in names}
        tables = {only.table: only} if only else {part.together or part.table: part for part in self.parts}
        selects = (f"SELECT {self._cells(part, types)} FROM {table}" for table, part in tables.items())
        return f"({' UNION ALL '.join(selects)})"

    def _cells(self, part: Part, types: dict[str, Type]) -> str:
        def cell(name: str, kind: Type) -> str:
            sql = fields[0].sql if (fields := part.named.get(identity(name))) else "NULL"
            # Adding 0 leaves no -0.0, which has a spelling of its own and yet joins with that of 0.0.
            return f"CAST({sql} AS {kind}){' + 0e0' * (kind == 'DOUBLE')} AS {self.alias(name)}"

        def instant(name: str) -> str:
            fields = part.named.get(identity(name))
            return f"CAST({(fields and fields[0].instant) or 'NULL'} AS DOUBLE) AS {self.instant(name)}"

        part.fetch(types)
        instants = map(instant, filter(self.instant, types))
        return commas([f"{part.times} AS one"], starmap(cell, types.items()), instants)

    def scan(self, names: Sequence[str], query: Callable[[str], str], most: int = 0) -> dict[str, Array]:
        """Run a query on the relation of some columns. `most` promises that it reads only so many rows."""
        table = most and self.parts[0].leading(most)
        only = replace(self.parts[0], table=table) if table else None
        try:
            return self.engine.run(query(self.relation(names, only)))
        except Unreadable:
            if not self._mend():
                raise
        return self.engine.run(query(self.relation(names)))

    def tally(self, names: Sequence[str], query: Callable[[str], str]) -> dict[str, Array]:
        """Run a query that counts by `sum(one)`, so that equal rows may come as one."""
        return self.scan(names, query)

    def counted(self) -> int | None:
        """Return the number of rows, if it is known without a scan."""
        counts = [part.rows() if part.rows else None for part in self.parts]
        return None if None in counts else sum(filter(None, counts))

    def estimated(self) -> int | None:
        """Estimate the number of rows, if that takes no scan and no wait."""
        counts = [count() if (count := part.about or part.rows) else None for part in self.parts]
        return None if None in counts else sum(filter(None, counts))

    def confirm(self, rows: int) -> bool:
        """Tell whether a scan saw every row. If not, repair the files for another scan."""
        counted = [part.rows() for part in self.parts if part.rows]
        if not counted or (None not in counted and rows == sum(filter(None, counted))):
            return True
        if not self._mend():
            raise Fault("bad-data", f"not all the rows of {self.label} can be read")
        return False

    def _mend(self) -> bool:
        possible = any(part.mend for part in self.parts)
        self.parts = [part.mend() if part.mend else part for part in self.parts]
        self._fields.clear()
        return possible

    def first(self, names: Iterable[str], query: Callable[[str], str]) -> LocatedCell:
        """Find the first row that a query keeps. The query selects `row_at` and a text `shown`."""
        types = {name: self.type(name) for name in names}
        found = (self._first(part, self._cells(part, types), query) for part in self.parts)
        return next(filter(None, found), LocatedCell(f"a row of {self.label}", ""))

    def _first(self, part: Part, cells: str, query: Callable[[str], str]) -> LocatedCell | None:
        position = part.position or self.engine.position()
        rows = query(f"(SELECT {cells}, CAST({position or 0} AS BIGINT) AS row_at FROM {part.table})")
        found = self.engine.run(f"SELECT row_at, shown FROM ({rows}) ORDER BY row_at LIMIT 1")
        if not len(found["row_at"]):
            return None
        place = part.place(int(found["row_at"][0])) if position else "a row"
        return LocatedCell(f"{place} of {part.label}", found["shown"][0] or "")

    def check(self, name: str) -> None:
        """Refuse a name that does not stand for one column in each file."""
        for part in self.parts:
            fields = part.named.get(identity(name), [])
            if not fields and not part.sparse:
                raise Fault("missing-column", f'{part.label} has no column "{name}", which other files have')
            for field in fields:
                if field.fault:
                    raise field.fault
            if len(fields) < 2:
                continue
            part.fetch([name])
            first, *others = (f"trim({spelled(field.sql)})" for field in fields)
            differ = f"({' OR '.join(f'{first} <> {other}' for other in others)}) AS kept"
            if found := self._first(part, differ, _KEPT):
                message = f'{len(fields)} columns are named "{name}", and they differ on {found.place}'
                raise Fault("twin-columns", message, hint="rename one of them")
