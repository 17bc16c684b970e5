"""Bound a smooth function of means: the delta method, with a worst-case unit added and a Pearson III margin.

A unit is a cluster, or else a row. For an upper bound, which a lower bound mirrors:

1. Add a phantom unit, as heavy as any unit can be, made of the worst possible row.
2. On the padded sample, compute the statistic and each unit's influence on it.
3. Add the quantile of the Pearson III distribution that has the moments of the Bayesian bootstrap.

Where it is unclear which row is the worst, each candidate is tried and the widest bound is kept.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.model import View
from safetyspec.core.operators import BOOLEAN
from safetyspec.core.ranges import ANY
from safetyspec.core.records import record
from safetyspec.core.sampling import SamplingDesign, Units
from safetyspec.core.terms import Apply, Term
from safetyspec.statistics.inference.estimate import Ends, Estimate, Method

PHANTOM = Method("Pearson III with a worst-case unit", approximate=True)
LEAST_CLUSTERS = 10

# Below this skewness, Pearson III is the normal distribution to more digits than its gamma form keeps.
_SYMMETRIC = 1e-4
# One outlier makes Pearson III end too soon on the other side. Past this share, that tail is a normal's.
_SHORT_TAIL = 0.025
_COMPLEX_STEP = 1e-30

# Maps means, along axis 0, to the statistic. It is differentiated by a complex step, so it may use
# arithmetic, np.sqrt and np.log, but no abs, max or comparison. Further axes must broadcast.
Function = Callable[[Array], Array]


def smooth(
    view: View,
    terms: Sequence[Term],
    function: Function,
    phantoms: Array,
    least_clusters: int = LEAST_CLUSTERS,
) -> Estimate:
    """Bound `function` of the means of `terms`, on rows or clusters, weighted or not.

    Args:
        terms: Their moments are taken about 0, so centre a number before squaring it.
        phantoms: The candidates for the worst row, each as its values of the terms.
    """
    units = _units(view, terms)
    padding = Padding(units, heaviest_unit(units, view.design), function)
    clusters = int(units.count[0]) if view.design.cluster else None

    def bounds(alpha: float, growth: float) -> Ends:
        if clusters is not None and clusters * growth < least_clusters:
            return ANY
        padded = [padding.influence(row, growth) for row in np.asarray(phantoms, float)]
        # np.min and np.max keep a NaN, which stands for no bound.
        low = np.min([each.bound(-1, alpha) for each in padded])
        return float(low), float(np.max([each.bound(1, alpha) for each in padded]))

    doubt = too_few_clusters(clusters, least_clusters)
    return Estimate(None if doubt else PHANTOM, bounds, doubt, clusters=clusters)


def _units(view: View, terms: Sequence[Term]) -> Units:
    """Sum the units, from a table of counts if one holds them all: that is cheaper for many terms."""
    are_events = all(isinstance(term, Apply) and term.operator in BOOLEAN for term in terms)
    if not (are_events and view.design.has_plain_rows):
        return view.units(*terms)
    joint = view.joint(*terms)
    return Units.of(np.column_stack([np.ones(len(joint)), joint.keys]), np.asarray(joint.counts, float))


def heaviest_unit(units: Units, design: SamplingDesign) -> float:
    """Return the weight of the phantom: that of the heaviest unit that was seen or is declared possible."""
    rows = design.largest if design.weight is None else max(design.largest, units.longest)
    return max(float(units.largest[0]), rows * design.heaviest)


def gradient_of(function: Function, means: Array) -> Array:
    """Differentiate a function of means by a complex step."""
    stepped = means[:, None] + 1j * _COMPLEX_STEP * np.eye(len(means))
    return np.imag(function(stepped)) / _COMPLEX_STEP


class Influence(NamedTuple):
    """A statistic on a padded sample, and the influence of its units on it."""

    value: float
    coefficients: Array  # whose product with a unit's vector is its influence
    phantom: float  # the influence of the phantom
    squares: float  # summed over all units and the phantom
    cubes: float
    units: float

    def bound(self, side: int, alpha: float) -> float:
        """Return the upper (1) or lower (−1) bound."""
        return self.value + side * margin(self.squares, side * self.cubes, self.units, alpha)


@record
class Padding:
    """A function of the means of some units, to which a phantom of some weight is to be added."""

    units: Units
    weight: float
    function: Function

    def influence(self, row: Array, growth: float, about: Array | None = None) -> Influence:
        """Add a phantom made of `row` to `growth` times the units, centred on `about` or the means."""
        phantom = self.weight * np.append(1.0, row)
        totals = growth * self.units.first + phantom
        means = totals[1:] / totals[0]
        gradient = gradient_of(self.function, means)
        slope = np.append(-gradient @ (means if about is None else about), gradient) / totals[0]
        own = float(slope @ phantom)
        squares = growth * max(self.units.second @ slope @ slope, 0.0) + own * own
        cubes = growth * (self.units.third @ slope @ slope @ slope) + own * own * own
        count = growth * self.units.count[0] + 1
        return Influence(float(self.function(means)), slope, own, float(squares), float(cubes), count)


def too_few_clusters(count: int | None, least: int = LEAST_CLUSTERS) -> str | None:
    return None if count is None or count >= least else f"it needs at least {least} clusters, and has {count}"


def margin(squares: float, cubes: float, units: float, alpha: float) -> float:
    """Return the upper margin from the sums of the units' squared and cubed influences, phantom included."""
    variance = squares * units / (units + 1)
    return pearson_iii(variance, 2 * cubes * units**2 / ((units + 1) * (units + 2)), alpha)


def pearson_iii(variance: float, third: float, alpha: float) -> float:
    """Return the upper `alpha` quantile of the Pearson III distribution with mean 0 and these moments."""
    from scipy.special import gammainccinv, gammaincinv, ndtri

    if variance <= 0:
        return 0.0
    deviation = math.sqrt(variance)
    skewness = third / variance / deviation
    if abs(skewness) < _SYMMETRIC:
        return -deviation * float(ndtri(alpha))
    if skewness < 0 and alpha < _SHORT_TAIL:
        return pearson_iii(variance, third, _SHORT_TAIL) + deviation * float(
            ndtri(_SHORT_TAIL) - ndtri(alpha)
        )
    shape = 4 / skewness**2
    point = gammainccinv(shape, alpha) if skewness > 0 else gammaincinv(shape, alpha)
    return deviation * float(point - shape) * skewness / 2
