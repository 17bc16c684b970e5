"""Bind a draft section by section. Nothing is evaluated, and every independent fault is logged."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace

from safetyspec.core.diagnostics import AlreadyReported, Fault, Log
from safetyspec.spec import draft
from safetyspec.spec.bind import constraints, for_columns, harms, requirements
from safetyspec.spec.bind.binder import Binder
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.bind.namespace import Namespace
from safetyspec.spec.bind.roles import Classes
from safetyspec.spec.bind.scope import NotInDistribution, most_telling
from safetyspec.spec.bound import BoundDistribution, Harm, Requirement, Spec, dependencies
from safetyspec.spec.claims import Measure
from safetyspec.syntax.tree import Expression


def bind(
    written: draft.Draft, options: Options, log: Log, resources: ExitStack, asked: tuple[Expression, ...] = ()
) -> tuple[Spec, Binder]:
    """Resolve every name in a draft. The spec is valid only if the log has not failed.

    The binder that comes with it can bind the expressions `asked`, whose columns are read too.

    >>> from pathlib import Path
    >>> from safetyspec.spec.load import load_with
    >>> text, log = b"{values: {most: 2 * 5%}, requirements: [most < 1, mots < 1]}", Log()
    >>> spec, _ = bind(load_with(lambda path: text, Path("spec.yaml"), log), Options(), log, ExitStack())
    >>> len(spec.requirements), log.diagnostics[0].hint
    (1, 'did you mean "most"?')
    """
    binder = Binder(written, _inherited(options, written), log, resources, asked)
    for under in filter(None, (written.under, *(each.default for each in written.includes))):
        with log.attempt():
            binder.distribution_name(under.text, under.span)
    for possibility in written.possibilities:
        with log.attempt():
            binder.unknown(possibility)
    for metric in written.metrics:
        with log.attempt():
            binder.check_metric(metric)
    for value in written.values:
        with log.attempt():
            _ = binder.value(value) if isinstance(value, draft.Value) else binder.value_file(value)
    world_constraints = constraints.bind(binder)
    sources = {}
    for rows in binder.namespaces():
        assert rows.declared is not None
        _bind_definitions(rows, rows.declared, log)
        with log.attempt(rows.declared.span):
            sources[rows.name] = _completed(rows, rows.declared)
    _refuse_circles(sources, log)
    bound_harms = tuple(_harms(binder))
    bound: list[Requirement] = []
    for requirement in written.requirements:
        with log.attempt(requirement.claim.span):
            bound += _for_each_column(requirement, binder, sources)
    validity = tuple(dict.fromkeys(binder.constraints))
    inputs = tuple(binder.inputs)
    spec = Spec(written, sources, binder.unknowns, validity, bound_harms, tuple(bound), inputs)
    return replace(spec, world_constraints=world_constraints), binder


def _inherited(options: Options, written: draft.Draft) -> Options:
    """Pass each replacement of a distribution's files on to the distributions derived from it."""
    data = dict(options.data)
    for declared in written.distributions:
        for ancestor in declared.ancestors:
            if isinstance(declared.body, draft.Units) and ancestor == declared.body.source.names[0].text:
                break  # its rows are aggregated from that one's
            for name, replacement in options.data.items():
                if f"{name}.".startswith(f"{ancestor}."):
                    data.setdefault(declared.name + name.removeprefix(ancestor), replacement)
    return replace(options, data=data)


def _for_each_column(
    declared: draft.Requirement, binder: Binder, sources: Mapping[str, BoundDistribution]
) -> list[Requirement]:
    copies = for_columns.expanded(declared, binder.scope)
    return [
        replace(each, columns=choice, column_choices=len(copies)) if choice else each
        for choice, copy in copies
        for each in requirements.bind(copy, binder.scope, sources)
    ]


def _bind_definitions(rows: Namespace, declared: draft.Distribution, log: Log) -> None:
    """Bind `define`, the roles and `positive`, so that a fault is found even in one that nothing uses."""
    for name in rows.defines:
        with log.attempt():
            rows.variable(name)
    for name in rows.roles:
        with log.attempt():
            rows.role(name)
    if declared.positive is not None:
        with log.attempt(declared.positive.span):
            label, prediction = rows.role("label"), rows.role("prediction")
            for own, other in ((label, prediction), (prediction, label)):
                if own is not None:
                    Classes(own, other, declared.positive).is_positive()
            if label is not None:
                Classes(label, prediction, declared.positive).demand_positive()


def _completed(rows: Namespace, declared: draft.Distribution) -> BoundDistribution:
    schema, confidence = rows.schema, declared.confidence
    level = requirements.confidence_level(confidence, rows.binder.scope) if confidence else None
    rows.binder.completing = rows.name
    try:
        return BoundDistribution(schema, schema.complete() if schema.complete else None, level, declared.span)
    finally:
        rows.binder.completing = None


def _refuse_circles(sources: Mapping[str, BoundDistribution], log: Log) -> None:
    """Refuse a distribution whose parameters depend on a statistic of itself."""
    for name, source in sources.items():
        if source.distribution is None:
            continue
        parameters = source.distribution.parameters(frozenset(source.schema.variables))
        for leaf in dependencies(parameters, sources):
            if isinstance(leaf, Measure) and any(place.source == name for place in leaf.places):
                log.error(
                    "circular", f"{name} depends on {leaf.text}, which is a statistic of itself", leaf.span
                )


def _harms(binder: Binder) -> Iterator[Harm]:
    """Bind each harm under each distribution that has its variables. One that fits none is a fault."""
    log = binder.log
    with log.attempt():
        harms.shared_threshold(binder)
    for declared in binder.draft.harms:
        with log.attempt(declared.span):
            found, faults = [], []
            for rows in binder.namespaces():
                try:
                    found.append(harms.entry(declared, rows))
                except Fault as fault:
                    faults.append(fault)
            if not found:
                raise _why_unbound(declared, faults, binder)
            yield from found


def _why_unbound(declared: draft.Harm, faults: list[Fault], binder: Binder) -> Exception:
    lacking = [fault for fault in faults if isinstance(fault, NotInDistribution)]
    if len(lacking) < len(faults):
        return next(fault for fault in faults if fault not in lacking)
    if binder.may_be_lost(declared.name):
        return AlreadyReported()
    if lacking:
        return most_telling(lacking)
    return Fault("no-distribution", "a harm needs a distribution to happen in")
