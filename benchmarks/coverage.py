"""How often a false claim passes at 95% confidence, on seeded synthetic samples.

Each population is a table, so its statistics are known exactly. The claims are the nearest false ones,
`statistic > its true value` and `statistic < its true value`, and the product's own bounds judge them.

    python benchmarks/coverage.py [--samples 1000] [WORD]
"""

import argparse
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import yaml
from scipy.special import ndtri

from safetyspec.api.checking import working
from safetyspec.core.diagnostics import Log
from safetyspec.core.joint import Joint, Undefined, runs
from safetyspec.core.model import Condition, Distribution, Model, Resolve, Size, View
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, Term, columns
from safetyspec.engine import groups
from safetyspec.engine.confidence import methods, setting_for
from safetyspec.engine.confidence.across import combined
from safetyspec.engine.confidence.estimate import Estimate
from safetyspec.engine.confidence.pairing import Difference, difference, paired
from safetyspec.engine.evaluator import Evaluator, Setting
from safetyspec.engine.reading import verdict
from safetyspec.models.rows import Listed, Rows
from safetyspec.spec.bind.outline import Options
from safetyspec.spec.bind.whole import bind
from safetyspec.spec.claims import Across, natural_range
from safetyspec.spec.parts import Spec
from safetyspec.spec.read import read
from safetyspec.statistics.independence import g_test
from safetyspec.statistics.information import Stratified

SIZES = (30, 200, 2000)
RISK = 0.05
# Approximate methods may be a point off the promise. Beyond that, only the simulation's own noise is excused.
ALLOWED, NOISE = RISK + 0.01, 3
ROUNDING = 1e-9
SCALE = 10**12  # rows in a population


class Population(NamedTuple):
    variables: Sequence[str]
    shares: Mapping[tuple[Any, ...], float]


class Case(NamedTuple):
    method: str
    population: Population
    text: str  # a statistic, which is held against its true value from both sides, or a true independence
    is_claim: bool = False  # or else a false claim, which the whole engine judges


def population(variables: str, axes: Sequence[Sequence[Any]], weight: Callable[..., float]) -> Population:
    return Population(variables.split(), {cell: float(weight(*cell)) for cell in product(*axes)})


def chance(p: float, hit: int) -> float:
    return p if hit else 1 - p


def one(values: Sequence[Any], weights: Any) -> Population:
    return Population(["x"], {(value,): float(weight) for value, weight in zip(values, weights, strict=True)})


def rates(*groups: tuple[float, float]) -> Population:
    """Groups, each with its share of the rows and its rate."""
    return population(
        "g x", [range(len(groups)), (0, 1)], lambda g, x: groups[g][0] * chance(groups[g][1], x)
    )


def classifier(prevalence: float, recall: float, specificity: float) -> Population:
    def weight(label: int, prediction: int) -> float:
        return chance(prevalence, label) * chance(recall if label else 1 - specificity, prediction)

    return population("label prediction", [(0, 1)] * 2, weight)


def rivals(gained: float, lost: float) -> Population:
    """Two classifiers, with the shares of rows that only the new one and only the old one get right."""
    right = {(1, 1): 0.9 - gained - lost, (1, 0): gained, (0, 1): lost, (0, 0): 0.1}
    return population("label prediction old", [(0, 1)] * 3, lambda y, a, b: right[a == y, b == y])


def scores(prevalence: float, separation: float) -> Population:
    def weight(label: int, score: float) -> float:
        return chance(prevalence, label) * np.exp(-((score - separation * label) ** 2) / 2)

    return population("label score", [(0, 1), np.linspace(-4, 7, 111).round(1).tolist()], weight)


def two_scores() -> Population:
    def weight(label: int, new: float, old: float) -> float:
        return np.exp(-((new - 0.25 - 0.5 * label) ** 2) / 0.08 - (old - new) ** 2 / 0.05)

    grid = np.linspace(0.05, 0.95, 10).round(2).tolist()
    return population("label score old", [(0, 1), grid, grid], weight)


def linked(size: int, extra: float, strata: int = 1) -> Population:
    """Two variables that agree more often than by chance, by some `extra` weight."""
    axes = [range(strata), range(size), range(size)]
    return population("z x y", axes, lambda z, x, y: (1 + z) * (2 + x) * (1 + extra * (x == y)))


