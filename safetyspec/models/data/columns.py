"""Infer a column's type from its spellings: outcomes, numbers or dates."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import count, filterfalse
from typing import NamedTuple

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault, listing, suggestion
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.records import record
from safetyspec.core.terms import Column, Variable
from safetyspec.models.data import spellings, times
from safetyspec.models.data.engine import commas, double
from safetyspec.models.data.parsers import DOT, ColumnParser, parsed
from safetyspec.models.data.profile import FEW, Contents, Profile
from safetyspec.models.data.source import LocatedCell, spelled
from safetyspec.models.data.spellings import MARKS, ORDERS, Mark

KEPT = "missing"
NULL_LIKE = ("None", DOT)  # as likely to be an outcome as a missing cell


class Declaration(NamedTuple):
    outcomes: Outcomes | None = None
    between: tuple[float, float] | None = None
    ordered: bool = False


@record
class Decoded:
    variable: Variable
    parser: ColumnParser
    values: Mapping[str, float]  # what each spelling stands for, unless it is that of a missing cell
    gaps: int  # how many cells are missing
    kept: int | None  # the outcome that a missing cell stands for
    # Raises if a cell keeps it from being a "number", a "date", an "event", a "class" or "outcomes".
    check_type: Callable[[str], None]


def quoted(cell: str) -> str:
    text = cell.strip()
    return f'"{text if len(text) <= 40 else text[:39] + "…"}"'


class Decoder:
    """Infers the type of one column, and the value of each of its spellings."""

    def __init__(self, profile: Profile, name: str, declared: Declaration, keep: bool) -> None:
        self._profile, self._name, self._declared, self._keep = profile, name, declared, keep
        self._subject = f'column "{name}"'
        self._quoted = all(field.quoted for field in profile.source.fields(name))
        profile.source.check(name)
        self._take(contents := profile.contents(name))
        long_ids = profile.source.type(name) != "DOUBLE" and max(contents.ends, default=0) >= 1e15
        if contents.parser.number and not contents.fractions and (self._texts or self._codes or long_ids):
            self._take(profile.listed(name))

    def _take(self, contents: Contents) -> None:
        gaps = self._profile.conventions.gaps
        if self._profile.source.type(self._name) == "DOUBLE":
            gaps |= {"nan", "-nan"}
        self._contents = contents
        cells = sorted(contents.counts)
        keys = dict(zip(cells, outcomes.keys(cells), strict=True))
        self._gaps = {cell for cell in cells if keys[cell] in gaps and not self._is_declared(cell)}
        self._texts = [cell for cell in cells if cell not in self._gaps and not spellings.is_number(cell)]
        if all(keys[cell] == DOT and not self._is_declared(cell) for cell in self._texts):
            self._gaps.update(self._texts)
            self._texts = []
        self._present = list(filterfalse(self._gaps.__contains__, cells))

    def _is_declared(self, cell: str) -> bool:
        known = self._declared.outcomes
        return known is not None and bool(cell.strip()) and known.find(cell) is not None

    @property
    def _codes(self) -> bool:
        return any(map(spellings.is_code, self._present))

    def decode(self) -> Decoded:
        if self._declared.outcomes is not None:
            return self._as_declared(self._declared.outcomes)
        if not self._texts:
            return self._as_numbers()
        if self._is_money:
            return self._as_money()
        if self._declared.between or self._contents.parser.number:
            raise self._not_a_number()
        if not self._keeps and all(map(spellings.is_day, self._present)):
            readings = [{cell: spellings.day(cell, order) for cell in self._present} for order in ORDERS]
            fitting = [days for days in readings if None not in days.values()]
            if fitting and fitting[0] == fitting[-1]:
                days = {cell: day for cell, day in fitting[0].items() if day is not None}
                variable = Variable(self._name, Column(self._name), declared=False, dates=True)
                return self._decoded(replace(variable, zones=self._zones()), days)
        if doubtful := [cell for cell in self._texts if outcomes.visible(cell) in NULL_LIKE]:
            raise self._null_like(doubtful)
        if not self._quoted:
            self._refuse_two_spellings(".")
        return self._as_seen(list(map(_tidy, self._present)), self._quoted)

    @cached_property
    def _currencies(self) -> set[str] | None:
        """Collect the currency signs, or return None unless each cell is a number or a sum of money."""
        if any(spellings.currency(cell) is None for cell in self._texts):
            return None
        return set(filter(None, map(spellings.currency, self._texts)))

    @property
    def _is_money(self) -> bool:
        is_inferred = self._declared.outcomes is None and bool(self._texts)
        return is_inferred and self._currencies is not None and len(self._currencies) <= 1

    def _as_money(self) -> Decoded:
        """Read sums in one currency as numbers. Few of them, such as prices, are also outcomes as spelled."""
        if self._declared.between or self._contents.parser.number or len(self._present) > FEW:
            self._texts = []
            return self._as_numbers()
        decoded = self._as_seen(list(map(_tidy, self._present)), self._quoted)
        try:
            mark = self._mark
        except Fault:  # `_check_type` raises it, if the column is used as a number
            return decoded
        if decoded.kept is not None:
            return decoded
        by_code = {code: spellings.number(cell, mark) or 0.0 for cell, code in decoded.values.items()}
        amounts = tuple(by_code[code] for code in sorted(by_code))
        return replace(decoded, variable=replace(decoded.variable, amounts=amounts))

    def _zones(self) -> frozenset[str]:
        """Name the kinds of time zone that the cells have, if some have a time of day."""
        source = self._profile.source
        if source.type(self._name) == "STRING":
            zones = set(map(times.zone, self._present))
        else:
            zones = {None for field in source.fields(self._name) if not field.instant}
        zones |= {
            times.UTC if each.zoned else times.LOCAL for each in source.fields(self._name) if each.instant
        }
        return frozenset((zone or times.LOCAL).kind for zone in zones if any(zones))

    def _refuse_two_spellings(self, mark: Mark) -> None:
        """Refuse 1.1 beside 1.10, which may be one number or two codes."""
        first: dict[float, tuple[str, str]] = {}
        for cell in filterfalse(set(self._texts).__contains__, self._present):
            if spellings.is_code(cell) or not (value := spellings.number(cell, mark)):
                continue
            (key,) = outcomes.keys([cell.replace(",", ".") if mark == "," else cell], verbatim=True)
            other, other_key = first.setdefault(value, (cell, key))
            if key != other_key:
                hint = "list the outcomes under variables: both if they differ, or one if they do not"
                problem = f"is the same number as {quoted(other)} but may be another code"
                raise self._holds([cell], "two-spellings", problem, hint)

    @property
    def _keeps(self) -> bool:
        return self._keep and bool(self._gaps)

    def _as_declared(self, known: Outcomes) -> Decoded:
        if self._quoted:
            known = Outcomes(known.names, verbatim=True)
        codes = {cell: known.find(cell) for cell in self._present}

        def is_either(cell: str) -> bool:
            """Tell whether a cell fits two outcomes, as 1.000 fits both 1 and 1000."""
            readings = (known.find(repr(spellings.number(cell, mark))) for mark in MARKS)
            return not self._texts and spellings.is_ambiguous(cell) and None not in readings

        for cell in [cell for cell, code in codes.items() if code is None or is_either(cell)]:
            is_text = self._texts or spellings.is_code(cell) or (self._quoted and outcomes.exact(cell))
            value = None if is_text else spellings.number(cell, self._mark)
            codes[cell] = known.find(_tidy(cell) if value is None else repr(value))
        if invalid := [cell for cell, code in codes.items() if code is None]:
            found = self._first(invalid)
            hint = suggestion(found.value, known.names, "outcomes")
            raise self._fault(found, "undeclared-value", "is not a declared outcome", hint)
        return self._listed(known, {cell: code for cell, code in codes.items() if code is not None})

    def _as_numbers(self) -> Decoded:
        mark, coded = self._mark, self._profile.conventions.coded(self._mark)
        if self._contents.witnesses and mark != self._contents.parser.mark:
            self._take(self._profile.listed(self._name))
        values = {cell: spellings.number(cell, mark) or 0.0 for cell in self._present}
        self._gaps |= {
            cell for cell, value in values.items() if value in coded and not spellings.is_code(cell)
        }
        values = {cell: value for cell, value in values.items() if cell not in self._gaps}
        self._present = list(values)
        if between := self._declared.between:
            self._demand(values, between, f"is not between {between[0]:,.15g} and {between[1]:,.15g}")
        fractions = self._contents.fractions or not all(value.is_integer() for value in values.values())
        few = (values or self._keeps) and not self._contents.ends and len(set(values.values())) <= FEW
        if few and self._quoted and not between and all(outcomes.number(c) == v for c, v in values.items()):
            return self._as_seen(list(map(_tidy, values)), verbatim=True)
        if not fractions and (few or self._codes):
            return self._as_seen(
                [c.strip() if spellings.is_code(c) else f"{v + 0.0:.0f}" for c, v in values.items()]
            )
        variable = Variable(self._name, Column(self._name), None, False, fractions, between=between)
        return self._decoded(variable, values)

    def _as_seen(self, names: Sequence[str], verbatim: bool = False) -> Decoded:
        """Infer the outcomes from the cells, naming each by its most common spelling."""
        cells, keys = self._present, outcomes.keys(names, verbatim)
        yes_no = all(outcomes.truth(key) is not None for key in keys)
        if yes_no:
            keys = ["1" if outcomes.truth(key) else "0" for key in keys]
        chosen = dict(zip(keys, names, strict=True))
        if len(chosen) < len(cells):
            counts = map(self._contents.counts.__getitem__, cells)
            chosen = {key: name for _, _, key, name in sorted(zip(counts, cells, keys, names, strict=True))}
        order = _in_order(chosen)
        codes = dict(zip(order, count()))
        private = not yes_no and outcomes.are_private(len(order), self._rows(cells))
        seen = Outcomes(map(chosen.__getitem__, order), private, verbatim)
        return self._listed(seen, dict(zip(cells, map(codes.__getitem__, keys), strict=True)))

    def _listed(self, known: Outcomes, codes: Mapping[str, int]) -> Decoded:
        declared, between = self._declared.outcomes is not None, self._declared.between
        known, kept = known.completed(), None
        if self._keeps:
            known = known.including(KEPT)
            kept = known.find(KEPT)
        variable = Variable(
            self._name, Column(self._name), known, declared, between=between, ordered=self._declared.ordered
        )
        return self._decoded(variable, codes, kept)

    def _decoded(self, variable: Variable, values: Mapping[str, float], kept: int | None = None) -> Decoded:
        check_type = partial(self._check_type, variable, kept is not None)
        return Decoded(variable, self._contents.parser, values, self._rows(self._gaps), kept, check_type)

    def _rows(self, cells: Iterable[str]) -> int:
        return sum(map(self._contents.counts.__getitem__, cells))

    def _check_type(self, variable: Variable, keeps: bool, use: str) -> None:
        known = variable.outcomes
        if use in ("outcomes", "class") and self._is_untyped_number(variable):
            self._refuse_two_spellings(self._mark)
        if use == "outcomes":
            return
        if known is not None and not known.yes_no and use != "class":
            others = [cell for cell in self._present if outcomes.truth(cell) is None]
            if use == "number" and self._is_money:
                _ = self._mark
            elif use == "number" and self._texts and others:
                raise self._not_a_number()
            if use == "date" and self._texts and not keeps and variable.date is None:
                raise self._not_a_date()
            if use == "event" and 0 < 2 * self._rows(others) < self._rows(self._present):
                raise self._holds(others, "not-yes-no", "is neither yes nor no", _GAP_HINT)
        if keeps or not (self._present or self._contents.ends):
            hint = "missing: keep cannot stand in for a number, a date, a label or a prediction; use drop"
            first = self._first(self._gaps)
            raise missing_cells(self._name, self._rows(self._gaps), first, hint if self._keep else None)

    def _is_untyped_number(self, variable: Variable) -> bool:
        """Tell whether the cells are few and look like numbers, with nothing to say that they are."""
        told = self._declared != Declaration() or self._profile.source.type(self._name) != "STRING"
        if told or self._texts or self._contents.ends or len(self._present) > FEW:
            return False
        return variable.outcomes is None or not (self._quoted or variable.outcomes.yes_no)

    @cached_property
    def _mark(self) -> Mark:
        profile = self._profile
        if profile.source.type(self._name) != "STRING":
            return "."
        if told := profile.conventions_of(self._name).decimal:
            if invalid := [cell for cell in self._present if spellings.number(cell, told) is None]:
                problem = f'is not a number with "{told}" as its decimal mark'
                raise self._holds(invalid, "not-a-number", problem, "correct the cell, or change decimal")
            return told
        seen = {*self._present, *profile.samples[self._name].cells, *self._contents.witnesses}
        seen -= self._gaps
        if len(shown := spellings.marks_shown(seen)) == 1:
            return next(iter(shown))
        cells = sorted(seen)  # so that a message always quotes the same cell
        if shown := spellings.marks_shown(cells):
            rarer = min(MARKS, key=lambda mark: sum(spellings.number(c, mark) is not None for c in cells))
            raise self._ambiguous([shown[rarer]], "does not go with the other numbers")
        doubtful = list(filter(spellings.is_ambiguous, cells))
        if (mark := self._customary_mark(doubtful) if doubtful else ".") is None:
            raise self._ambiguous(doubtful, "can be read with a decimal mark or with thousands")
        return mark

    def _customary_mark(self, doubtful: Collection[str]) -> Mark | None:
        """Infer the decimal mark of numbers like 1,234 from the rest of the file, if it leaves no doubt."""
        shown = self._profile.marks_around(self._name)
        usual = self._profile.source.origin(self._name).usual_mark
        written = {mark for mark in MARKS if any(mark in cell for cell in doubtful)}
        if len(shown) == 1 and shown in ({usual}, written):
            return shown.pop()
        return "." if written == {"."} == {usual} and "," not in shown else None

    def _demand(self, values: Mapping[str, float], ends: tuple[float, float], problem: str) -> None:
        low, high = ends
        if outside := [cell for cell, value in values.items() if not low <= value <= high]:
            raise self._holds(outside, "out-of-range", problem)
        if not all(low <= end <= high for end in self._contents.ends):
            test = f"{self._contents.parser.number} NOT BETWEEN {double(low)} AND {double(high)}"
            raise self._fault(self._first_where(test), "out-of-range", problem)

    def _first(self, cells: Iterable[str]) -> LocatedCell:
        parser, text = self._contents.parser, self._profile.source.engine.text
        key = spelled(self._profile.source.alias(self._name) if parser.number else parser.key)
        return self._first_where(f"{key} IN ({commas(map(text, list(cells)[:FEW]))})")

    def _first_where(self, test: str) -> LocatedCell:
        source, parser = self._profile.source, self._contents.parser
        selected = f"row_at, {spelled(source.alias(self._name))} AS shown"
        return source.first(
            [self._name], lambda rows: f"SELECT {selected} FROM {parsed(rows, [parser])} WHERE {test}"
        )

    def _fault(self, found: LocatedCell, code: str, problem: str, hint: str | None = None) -> Fault:
        return Fault(
            code, f"{self._subject} holds {quoted(found.value)} on {found.place}, which {problem}", hint=hint
        )

    def _holds(self, cells: Iterable[str], code: str, problem: str, hint: str | None = None) -> Fault:
        return self._fault(self._first(cells), code, problem, hint)

    def _ambiguous(self, cells: Iterable[str], problem: str) -> Fault:
        return self._holds(cells, "ambiguous-number", problem, 'name the mark: decimal: "." or decimal: ","')

    def _null_like(self, cells: Sequence[str]) -> Fault:
        word = quoted(cells[0])
        hint = f"write na_values: [{word}] if it means missing, or list the column's outcomes under variables"
        return self._holds(cells[:1], "null-like", "may be an outcome or a missing cell", hint)

    def _not_a_number(self) -> Fault:
        if self._currencies and len(self._currencies) > 1:
            sign = spellings.currency(self._first(filter(spellings.currency, self._texts)).value)
            others = [cell for cell in self._texts if spellings.currency(cell) not in ("", sign)]
            hint = "convert the sums to one currency"
            return self._holds(others, "not-a-number", f"is in another currency than {sign}", hint)
        some = len(self._texts) < len(self._present) or self._contents.ends
        hint = _GAP_HINT if some else "categories are never numbered; compare the column with one of them"
        words = [cell for cell in self._texts if spellings.currency(cell) is None] or self._texts
        hint = _GAP_HINT if len(words) < len(self._texts) else hint
        return self._holds(words, "not-a-number", "is not a number", hint)

    def _not_a_date(self) -> Fault:
        if others := [cell for cell in self._present if not spellings.is_day(cell)]:
            return self._holds(others, "not-a-date", "is not a date", "write dates as in 2026-11-01")
        doubtful = [c for c in self._present if len({spellings.day(c, order) for order in ORDERS}) > 1]
        problem = f"the column leaves open as {listing(ORDERS, 'or')}"
        return self._holds(
            doubtful or self._present, "ambiguous-date", problem, "put the year first: 2026-11-01"
        )


_GAP_HINT = "correct the cell, or list that spelling under na_values if it means missing"


def missing_cells(name: str, rows: int, first: LocatedCell, hint: str | None) -> Fault:
    cells = "1 missing cell, on" if rows == 1 else f"{rows:,} missing cells, the first on"
    message = f'column "{name}" has {cells} {first.place}'
    if spelling := first.value.strip():
        message += f" ({quoted(spelling)})"
        if hint and spelling.casefold() not in ("nan", "-nan"):
            hint += f"; if {quoted(spelling)} is a real outcome, declare it under variables"
    return Fault("missing-cell", message, hint=hint)


def _in_order(keys: Collection[str]) -> list[str]:
    """Sort numbers by size, and then the other keys alphabetically."""
    numbers = {
        key: value
        for key in sorted(keys)
        if key[:1] in "+-.0123456789i" and (value := outcomes.number(key)) is not None
    }
    return sorted(numbers, key=numbers.__getitem__) + sorted(filterfalse(numbers.__contains__, keys))


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip().replace("\u00a0", " "))
