"""Check a spec for each combination of some values, with alpha divided among the candidates."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain, islice, product
from pathlib import Path
from typing import SupportsFloat

from safetyspec.api.findings import Findings
from safetyspec.api.preparing import loaded, prepared, working
from safetyspec.api.public import Engine, finite_number, options_of
from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault, Log
from safetyspec.core.figures import assignments
from safetyspec.core.sweeps import Candidate, Sweep
from safetyspec.engine import scheduler
from safetyspec.engine.check import judge
from safetyspec.engine.context import EvalCache
from safetyspec.reports.sweeps import SWEEP
from safetyspec.spec.bind.interface import Options, step
from safetyspec.spec.bound import Requirement, Spec
from safetyspec.spec.draft import Draft

Values = Mapping[str, float]
_BATCH = 100  # candidates whose questions go into one query


def sweep(
    spec: str | os.PathLike[str],
    candidates: Mapping[str, Iterable[SupportsFloat]],
    *,
    data: Mapping[str, object] | None = None,
    values: Mapping[str, SupportsFloat] | None = None,
    engine: Engine = None,
) -> Findings:
    """Check a spec for each combination of the numbers in `candidates`, as in `{"cutoff": [0.3, 0.4]}`.

    The verdict is a pass if one candidate passes. The other arguments, and `SpecError`, are as for `check`.
    """
    axes = {
        name: [finite_number(name, each) for each in islice(numbers, limits.CANDIDATES + 1)]
        for name, numbers in candidates.items()
    }
    return Findings(sweep_spec(Path(spec), axes, options_of(data, values, engine)), SWEEP)


def sweep_spec(path: Path, axes: Mapping[str, Sequence[float]], options: Options) -> Sweep:
    """Judge every candidate. Bad input comes back as diagnostics."""
    log = Log()
    found: list[Candidate] = []
    with log.attempt(), working(log) as resources:
        choices = _crossed(axes, options)
        options = replace(options, sources={})
        written = loaded(path, _choosing(choices[0], options), log)
        with step(options.progress, "Sweeping", lambda: len(found) / len(choices)):
            for start in range(0, len(choices), _BATCH):
                batch = choices[start : start + _BATCH]
                specs = [_bound(written, each, options, log, resources) for each in batch if not log.failed]
                if not log.failed:
                    found += _judged(batch, specs, len(choices), log)
    return Sweep(log.diagnostics, () if log.failed else tuple(found))


def _crossed(axes: Mapping[str, Sequence[float]], options: Options) -> list[Values]:
    distinct = [dict.fromkeys(numbers) for numbers in axes.values()]
    if not distinct or not all(distinct):
        raise Fault("usage", "a sweep needs a name, and at least one number for each name")
    if fixed := axes.keys() & options.values.keys():
        raise Fault("usage", f'"{min(fixed)}" is both swept and set', None, "leave out one of the two")
    if (count := math.prod(map(len, distinct))) > limits.CANDIDATES:
        raise Fault("too-large", f"this makes {count:,} candidates, past the limit of {limits.CANDIDATES:,}")
    return [dict(zip(axes, numbers, strict=True)) for numbers in product(*distinct)]


def _choosing(choice: Values, options: Options) -> Options:
    return replace(options, values={**options.values, **choice})


def _bound(written: Draft, choice: Values, options: Options, log: Log, resources: ExitStack) -> Spec:
    """Bind the spec with one candidate's values, and name them in its errors."""
    own = Log()
    spec, _ = prepared(written, _choosing(choice, options), own, resources)
    for found in own.diagnostics:
        suffix = f" (with {assignments(choice)})" if found.level == "error" else ""
        log.add(replace(found, message=found.message + suffix))
    return spec


def _judged(choices: Sequence[Values], specs: Sequence[Spec], count: int, log: Log) -> list[Candidate]:
    """Judge some of the `count` candidates in the same rounds, so that they share their scans."""
    tasks = []
    for spec in specs:
        in_spec = partial(judge, spec=spec, cache=EvalCache())
        tasks += [
            (each.declared.text.span, partial(in_spec, _sharing(each, count))) for each in spec.requirements
        ]
    sources = chain.from_iterable(spec.sources.values() for spec in specs)
    everything = replace(specs[0], sources={str(index): each for index, each in enumerate(sources)})
    results = iter(scheduler.in_rounds(tasks, everything, log))
    return [
        Candidate(choice, tuple(chain.from_iterable(islice(results, len(spec.requirements)))))
        for choice, spec in zip(choices, specs, strict=True)
    ]


def _sharing(requirement: Requirement, count: int) -> Requirement:
    """Apply a Bonferroni correction for `count` candidates, also to the conditions of its waivers."""
    levels = {name: 1 - (1 - level) / count for name, level in requirement.confidence.items()}
    waivers = tuple(
        replace(each, condition=each.condition and _sharing(each.condition, count))
        for each in requirement.waivers
    )
    return replace(requirement, confidence=levels, waivers=waivers)
