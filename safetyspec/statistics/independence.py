"""Independence"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.figures import assignments, figure
from safetyspec.core.functions import absolute, at_least, both, every
from safetyspec.core.interval import Array
from safetyspec.core.joint import Undefined, identify
from safetyspec.core.model import View
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.results import Json
from safetyspec.statistics.divergences import align
from safetyspec.statistics.information import Stratified, Variables
from safetyspec.statistics.registry import Finding, Side, Takes, helper, statistic
from safetyspec.statistics.structure import d_separation

RELATIVE_TOLERANCE = 1e-9
# Beyond this many cells that the joint lacks, the evidence is drawn from those that it has.
_SEARCHED_CELLS = 2**20
LEAST_EXPECTED_COUNT = 5


def _close(a: Number, b: Number) -> Number:
    return at_least(RELATIVE_TOLERANCE * b, absolute(a - b))


@statistic("independent(a; b | c)", Takes.SETS, Takes.STRATA, Takes.TOLERANT, claim=True, needs="either")
def independent(view: View, sets: Sequence[Variables], strata: Variables, tolerant: bool) -> Finding:
    """The joint equals the product in every cell, to 1e-9 relative; also written `a ⊥ b | c`.

    With three sets or more it is mutual independence. With `within 0.001 bits`, the mutual information (or
    the total correlation) is at most that. In a network, d-separation proves it.
    """
    path = None if view.graph is None else d_separation(view, sets, strata)
    if path is not None and path.number.value == 1:
        if view.condition.all_events and not np.all(view.joint().p.bounds.low > 0):
            raise Undefined("the condition may have probability 0")
        return Finding(Number.exact(0 if tolerant else 1), Number.exact(0), reasons=("by d-separation",))
    variables = [variable for part in (strata, *sets) for variable in part]
    for variable in variables:
        if variable.continuous:
            message = f"{variable.name} is continuous, and the graph does not prove this independence"
            raise Fault("continuous", message, hint=f"cut it with bins({variable.name}, …)")
    table = Stratified.of(view, sets, strata).well_filled()
    divergence = table.total_correlation()
    keys, complete = _product_cells(table)
    joint, product = table.joint.at(keys), _product(table, keys)
    close = _close(joint, product)
    # A cell that only the product has counts, even when the product underflows.
    holds = both(every(close), Number.exact(complete))
    finding = Finding(divergence if tolerant else holds, divergence)
    if holds.value == 1:
        return finding
    worst = np.argmax(np.where(close.value == 1, -1, np.abs(joint.value - product.value)))
    cell = {variable.name: variable.label(key) for variable, key in zip(variables, keys[worst], strict=True)}
    found, expected = float(joint[worst]), float(product[worst])
    evidence: dict[str, Json] = {"cell": {"outcomes": cell, "joint": found, "product": expected}}
    reasons = [
        f"furthest cell: P({assignments(cell)}) is {figure(found, [expected])}, "
        f"and would be {figure(expected, [found])} if they were independent"
    ]
    if not tolerant and (size := view.size()) is not None:
        if size.rows == size.effective and (p_value := g_test(table)) is not None:
            evidence["p_value"] = p_value
            reasons.append(f"G-test: p = {figure(p_value)}")
        reasons.append("a sample is hardly ever exactly independent: add `within 0.01 bits`, or bound a gap")
    if path is not None:
        evidence, reasons = {**path.evidence, **evidence}, [*path.reasons, *reasons]
    return replace(finding, evidence=evidence, reasons=tuple(reasons))


def _implied(view: View, sets: Sequence[Variables], strata: Variables, tolerant: bool) -> Finding:
    """What a graph without numbers says: an open path allows a dependence and does not prove one."""
    finding = d_separation(view, sets, strata)
    if finding.number.value == 1:
        return finding
    reasons = (*finding.reasons, "an open path allows a dependence, and only numbers can show one")
    return replace(finding, number=UNDEFINED, reasons=reasons)


IMPLIED = helper("independent", _implied, Takes.SETS, Takes.STRATA, Takes.TOLERANT, claim=True)


def _product_cells(table: Stratified) -> tuple[Array, bool]:
    """The cells to which the product gives weight, and whether the joint has them all."""
    margins = [table.joint.marginal(table.strata + axes).keys for axes in table.sets]
    strata = [identify(keys[:, : len(table.strata)]) for keys in margins]
    counts = [np.bincount(stratum) for stratum in strata]
    size = np.prod(counts, axis=0, dtype=float).sum()
    if size == len(table.joint) or size > len(table.joint) + _SEARCHED_CELLS:
        return table.joint.keys, bool(size == len(table.joint))
    cells, stratum = margins[0], strata[0]
    for keys, count in zip(margins[1:], counts[1:], strict=True):
        source = np.repeat(np.arange(len(cells)), count[stratum])
        nth = np.arange(len(source)) - np.searchsorted(source, source)
        stratum = stratum[source]
        cells = np.column_stack(
            [cells[source], keys[(np.cumsum(count) - count)[stratum] + nth, len(table.strata) :]]
        )
    return cells, False


def _product(table: Stratified, keys: Array) -> Number:
    def marginal(axes: list[int]) -> Number:
        return table.joint.marginal(axes).at(keys[:, axes])

    first, *rest = (marginal(table.strata + axes) for axes in table.sets)
    stratum = marginal(table.strata) if table.strata else Number.exact(1)
    return reduce(lambda product, factor: product * (factor / stratum), rest, first)


def g_test(table: Stratified) -> float | None:
    """The p-value of independence in a sample, from the strata whose expected counts all reach 5.

    Each stratum's G gets Williams' correction. None if no stratum is left.
    """
    from scipy.special import chdtrc

    joint = table.joint
    assert joint.counts is not None
    stratum = joint.positions(table.strata)
    rows = np.bincount(stratum, joint.counts)
    expected, least = rows[stratum], rows.copy()
    levels, inverse_sums = [], []
    for axes in table.sets:
        level = joint.positions(table.strata + axes)
        owner = stratum[np.unique(level, return_index=True)[1]]
        share = np.bincount(level, joint.counts) / rows[owner]
        expected = expected * share[level]
        least *= np.minimum.reduceat(share, np.searchsorted(owner, np.arange(len(rows))))
        levels.append(np.bincount(owner).astype(float))
        inverse_sums.append(np.bincount(owner, 1 / share))

    def interactions(factors: list[Array]) -> Array:
        return np.prod(factors, axis=0) - np.sum(factors, axis=0) + len(factors) - 1

    freedom = interactions(levels)
    kept = (least >= LEAST_EXPECTED_COUNT * (1 - RELATIVE_TOLERANCE)) & (freedom > 0)
    if not kept.any():
        return None
    g = 2 * np.bincount(stratum, joint.counts * np.log(joint.counts / expected))[kept]
    williams = 1 + interactions(inverse_sums)[kept] / (6 * rows[kept] * freedom[kept])
    return float(chdtrc(freedom[kept].sum(), max(np.sum(g / williams), 0.0)))


@statistic("iid(a, b, …)", Takes.SETS, Takes.STRATA, claim=True)
def identically_distributed(view: View, sets: Sequence[Variables], strata: Variables) -> Finding:
    """Mutually independent, with equal marginals."""
    if len(set(map(len, sets))) > 1 or any(variable.continuous for part in sets for variable in part):
        message = "iid compares discrete variables, or sets of them of one size"
        raise Fault("bad-arguments", message, hint="cut a continuous variable with bins(x, …)")
    finding = independent(view, sets, strata, tolerant=False)
    holds, reasons = finding.number, finding.reasons
    for pair in pairwise(Side(view, tuple(part), tuple(strata)) for part in sets):
        p, q, _ = align(pair)
        holds = both(holds, same := every(_close(p, q)))
        if same.value == 0:
            names = " and ".join(", ".join(variable.name for variable in side.variables) for side in pair)
            reasons += (
                f"the marginals of {names} differ by up to {figure(np.abs(p.value - q.value).max())}",
            )
    return replace(finding, number=holds, reasons=reasons)
