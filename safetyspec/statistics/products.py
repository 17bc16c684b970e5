"""Test whether a joint is a product of its own conditionals, as independence and `factorizes` claim."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import mul

import numpy as np

from safetyspec.core import functions
from safetyspec.core.figures import assignments, figure
from safetyspec.core.interval import Array
from safetyspec.core.joint import Joint, Undefined, identify
from safetyspec.core.model import Factor, View
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.results import Json
from safetyspec.core.terms import Variable
from safetyspec.statistics.labels import redacted
from safetyspec.statistics.registry import Finding
from safetyspec.statistics.stratified import Stratified

RELATIVE_TOLERANCE = 1e-9
# Beyond this many outcomes in cells that the joint lacks, the evidence is drawn from those that it has.
_SEARCHED = 2**20


def close(a: Number, b: Number) -> Number:
    return functions.at_least(RELATIVE_TOLERANCE * b, functions.absolute(a - b))


def compare(
    view: View,
    variables: Sequence[Variable],
    joint: Joint,
    factors: Sequence[Factor],
    tolerant: bool,
    test: Callable[[], float | None],
) -> Finding:
    """Compare joint and product in every cell, or by divergence if `tolerant`. `test` gives a p-value."""
    divergence = _divergence(joint, factors)
    if tolerant and joint.weight.enclosure is not None and divergence.value > 0:
        return Finding(divergence, divergence)  # a box of worlds needs no evidence
    keys, complete = _cells(joint, factors)
    p, product = joint.at(keys), _product(joint, factors, keys)
    equal = close(p, product)
    holds = functions.every(equal)
    if not complete:  # a cell that only the product has counts however small it is, if every world has it
        always = joint.weight.enclosure is None or np.all(joint.weight.bounds.low > 0)
        holds = functions.both(holds, Number.exact(0) if always else UNDEFINED)
    if not tolerant and holds.value == 1 and np.count_nonzero(p.underflowed):
        raise Undefined("a cell is too rare for its probability to be computed")
    if complete and holds.value == 1 and is_identity(view, variables, joint, factors):
        holds, divergence = Number.exact(1), Number.exact(0)
    number = divergence if tolerant else holds
    if holds.value != 0:
        return Finding(number, divergence)

    worst = np.argmax(np.where((equal.value == 0) | (p.value == 0), np.abs(p.value - product.value), -1))
    cell = {each.name: redacted(each, keys[worst, axis], joint, axis) for axis, each in enumerate(variables)}
    found, expected = float(p[worst]), float(product[worst])
    evidence: dict[str, Json] = {"cell": {"outcomes": cell, "joint": found, "product": expected}}
    reasons = [
        f"furthest cell: P({assignments(cell)}) is {figure(found, [expected])}, "
        f"and the claim would make it {figure(expected, [found])}"
    ]
    if not tolerant and (size := view.size()) is not None:
        if size.rows == size.effective and (p_value := test()) is not None:
            evidence["p_value"] = p_value
            reasons.append(f"G-test: p = {figure(p_value)}")
        reasons.append("a sample hardly ever meets this exactly: add `within 0.01 bits`, or bound a gap")
    return Finding(number, divergence, evidence, tuple(reasons))


def is_identity(view: View, variables: Sequence[Variable], joint: Joint, factors: Sequence[Factor]) -> bool:
    """Prove by algebra that a joint is the product throughout a box of worlds, as bounds hardly ever do."""
    terms = [each.term for each in variables]
    return joint.weight.enclosure is not None and view.model.is_product(terms, factors, view.condition)


def _divergence(joint: Joint, factors: Sequence[Factor]) -> Number:
    """Compute KL(joint || product) as the entropies of the factors, less that of the joint."""
    apart = Number.stack([Stratified(joint, given, []).entropy(axes) for axes, given in factors]).sum()
    together = Stratified(joint, [], []).entropy(*(axes for axes, _ in factors))
    return (apart - together).flush_to_zero().clipped(0, np.inf)


def _cells(joint: Joint, factors: Sequence[Factor]) -> tuple[Array, bool]:
    """List the cells to which the product gives weight, and say whether the joint has them all."""
    cells, complete = np.zeros((1, 0)), True
    for axes, given in factors:
        # Each cell so far goes on with every outcome that the next axes take under the same condition.
        family = joint.marginal(given + axes).keys
        ranks = identify(np.concatenate([family[:, : len(given)], cells[:, given]]))
        contexts, wanted = np.split(ranks, [len(family)])
        first, end = (np.searchsorted(contexts, wanted, side) for side in ("left", "right"))
        size, known = np.sum(end - first), len(joint.marginal(range(axes[-1] + 1)))
        if (size - known) * joint.keys.shape[1] > _SEARCHED:
            return joint.keys, False
        complete &= bool(size == known)
        source = np.repeat(np.arange(len(cells)), end - first)
        chosen = first[source] + np.arange(size) - np.searchsorted(source, source)
        cells = np.column_stack([cells[source], family[chosen, len(given) :]])
    return cells, complete


def _product(joint: Joint, factors: Sequence[Factor], keys: Array) -> Number:
    def marginal(axes: list[int]) -> Number:
        return joint.marginal(axes).at(keys[:, axes])

    return reduce(
        mul,
        (marginal(given + axes) / marginal(given) if given else marginal(axes) for axes, given in factors),
    )
