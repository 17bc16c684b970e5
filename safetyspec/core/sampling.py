"""Describe how a sample's rows were drawn, and sum its independent units for the bounds."""

import math
from enum import Flag, auto
from typing import NamedTuple

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.records import record


class Sampling(Flag):
    """The ways in which a design departs from independent, equally weighted rows that are checked once."""

    SIMPLE = 0
    CLUSTERS = auto()
    WEIGHTS = auto()
    ANY_LOOKS = auto()
    UNITS = CLUSTERS | WEIGHTS  # what a method needs only sums over units for
    ALL = UNITS | ANY_LOOKS


_DECLARED_AS = {Sampling.CLUSTERS: "cluster", Sampling.WEIGHTS: "weight", Sampling.ANY_LOOKS: "looks: any"}


@record
class SamplingDesign:
    """What a spec declares with `cluster`, `weight` and `looks`."""

    cluster: tuple[str, ...] = ()  # the columns that name a row's cluster
    largest: int = 1  # the rows that a cluster may have, if more than any that was seen
    weight: str | None = None
    heaviest: float = 1.0  # the most that a row can weigh, which is infinite if that is not declared
    looks: float = 1  # infinite for `any`

    @property
    def sampling(self) -> Sampling:
        found = Sampling.CLUSTERS if self.cluster else Sampling.SIMPLE
        if self.weight is not None:
            found |= Sampling.WEIGHTS
        if math.isinf(self.looks):
            found |= Sampling.ANY_LOOKS
        return found

    @property
    def has_plain_rows(self) -> bool:
        """Tell whether each row is a unit of weight 1."""
        return not self.cluster and self.weight is None

    @property
    def planned_looks(self) -> float:
        """Count the runs that share alpha. The bounds for `any` hold at all times, and so share nothing."""
        return 1 if math.isinf(self.looks) else self.looks

    def obstacle(self, supported: Sampling) -> str | None:
        """Say why a method that supports these designs gives no bound under this one, or return None.

        >>> SamplingDesign(cluster=("patient",)).obstacle(Sampling.WEIGHTS)
        'it has no method for confidence with `cluster`'
        """
        sampling = self.sampling
        lacking = sampling & ~supported
        if Sampling.ANY_LOOKS in sampling and not self.has_plain_rows:
            lacking = lacking or sampling
        if lacking:
            keys = " and ".join(f"`{_DECLARED_AS[each]}`" for each in lacking)
            advice = "; give `looks` a number" if Sampling.ANY_LOOKS in lacking else ""
            return f"it has no method for confidence with {keys}{advice}"
        if math.isinf(self.heaviest):
            example = f"{self.weight}: {{between: [0, high]}}"
            return f"no sample bounds it unless its weights have a maximum: under variables, add {example}"
        return None


class Units(NamedTuple):
    """Power sums over a sample's independent units: its clusters, or else its rows.

    For terms t₁ … tₖ, a unit is the vector v of its rows' weighted sums of (1, t₁, …, tₖ).
    """

    first: Array  # Σ v
    second: Array  # Σ v ⊗ v
    third: Array  # Σ v ⊗ v ⊗ v, or NaN if it was not asked for
    count: Array  # for each component, the units in which it is not 0
    largest: Array  # for each component, its greatest value
    longest: float  # the most rows in a unit

    @classmethod
    def of(cls, vectors: Array, times: Array, longest: float = 1.0) -> "Units":
        """Sum the units in the rows of `vectors`, each of which occurs some number of `times`."""
        weighted = vectors.T * times
        third = np.array([(weighted * column) @ vectors for column in vectors.T])
        largest = vectors.max(axis=0, initial=0)
        return cls(weighted.sum(axis=1), weighted @ vectors, third, times @ (vectors != 0), largest, longest)

    def select(self, *components: int) -> "Units":
        """Keep some components. The first of them takes the place of the weight."""
        chosen = list(components)
        second, third = self.second[np.ix_(chosen, chosen)], self.third[np.ix_(chosen, chosen, chosen)]
        return Units(
            self.first[chosen], second, third, self.count[chosen], self.largest[chosen], self.longest
        )
