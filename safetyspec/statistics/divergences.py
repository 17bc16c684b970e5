"""Divergence and drift"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from safetyspec.core.functions import absolute, xlnx, xlny
from safetyspec.core.joint import Joint, Undefined, distinct
from safetyspec.core.model import together
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, Constant, Variable, apply
from safetyspec.statistics.information import NATS_PER_BIT, Stratified
from safetyspec.statistics.registry import NOT_NEGATIVE, UNIT, Side, Sides, Takes, statistic

_NEGLIGIBLE = 1e-14


class Aligned(NamedTuple):
    """Two distributions within each stratum, over the outcomes that either of them has."""

    p: Number
    q: Number
    stratum: Number  # its probability under p


def align(sides: Sides, bins: int | None = None) -> Aligned:
    if bins is not None:
        sides = _binned(sides, bins)
    tables = together(
        lambda side: Stratified.of(side.view, [side.variables], side.strata).well_filled(), sides
    )
    joints = _within_lists(sides, [table.joint for table in tables])
    ranks: dict[str, int] = {}

    def by_name(side: Side, joint: Joint) -> Joint:
        columns = zip((*side.strata, *side.variables), joint.keys.T.tolist(), strict=True)
        keys = [[ranks.setdefault(key, len(ranks)) for key in each.keys(values)] for each, values in columns]
        return Joint.of(np.array(keys, float).T, joint.weight, joint.counts)

    p, q = map(by_name, sides, joints)
    keys = distinct(np.concatenate([p.keys, q.keys]))
    if not (strata := tables[0].strata):
        return Aligned(p.at(keys), q.at(keys), Number.exact(1))
    keys = keys[~p.marginal(strata).at(keys[:, strata]).is_zero]
    under_p, under_q = (joint.marginal(strata).at(keys[:, strata]) for joint in (p, q))
    if np.any(under_q.value == 0):
        raise Undefined("a stratum occurs on the first side only")
    return Aligned((p.at(keys) / under_p).clipped(*UNIT), (q.at(keys) / under_q).clipped(*UNIT), under_p)


def _within_lists(sides: Sides, joints: list[Joint]) -> list[Joint]:
    """A discrete law lists its likely values, and each end of the list stands for all that lie beyond.

    The other side is folded in at the same ends, or it would seem to have outcomes that the law has not.
    """
    if any(len(side.variables) > 1 or side.variables[0].outcomes is not None for side in sides):
        return joints
    low, high = -np.inf, np.inf
    for side, joint in zip(sides, joints, strict=True):
        if isinstance(term := side.variables[0].term, Column) and joint.counts is None and len(joint):
            (least, most), listed = side.view.extent(term).value, joint.keys[:, -1]
            low = max(low, listed.min()) if least < listed.min() else low
            high = min(high, listed.max()) if most > listed.max() else high

    def folded(joint: Joint) -> Joint:
        keys = np.column_stack([joint.keys[:, :-1], np.clip(joint.keys[:, -1], low, high)])
        if not (moved := keys[:, -1] != joint.keys[:, -1]).any():
            return joint
        if joint.probability(moved).value > _NEGLIGIBLE:
            raise Undefined("the likely values of one side are too far out in a tail of the other")
        return Joint.of(keys, joint.weight, joint.counts)

    return list(map(folded, joints))


def _binned(sides: Sides, count: int) -> Sides:
    """Cut both at the quantiles of the second. A value on which several fall gets a bin of its own."""
    reference = sides[1]
    levels = (Number.of(nth / count) for nth in range(1, count))
    quantiles = together(lambda level: reference.view.quantile(reference.variables[0].term, level), levels)
    if any(edge.reach and not np.isclose(*edge.bounds, rtol=1e-12, atol=0) for edge in quantiles):
        raise Undefined("the edges of the bins depend on an unknown")
    edges = Counter(Constant(float(edge.value), float(edge.error)) for edge in quantiles)

    def cut(side: Side) -> Side:
        name, x = side.variables[0].name, side.variables[0].term
        beyond_ties = (apply(">", x, edge) for edge, times in edges.items() if times > 1)
        return side._replace(variables=(Variable(name, apply("+", apply("bins", x, *edges), *beyond_ties)),))

    return cut(sides[0]), cut(sides[1])


def _cross(p: Number, q: Number) -> Number:
    """p ln q, unless q has underflowed where p still matters: its logarithm is then far too near 0."""
    if np.any((q.value > 0) & (q.value < 1e-300) & (p.value > 1e-30)):
        raise Undefined("one side gives a likely outcome of the other a probability too small to compute")
    return xlny(p, q)


def _relative(p: Number, q: Number) -> Number:
    return xlnx(p) - _cross(p, q)


@statistic("KL(p || q)", Takes.SIDES, Takes.BINS, range=NOT_NEGATIVE, unit="bits")
def kullback_leibler(sides: Sides, bins: int | None) -> Number:
    """Σ p log (p/q), which is infinite where q = 0 < p."""
    p, q, stratum = align(sides, bins)
    return (stratum * _relative(p, q)).sum() / NATS_PER_BIT


@statistic("cross_entropy(p || q)", Takes.SIDES, Takes.BINS, range=NOT_NEGATIVE, unit="bits")
def cross_entropy(sides: Sides, bins: int | None) -> Number:
    """−Σ p log q."""
    p, q, stratum = align(sides, bins)
    return -(stratum * _cross(p, q)).sum() / NATS_PER_BIT


@statistic("JS(p || q)", Takes.SIDES, Takes.BINS, range=UNIT, unit="bits")
def jensen_shannon(sides: Sides, bins: int | None) -> Number:
    """The Jensen–Shannon divergence, not its square root."""
    p, q, stratum = align(sides, bins)
    return (stratum * ((xlnx(p) + xlnx(q)) / 2 - xlnx((p + q) / 2))).sum() / NATS_PER_BIT


@statistic("TV(p || q)", Takes.SIDES, Takes.BINS, range=UNIT)
def total_variation(sides: Sides, bins: int | None) -> Number:
    """½ Σ abs(p − q): the most that the probability of any event differs."""
    p, q, _ = align(sides, bins)
    return absolute(p - q).sum() / 2


@statistic("PSI(p || q)", Takes.SIDES, Takes.BINS, range=NOT_NEGATIVE)
def population_stability(sides: Sides, bins: int | None) -> Number:
    """Σ (p − q) ln (p/q), with no smoothing: it is infinite where only one side has an outcome."""
    p, q, _ = align(sides, bins)
    return (_relative(p, q) + _relative(q, p)).sum()
