"""Divergence and drift"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from safetyspec.core.figures import figure
from safetyspec.core.functions import absolute, xlnx, xlny
from safetyspec.core.interval import Array
from safetyspec.core.joint import Joint, Undefined, distinct
from safetyspec.core.model import together
from safetyspec.core.number import Number
from safetyspec.core.ranges import NOT_NEGATIVE, UNIT
from safetyspec.core.results import Json
from safetyspec.core.terms import Column, Variable
from safetyspec.statistics.binning import BINS, binned
from safetyspec.statistics.inference import divergence
from safetyspec.statistics.inference.estimate import NO_STRATA, Estimate, rows_in, unbounded
from safetyspec.statistics.labels import redacted
from safetyspec.statistics.registry import Finding, Option, Side, Sides, Takes, statistic
from safetyspec.statistics.stratified import NATS_PER_BIT, Stratified

SMOOTH = Option("smooth", float, (0, 1000))  # rows that are added to each outcome of each sample
_NEGLIGIBLE = 1e-14
_CONTRIBUTIONS, _REASONS = 5, 2  # how many are reported, and how many of those in words


class Aligned(NamedTuple):
    """Two distributions within each stratum, over the outcomes that either of them has."""

    p: Number
    q: Number
    stratum: Number  # its probability under p


def align(sides: Sides, bins: int | None = None, smooth: float | None = None) -> Aligned:
    """Match the outcomes of two sides by name, after binning them and before smoothing them, if asked."""
    return _named(sides, bins, smooth)[0]


def _named(sides: Sides, bins: int | None, smooth: float | None) -> tuple[Aligned, Callable[[int], str]]:
    """Align two sides, and also return a function that names an entry."""
    if bins is not None:
        sides = binned(sides, bins)
    tables = together(
        lambda side: Stratified.of(side.view, [side.variables], side.strata).well_filled(), sides
    )
    joints = _fold_tails(sides, [table.joint for table in tables])
    ranks: dict[str, int] = {}

    def by_name(side: Side, joint: Joint) -> Array:
        columns = zip((*side.strata, *side.variables), joint.keys.T.tolist(), strict=True)
        keys = [[ranks.setdefault(key, len(ranks)) for key in each.keys(values)] for each, values in columns]
        return np.array(keys, float).T

    named = list(map(by_name, sides, joints))
    p, q = (Joint.of(own, joint.weight, joint.counts) for own, joint in zip(named, joints, strict=True))

    def name(entry: int) -> str:
        found = [np.flatnonzero((own == keys[entry]).all(axis=1)) for own in named]
        at = 0 if len(found[0]) else 1
        return _name(sides[at], joints[at], int(found[at][0]))

    keys = distinct(np.concatenate([p.keys, q.keys]))
    stratum = Number.exact(1)
    if strata := tables[0].strata:
        keys = keys[~p.marginal(strata).at(keys[:, strata]).is_zero]
        stratum, under_q = (joint.marginal(strata).at(keys[:, strata]) for joint in (p, q))
        if np.any(under_q.value == 0):
            raise Undefined("a stratum occurs on the first side only")
    if smooth:
        p, q = _smoothed((p, q), keys, smooth)
    return Aligned(_within(p, keys, strata), _within(q, keys, strata), stratum), name


def _within(joint: Joint, keys: Array, strata: Sequence[int]) -> Number:
    """Look up the probability of each of the keys within its stratum."""
    if not strata:
        return joint.at(keys)
    return (joint.at(keys) / joint.marginal(strata).at(keys[:, list(strata)])).clipped(*UNIT)


def _smoothed(joints: Sequence[Joint], keys: Array, smooth: float) -> list[Joint]:
    """Add rows to each outcome of each sample. With sampling weights, they have the mean weight."""
    shares = [joint.at(keys) for joint in joints]
    if any(each.enclosure for each in shares) and np.any(sum(each.bounds.low for each in shares) <= 0):
        raise Undefined("which outcomes are smoothed depends on an unknown")

    def padded(joint: Joint, share: Number) -> Joint:
        if joint.counts is None:
            return joint
        rows = joint.weight.sum() if joint.weight.enclosure else Number.exact(joint.counts.sum())
        return Joint(keys, share * rows + smooth)

    return list(map(padded, joints, shares))


def _name(side: Side, joint: Joint, row: int) -> str:
    """Name one row of a side's joint, without any cell that may identify someone."""

    def label(axis: int, variable: Variable) -> str:
        value = joint.keys[row, axis]
        return variable.spelt[int(value)] if variable.spelt else redacted(variable, value, joint, axis)

    return ", ".join(label(*each) for each in enumerate((*side.strata, *side.variables)))


