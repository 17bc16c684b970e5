"""Read the keyword arguments of a call, which the parser sees as comparisons."""

from collections.abc import Container

from safetyspec.core.diagnostics import Fault
from safetyspec.statistics.registry import Statistic, Takes
from safetyspec.syntax.tree import Call, Comparison, Expression, Name


def split(call: Call, keywords: Container[str]) -> tuple[list[list[Expression]], dict[str, Expression]]:
    """Separate the sets of positional arguments from the keyword arguments."""
    sets: list[list[Expression]] = []
    named: dict[str, Expression] = {}
    for arguments in call.sets:
        sets.append([])
        for argument in arguments:
            match argument:
                case Comparison(span, (Name(_, (name,)), *value), ("=", *relations)) if name in keywords:
                    if name in named:
                        raise Fault("bad-arguments", f"{name} is given twice", span)
                    # `prediction = score >= 0.5` parses as one chain.
                    named[name] = Comparison(span, tuple(value), tuple(relations)) if relations else value[0]
                case _:
                    sets[-1].append(argument)
    return [arguments for arguments in sets if arguments], named


def variant_called(statistic: Statistic, call: Call) -> Statistic:
    """Return the variant of a statistic that the arguments of a call select, or else the statistic."""
    if not statistic.variants:
        return statistic
    written: list[str | Takes] = []
    for argument in (each for arguments in call.sets for each in arguments):
        match argument:
            case Comparison(_, (Name(_, (name,)), *_), ("=", *_)) if name in statistic.keywords:
                written.append(name)
    if len(call.sets) > 1 or (not written and call.sets and len(call.sets[0]) > 1):
        written.append(Takes.SIDES)
    return next((statistic.variants[each] for each in written if each in statistic.variants), statistic)