def cases() -> Iterator[Case]:
    levels = (np.arange(200) + 0.5) / 200
    lognormal = one(np.exp(1.5 * ndtri(levels)).round(5).tolist(), np.ones(200))
    costs = population(
        "g x", [range(2), (0, 10, 100)], lambda g, x: {0: 0.6, 10: 0.3, 100: 0.1 + 0.15 * g}[x]
    )
    three = rates((0.5, 0.8), (0.3, 0.8), (0.2, 0.8))
    twins = rates((0.6, 0.8), (0.4, 0.8))
    unequal = rates((0.7, 0.6), (0.3, 0.4))
    for p in (0.5, 0.92):
        yield Case("proportion", one((0, 1), (1 - p, p)), "P(x)")
    for each in (unequal, three):
        yield Case("gap of proportions", each, "gap(P(x) by g)")
    yield Case("ratio of proportions", rates((0.5, 0.1), (0.5, 0.03)), "ratio(P(x) by g)")
    yield Case("gap and ratio of means", costs, "gap(E(x) by g)")
    yield Case("gap and ratio of means", costs, "ratio(E(x) by g)")
    yield Case("min and max over groups", twins, "min(P(x) by g)")
    yield Case("mean, rare cost", one((0, 8000), (0.99, 0.01)), "E(x)")
    yield Case("mean, capped lognormal", lognormal, "E(x)")
    yield Case("paired difference", rivals(0.05, 0.01), "accuracy - accuracy(prediction = old)")
    yield Case("paired difference", two_scores(), "brier - brier(score = old)")
    for each in (scores(0.5, 1), scores(0.15, 2.5)):
        yield Case("auc", each, "auc")
    for each in (classifier(0.5, 0.7, 0.6), classifier(0.15, 0.9, 0.95)):
        yield Case("f1", each, "f1")
        yield Case("balanced accuracy", each, "balanced_accuracy")
    yield Case("quantile", lognormal, "quantile(x, 0.4999)")
    yield Case("quantile", lognormal, "quantile(x, 0.9001)")
    for each in (linked(2, 0), linked(2, 2), linked(4, 1)):
        yield Case("mutual information", each, "I(x; y)")
    yield Case("mutual information", linked(2, 1, strata=3), "I(x; y | z)")
    for each in (one((0, 1), (0.9, 0.1)), one(range(30), 1 / np.arange(1, 31) ** 2)):
        yield Case("entropy", each, "H(x)")
    yield Case("entropy", linked(2, 2, strata=2), "H(y | x, z)")
    yield Case("G-test", linked(2, 0), "independent(x; y)")
    yield Case("G-test", linked(3, 0, strata=2), "independent(x; y | z)")
    for method, each, claim in (
        ("several estimates", classifier(0.5, 0.8, 0.8), "recall > 0.8 or specificity > 0.8"),
        ("several estimates", one((0, 1), (0.5, 0.5)), "P(x) != 0.5"),
        ("worlds inside highest", twins, "highest(P(x | g = which)) > 0.8"),
    ):
        yield Case(method, each, claim, is_claim=True)


class Sample(Listed, Distribution):
    """Counts on the cells of a population, summed by plain numpy because thousands of them are drawn."""

    def __init__(self, cells: Callable[[tuple[Term, ...]], Any], counts: Any) -> None:
        self._cells, self._counts = cells, counts

    def model(self, resolve: Resolve) -> Model:
        return self

    def _weights(self, given: Condition) -> Any:
        return self._counts * self._cells(given.all_events).all(axis=1)

    def rows(self, terms: Sequence[Term], given: Condition) -> Rows:
        names, counts = sorted(columns(*terms)), self._weights(given)
        values = dict(zip(names, self._cells(tuple(map(Column, names))).T, strict=True))
        return Rows(values, Number.exact(counts), counts)[counts > 0]

    def joint(self, terms: Sequence[Term], given: Condition) -> Joint:
        keys, counts = self._cells(tuple(terms)), self._weights(given)
        order, starts = runs(keys)
        totals = np.add.reduceat(counts[order], starts)
        return Joint(keys[order[starts]], Number.exact(totals), totals).where(totals > 0)

    def expect(self, terms: Sequence[Term], given: Condition) -> Number:
        weights = self._weights(given)
        return Number.exact(weights @ self._cells(tuple(terms)) / weights.sum())

    def comoments(self, products: Sequence[Sequence[Term]], given: Condition) -> Number:
        weights = self._weights(given)
        centred = (self._cells(tuple(each)) - self.expect(each, given).value for each in products)
        return Number.exact([weights @ each.prod(axis=1) / weights.sum() for each in centred])

    def size(self, given: Condition) -> Size:
        return Size(rows := int(self._weights(given).sum()), rows)


def bound(of: Population, claim: str, confidence: str) -> Spec:
    total = sum(of.shares.values())
    cells = [[*cell, round(SCALE * share / total)] for cell, share in of.shares.items()]
    distributions = {"rows": {"variables": of.variables, "counts": cells}}
    text = {"possibilities": {"which": {"possible": [0, 1]}}, "distributions": distributions}
    log = Log()
    with TemporaryDirectory() as folder, working(log) as resources:
        path = Path(folder, "spec.yaml")
        path.write_text(
            yaml.safe_dump(text | {"requirements": [{"require": claim, "confidence": confidence}]})
        )
        spec, _ = bind(read(path, log), Options(), log, resources)
    assert not log.failed, log.diagnostics
    return spec


