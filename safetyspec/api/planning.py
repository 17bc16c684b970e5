"""Find how many rows a spec needs, taking its distributions as the truth."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import SupportsFloat

from safetyspec.api.findings import Findings
from safetyspec.api.preparing import loaded, prepared, working
from safetyspec.api.public import Engine, options_of
from safetyspec.core.diagnostics import Fault, Log
from safetyspec.core.plans import Plan, PlannedRequirement, SampleSize
from safetyspec.engine.planning.planner import Planner, target_of
from safetyspec.engine.planning.simulation import Target
from safetyspec.engine.scheduler import in_rounds
from safetyspec.reports.plans import PLAN
from safetyspec.spec.bind.interface import Options, Progress, step
from safetyspec.spec.bound import Spec

_MOST_POWER = 0.999  # past which a simulation would need too many replicates


def plan(
    spec: str | os.PathLike[str],
    *,
    confidence: float | None = None,
    power: float = 0.8,
    data: Mapping[str, object] | None = None,
    values: Mapping[str, SupportsFloat] | None = None,
    engine: Engine = None,
) -> Findings:
    """Find the rows from which `check` passes with the probability `power`.

    `confidence` replaces the spec's own, and is 95% where there is neither. The verdict is a pass if there
    is such a number. The other arguments, and `SpecError`, are as for `check`.
    """
    return Findings(plan_spec(Path(spec), options_of(data, values, engine), confidence, power), PLAN)


def plan_spec(path: Path, options: Options, confidence: float | None, power: float) -> Plan:
    """Plan each requirement, and then those that gate together. Bad input comes back as diagnostics."""
    log = Log()
    with log.attempt(), working(log) as resources:
        if confidence is not None and not 0.5 < confidence < 1:
            raise Fault("usage", "a confidence lies strictly between 50% and 100%", None, "the usual is 95%")
        if not 0.5 <= power <= _MOST_POWER:
            raise Fault("usage", f"a power lies from 50% to {_MOST_POWER:.1%}", None, "the usual is 80%")
        written = loaded(path, options, log)
        if not log.failed:
            spec, _ = prepared(written, options, log, resources)
        if not log.failed:
            return _planned(spec, confidence, power, log, options.progress)
    return Plan(log.diagnostics)


def _planned(spec: Spec, confidence: float | None, power: float, log: Log, progress: Progress | None) -> Plan:
    planner = Planner(spec, power)
    targets = [target_of(each, spec, confidence) for each in spec.requirements]
    tasks = [(each.requirement.declared.text.span, partial(planner.alone, each)) for each in targets]
    sizes = in_rounds(tasks, spec, log, progress)
    if log.failed:
        return Plan(log.diagnostics)
    gating = [index for index, each in enumerate(spec.requirements) if each.declared.severity == "error"]
    jointly = partial(planner.jointly, [targets[at] for at in gating], [sizes[at] for at in gating])
    with step(progress, "Simulating all requirements together", lambda: None):
        together = in_rounds([(span, jointly) for span, _ in tasks[:1]], spec, log)
    return Plan(log.diagnostics, power, tuple(map(_entry, targets, sizes)), *together)


def _entry(target: Target, size: SampleSize) -> PlannedRequirement:
    requirement = target.requirement
    level = min(requirement.confidence.values(), default=None)
    declared = requirement.declared
    return PlannedRequirement(declared.name, declared.text.text, requirement.under, level, size)
