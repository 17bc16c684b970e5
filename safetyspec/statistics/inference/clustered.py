"""Bound means over clustered or weighted rows with a phantom unit, and combine means that share clusters."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, replace
from functools import partial
from operator import call, itemgetter

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.model import View, together
from safetyspec.core.records import record
from safetyspec.core.sampling import SamplingDesign, Units
from safetyspec.core.terms import Term, all_of, apply, minus
from safetyspec.statistics.inference.estimate import Average, Ends, Estimate, Method
from safetyspec.statistics.inference.phantom import (
    LEAST_CLUSTERS,
    PHANTOM,
    Influence,
    Padding,
    heaviest_unit,
    pearson_iii,
    too_few_clusters,
)

_MOST_CORRELATED = 12  # groups. The sums that correlate them grow with the square of their number.
_MOST_STEPS, _SETTLED = 200, 1e-6  # of Fieller's iteration; the second is a share of the margin
_NEAR = 1e-3  # of a range. Any further from its top, a mean is spared a second scan.


@record
class PaddedMean:
    """The mean of a term within `span`, from its units."""

    units: Units
    design: SamplingDesign
    span: Ends
    least_weight: float = 0.0  # of the phantom

    @property
    def value(self) -> float:
        return float(self.units.first[1] / self.units.first[0])

    @property
    def clusters(self) -> int | None:
        return int(self.units.count[0]) if self.design.cluster else None

    @property
    def doubt(self) -> str | None:
        return too_few_clusters(self.clusters)

    def influence(self, side: int, growth: float, about: Array | None = None) -> Influence:
        weight = max(heaviest_unit(self.units, self.design), self.least_weight)
        worst = np.array([self.span[side > 0]])
        return Padding(self.units, weight, itemgetter(0)).influence(worst, growth, about)

    def bound(self, side: int, alpha: float, growth: float) -> float:
        """Return the upper (1) or lower (−1) bound, which is infinite if there are too few clusters.

        The delta method understates a heavy unit, which pulls the mean towards itself. So the bound moves
        out until it also holds with the influences taken about the bound itself (Fieller's method).
        """
        worst = self.span[side > 0]
        if math.isinf(worst) or (self.clusters or math.inf) * growth < LEAST_CLUSTERS:
            return side * math.inf
        low, high = sorted((self.value, worst))
        found = float(np.clip(self.influence(side, growth).bound(side, alpha), low, high))
        if self.design.has_plain_rows:  # of which none is heavier than another
            return found
        for _ in range(_MOST_STEPS):
            about = self.influence(side, growth, np.array([found]))
            margin = pearson_iii(about.squares, 2 * side * about.cubes, alpha)
            further = float(np.clip(about.value + side * margin, low, high))
            if not side * (further - found) > _SETTLED * margin:
                return found
            found = further
        return worst


@record
class UnitsEstimate(Estimate):
    """The estimate of a mean, with what is needed to correlate it with another."""

    _: KW_ONLY
    padded: PaddedMean
    term: Term  # that `padded` is the mean of


def mean(average: Average, method: Method = PHANTOM, whole: View | None = None) -> UnitsEstimate:
    """Bound a mean. The phantom is at least as heavy as any cluster of `whole`, if that is given."""
    view, term, (low, high) = average

    def about(origin: float) -> tuple[float, Term, PaddedMean]:
        shifted = minus(term, origin) if origin else term
        questions = [partial(view.units, shifted)]
        if whole is not None and view.design.cluster:
            questions.append(partial(whole.units, degree=1))
        units, *wider = together(call, questions)
        least = max((heaviest_unit(each, view.design) for each in wider), default=0.0)
        return origin, shifted, PaddedMean(units, view.design, (low - origin, high - origin), least)

    # Moments about the nearer end cancel by less than either phantom adds to them.
    origin, shifted, padded = about(low if math.isfinite(low) else high)
    if 0 < padded.span[1] - padded.value < _NEAR * padded.value:
        origin, shifted, padded = about(high)

    def bounds(alpha: float, growth: float) -> Ends:
        below, above = (origin + padded.bound(side, alpha, growth) for side in (-1, 1))
        return max(below, low), min(above, high)

    used = None if padded.doubt else method
    return UnitsEstimate(used, bounds, padded.doubt, average, padded.clusters, padded=padded, term=shifted)


def by_class(positive: Term, term: Term) -> tuple[Term, ...]:
    """List the terms whose units `two_classes` takes."""
    negative = apply("not", positive)
    return positive, apply("*", positive, term), negative, apply("*", negative, term)


def two_classes(units: Units, design: SamplingDesign, span: Ends, value: float, method: Method) -> Estimate:
    """Bound a `value` that errs by the sum of the errors of a term's means in two classes."""
    classes = [PaddedMean(units.select(*each), design, span) for each in ((1, 2), (3, 4))]
    cross = units.second[1:3, 3:5]

    def end(side: int, alpha: float, growth: float) -> float:
        a, b = (abs(each.bound(side, alpha, growth) - each.value) for each in classes)
        if math.isinf(a + b):
            return side * math.inf
        first, second = (each.influence(side, growth) for each in classes)
        r = _correlation(first, second, growth * cross)
        return value + side * math.sqrt(max(a * a + b * b + 2 * r * a * b, 0))

    scarcer = min(classes, key=lambda each: each.clusters or 0)
    return Estimate(
        None if scarcer.doubt else method,
        lambda alpha, growth: (end(-1, alpha, growth), end(1, alpha, growth)),
        scarcer.doubt and f"in each class, {scarcer.doubt}",
        clusters=int(units.count[0]) if design.cluster else None,
    )


def group_correlations(parts: Sequence[Estimate]) -> Callable[[float], Array]:
    """Correlate each group's upper margin with each other's lower margin, as a function of growth."""
    count = len(parts)
    groups = [part for part in parts if isinstance(part, UnitsEstimate) and part.clusters]
    if not groups or count > _MOST_CORRELATED:
        return lambda growth: np.broadcast_to(1.0 if groups else 0.0, (count, count))  # 1 is the worst case
    cross = _side_by_side(groups).second[1:, 1:].reshape(count, 2, count, 2)

    def correlations(growth: float) -> Array:
        ups, downs = ([group.padded.influence(side, growth) for group in groups] for side in (1, -1))
        found = np.empty((count, count))
        for i, j in np.ndindex(count, count):
            found[i, j] = -_correlation(ups[i], downs[j], growth * cross[i, :, j])
        return np.nan_to_num(found, nan=1.0)

    return correlations


def _side_by_side(groups: Sequence[UnitsEstimate]) -> Units:
    """Sum the units of all the groups together, with a weight and a total for each group."""
    views = [group.average.view for group in groups if group.average]
    shared = tuple(
        pair for pair in views[0].condition.group if all(pair in view.condition.group for view in views)
    )

    def terms() -> Iterator[Term]:
        for group, view in zip(groups, views, strict=True):
            member = all_of(apply("=", *pair) for pair in view.condition.group if pair not in shared)
            yield from (member, apply("if", member, group.term, 0))

    return replace(views[0], condition=replace(views[0].condition, group=shared)).units(*terms(), degree=2)


def _correlation(first: Influence, second: Influence, cross: Array) -> float:
    """Correlate two influences, from the sums of products of their units. The phantoms count as one unit."""
    if not cross[0, 0]:  # no unit has rows in both
        return 0.0
    product = first.coefficients @ cross @ second.coefficients + first.phantom * second.phantom
    scale = math.sqrt(first.squares * second.squares)
    return float(np.clip(product / scale, -1, 1)) if scale else 0.0
