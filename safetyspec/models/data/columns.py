"""What a column is, judged by its spellings: outcomes, numbers or dates."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property, partial
from math import nan
from typing import NamedTuple

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault, listing, suggestion
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.records import record
from safetyspec.core.terms import Column, Variable
from safetyspec.models.data import spellings
from safetyspec.models.data.engine import commas, double
from safetyspec.models.data.readings import Reading, parsed
from safetyspec.models.data.source import Found, spelled
from safetyspec.models.data.spellings import MARKS, ORDERS, Mark
from safetyspec.models.data.survey import FEW, Contents, Survey

KEPT = "missing"


class Declaration(NamedTuple):
    outcomes: Outcomes | None = None
    between: tuple[float, float] | None = None


@record
class Decoded:
    variable: Variable
    reading: Reading
    values: Mapping[str, float]  # what each spelling stands for; a missing cell is NaN
    gaps: int  # how many cells are missing
    kept: int | None  # the outcome that a missing cell stands for
    # Raises if there is a cell to blame for its not being a "number", a "date", an "event" or a "class".
    vet: Callable[[str], None]


def quoted(cell: str) -> str:
    text = cell.strip()
    return f'"{text if len(text) <= 40 else text[:39] + "…"}"'


class Decoder:
    """Decodes one column."""

    def __init__(self, survey: Survey, name: str, declared: Declaration, keep: bool) -> None:
        self._survey, self._name, self._declared, self._keep = survey, name, declared, keep
        self._subject = f'column "{name}"'
        survey.source.check(name)
        self._take(survey.contents(name))
        if self._contents.reading.number and self._texts and not self._contents.fractions:
            self._take(survey.listed(name))

    def _take(self, contents: Contents) -> None:
        gaps, known = self._survey.conventions.gaps, self._declared.outcomes
        if self._survey.source.type(self._name) == "DOUBLE":
            gaps |= {"nan", "-nan"}
        self._contents = contents
        self._gaps = {
            cell
            for cell in contents.counts
            if outcomes.key(cell) in gaps and not (cell.strip() and known and known.find(cell) is not None)
        }
        self._present = sorted(contents.counts.keys() - self._gaps)
        self._texts = [cell for cell in self._present if not spellings.is_number(cell)]
        self._codes = any(map(spellings.is_code, self._present))
        if contents.reading.number and self._codes and not contents.fractions:
            self._take(self._survey.listed(self._name))

    def decode(self) -> Decoded:
        if self._declared.outcomes is not None:
            return self._as_declared(self._declared.outcomes)
        if not self._texts:
            return self._as_numbers()
        if self._declared.between or self._contents.reading.number:
            raise self._not_a_number()
        if not self._keeps and all(map(spellings.is_day, self._present)):
            readings = [{cell: spellings.day(cell, order) for cell in self._present} for order in ORDERS]
            fitting = [days for days in readings if None not in days.values()]
            if fitting and fitting[0] == fitting[-1]:
                days = {cell: day for cell, day in fitting[0].items() if day is not None}
                return self._decoded(
                    Variable(self._name, Column(self._name), declared=False, dates=True), days
                )
        return self._as_seen({cell: _tidy(cell) for cell in self._present})

    @property
    def _keeps(self) -> bool:
        return self._keep and bool(self._gaps)

    def _as_declared(self, known: Outcomes) -> Decoded:
        codes = {cell: known.find(cell) for cell in self._present}
        for cell in [cell for cell, code in codes.items() if code is None]:
            value = None if self._texts or spellings.is_code(cell) else spellings.number(cell, self._mark)
            codes[cell] = known.find(_tidy(cell) if value is None else repr(value))
        if strangers := [cell for cell, code in codes.items() if code is None]:
            found = self._first(strangers)
            hint = suggestion(found.value, known.names, "outcomes")
            raise self._fault(found, "undeclared-value", "is not a declared outcome", hint)
        return self._listed(known, {cell: code for cell, code in codes.items() if code is not None})

    def _as_numbers(self) -> Decoded:
        values = {cell: spellings.number(cell, self._mark) or 0.0 for cell in self._present}
        if between := self._declared.between:
            self._demand(values, between, f"is not between {between[0]:,.15g} and {between[1]:,.15g}")
        fractions = self._contents.fractions or not all(value.is_integer() for value in values.values())
        few = (values or self._keeps) and not self._contents.ends and len(set(values.values())) <= FEW
        if not fractions and (few or self._codes):
            return self._as_seen(
                {cell: cell.strip() if spellings.is_code(cell) else f"{v:.0f}" for cell, v in values.items()}
            )
        variable = Variable(self._name, Column(self._name), None, False, fractions, between=between)
        return self._decoded(variable, values)

    def _as_seen(self, names: Mapping[str, str]) -> Decoded:
        """Merge the spellings of each outcome, which takes the name that is most common."""
        keys = {cell: outcomes.key(name) for cell, name in names.items()}
        if all(outcomes.truth(key) is not None for key in keys.values()):
            keys = {cell: "1" if outcomes.truth(key) else "0" for cell, key in keys.items()}
        chosen = {keys[cell]: names[cell] for cell in sorted(names, key=self._contents.counts.__getitem__)}
        order = sorted(chosen, key=lambda key: ((value := outcomes.number(key)) is None, value or 0, key))
        seen = Outcomes(chosen[key] for key in order)
        codes = {key: code for code, key in enumerate(order)}
        return self._listed(seen, {cell: codes[key] for cell, key in keys.items()})

    def _listed(self, known: Outcomes, codes: Mapping[str, int]) -> Decoded:
        declared, between = self._declared.outcomes is not None, self._declared.between
        known, kept = known.completed(), None
        if self._keeps:
            known = known if known.find(KEPT) is not None else Outcomes((*known.names, KEPT))
            kept = known.find(KEPT)
        variable = Variable(self._name, Column(self._name), known, declared, between=between)
        return self._decoded(variable, codes, kept)

    def _decoded(self, variable: Variable, values: Mapping[str, float], kept: int | None = None) -> Decoded:
        values = {**values, **dict.fromkeys(self._gaps, nan)}
        vet = partial(self._vet, variable, kept is not None)
        return Decoded(variable, self._contents.reading, values, self._rows(self._gaps), kept, vet)

    def _rows(self, cells: Iterable[str]) -> int:
        return sum(map(self._contents.counts.__getitem__, cells))

    def _vet(self, variable: Variable, keeps: bool, use: str) -> None:
        known = variable.outcomes
        if known is not None and not known.yes_no and use != "class":
            others = [cell for cell in self._present if outcomes.truth(cell) is None]
            if use == "number" and self._texts and others:
                raise self._not_a_number()
            if use == "date" and self._texts and not keeps and variable.date is None:
                raise self._not_a_date()
            if use == "event" and 0 < 2 * self._rows(others) < self._rows(self._present):
                raise self._holds(others, "not-yes-no", "is neither yes nor no", _GAP_HINT)
        if keeps or not (self._present or self._contents.ends):
            hint = "missing: keep cannot stand in for a number, a date, a label or a prediction; use drop"
            first = self._first(self._gaps)
            raise missing_cells(self._name, self._rows(self._gaps), first, hint if self._keep else None)

    @cached_property
    def _mark(self) -> Mark:
        survey, reading = self._survey, self._contents.reading
        if survey.source.type(self._name) != "STRING":
            return "."
        if told := survey.conventions.decimal:
            if strangers := [cell for cell in self._present if spellings.number(cell, told) is None]:
                problem = f'is not a number with "{told}" as its decimal mark'
                raise self._holds(strangers, "not-a-number", problem, "correct the cell, or change decimal")
            return told
        cells = sorted({*self._present, *survey.samples[self._name].cells} - self._gaps)
        shown = spellings.marks_shown(cells)
        if reading.mark and self._contents.fractions and shown and reading.mark not in shown:
            raise self._ambiguous(list(shown.values()), "does not go with the other numbers")
        if len(shown) > 1:
            rarer = min(
                MARKS, key=lambda mark: sum(spellings.number(cell, mark) is not None for cell in cells)
            )
            raise self._ambiguous([shown[rarer]], "does not go with the other numbers")
        if shown:
            return next(iter(shown))
        doubtful = list(filter(spellings.is_ambiguous, cells))
        mark = self._customary_mark(doubtful) if doubtful else reading.mark or "."
        if mark is None or mark != (reading.mark or mark):
            raise self._ambiguous(doubtful, "can be read with a decimal mark or with thousands")
        return mark

    def _customary_mark(self, doubtful: Collection[str]) -> Mark | None:
        """The mark for a column of numbers like 1,234, if the rest of the file leaves no doubt."""
        shown = set(spellings.marks_shown(self._survey.neighbours()))
        usual = self._survey.source.usual_mark
        written = {mark for mark in MARKS if any(mark in cell for cell in doubtful)}
        if len(shown) == 1 and shown in ({usual}, written):
            return shown.pop()
        return "." if written == {"."} == {usual} and "," not in shown else None

    def _demand(self, values: Mapping[str, float], ends: tuple[float, float], problem: str) -> None:
        low, high = ends
        if outside := [cell for cell, value in values.items() if not low <= value <= high]:
            raise self._holds(outside, "out-of-range", problem)
        if not all(low <= end <= high for end in self._contents.ends):
            test = f"{self._contents.reading.number} NOT BETWEEN {double(low)} AND {double(high)}"
            raise self._fault(self._first_where(test), "out-of-range", problem)

    def _first(self, cells: Iterable[str]) -> Found:
        reading, text = self._contents.reading, self._survey.source.engine.text
        key = reading.key if reading.number else spelled(reading.key)
        return self._first_where(f"{key} IN ({commas(map(text, list(cells)[:FEW]))})")

    def _first_where(self, test: str) -> Found:
        source, reading = self._survey.source, self._contents.reading
        selected = f"row_at, {spelled(source.alias(self._name))} AS shown"
        return source.first(
            [self._name], lambda rows: f"SELECT {selected} FROM {parsed(rows, [reading])} WHERE {test}"
        )

    def _fault(self, found: Found, code: str, problem: str, hint: str | None = None) -> Fault:
        return Fault(
            code, f"{self._subject} holds {quoted(found.value)} on {found.place}, which {problem}", hint=hint
        )

    def _holds(self, cells: Iterable[str], code: str, problem: str, hint: str | None = None) -> Fault:
        return self._fault(self._first(cells), code, problem, hint)

    def _ambiguous(self, cells: Iterable[str], problem: str) -> Fault:
        return self._holds(cells, "ambiguous-number", problem, 'name the mark: decimal: "." or decimal: ","')

    def _not_a_number(self) -> Fault:
        some = len(self._texts) < len(self._present) or self._contents.ends
        hint = _GAP_HINT if some else "categories are never numbered; compare the column with one of them"
        return self._holds(self._texts, "not-a-number", "is not a number", hint)

    def _not_a_date(self) -> Fault:
        if others := [cell for cell in self._present if not spellings.is_day(cell)]:
            return self._holds(others, "not-a-date", "is not a date", "write dates as in 2026-11-01")
        doubtful = [c for c in self._present if len({spellings.day(c, order) for order in ORDERS}) > 1]
        problem = f"the column leaves open as {listing(ORDERS, 'or')}"
        return self._holds(
            doubtful or self._present, "ambiguous-date", problem, "put the year first: 2026-11-01"
        )


_GAP_HINT = "correct the cell, or list that spelling under na_values if it means missing"


def missing_cells(name: str, count: int, first: Found, hint: str | None) -> Fault:
    cells = "1 missing cell, on" if count == 1 else f"{count:,} missing cells, the first on"
    message = f'column "{name}" has {cells} {first.place}'
    if spelling := first.value.strip():
        message += f" ({quoted(spelling)})"
        if hint and spelling.casefold() not in ("nan", "-nan"):
            hint += f"; if {quoted(spelling)} is a real outcome, declare it under variables"
    return Fault("missing-cell", message, hint=hint)


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip().replace("\u00a0", " "))
