"""Means in a network with laws.

Given its parents, its piece, its children and theirs, a law's variable is independent of all else. So the
mean of a product is a sum, over those discrete nodes, of products of one integral for each variable.
"""

from collections.abc import Callable
from functools import reduce
from itertools import permutations
from operator import add

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.joint import Undefined
from safetyspec.core.number import Number
from safetyspec.core.terms import TRUE, Column, columns
from safetyspec.models.hybrid.cut import Cut, Question
from safetyspec.models.hybrid.factor import Factor, blanket
from safetyspec.models.hybrid.world import World
from safetyspec.models.law.algebra import Product
from safetyspec.models.law.integrate import Integral, unsettled

ACCURACY = 1e-9
_SETTLED = 1e-12
_LEVELS = 7


def settled(world: World, question: Question, answer: Callable[[Cut], Number]) -> Number:
    """Double the quadrature points until the answer converges, and add the last change to its error."""
    if (first := Cut(world, question)).lumped() > ACCURACY:
        raise too_far()
    found = answer(first)
    if not first.approximate:
        return found
    for level in range(1, _LEVELS):
        before, found = found, answer(Cut(world, question, level))
        if np.shape(before.value) != np.shape(found.value):
            continue
        change = np.where(found.value == before.value, 0.0, np.abs(found.value - before.value))
        if np.all(
            change
            <= _SETTLED * np.where(np.isinf(found.value), 0, np.abs(found.value)) + found.error + 1e-300
        ):
            return _widened(found, before, change)
    raise unsettled()


def _widened(found: Number, before: Number, change: Array) -> Number:
    """Add the last change to the error. Raise `Undefined` if the bounds over a box have not converged."""
    widened = found + Number(
        np.zeros(change.shape), np.minimum(change, np.abs(found.value) / 4 + (found.value == 0) * change)
    )
    if found.enclosure is not None:
        (low, high), (old_low, old_high) = found.bounds, before.bounds
        if np.any(np.abs(low - old_low) + np.abs(high - old_high) > (high - low) / 4 + 16 * widened.error):
            raise Undefined("an integral cannot be bounded over so wide a range of an unknown")
    return widened


def resolved(p: Number) -> Number:
    """Return the probabilities, or raise `Undefined` if underflow has left them too inaccurate."""
    if np.any(p.error > ACCURACY):
        raise too_far()
    return p


def too_far() -> Undefined:
    return Undefined("the condition is too far out in a tail for its probability to be computed")


def _no_mean() -> Undefined:
    return Undefined("the mean does not exist, as it would be infinity minus infinity or 0 times infinity")


def mean(cut: Cut) -> Number:
    """Compute the mean of the question's one term, product by product."""
    parts = [_product(cut, product) for product in cut.means[0]]
    total, size = reduce(add, (part.mean for part in parts)), sum(part.size for part in parts)
    if np.isnan(total.value):
        raise _no_mean()
    if cut.approximate and not total.error <= ACCURACY * size + 1e-300 and not size <= total.error < _SETTLED:
        raise unsettled()
    return total


def _product(cut: Cut, product: Product) -> Integral:
    laws = [name for name in product if name]
    needed = (set(columns(*product.values())) - set(laws)).union(*(blanket(cut, name) for name in laws))
    rows = cut.network.rows([Column(node) for node in sorted(needed)], cut.given)
    p, value = resolved(rows.p), rows.values(product.get("", TRUE))
    size = np.abs(value.value)
    factors = [Factor(cut, name, product[name], rows.columns) for name in laws]
    means = {factor: factor.mean() for factor in factors}
    for one, other in permutations(factors, 2):
        endless = np.isinf(means[one].mean.value) & ~value.is_zero & ~p.is_zero
        if endless.any() and other.changes_sign()[endless].any():
            raise _no_mean()
    for found in means.values():
        live = ~value.is_zero
        value, size = value * found.mean, np.where(live, size * found.size, 0.0)
        value = Number(np.where(live, value.value, 0.0), value.error, value.enclosure)
    occurs = ~p.is_zero
    return Integral((p[occurs] * value[occurs]).sum(), np.sum(p.value * size, where=p.value > 0))
