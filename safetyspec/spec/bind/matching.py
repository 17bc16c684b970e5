"""Build equalities between outcomes. Spellings become positions here, and nowhere later.

A column whose type is unknown (`Variable.unread`) matches every outcome and every other variable.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

from safetyspec.core import outcomes, periods
from safetyspec.core.diagnostics import Fault, listing, suggestion
from safetyspec.core.terms import Column, Constant, Term, Variable, apply, look_up
from safetyspec.core.twins import are_twins
from safetyspec.spec.claims import Measure, Named
from safetyspec.syntax.printer import show_name, show_outcome

_NOTHING = ("", "null", "none", "nan", "missing")


def among(variable: Variable, codes: Iterable[int]) -> Term:
    """Build the event that a variable has one of these outcomes."""
    assert variable.outcomes is not None
    table = [0.0] * len(variable.outcomes)
    for code in codes:
        refuse_twins(variable, variable.outcomes.names[code])
        table[code] = 1.0
    return look_up(variable.term, table)


def is_outcome(variable: Variable, spelling: str) -> Term | None:
    """Build the event that a variable has the outcome with this spelling. Return None if it has none."""
    if variable.outcomes is not None:
        if (code := variable.outcomes.find(spelling)) is not None:
            refuse_twins(variable, spelling)
            keys = variable.outcomes.keys
            return look_up(variable.term, map(keys[code].__eq__, keys))
        if variable.between and (value := outcomes.number(spelling)) is not None:  # declared, and never seen
            return among(variable, ()) if variable.between[0] <= value <= variable.between[1] else None
        return None
    if variable.unread:
        return apply("=", variable.term, Column(f'"{outcomes.key(spelling)}"'))
    value = variable.value_of(spelling)
    return None if value is None else apply("=", variable.term, value)


def refuse_twins(variable: Variable, spelling: str) -> None:
    """Refuse an outcome that a spec names if the file has a twin of it, which would go uncounted."""
    if not variable.declared and (twin := _twin(variable, spelling)):
        message = f'{variable.name} holds "{twin}", which may be another spelling of "{spelling}"'
        hint = f"correct the cells, or keep the two apart with {_declaration(variable, spelling)}"
        raise Fault("twin-outcomes", message, hint=hint)


def _twin(variable: Variable, spelling: str) -> str | None:
    """Find a twin, which may be shown even from a private column, as the spec all but holds it."""
    names = variable.outcomes.names if variable.outcomes else ()
    return next((name for name in names if are_twins(spelling, name)), None)


def no_outcome(variable: Variable, spelling: str) -> Fault:
    if variable.outcomes is None:
        hint = f"it is {_type(variable)}"
    elif twin := _twin(variable, spelling):
        hint = f'did you mean "{twin}"?'
    else:
        private = "its values may be private, and are not shown"
        hint = suggestion(spelling, variable.shown, "outcomes") or private
    if not variable.declared and spelling.casefold() in _NOTHING:
        hint = f"to ask whether a cell is missing, write missing({show_name(variable.name)})"
    elif not variable.declared and variable.outcomes is not None:
        how = _declaration(variable, spelling)
        if variable.number and outcomes.number(spelling) is not None:
            how += ", or give a range with between"
        hint += f" (if the file merely lacks it, add {how})"
    return Fault("unknown-outcome", f'{variable.name} has no outcome "{spelling}"', hint=hint)


def _declaration(variable: Variable, spelling: str) -> str:
    """Write the `variables` line that declares the outcomes of a column, and one more."""
    assert variable.outcomes is not None
    names = list(variable.shown)
    if not names or variable.outcomes.find(spelling) is None:
        names.append(spelling)
    listed = ", ".join(map(_in_yaml, names)) + ("" if variable.shown else ", …")
    column = variable.term.name if isinstance(variable.term, Column) else variable.name
    return f"variables: {{{_in_yaml(column)}: [{listed}]}}"


def _in_yaml(text: str) -> str:
    import json

    is_plain = re.fullmatch(r"\w+(?:[ .-]\w+)*", text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=not text.isprintable())


def as_instants(a: Variable, b: Variable) -> tuple[Term, Term] | None:
    """Return the terms by which two timestamps compare, or None if either is something else."""
    if not (a.zones and b.zones):
        return None
    if len(a.zones | b.zones) > 1:
        first, second = (
            f"{each.name} has times with {' and with '.join(sorted(each.zones))}" for each in (a, b)
        )
        hint = "give every time its offset from UTC, as in 2026-05-01T20:00-05:00"
        raise Fault("mixed-zones", f"{first}, and {second}, so their order is unknown", hint=hint)
    return _instant(a.term), _instant(b.term)


def _instant(term: Term) -> Term:
    """Add the time of day to a column of timestamps, also inside a statistic such as `max(done)`."""
    match term:
        case Measure(inputs=(ordered, *rest)):
            return replace(term, inputs=(_instant(ordered), *rest))
        case Named():
            return replace(term, term=_instant(term.term))
    return apply("instant", term)


def same_outcome(a: Variable, b: Variable, hint: str | None = None) -> Term:
    """Build the event that two variables are equal. It is an error if they cannot be."""
    if a.unread or b.unread:
        return apply("=", a.term, b.term)
    if a.outcomes is None or b.outcomes is None:
        return _same_value(a, b, hint)
    yes_no = a.outcomes.yes_no or b.outcomes.yes_no

    def keys(listed: outcomes.Outcomes) -> list[str]:
        truths = (outcomes.truth(key) if yes_no else None for key in listed.keys)
        return [
            key if truth is None else str(int(truth)) for key, truth in zip(listed.keys, truths, strict=True)
        ]

    mine, theirs = keys(a.outcomes), keys(b.outcomes)
    if set(mine).isdisjoint(theirs):
        raise _disjoint(a, b, hint)
    rank = {key: index for index, key in enumerate(dict.fromkeys(mine + theirs))}
    first, second = [rank[key] for key in mine], [rank[key] for key in theirs]
    return apply("=", look_up(a.term, first), look_up(b.term, second))


def _same_value(a: Variable, b: Variable, hint: str | None) -> Term:
    if instants := as_instants(a, b):
        return apply("=", *instants)
    if a.period and a.period == b.period:
        return apply("=", a.term, b.term)
    first, second = (a.date, b.date) if a.dates or b.dates else (a.number, b.number)
    if first is None or second is None:
        raise _disjoint(a, b, hint)
    for listed, values, other in ((a, first, b), (b, second, a)):
        if listed.outcomes is not None and isinstance(other.term, Constant):
            table = getattr(values, "table", range(len(listed.outcomes)))
            if all(apply("=", value, other.term) == Constant(0.0) for value in table):
                raise no_outcome(listed, other.label(other.term.value))
    return apply("=", first, second)


def _type(variable: Variable) -> str:
    """Say what a variable without outcomes is."""
    if variable.period:
        return f'a {variable.period}, written as "{periods.EXAMPLES[variable.period]}"'
    return "a date" if variable.dates else "a number"


def _disjoint(a: Variable, b: Variable, hint: str | None) -> Fault:
    def described(side: Variable) -> str:
        if side.outcomes is None:
            return f"{side.name} ({_type(side)})"
        return f"{side.name} ({listing(map(show_outcome, side.shown), 'or', 4) or 'values not shown'})"

    return Fault("no-shared-outcome", f"{described(a)} and {described(b)} share no outcome", hint=hint)
