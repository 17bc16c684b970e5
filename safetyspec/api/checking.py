"""Check or lint specs: load, bind, validate, evaluate, review. Bad input comes back as diagnostics."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from safetyspec.api.hashes import Hashes
from safetyspec.api.preparing import (
    EVERYTHING,
    RequirementFilter,
    bind_unopened,
    load_safely,
    prepared,
    unmatched,
    working,
)
from safetyspec.api.provenance import with_provenance
from safetyspec.core.diagnostics import Log
from safetyspec.core.records import record
from safetyspec.core.results import Charts, Result, Run, SpecReport
from safetyspec.engine import scheduler
from safetyspec.engine.writeup.definitions import assumptions, definitions
from safetyspec.review import bounds, lint
from safetyspec.review.overrides import Overrides, own_options, settable
from safetyspec.spec import draft
from safetyspec.spec.bind.binder import Binder
from safetyspec.spec.bind.default_roles import default_roles
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.bound import Spec
from safetyspec.spec.policies.standalone import completed, policy_alone


@record
class Extras:
    """The parts of a report that take time, and that only some formats show."""

    provenance: bool = True  # the hashes of data files, and the git commit
    charts: bool = False


USUAL = Extras()


def _report(written: draft.Draft, spec: Spec | None, options: Options, strict: bool) -> SpecReport:
    data = {
        name: str(each) if isinstance(each, str | Path) else type(each).__name__
        for name, each in options.data.items()
    }
    replaced = {"set": dict(options.values), "data": data}
    graphs = {name: each.schema.graph for name, each in spec.sources.items()} if spec else {}
    return SpecReport(
        written.path.as_posix(),
        written.name,
        written.version,
        written.description,
        written.metadata,
        inputs=(*written.inputs, *(spec.inputs if spec else ())),
        overrides={option: names for option, names in replaced.items() if names},  # type: ignore[misc]
        graphs={name: graph.parents for name, graph in graphs.items() if graph is not None},
        strict=strict,
    )


def _for_each_spec(
    paths: Sequence[Path],
    options: Options,
    selection: RequirementFilter,
    work: Callable[[draft.Draft, Log, Overrides], SpecReport],
) -> tuple[SpecReport, ...]:
    """Load all the specs, so that options are matched against them together, and then run `work` on each."""
    logs = [Log() for _ in paths]
    drafts = [load_safely(path, log) for path, log in zip(paths, logs, strict=True)]
    if logs and not any(log.failed for log in logs):
        logs[0].extend(unmatched(drafts, options, selection))
    overrides = Overrides(options, drafts)
    reports = [work(written, log, overrides) for written, log in zip(drafts, logs, strict=True)]
    selected = {"only": selection.only, "tag": selection.tags}
    return tuple(
        replace(report, selection=selected, diagnostics=log.diagnostics)
        for report, log in zip(reports, logs, strict=True)
    )


def check_all(
    paths: Sequence[Path],
    options: Options,
    selection: RequirementFilter = EVERYTHING,
    strict: bool = False,
    extras: Extras = USUAL,
) -> Run:
    """Evaluate the selected requirements of each spec. A spec with none of them opens no data."""

    def check(written: draft.Draft, log: Log, overrides: Overrides) -> SpecReport:
        own = own_options(options, written)
        if written.policy:
            log.add(policy_alone(written.policy.span).diagnostic)
            return _report(written, None, own, strict)
        with working(log) as resources:
            if not log.failed and not any(map(selection.takes, written.requirements)):
                if own.values or own.data:
                    aside = Log()  # the faults of a spec that is not selected close no gate
                    spec, _ = bind_unopened(written, own, aside, resources)
                    if not aside.failed:
                        overrides.report_unread(spec, log)
                return _report(written, None, own, strict)
            spec, binder = prepared(written, own, log, resources, overrides=overrides)
            report = _hashed(_report(written, spec, own, strict), hashes)
            if log.failed:
                return report
            chosen = [each for each in spec.requirements if selection.takes(each.declared)]
            results, harms = scheduler.evaluate(spec, chosen, log, options.progress)
            if log.failed:
                return report
            lint.review(spec, log, results)
            replaced = {name: own.values[key] for key, name in settable(written).items() if key in own.values}
            return replace(
                report,
                results=results,
                harms=harms,
                definitions=tuple(definitions(spec, chosen, results, replaced)),
                assumptions=tuple(assumptions(spec, chosen, results)),
                charts=_charts(spec, binder, results) if extras.charts else {},
            )
        return _report(written, None, own, strict)

    with ExitStack() as run:
        hashes = run.enter_context(closing(Hashes())) if extras.provenance else None
        options = replace(options, run=run, opened=hashes.start if hashes else options.opened)
        reports = _for_each_spec(paths, options, selection, check)
    return Run(with_provenance(reports) if extras.provenance else reports)


def _hashed(report: SpecReport, hashes: Hashes | None) -> SpecReport:
    return replace(report, inputs=tuple(map(hashes.added, report.inputs))) if hashes else report


def _charts(spec: Spec, binder: Binder, results: Sequence[Result]) -> Charts:
    from safetyspec.engine.charts import draw

    return draw(spec, results, lambda name: default_roles(binder.namespace(name)), binder.options.progress)


def lint_all(paths: Sequence[Path], options: Options, strict: bool = False) -> Run:
    """Report the errors and warnings of each spec that can be found without its data."""

    def review(written: draft.Draft, log: Log, overrides: Overrides) -> SpecReport:
        own, spec = own_options(options, written), None
        with working(log) as resources:
            spec, _ = bind_unopened(completed(written), own, log, resources)
            if not log.failed:
                overrides.report_unread(spec, log)
                bounds.review(spec, log)
                lint.review(spec, log)
        return _report(written, spec, own, strict)

    with closing(Hashes()) as hashes:
        reports = [_hashed(report, hashes) for report in _for_each_spec(paths, options, EVERYTHING, review)]
    return Run(with_provenance(reports), "lint")
