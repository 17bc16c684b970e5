"""Represent sets of worlds as boxes, and bisect them."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from safetyspec.core.interval import Array

Side = tuple[float, float]
# Halving needs a thousand steps to reach 0 from a side this short, and halving its exponent needs ten.
_TINY = 1e-9
_UNDERFLOW = 1e-300  # nearer to 0 than this, products lose their digits and ratios come out wrong


class Box(NamedTuple):
    """One combination of the finite unknowns, with a part of each interval."""

    choice: int
    sides: tuple[Side, ...] = ()

    @property
    def is_point(self) -> bool:
        return all(low == high for low, high in self.sides)

    @property
    def widths(self) -> Array:
        return np.array([high - low for low, high in self.sides])

    @property
    def centre(self) -> "Box":
        return self.narrowed({index: middle(*side) for index, side in enumerate(self.sides)})

    def narrowed(self, parts: Mapping[int, Side | float]) -> "Box":
        sides = list(self.sides)
        for index, part in parts.items():
            sides[index] = part if isinstance(part, tuple) else (part, part)
        return Box(self.choice, tuple(sides))

    def halves(self, index: int, abrupt: bool = False) -> tuple["Box", "Box"]:
        """Split a side, which is `abrupt` if it may hold a jump. Two adjacent floats become two points."""
        low, high = self.sides[index]
        cut = _beside_round_end(low, high) if abrupt else middle(low, high)
        first, second = ((low, cut), (cut, high)) if low < cut < high else ((low, low), (high, high))
        return self.narrowed({index: first}), self.narrowed({index: second})


def _beside_round_end(low: float, high: float) -> float:
    """Cut beside an end that is a far shorter decimal than the width, where a jump is most likely."""
    places = math.floor(-math.log10(high - low) - 0.5)
    for end, inwards in ((low, 1), (high, -1)):
        if end and round(end, places) == end and high - low > 8 * math.ulp(end):
            return end + inwards * math.sqrt(high - low) * math.sqrt(math.ulp(end))
    return middle(low, high)


def middle(low: float, high: float) -> float:
    """Return the shortest decimal in the middle half, since specs put their thresholds at short ones.

    >>> middle(0.1, 0.37)
    0.2
    """
    if high <= 0 and low < 0:
        return 0.0 - middle(-high, -low)
    if 0 <= low < high * _TINY and high < _TINY:
        return low if high < 10 * _UNDERFLOW else math.sqrt(max(low, _UNDERFLOW)) * math.sqrt(high)
    centre, quarter = low / 2 + high / 2, high / 4 - low / 4
    if abs(centre) <= quarter:
        return 0.0
    shortened = (float(f"{centre:.{digits}e}") for digits in range(16))
    return next((each for each in shortened if abs(each - centre) <= quarter), min(max(centre, low), high))
