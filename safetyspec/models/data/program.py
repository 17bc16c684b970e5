"""Compile terms into one SQL relation, computing each distinct subexpression once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from safetyspec.core.terms import Apply, Column, Constant, Term
from safetyspec.models.data import arithmetic, cutoffs, times
from safetyspec.models.data.arithmetic import EXACT, SqlValue
from safetyspec.models.data.columns import Decoded
from safetyspec.models.data.engine import UNDEFINED, commas, double
from safetyspec.models.data.parsers import parsed
from safetyspec.models.data.source import DataSource


class Program:
    def __init__(self, source: DataSource, column: Callable[[str], Decoded]) -> None:
        self._source, self._column = source, column
        self._values: dict[Term, SqlValue] = {}
        self._levels: dict[str, int] = {}  # of each name that is bound
        self._bindings: defaultdict[int, list[str]] = defaultdict(list)
        # For each column that is read, its codebook: columns that give a value for each spelling.
        self._books: dict[str, dict[str, Mapping[str, float]]] = {}

    @property
    def names(self) -> list[str]:
        return list(self._books)

    def define(self, column: Column, value: SqlValue) -> None:
        """Let a column stand for one that the rows given to `over` have, and the source has not."""
        self._values[column] = value

    def value(self, term: Term) -> SqlValue:
        if term not in self._values:
            self._values[term] = self._compile(term)
        return self._values[term]

    def over(self, rows: str) -> str:
        """Write `rows` with a column for every value compiled so far."""
        joins = []
        for name, book in self._books.items():
            if book:
                decoded, cells = self._column(name), list(next(iter(book.values())))
                entries = {entry: list(values.values()) for entry, values in book.items()}
                spelling = f"s{self._source.alias(name)}"
                table = self._source.engine.load(**{spelling: cells}, **entries)
                key = self._source.alias(name) if decoded.parser.number else decoded.parser.key
                typed = self._source.engine.try_cast(spelling, self._source.type(name))
                joins.append(f"LEFT JOIN {table} ON {key} = {typed}")
        rows = parsed(rows, (self._column(name).parser for name in self._books))
        relation = f"(SELECT * FROM {rows} {' '.join(joins)})"
        for level in sorted(self._bindings):
            relation = f"(SELECT *, {commas(self._bindings[level])} FROM {relation})"
        return self._source.engine.fence(relation)

    def _compile(self, term: Term) -> SqlValue:
        engine = self._source.engine
        if isinstance(term, Constant):
            return SqlValue(double(term.value), double(term.error) if term.error else EXACT)
        if isinstance(term, Column):
            return self._cell(term.name, None)
        assert isinstance(term, Apply)
        if term.operator == "lookup" and isinstance(term.arguments[0], Column):
            return self._cell(term.arguments[0].name, term.table)
        if term.operator == "instant" and isinstance(term.arguments[0], Column):
            return self._instant(term.arguments[0].name)
        operands = [self.value(argument) for argument in term.arguments]
        if term.operator == "lookup":
            return self._bind(arithmetic.look_up(operands[0], term.table, engine), operands)
        if term.operator == "band":
            return self._bind(SqlValue(cutoffs.band_sql(operands[0].sql, term.table)), operands)
        if term.operator == "choose":
            return self._bind(arithmetic.binomial(operands[0], operands[1], engine), operands)
        if term.operator == "^" and term.arguments[1] == Constant(2.0):
            return self.value(Apply("*", term.arguments[:1] * 2))  # many times faster
        operator = arithmetic.OPERATORS[term.operator]
        while term.operator in arithmetic.FOLDED and len(operands) > 2:
            pairs = [operands[start : start + 2] for start in range(0, len(operands), 2)]
            operands = [self._bind(operator(*pair), pair) if pair[1:] else pair[0] for pair in pairs]
        return self._bind(operator(*operands), operands)

    def _cell(self, name: str, table: Sequence[float] | None) -> SqlValue:
        decoded = self._column(name)
        entries = decoded.values if table is None else {c: table[int(v)] for c, v in decoded.values.items()}
        sources = [decoded.parser.number] if decoded.parser.number else []
        sources += self._coded(name, entries)
        cell = self._bind(SqlValue(f"coalesce({commas(sources or [UNDEFINED])})"), [])
        whole = not decoded.variable.continuous and all(entry % 1 == 0 for entry in entries.values())
        return cell if whole else self._bind(arithmetic.as_read(cell.sql, self._source.engine), [cell])

    def _instant(self, name: str) -> SqlValue:
        """Compute a timestamp in days, which are fine enough to tell microseconds apart."""
        source = self._source
        midnights = {
            cell: day * times.DAY - (times.zone(cell) or times.LOCAL).offset
            for cell, day in self._column(name).values.items()
        }
        (microseconds,) = self._coded(name, midnights)
        if source.type(name) == "STRING":
            microseconds += f" + {times.clock(source.alias(name), source.engine)}"
        if typed := source.instant(name):
            microseconds = f"coalesce({typed}, {microseconds})"
        return self._bind(SqlValue(f"({microseconds}) / {double(times.DAY)}"), [])

    def _coded(self, name: str, entries: Mapping[str, float]) -> list[str]:
        """Add a value for each spelling to a column's codebook, and name it. An empty one has no name."""
        book = self._books.setdefault(name, {})
        if not entries:
            return []
        entry = f"{self._source.alias(name)}_{len(book)}"
        book[entry] = entries
        return [entry]

    def _bind(self, value: SqlValue, operands: Iterable[SqlValue]) -> SqlValue:
        level = 1 + max((self._levels.get(sql, 0) for operand in operands for sql in operand), default=0)

        def named(sql: str) -> str:
            if sql == EXACT or sql in self._levels:
                return sql
            name = f"v{len(self._levels)}"
            self._levels[name] = level
            self._bindings[level].append(f"{sql} AS {name}")
            return name

        return SqlValue(*map(named, value))
