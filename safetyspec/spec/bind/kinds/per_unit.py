"""Bind `from` with `per`: aggregate the parent's rows, and bind the units like any other data."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from safetyspec.core.diagnostics import Fault, Span, located
from safetyspec.core.figures import counted
from safetyspec.core.model import Distribution
from safetyspec.core.terms import Column, Variable
from safetyspec.models.data import clusters
from safetyspec.models.data.aggregation import Aggregation
from safetyspec.models.data.distribution import DataDistribution
from safetyspec.models.data.source import DataSource, identity
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context, DistributionSchema
from safetyspec.spec.bind.kinds import data
from safetyspec.spec.bind.scope import NotInDistribution
from safetyspec.spec.bind.summaries import Summaries, demand_fixed
from safetyspec.spec.claims import is_fixed
from safetyspec.spec.sources.derived import Parent
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.tree import Name, Numeral

if TYPE_CHECKING:
    from safetyspec.spec.bind.namespace import Namespace


class _UnitColumns(Mapping[str, Variable]):
    """The columns of the units. Looking up one of the parent's that did not carry over says why."""

    def __init__(
        self, own: Mapping[str, Variable], carried: Mapping[str, Variable], left_behind: Mapping[str, Fault]
    ) -> None:
        self._own, self._left_behind = own, {identity(name): why for name, why in left_behind.items()}
        self._ordered = {identity(name): each for name, each in carried.items() if each.ordered}

    def __getitem__(self, name: str) -> Variable:
        if why := self._left_behind.get(identity(name)):
            raise NotInDistribution(why.code, why.message, None, why.diagnostic.hint)
        own, original = self._own[name], self._ordered.get(identity(name))
        if original and (original.period or own.unread):  # a period is stored as its number
            return replace(original, term=own.number or own.term)
        return own

    def __contains__(self, name: object) -> bool:
        return name in self._own

    def __iter__(self) -> Iterator[str]:
        return iter(self._own)

    def __len__(self) -> int:
        return len(self._own)


def schema(declared: draft.Distribution, context: Context) -> DistributionSchema:
    units = declared.body
    assert isinstance(units, draft.Units)
    parent = context.namespace(units.source.names[0].text)
    summaries = Summaries(parent, declared.name)
    for entry in units.summarize:
        summaries.add(entry)
    if declared.name in context.options.data:
        return data.schema(declared, context)
    taken = {*summaries.variables, *(each.name for each in declared.define)}
    join_keys = (own.text for entry in units.join for own, _ in entry.on)
    words = {*context.words, *data.named_columns(units), *join_keys, *parent.schema.design.cluster}
    if parent.schema.complete is None:
        unopened = data.schema(declared, context)
        carried, _ = _candidates(parent, set(map(identity, taken)), set(map(identity, words)))
        return replace(unopened, variables=_UnitColumns(unopened.variables, carried, {}))

    rows = parent.schema.complete()
    assert isinstance(rows, DataDistribution) and parent.declared is not None
    origin = parent.declared.body
    assert isinstance(origin, draft.Data)
    if origin.where:
        demand_fixed(rows.where, origin.where, 'the rows of "per"')
    per = [_key(name, rows.dataset.source) for name in units.per]
    _check_repeats(rows, per, summaries, units.per[0].span, context)

    carried, left_behind = _candidates(parent, set(map(identity, [*taken, *per])), set(map(identity, words)))
    with located(units.source.span):
        terms = {name: each.term for name, each in carried.items()}
        table = Aggregation(rows.dataset, rows.where, rows.missing, per, summaries.aggregates, terms)
    left_behind |= {name: _varies(name, unit, parent.name) for name, unit in table.varying.items()}
    variables = summaries.variables | {
        name: replace(each, term=Column(name)) for name, each in carried.items() if name not in left_behind
    }
    source = table.source(declared.name, variables)
    body = replace(
        units,
        source=Parent(units.source.names, source),
        count=units.count or Scalar("none", declared.span),  # a summary that is called n is no tally
        cluster=units.cluster or _enclosing(parent.schema.design.cluster, per, source, declared.span),
    )
    own = data.schema(replace(declared, body=body, variables=_domains(declared, variables)), context)

    def complete() -> Distribution:
        assert own.complete is not None
        distribution = own.complete()
        distribution.cautions += rows.cautions
        if table.dropped:
            dropped = f"{counted(table.dropped, 'row')} with a missing cell"
            distribution.cautions += (f"dropped in {parent.name}: {dropped}",)
        return distribution

    @cache
    def check_design() -> None:
        if body.cluster is None:
            with context.log.attempt(units.per[0].span):
                _refuse_dependent_units(parent, per, context)

    unit_columns = _UnitColumns(own.variables, carried, left_behind)
    return replace(own, variables=unit_columns, complete=complete, check_design=check_design)


