"""Bind a call of a statistic: choose its distribution, then bind its condition and each argument."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from safetyspec.core.diagnostics import Fault, listing, suggestion
from safetyspec.core.outcomes import NO_YES
from safetyspec.core.records import record
from safetyspec.core.terms import Term, Unknown, Variable, apply, columns, leaves
from safetyspec.spec import keywords
from safetyspec.spec.bind import harms, sides
from safetyspec.spec.bind.conditions import condition
from safetyspec.spec.bind.distribution_choice import choose, named_distribution
from safetyspec.spec.bind.functions import chosen_harms
from safetyspec.spec.bind.namespace import Namespace
from safetyspec.spec.bind.role_arguments import RoleArguments
from safetyspec.spec.bind.scope import NotInDistribution, Scope
from safetyspec.spec.claims import Measure, Place, terms_in
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.independence import IMPLIED
from safetyspec.statistics.registry import Level, Option, Parameter, Statistic, Takes
from safetyspec.statistics.support import OCCURS
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Expression, Name

ONE_EACH = (Takes.NUMBER, Takes.ORDERED, Takes.RANKS, Takes.POINT, Takes.LEVEL, Takes.NODE, Takes.GRAPH)
RANDOM = (Takes.NUMBER, Takes.RANKS, Takes.VARIABLES, Takes.SETS, Takes.TWO_SETS)
NEEDS = {
    "numbers": "is a graph, which has no numbers",
    "sample": "is a model, which has no rows",
    "graph": "is not a network or a graph",
}


def bind(statistic: Statistic, call: Call, scope: Scope, tolerant: bool = False) -> Variable:
    sets, named = keywords.split(call, statistic.keywords)
    statistic = keywords.variant_called(statistic, call)
    _refuse_other_keywords(statistic, named)
    options = {
        each.name: _option(each, named.get(each.name), scope)
        for each in statistic.takes
        if isinstance(each, Option)
    }
    text = show(call)
    if Takes.SIDES in statistic.takes:
        places = sides.bind(statistic, call, sets, scope, binned="bins" in named)
        return Variable(text, Measure(statistic, places, tuple(options.values()), text, call.span))

    def attempt(inner: Scope) -> Variable:
        assert inner.rows is not None
        variant = RoleArguments(statistic, call, named, inner, inner.rows).variant()
        arguments = _Arguments(variant, call, sets, named, inner, inner.rows, options, tolerant)
        return arguments.bound(scope.polarity)

    if not call.name.parts[:-1] and "." in text:
        arguments = [*(each for part in sets for each in part), *named.values(), *call.given]
        scope = scope.but(under=named_distribution(arguments, scope) or scope.under)
    try:
        return choose(scope, call.span, text.removesuffix("()"), attempt)
    except NotInDistribution as lack:
        if lack.code == "no-distribution" and sets:  # a call on unknowns alone has a better message
            _demand_variables([scope.binder.scope.bind(each).term for each in sets[0]], call)
        raise


def _refuse_other_keywords(statistic: Statistic, named: Mapping[str, Expression]) -> None:
    """Refuse a keyword argument that only another variant of the statistic takes."""
    for name, written in named.items():
        if name not in statistic.own_keywords:
            hint = f"it can take {listing(f'{each} = …' for each in statistic.own_keywords)}"
            raise Fault("bad-arguments", f"{statistic.usage} does not take {name}", written.span, hint)


def _option(option: Option, written: Expression | None, scope: Scope) -> float | str | None:
    """Read the constant value of a keyword argument."""
    if written is None:
        return option.default
    if isinstance(option.kind, tuple):
        if show(written).casefold() in option.kind:
            return show(written).casefold()
        raise Fault("bad-arguments", f"{option.name} is {listing(option.kind, 'or')}", written.span)
    value, (low, high) = scope.binder.scope.constant(written), option.between
    if low <= value <= high and (option.kind is float or value % 1 == 0):
        return option.kind(value)
    noun = "whole number" if option.kind is int else "number"
    raise Fault("bad-arguments", f"{option.name} is a {noun} from {low:,g} to {high:,g}", written.span)


def _demand_variables(terms: Sequence[Term], call: Call) -> None:
    if not columns(*terms):
        for term in terms:
            _refuse_unknown(term, call)
        raise Fault("no-variable", f"{show(call)} reads no variable", call.span)


def _refuse_unknown(term: Term, call: Call) -> None:
    """Refuse an unknown as a random variable: in each world it is a constant, independent of all."""
    unknowns = dict.fromkeys(leaf.name for leaf in leaves(term) if isinstance(leaf, Unknown))
    if unknowns and not columns(term):
        message = (
            f"{listing(unknowns)} has possible values and no probabilities, so {show(call)} has no meaning"
        )
        raise Fault("unknown-as-variable", message, call.span, "ask possible(…), lowest(…) or highest(…)")


@record
class _Arguments:
    """The arguments of one call, under one distribution."""

    statistic: Statistic
    call: Call
    sets: list[list[Expression]]
    named: dict[str, Expression]
    scope: Scope
    rows: Namespace
    options: dict[str, float | str | None]
    tolerant: bool

    def bound(self, polarity: int) -> Variable:
        statistic, schema, text = self.statistic, self.rows.schema, show(self.call).removesuffix("()")
        plain, takes = iter(self._plain()), [kind for kind in statistic.takes if kind is not Takes.TOLERANT]
        values = {
            index: self._value(kind, next(plain) if kind in ONE_EACH else None)
            for index, kind in enumerate(takes)
            if kind is not Takes.STRATA
        }
        given, strata = condition(statistic, self.call.given, self.scope)
        inputs = tuple(values.get(index, strata) for index in range(len(takes)))
        if self.sets and statistic.takes[0] not in (Takes.COST, Takes.GRAPH) and statistic is not OCCURS:
            _demand_variables(terms_in(inputs[0]), self.call)
        if self.scope.binder.unknowns:
            for term in terms_in(tuple(values[at] for at in values if statistic.takes[at] in RANDOM)):
                _refuse_unknown(term, self.call)
        if Takes.SETS in statistic.takes:
            self._demand_disjoint([*inputs[0], strata])
        has = {
            "numbers": schema.has_numbers,
            "sample": schema.sample,
            "graph": schema.graph,
        }
        if statistic.needs != "either" and not has[statistic.needs]:
            message = f"{text} cannot be answered: {self.rows.name} {NEEDS[statistic.needs]}"
            raise NotInDistribution("wrong-kind", message, self.call.span)
        is_claim = statistic.claim and not self.tolerant
        if statistic.needs == "either" and not has["numbers"]:
            # An open path refutes the claim that a graph guarantees independence, and nothing more.
            is_claim = True
            statistic = STATISTICS["separated"] if polarity > 0 else IMPLIED
        tolerant = self.tolerant and Takes.TOLERANT in statistic.takes
        places, positive = (Place(self.rows.name, given),), self._roles.positive_among_several()
        measure = Measure(statistic, places, inputs, text, self.call.span, tolerant, positive)
        if statistic.takes[0] is not Takes.ORDERED:
            return Variable(text, measure, NO_YES if is_claim else None)
        first = self.sets[0][0]  # the statistic is one of its values, so it has that type
        own, (_, dates) = self.scope.bind(first, "order"), self.scope.ordered([first])
        return Variable(text, replace(measure, dates=dates), dates=dates, zones=own.zones, unread=own.unread)

    def _plain(self) -> list[Expression]:
        """Check the number of positional arguments, and list them."""
        takes, flat = self.statistic.takes, [each for part in self.sets for each in part]
        parts = len(self.sets) if len(self.sets) > 1 else len(flat)
        by_first: dict[Parameter, bool] = {
            Takes.EVENT: len(self.sets) == 1,
            Takes.ANY_EVENT: len(self.sets) <= 1,
            Takes.VARIABLES: len(flat) > 0,
            Takes.SETS: parts >= 2,
            Takes.TWO_SETS: parts == 2,
            Takes.COST: True,  # `chosen_harms` reads them
        }
        if not by_first.get(takes[0], len(flat) == sum(kind in ONE_EACH for kind in takes)):
            names = [f"{name} = …" for name in self.statistic.keywords]
            hint = f"it can take {listing(names)}, and a condition after given" if names else None
            if Takes.PREDICTION in takes and flat and show(flat[0]).startswith("positive ="):
                hint = "for another class c, pass class = c"
            raise Fault("bad-arguments", f"this is written {self.statistic.usage}", self.call.span, hint)
        return flat

    def _value(self, kind: Parameter, argument: Expression | None) -> Any:
        if argument is not None:
            return self._single(kind, argument)
        scope, flat = self.scope, [each for part in self.sets for each in part]
        # d-separation needs no outcomes, so a continuous variable is refused only if it comes to numbers.
        variable = (
            scope.bind if kind is Takes.SETS or self.statistic.name == "cardinality" else scope.discrete
        )
        match kind:
            case Takes.EVENT | Takes.ANY_EVENT:
                return scope.events(flat)
            case Takes.VARIABLES:
                return tuple(map(variable, flat))
            case Takes.SETS | Takes.TWO_SETS:
                parts = self.sets if len(self.sets) > 1 else [[each] for each in flat]
                return tuple(tuple(map(variable, part)) for part in parts)
            case Takes.COST:
                return harms.cost_of(
                    chosen_harms(self.call, scope, self.statistic.usage), self.call.span
                ).term
            case Option(name):
                return self.options[name]
            case Level(name):
                if name not in self.named:
                    raise Fault("bad-arguments", f"this is written {self.statistic.usage}", self.call.span)
                return self._single(Takes.LEVEL, self.named[name])
        return self._roles.value(kind)

    @property
    def _roles(self) -> RoleArguments:
        return RoleArguments(self.statistic, self.call, self.named, self.scope, self.rows)

    def _single(self, kind: Parameter, argument: Expression) -> Any:
        if kind is Takes.GRAPH:
            return self._graph(argument)
        if kind is Takes.RANKS:
            return self.scope.as_ranks(self.scope.bind(argument, "order"), argument)
        if kind is Takes.NODE:
            node = self.scope.bind(argument)
            if node.name not in self.rows.schema.variables:
                raise Fault("bad-arguments", f"{node.name} is not a node", argument.span)
            return node
        term = self.scope.ordered([argument])[0][0] if kind is Takes.ORDERED else self.scope.number(argument)
        if kind in (Takes.POINT, Takes.LEVEL) and columns(term) and self.rows.columns_known:
            raise Fault(
                "bad-arguments", f"{show(argument)} must be one number, not a variable", argument.span
            )
        if kind is Takes.LEVEL:
            valid = apply("and", apply(">=", term, 0), apply("<=", term, 1))
            hint = f"did you mean {show(argument)}%?"
            self.scope.binder.require(
                valid,
                term,
                "out-of-range",
                "a level lies between 0 and 1, so it cannot be {value}",
                argument.span,
                hint,
            )
        return term

    def _graph(self, argument: Expression) -> tuple[tuple[Variable, tuple[Variable, ...]], ...]:
        binder = self.scope.binder
        name = ".".join(argument.parts) if isinstance(argument, Name) else show(argument)
        graph = binder.namespace(name).schema.graph if name in binder.distributions else None
        if graph is None:
            graphs = [each.name for each in binder.namespaces() if each.schema.graph]
            hint = suggestion(name, graphs, "graphs")
            raise Fault("unknown-name", f'there is no graph or network "{name}"', argument.span, hint)
        if name == self.rows.name and self.scope.under is None:
            raise NotInDistribution(
                "unknown-name", f"no other distribution has the variables of {name}", argument.span
            )
        nodes = {
            node: self.scope.discrete(Name(argument.span, (node,), backticked=True)) for node in graph.order
        }
        return tuple(
            (nodes[node], tuple(nodes[each] for each in graph.parents[node])) for node in graph.order
        )

    def _demand_disjoint(self, sets: Sequence[Sequence[Variable]]) -> None:
        seen: set[Term] = set()
        for variables in sets:
            for variable in variables:
                if variable.term in seen:
                    message = f"{variable.name} is in two of the sets, which must not overlap"
                    raise Fault("overlapping-sets", message, self.call.span)
            seen.update(variable.term for variable in variables)
