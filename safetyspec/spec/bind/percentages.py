"""Refuse a values file's `45` where it is held against `90%`, since the file may count in percent."""

from collections.abc import Iterator
from contextlib import suppress

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault
from safetyspec.core.terms import Constant, Term
from safetyspec.spec import draft
from safetyspec.spec.bind.scope import Scope
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Chain, Expression, Name, Numeral, Prefix, children

_LARGEST_RATIO = 2  # up to here a number may be a ratio, such as 1.05 against 80%
_KEEP_SCALE = frozenset({"abs", "min", "max", "whole", "lowest", "highest"})


def check(a: Term, b: Term, left: Expression, right: Expression, scope: Scope) -> None:
    """Raise if one side of a comparison has a large number from a file, and the other is a percentage."""
    if not any(isinstance(each, draft.ValueFile) for each in scope.binder.draft.values):
        return
    for side, bound, written in ((left, b, right), (right, a, left)):
        if isinstance(bound, Constant) and bound.value >= 1:
            continue
        if not any(_is_percentage(each, scope) for each in _summands(written, scope)):
            continue
        for each in _summands(side, scope):
            text = _text_in_file(each, scope)
            if "%" not in text and abs(outcomes.number(text) or 0) > _LARGEST_RATIO:
                name = show(each)
                message = f"{name} is {text} in its file, and is held against the percentage {show(written)}"
                hint = f"if the file counts in percent, write {name} / 100; or else write the bound without %"
                raise Fault("percent-scale", message, side.span, hint)


def _summands(expression: Expression, scope: Scope) -> Iterator[Expression]:
    """Yield the parts on the scale of the whole, through values and metrics. A product is one."""
    stack, seen, metrics = [expression], set[object](), scope.binder.metrics
    while stack:
        match part := stack.pop():
            case Name(_, (name,)) if isinstance(value := scope.binder.values.get(name), draft.Value):
                if name not in seen:
                    seen.add(name)
                    stack.append(value.expression)
            case Name() | Call() if part not in seen and metrics.used_by(part):
                seen.add(part)
                with suppress(Fault):  # then the word is a variable that only shares a metric's name
                    stack.append(metrics.written_out(part))
            case Prefix(_, "-") | Chain(_, _, ("+" | "-", *_)):
                stack += reversed(children(part))
            case Call(_, Name(_, (name,)), (arguments,)) if name.casefold() in _KEEP_SCALE:
                stack += reversed(arguments)
            case _:
                yield part


def _text_in_file(expression: Expression, scope: Scope) -> str:
    """Return the number as its values file spells it, or nothing if it is not from one."""
    if not isinstance(expression, Name):
        return ""
    declared = scope.binder.values.get(expression.parts[0])
    numbers = scope.binder.value_file(declared) if isinstance(declared, draft.ValueFile) else None
    found = numbers.get(".".join(expression.parts)) if numbers else None
    return found.text.strip() if found else ""


def _is_percentage(expression: Expression, scope: Scope) -> bool:
    if isinstance(expression, Name) and expression.parts[0] in scope.binder.unknowns:
        return scope.binder.unknowns[expression.parts[0]].percent
    return "%" in (expression.text if isinstance(expression, Numeral) else _text_in_file(expression, scope))