def _varies(name: str, unit: str, parent: str) -> Fault:
    message = f"{name} has several values for {unit}, so it does not carry over from {parent}"
    hint = f"aggregate it, as in summarize: {{highest: max({name})}}, or write {parent}.{name}"
    return Fault("varies-in-unit", message, hint=hint)


def _enclosing(by: tuple[str, ...], per: list[str], units: DataSource, span: Span) -> draft.Cluster | None:
    """Keep the parent's clusters if they hold whole units, which are then not independent either."""
    keys = set(map(identity, by))
    if keys and keys <= units.names.keys() and not keys.issuperset(map(identity, per)):
        return draft.Cluster(span, tuple(Scalar(name, span) for name in by))
    return None


def _refuse_dependent_units(parent: "Namespace", per: list[str], context: Context) -> None:
    """Refuse units that share a cluster or an id of the parent, or of the rows that it aggregates in turn."""
    assert parent.schema.complete is not None and parent.declared is not None
    rows, origin = parent.schema.complete(), parent.declared.body
    assert isinstance(rows, DataDistribution) and isinstance(origin, draft.Data)
    if rows.dataset.cluster or origin.cluster:
        clusters.refuse_clusters_across_units(rows.dataset, rows.where, per)
        return
    clusters.refuse_ids_of_several_units(rows.dataset, rows.where, per)
    if isinstance(origin, draft.Units) and parent.name not in context.options.data:
        above = context.namespace(origin.source.names[0].text)
        if all(name in above.schema.variables for name in per):
            _refuse_dependent_units(above, per, context)
        else:  # the keys are summaries, which the rows above do not have
            parent.schema.check_design()


def _key(name: Name, source: DataSource) -> str:
    with located(name.span):
        source.check(column := source.column(name.parts[0]))
    return column


def _check_repeats(
    rows: DataDistribution, per: list[str], summaries: Summaries, span: Span, context: Context
) -> None:
    """Refuse to count or average over the copies of a log that holds its cases twice."""
    if (repeats := rows.repeats) is None or repeats.column in per:
        return
    for each in summaries.aggregates.values():
        given = (*each.given, each.term) if each.function == "count" else each.given
        if each.function not in ("min", "max") and repeats.remain(given, ()):
            context.log.error("repeated-cases", repeats.message, span, repeats.hint)


def _candidates(
    parent: "Namespace", taken: set[str], words: set[str]
) -> tuple[dict[str, Variable], dict[str, Fault]]:
    """Bind the parent's variables that the spec names, or say why they cannot carry over."""
    patterns = [word for word in words if "*" in word]
    found, faults = {}, {}
    for name in dict.fromkeys([*parent.schema.variables, *parent.defines]):
        key = identity(name)
        if key in taken or not (key in words or any(draft.matches(key, each) for each in patterns)):
            continue
        try:
            variable = parent.variable(name)
        except Fault as fault:
            faults[name] = fault
            continue
        assert variable is not None
        if variable.zones or not is_fixed(variable.term):
            why = "has times of day" if variable.zones else "depends on an unknown or on a statistic"
            faults[name] = Fault(
                "varies-in-unit", f"{name} {why}, so it does not carry over from {parent.name}"
            )
        else:
            found[name] = variable
    return found, faults


def _domains(declared: draft.Distribution, variables: Mapping[str, Variable]) -> tuple[draft.Domain, ...]:
    """Add to `variables` the outcomes and ranges that follow from the parent's declarations."""
    span, domains = declared.span, {identity(each.name): each for each in declared.variables or ()}
    for name, variable in variables.items():
        if variable.between:
            low, high = (Numeral(span, repr(end), end) for end in variable.between)
            domains.setdefault(identity(name), draft.Domain(name, span, between=(low, high)))
        elif variable.declared and variable.outcomes is not None and variable.event is None:
            outcomes = tuple(Scalar(each, span) for each in variable.outcomes.names)
            domains.setdefault(identity(name), draft.Domain(name, span, outcomes, ordered=variable.ordered))
    return tuple(domains.values())