def _total(parts: Number, aligned: Aligned, name: Callable[[int], str]) -> Finding:
    """Sum the parts of a divergence, and name the outcomes that add most."""
    contributions: list[Json] = []
    reasons: list[str] = []
    for entry in np.argsort(-parts.value, kind="stable")[:_CONTRIBUTIONS].tolist():
        p, q, part = (float(each.value[entry]) for each in (aligned.p, aligned.q, parts))
        if part > parts.error[entry]:
            outcome = name(entry)
            contributions.append({"outcome": outcome, "p": p, "q": q, "part": part})
            if len(reasons) < _REASONS:
                shares = f"a share of {figure(p)} against {figure(q)}"
                reasons.append(f"{outcome} adds {figure(part)}, with {shares}")
    evidence = {"contributions": contributions} if contributions else {}
    return Finding(parts.sum(), evidence=evidence, reasons=tuple(reasons))


def _fold_tails(sides: Sides, joints: list[Joint]) -> list[Joint]:
    """Fold both sides' tails where a discrete law's list of likely values ends.

    Each end of that list stands for the whole tail, so the other side would seem to have extra outcomes.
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


def _cross(p: Number, q: Number) -> Number:
    """Compute p ln q. It is undefined if q underflows where p matters, as ln q would be far too high."""
    if np.any((q.value > 0) & (q.value < 1e-300) & (p.value > 1e-30)):
        raise Undefined("one side gives a likely outcome of the other a probability too small to compute")
    return xlny(p, q)


def _relative(p: Number, q: Number) -> Number:
    return xlnx(p) - _cross(p, q)


def _interval(method: Callable[[Sequence[divergence.Multinomial]], Estimate]) -> Callable[..., Estimate]:
    """Give a confidence method the two sides' shares. It ignores `smooth`, as a population needs none."""

    def estimate(sides: Sides, bins: int | None, smooth: float | None) -> Estimate:
        first, second = sides
        if first.strata:
            return unbounded(NO_STRATA)
        # Two variables of the same rows can err in opposite ways, which at worst doubles the variance.
        terms = [[each.term for each in side.variables] for side in sides]
        same_rows = first.view.columns is second.view.columns and terms[0] != terms[1]
        rows = (None if side.fixed else rows_in(side.view) / (2 if same_rows else 1) for side in sides)
        return method(
            [divergence.Multinomial(p.value, n) for p, n in zip(align(sides, bins), rows, strict=False)]
        )

    return estimate


@statistic(
    "KL(p || q)",
    Takes.SIDES,
    BINS,
    SMOOTH,
    aliases=("D",),
    range=NOT_NEGATIVE,
    interval=_interval(divergence.kullback_leibler),
    unit="bits",
)
def kullback_leibler(sides: Sides, bins: int | None, smooth: float | None) -> Finding:
    """Σ p log (p/q), which is infinite where q = 0 < p."""
    aligned, name = _named(sides, bins, smooth)
    p, q, stratum = aligned
    return _total(stratum * _relative(p, q) / NATS_PER_BIT, aligned, name)


@statistic(
    "cross_entropy(p || q)",
    Takes.SIDES,
    BINS,
    SMOOTH,
    range=NOT_NEGATIVE,
    interval=_interval(divergence.cross_entropy),
    unit="bits",
)
def cross_entropy(sides: Sides, bins: int | None, smooth: float | None) -> Finding:
    """−Σ p log q."""
    aligned, name = _named(sides, bins, smooth)
    p, q, stratum = aligned
    return _total(-(stratum * _cross(p, q)) / NATS_PER_BIT, aligned, name)


@statistic(
    "JS(p || q)",
    Takes.SIDES,
    BINS,
    SMOOTH,
    range=UNIT,
    interval=_interval(divergence.jensen_shannon),
    unit="bits",
)
def jensen_shannon(sides: Sides, bins: int | None, smooth: float | None) -> Finding:
    """The Jensen–Shannon divergence, not its square root."""
    aligned, name = _named(sides, bins, smooth)
    p, q, stratum = aligned
    return _total(stratum * ((xlnx(p) + xlnx(q)) / 2 - xlnx((p + q) / 2)) / NATS_PER_BIT, aligned, name)


@statistic(
    "TV(p || q)", Takes.SIDES, BINS, SMOOTH, range=UNIT, interval=_interval(divergence.total_variation)
)
def total_variation(sides: Sides, bins: int | None, smooth: float | None) -> Finding:
    """½ Σ abs(p − q): the most that the probability of any event differs."""
    aligned, name = _named(sides, bins, smooth)
    p, q, _ = aligned
    return _total(absolute(p - q) / 2, aligned, name)


@statistic(
    "PSI(p || q)",
    Takes.SIDES,
    BINS,
    SMOOTH,
    range=NOT_NEGATIVE,
    interval=_interval(divergence.population_stability),
)
def population_stability(sides: Sides, bins: int | None, smooth: float | None) -> Finding:
    """Σ (p − q) ln (p/q). Without `smooth`, it is infinite where only one side has an outcome."""
    aligned, name = _named(sides, bins, smooth)
    p, q, _ = aligned
    both = _relative(Number.stack([p, q]), Number.stack([q, p]))
    return _total(both[0] + both[1], aligned, name)