def estimator(term: Term, exact: Evaluator) -> Callable[[View], Estimate | None]:
    """The product's method for a statistic, without the engine around it. None where it is undefined."""
    if isinstance(term, Difference):
        sides = [estimator(each, exact) for each in term.parts]
        return lambda view: difference(*(side(view) for side in sides))
    if isinstance(term, Across):
        inner, found = estimator(term.term, exact), groups.find(term.by, exact).kept

        def over_groups(view: View) -> Estimate | None:
            views = [view.within(*zip(*group.values_in("rows"), strict=True)) for group in found]
            parts = [inner(each) for each in views if each.size().rows]
            if len(parts) < len(found):
                return None
            values = [float(part.average.view.means(part.average.term)[0]) for part in parts]
            return combined(term.kind, values, parts) if any(values) or term.kind != "ratio" else None

        return over_groups
    _, (_, *arguments) = exact.arguments(term)

    def direct(view: View) -> Estimate | None:
        with suppress(Undefined):
            if method := methods.METHODS.get(term.statistic):
                return method(view, *arguments)
            return methods.estimate(term, [view, *arguments], partial(exact.read, term), slides=False)
        return None

    return direct


def judging(case: Case) -> tuple[Spec, Callable[[Sample], Sequence[bool]]]:
    """Whether each false claim of a case passes on a sample."""
    if case.is_claim:
        spec = bound(case.population, case.text, f"{1 - RISK}")
        (requirement,) = spec.requirements

        def by_engine(sample: Sample) -> list[bool]:
            drawn = replace(spec, sources={"rows": replace(spec.sources["rows"], distribution=sample)})
            return [
                verdict(setting_for(requirement, Setting(drawn)).at({}).number(requirement.claim)) == "pass"
            ]

        return spec, by_engine
    if case.method == "G-test":
        spec = bound(case.population, case.text, "none")
        (view,), (_, sets, strata, _) = Setting(spec).at({}).arguments(spec.requirements[0].claim)

        def by_test(sample: Sample) -> list[bool]:
            p_value = g_test(Stratified.of(replace(view, model=sample), sets, strata))
            return [p_value is not None and p_value <= RISK]

        return spec, by_test
    spec = bound(case.population, f"{case.text} >= 0", "none")
    term, exact = paired(spec.requirements[0].subject.term), Setting(spec).at({})
    truth, estimate = float(exact.number(spec.requirements[0].subject.term)), estimator(term, exact)
    least, most = natural_range(term)

    def by_bounds(sample: Sample) -> list[bool]:
        found = estimate(replace(exact.view("rows"), model=sample))
        low, high = np.clip(found.bounds(RISK, 1) if found else (least, most), least, most)
        return [low > truth + ROUNDING, high < truth - ROUNDING]

    return spec, by_bounds


def false_passes(case: Case, samples: int) -> list[float]:
    """For each size, the share of samples on which the false claim that passes most often does."""
    spec, passes = judging(case)
    whole = Setting(spec).at({}).view("rows").model.rows((), Condition())

    @cache
    def cells(terms: tuple[Term, ...]) -> Any:
        return np.array([whole.values(term).value for term in terms]).reshape(len(terms), len(whole)).T

    def worst(size: int) -> float:
        generator = np.random.default_rng([size, crc32(case.text.encode())])
        drawn = generator.multinomial(size, whole.p.value, samples).astype(float)
        distinct, times = np.unique(drawn, axis=0, return_counts=True)
        return float(
            np.max(times @ np.array([passes(Sample(cells, counts)) for counts in distinct])) / samples
        )

    return list(map(worst, SIZES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("word", nargs="?", default="", help="run only the methods with this in their name")
    parser.add_argument("--samples", type=int, default=1000, help="for each population and size")
    options = parser.parse_args()
    found: dict[str, Any] = {}
    with np.errstate(all="ignore"):
        for case in cases():
            if options.word in case.method:
                shares = false_passes(case, options.samples)
                print(case.text, *(f"{share:.1%}" for share in shares), file=sys.stderr)
                found[case.method] = np.maximum(found.get(case.method, 0), shares)
    print("| Method |", " | ".join(f"{size:,} rows" for size in SIZES), "|\n|---|" + "--:|" * len(SIZES))
    for method, shares in found.items():
        print(f"| {method} |", " | ".join(f"{share:.1%}" for share in shares), "|")
    limit = ALLOWED + NOISE * np.sqrt(RISK * (1 - RISK) / options.samples)
    if over := [method for method, shares in found.items() if shares.max() > limit]:
        sys.exit(f"over {limit:.1%}: {', '.join(over)}")


if __name__ == "__main__":
    main()
