"""Binds a whole draft. Everything is bound before anything is evaluated, and every fault is logged."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack

from safetyspec.core.diagnostics import AlreadyReported, Fault, Log
from safetyspec.spec import draft
from safetyspec.spec.bind import harms, requirements
from safetyspec.spec.bind.binder import Binder
from safetyspec.spec.bind.namespace import Namespace
from safetyspec.spec.bind.outline import Options
from safetyspec.spec.bind.roles import Classes
from safetyspec.spec.bind.scope import Lacks, most_telling
from safetyspec.spec.claims import Measure
from safetyspec.spec.parts import Harm, Requirement, Source, Spec, dependencies
from safetyspec.syntax.tree import Expression


def bind(
    written: draft.Draft, options: Options, log: Log, resources: ExitStack, asked: tuple[Expression, ...] = ()
) -> tuple[Spec, Binder]:
    """The spec, which is sound only if the log has not failed, and a binder for what is to be `asked`."""
    binder = Binder(written, options, log, resources, asked)
    if written.under is not None:
        with log.attempt():
            binder.distribution_name(written.under.text, written.under.span)
    for possibility in written.possibilities:
        with log.attempt():
            binder.unknown(possibility)
    for value in written.values:
        with log.attempt():
            _ = binder.value(value) if isinstance(value, draft.Value) else binder.value_file(value)
    sources = {}
    for rows in binder.namespaces():
        assert rows.declared is not None
        _bind_definitions(rows, rows.declared, log)
        with log.attempt(rows.declared.span):
            sources[rows.name] = _source(rows, rows.declared)
    _refuse_circles(sources, log)
    bound_harms = tuple(_harms(binder))
    bound: list[Requirement] = []
    for requirement in written.requirements:
        with log.attempt(requirement.claim.span):
            bound += requirements.bind(requirement, binder.scope, sources)
    constraints = tuple(dict.fromkeys(binder.constraints))
    spec = Spec(
        written, sources, binder.unknowns, constraints, bound_harms, tuple(bound), tuple(binder.inputs)
    )
    return spec, binder


def _bind_definitions(rows: Namespace, declared: draft.Distribution, log: Log) -> None:
    """Even those that nothing uses, since a fault in them is still a fault."""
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


def _source(rows: Namespace, declared: draft.Distribution) -> Source:
    outline, confidence = rows.outline, declared.confidence
    level = requirements.confidence_level(confidence, rows.binder.scope) if confidence else None
    return Source(outline, outline.complete() if outline.complete else None, level, declared.span)


def _refuse_circles(sources: Mapping[str, Source], log: Log) -> None:
    for name, source in sources.items():
        if source.distribution is None:
            continue
        parameters = source.distribution.parameters(frozenset(source.outline.variables))
        for leaf in dependencies(parameters, sources):
            if isinstance(leaf, Measure) and any(place.source == name for place in leaf.places):
                log.error(
                    "circular", f"{name} depends on {leaf.text}, which is a statistic of itself", leaf.span
                )


def _harms(binder: Binder) -> Iterator[Harm]:
    """Each entry under each distribution that has its variables. One that fits none is a fault."""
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
                raise _homeless(declared, faults, binder)
            yield from found


def _homeless(declared: draft.Harm, faults: list[Fault], binder: Binder) -> Exception:
    lacking = [fault for fault in faults if isinstance(fault, Lacks)]
    if len(lacking) < len(faults):
        return next(fault for fault in faults if fault not in lacking)
    if binder.may_be_lost(declared.name):
        return AlreadyReported()
    return (
        most_telling(lacking)
        if lacking
        else Fault("no-distribution", "a harm needs a distribution to happen in")
    )
