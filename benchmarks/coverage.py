"""How often a false claim passes at 95% confidence, and how often a true one does, on synthetic samples.

Each population is a table, so its statistics are known exactly. The false claims are the nearest ones,
`statistic > its true value` and `statistic < its true value`. The true claims leave four standard errors of
room on either side. The product's own engine bounds each seeded sample.

    python benchmarks/coverage.py [--samples 1000] [--jobs 1] [WORD]
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zlib import crc32

import numpy as np
import yaml
from simulation.cases import all_cases
from simulation.populations import Case, Population
from simulation.samples import DESIGNS, Cells, Sample, Scheme

from safetyspec.api.preparing import working
from safetyspec.core.diagnostics import Log
from safetyspec.core.model import Condition
from safetyspec.core.number import Number
from safetyspec.core.sampling import SamplingDesign
from safetyspec.core.terms import Term
from safetyspec.engine.check import evaluator_for
from safetyspec.engine.confidence.evaluator import with_bounds
from safetyspec.engine.result import verdict
from safetyspec.spec.bind.driver import bind
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.bound import Spec
from safetyspec.spec.claims import natural_range
from safetyspec.spec.load import load

RISK = 0.05
# Approximate methods may be a point off the promise. Beyond that, only the simulation's own noise is excused.
ALLOWED, NOISE = RISK + 0.01, 3
ROOM, LEAST_POWER = 4, RISK  # a true claim must pass more often than a false one may
ROUNDING = 1e-9
SCALE = 10**12  # rows in a population


class Outcome(NamedTuple):
    false_passes: list[float]  # for each size, of the false claim that passes most often
    powers: list[float]  # at the largest size, for each true claim


def bound(of: Population, claim: str) -> Spec:
    total = sum(of.shares.values())
    cells = [[*cell, round(SCALE * share / total)] for cell, share in of.shares.items()]
    text = {
        "possibilities": {"which": {"possible": [0, 1]}},
        "distributions": {
            "rows": {"variables": of.variables, "counts": cells, "confidence": 1 - RISK, **of.roles},
            **({"other": {"from": "rows"}} if "other." in claim else {}),
        },
        "under": "rows",
        "requirements": [claim],
    }
    log = Log()
    with TemporaryDirectory() as folder, working(log) as resources:
        path = Path(folder, "spec.yaml")
        path.write_text(yaml.safe_dump(text))
        spec, _ = bind(load(path, log), Options(), log, resources)
    assert not log.failed, log.diagnostics
    return spec


def with_sample(spec: Spec, sample: Sample, design: SamplingDesign) -> Spec:
    sources = {
        name: replace(source, distribution=sample, schema=replace(source.schema, design=design))
        for name, source in spec.sources.items()
    }
    return replace(spec, sources=sources)


def bounder(spec: Spec, term: Term, design: SamplingDesign) -> Callable[[Sample], Number]:
    """Return a function that bounds a term on a sample, and remembers the tables of counts that it saw."""
    known: dict[bytes, Number] = {}

    def bounded(sample: Sample) -> Number:
        key = sample.counts.tobytes()
        if key not in known or sample.members is not None:
            exact = evaluator_for(with_sample(spec, sample, design))
            known[key] = with_bounds(spec.requirements[0], exact).unconfirmed(term)
        return known[key]

    return bounded


def simulate(case: Case, scheme: Scheme, samples: int) -> Outcome:
    text = case.text.replace("|| ", "|| other.") if case.two_samples else case.text
    spec = bound(case.population, text if case.is_claim else f"{text} >= 0")
    requirement, exact = spec.requirements[0], evaluator_for(spec)
    term = requirement.claim if case.is_claim else requirement.subject.term
    cells, truth = Cells(exact.view("rows").model.rows((), Condition())), float(exact.number(term))
    bounded = bounder(spec, term, scheme.declared)
    false_passes, powers = [], []
    for size in scheme.sizes:
        random = np.random.default_rng([size, crc32(case.text.encode())])
        runs = [[bounded(look) for look in scheme.draw(cells, size, random)] for _ in range(samples)]
        if case.is_claim:
            false_passes.append(np.mean([any(verdict(look) == "pass" for look in run) for run in runs]))
            continue
        ends = np.array([[look.bounds for look in run] for run in runs])
        low, high = np.fmax.reduce(ends[..., 0], axis=1), np.fmin.reduce(ends[..., 1], axis=1)
        false_passes.append(max(np.mean(low > truth + ROUNDING), np.mean(high < truth - ROUNDING)))
        if size < max(scheme.sizes):
            continue
        values = np.array([run[-1].value for run in runs])
        room, (least, most) = ROOM * np.std(values[np.isfinite(values)]), natural_range(term)
        powers = [np.mean(low >= truth - room)] if truth - room > least else []
        powers += [np.mean(high <= truth + room)] if truth + room < most else []
    return Outcome(false_passes, powers)


def run(job: tuple[Case, Scheme], samples: int) -> Outcome:
    with np.errstate(all="ignore"):
        found = simulate(*job, samples)
    shares = " ".join(f"{share:.1%}" for share in found.false_passes)
    powers = " ".join(f"{share:.0%}" for share in found.powers)
    print(f"{job[0].text}, {job[0].design}: {shares}; {powers}", file=sys.stderr)
    return found


def row_of(outcomes: Sequence[Outcome]) -> tuple[list[float], float | None]:
    """Take the worst false passes, and the mean power."""
    powers = [power for each in outcomes for power in each.powers]
    worst = np.max([each.false_passes for each in outcomes], axis=0)
    return list(worst), float(np.mean(powers)) if powers else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("word", nargs="?", default="", help="run only the rows with this in their name")
    parser.add_argument("--samples", type=int, default=1000, help="for each population and size")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    options = parser.parse_args()
    cases = [case for case in all_cases() if options.word in f"{case.method}, {case.design}"]
    jobs = [
        (case, scheme)
        for design, schemes in DESIGNS.items()
        for case in cases
        if case.design == design
        for scheme in schemes
    ]
    rows = defaultdict(list)
    with ProcessPoolExecutor(options.jobs) as pool:
        for (case, _), found in zip(jobs, pool.map(partial(run, samples=options.samples), jobs), strict=True):
            rows[case.design, case.method].append(found)
    print("| Design | Statistic | Small | Medium | Large | Power |\n|---|---|--:|--:|--:|--:|")
    limit, wanting = ALLOWED + NOISE * np.sqrt(RISK * (1 - RISK) / options.samples), []
    for name, outcomes in rows.items():
        shares, power = row_of(outcomes)
        cells = [*name, *(f"{share:.1%}" for share in shares), "–" if power is None else f"{power:.0%}"]
        print("|", " | ".join(cells), "|")
        if max(shares) > limit or (power is not None and power < LEAST_POWER):
            wanting.append(", ".join(name))
    if wanting:
        sys.exit(f"false passes over {limit:.1%}, or power under {LEAST_POWER:.0%}: {'; '.join(wanting)}")


if __name__ == "__main__":
    main()
