"""Build a contingency table within strata, and compute its conditional entropies."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

from safetyspec.core.functions import xlnx
from safetyspec.core.joint import Joint, Undefined
from safetyspec.core.model import Factor, View
from safetyspec.core.number import Number
from safetyspec.core.ranges import NOT_NEGATIVE
from safetyspec.core.records import record
from safetyspec.statistics.registry import Variables

NATS_PER_BIT = math.log(2)


@record
class Stratified:
    """The joint of some strata and some sets of variables, with the axes that each one takes up."""

    joint: Joint
    strata: list[int]
    sets: list[list[int]]

    @staticmethod
    def of(view: View, sets: Sequence[Variables], strata: Variables) -> "Stratified":
        parts = (strata, *sets)
        edges = accumulate(map(len, parts), initial=0)
        first, *rest = (list(range(*ends)) for ends in pairwise(edges))
        return Stratified(view.joint(*(variable.term for part in parts for variable in part)), first, rest)

    def well_filled(self) -> "Stratified":
        """Return the table, unless its strata are so small that they seem to determine every variable."""
        counts = self.joint.counts
        if self.strata and counts is not None and counts.sum() < 2 * len(self.joint.marginal(self.strata)):
            raise Undefined("the condition leaves under two rows per stratum on average")
        return self

    @property
    def factors(self) -> list[Factor]:
        """List the factors of the joint, were the sets independent in each stratum."""
        first: list[Factor] = [(self.strata, [])] if self.strata else []
        return first + [(axes, self.strata) for axes in self.sets]

    def entropy(self, *sets: list[int]) -> Number:
        """Compute H(sets | strata), in bits."""
        joint = _entropy(self.joint.marginal([axis for axes in (self.strata, *sets) for axis in axes]))
        return joint - _entropy(self.joint.marginal(self.strata)) if self.strata else joint

    def total_correlation(self) -> Number:
        """Compute the conditional total correlation, which for two sets is their mutual information."""
        apart = Number.stack([self.entropy(axes) for axes in self.sets]).sum()
        return (apart - self.entropy(*self.sets)).flush_to_zero().clipped(*NOT_NEGATIVE)


def _entropy(joint: Joint) -> Number:
    """Compute entropy, clipped to log(outcomes) so that a proof need not bisect around uniform worlds."""
    return (-xlnx(joint.p).sum() / NATS_PER_BIT).clipped(0, math.log2(len(joint)))
