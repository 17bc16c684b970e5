"""Independence"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.figures import figure
from safetyspec.core.functions import both, every, negation
from safetyspec.core.interval import Array
from safetyspec.core.joint import Joint
from safetyspec.core.model import Factor, View
from safetyspec.core.number import UNDEFINED
from safetyspec.statistics.divergences import align
from safetyspec.statistics.inference import dirichlet
from safetyspec.statistics.information import condition_holds
from safetyspec.statistics.products import RELATIVE_TOLERANCE, close, compare
from safetyspec.statistics.registry import Finding, Side, Takes, Variables, statistic, unlisted
from safetyspec.statistics.stratified import Stratified
from safetyspec.statistics.structure import Family, arrows_imply, d_separation

LEAST_EXPECTED_COUNT = 5


@statistic(
    "independent(a; b | c)",
    Takes.SETS,
    Takes.STRATA,
    Takes.TOLERANT,
    interval=dirichlet.mutual_information,
    claim=True,
    needs="either",
)
def independent(view: View, sets: Sequence[Variables], strata: Variables, tolerant: bool) -> Finding:
    """The joint equals the product in every cell, to 1e-9 relative; also written `a ⊥ b | c`.

    With three sets or more it is mutual independence. With `within 0.001 bits`, the mutual information (or
    the total correlation) is at most that. In a network, d-separation proves it.
    """
    path = None if view.graph is None else d_separation(view, sets, strata)
    if path is not None and path.number.value == 1:
        return _proven(view, tolerant, "by d-separation")
    variables = [variable for part in (strata, *sets) for variable in part]
    for variable in variables:
        if variable.continuous:
            message = f"{variable.name} is continuous, and the graph does not prove this independence"
            raise Fault("continuous", message, hint=f"cut it with bins({variable.name}, …)")
    table = Stratified.of(view, sets, strata).well_filled()
    finding = compare(view, variables, table.joint, table.factors, tolerant, lambda: g_test(table))
    if path is None or not finding.evidence:
        return finding
    return replace(
        finding, evidence={**path.evidence, **finding.evidence}, reasons=path.reasons + finding.reasons
    )


def _proven(view: View, tolerant: bool, reason: str) -> Finding:
    holds = condition_holds(view)
    divergence = negation(holds)
    return Finding(divergence if tolerant else holds, divergence, reasons=(reason,))


@statistic("factorizes(g)", Takes.GRAPH, Takes.TOLERANT, unit="bits", claim=True)
def factorizes(view: View, families: Sequence[Family], tolerant: bool) -> Finding:
    """The distribution is the product of each variable given its parents in the graph or network g.

    With `within`, the KL divergence from that product is at most so much.
    """
    if view.graph is not None and arrows_imply(view, families):
        return _proven(view, tolerant, "the network's arrows imply it")
    variables = [variable for variable, _ in families]
    axis = {variable: index for index, variable in enumerate(variables)}
    factors = [([axis[node]], [axis[each] for each in parents]) for node, parents in families]
    joint = view.joint(*(variable.term for variable in variables))
    return compare(view, variables, joint, factors, tolerant, lambda: _factors_test(joint, factors))


def _factors_test(joint: Joint, factors: Sequence[Factor]) -> float | None:
    """G-test each variable against the earlier ones given its parents, with Bonferroni's correction."""
    found = []
    for (axis,), parents in factors:
        if others := [each for each in range(axis) if each not in parents]:
            found.append(g_test(Stratified(joint.marginal(range(axis + 1)), parents, [[axis], others])))
    tested = [p_value for p_value in found if p_value is not None]
    return min(1.0, len(tested) * min(tested)) if tested else None


def _implied(view: View, sets: Sequence[Variables], strata: Variables, tolerant: bool) -> Finding:
    """Judge independence by a graph alone, in which an open path allows a dependence but proves none."""
    finding = d_separation(view, sets, strata)
    if finding.number.value == 1:
        return finding
    reasons = (*finding.reasons, "an open path allows a dependence, and only numbers can show one")
    return replace(finding, number=UNDEFINED, reasons=reasons)


IMPLIED = unlisted("independent", _implied, Takes.SETS, Takes.STRATA, Takes.TOLERANT, claim=True)


def g_test(table: Stratified) -> float | None:
    """Compute the G-test's p-value of independence, from the strata whose expected counts all reach 5.

    Each stratum's G gets Williams' correction. Return None if no stratum is left.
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
        same = every(close(p, q))
        holds = both(holds, same)
        if same.value == 0:
            names = " and ".join(", ".join(variable.name for variable in side.variables) for side in pair)
            reasons += (
                f"the marginals of {names} differ by up to {figure(np.abs(p.value - q.value).max())}",
            )
    return replace(finding, number=holds, reasons=reasons)
