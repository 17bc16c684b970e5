"""Bind `summarize`: expressions over `count`, `P`, `E`, `min` and `max` within each unit."""

from dataclasses import replace
from math import isfinite

from safetyspec.core.diagnostics import Fault, located
from safetyspec.core.ranges import ANY, UNIT, Range, hull, range_of
from safetyspec.core.terms import Apply, Column, Term, Variable
from safetyspec.models.data.aggregation import Aggregate, Function
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import DistributionSchema
from safetyspec.spec.bind.namespace import Namespace
from safetyspec.spec.bind.scope import NotInDistribution
from safetyspec.spec.claims import is_fixed
from safetyspec.statistics import STATISTICS
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Expression, Name, with_children

_FUNCTIONS: dict[str, Function] = {
    "count": "count",
    "p": "mean",
    "e": "mean",
    "mean": "mean",
    "min": "min",
    "max": "max",
}
_USAGE = "within a unit there are count, count(event), P(event), E(x), min(x) and max(x)"


class Summaries:
    """The entries of `summarize`, as variables over the aggregates that they call."""

    def __init__(self, parent: Namespace, name: str) -> None:
        self._parent, self._name = parent, name
        self._over: dict[str, Variable] = {}
        self.aggregates: dict[str, Aggregate] = {}
        self.variables: dict[str, Variable] = {}

    def add(self, entry: draft.Value) -> None:
        """Bind an entry, which may use those before it."""
        binder = self._parent.binder
        expression = self._without_aggregates(binder.metrics.written_out(entry.expression))
        rows = Namespace(binder, self._name, DistributionSchema(self.variables | self._over, None))
        try:
            variable = binder.scope.but(rows=rows).bind(expression)
        except NotInDistribution as lack:
            raise Fault(lack.code, lack.message, lack.span, _USAGE) from None
        demand_fixed(variable.term, entry.expression, '"summarize"')
        self.variables[entry.name] = replace(variable, name=entry.name)

    def _without_aggregates(self, expression: Expression) -> Expression:
        """Replace each call of an aggregate by the name of its column."""
        match expression:
            case Name(span, (word,), False) if word.casefold() == "count":
                call = Call(span, expression, ())
            case Call(_, Name(_, (word,))) if word.casefold() in _FUNCTIONS and not _is_plain(expression):
                call = expression
            case Call(span, Name(_, (*_, word))) if word.casefold() in STATISTICS and not _is_plain(
                expression
            ):
                raise Fault("bad-summary", f'{show(expression)} cannot go in "summarize"', span, _USAGE)
            case _:
                return with_children(expression, self._without_aggregates)
        with located(call.span):
            self._bind(call, name := show(call))
        return Name(call.span, (name,), backticked=True)

    def _bind(self, call: Call, name: str) -> None:
        scope, word = self._parent.scope, call.name.parts[0].casefold()
        arguments = call.sets[0] if call.sets else ()
        takes_events = word in ("count", "p")
        if (
            call.by
            or len(call.sets) > 1
            or (word != "count" and not arguments)
            or (arguments[1:] and not takes_events)
        ):
            raise Fault("bad-arguments", f'{name} cannot go in "summarize"', call.span, _USAGE)
        given, found = tuple(map(scope.event, call.given)), Variable(name, Column(name), declared=False)
        if word == "count":
            aggregate = Aggregate("count", given=(*map(scope.event, arguments), *given))
        elif word == "p":
            aggregate = Aggregate("mean", scope.events(arguments), given)
            found = replace(found, continuous=True, between=UNIT)
        else:
            operand = scope.bind(arguments[0], "number")
            is_date = operand.dates and word in ("min", "max")
            if is_date and operand.zones:
                raise Fault("bad-summary", f'{name} would lose its time of day in "summarize"', call.span)
            term = operand.term if is_date else scope.as_number(operand, arguments[0])
            aggregate = Aggregate(_FUNCTIONS[word], term, given)
            continuous = operand.continuous or aggregate.function == "mean"
            found = replace(
                found, continuous=continuous, dates=is_date, between=self._range(term), unread=operand.unread
            )
        for term in (aggregate.term, *aggregate.given):
            demand_fixed(term, call, '"summarize"')
        self.aggregates[name], self._over[name] = aggregate, found

    def _range(self, term: Term) -> Range | None:
        """Derive the range of a term, and so of its mean, from what the parent declares."""

        def declared(part: Term) -> Range | None:
            if isinstance(part, Column):
                return Range(*(self._parent.schema.variables[part.name].between or ANY))
            if isinstance(part, Apply) and part.operator == "lookup":
                coded = part.arguments[0]
                variable = self._parent.schema.variables[coded.name] if isinstance(coded, Column) else None
                if variable is None or variable.declared or variable.event is not None:
                    return hull(part.table)
                return Range(*variable.between) if variable.between and part == variable.number else ANY
            return None

        found = range_of(term, declared)
        return found if all(map(isfinite, found)) else None


def _is_plain(call: Call) -> bool:
    """Tell `max(a, b)` from `max(x)`."""
    return call.name.parts[-1].casefold() in ("min", "max") and sum(map(len, call.sets)) > 1


def demand_fixed(term: Term, expression: Expression, owner: str) -> None:
    if not is_fixed(term):
        message = f"{show(expression)} depends on an unknown or on a statistic, which {owner} cannot"
        raise Fault("not-constant", message, expression.span)
