"""Bind `size` and `contains`, which read columns that the data derives from a column of lists."""

from collections.abc import Sequence
from dataclasses import replace

from safetyspec.core.diagnostics import Fault
from safetyspec.core.terms import Variable
from safetyspec.spec.bind.scope import NotInDistribution, Scope
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Expression, Name, Numeral, Prefix, Quoted


def derived_column(call: Call) -> Name | None:
    """Name the column that holds the value of a call: `x.size()` for `size(x)`."""
    match call.name.parts[-1].casefold(), call.sets:
        case "size", ((Name() as cell,),):
            step = "size()"
        case "contains", ((Name() as cell, Quoted(text=label) | Numeral(text=label)),):
            step = f'contains("{label.strip()}")'
        case "contains", ((Name() as cell, Prefix(_, "-", Numeral(text=label))),):
            step = f'contains("-{label}")'
        case "contains", ((Name() as cell, Name(parts=parts)),):
            step = f"contains({'.'.join(parts)})"
        case _:
            return None
    return Name(call.span, (*cell.parts, step), backticked=True)


def bind(call: Call, arguments: Sequence[Expression], scope: Scope) -> Variable:
    if (derived := derived_column(call)) is None:
        message = "this is written size(column) or contains(column, label)"
        raise Fault("bad-arguments", message, call.span)
    if (rows := scope.rows) is None:
        message, hint = f"{show(call)} has a value in each row, and none here", f"write E({show(call)})"
        raise NotInDistribution("unknown-name", message, call.span, hint)
    parts = derived.parts[1:] if derived.parts[0] == rows.name and derived.parts[2:] else derived.parts
    for label in arguments[1:]:
        word = ".".join(label.parts) if isinstance(label, Name) else None
        if word and (
            rows.surely_has(word) or word in scope.binder.values or word in scope.binder.possibilities
        ):
            hint = f'contains looks for a fixed label; if that is meant, write "{word}"'
            raise Fault(
                "ambiguous", f"{word} could be a label or the variable of that name", label.span, hint
            )
    if (variable := rows.schema.variables.get(".".join(parts))) is None:
        scope.bind(arguments[0])
        hint = "lists are read from files, and from pandas, Polars and Arrow tables, and not on Spark"
        raise Fault("not-a-list", f"{show(arguments[0])} is not a column of lists", arguments[0].span, hint)
    return replace(variable, name=show(call))
