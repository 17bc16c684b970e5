"""Weigh a law's pieces under a condition whose probability is 0, or too small for a float.

What the condition allows is scaled up, and a piece that it rules out makes up the sum of each row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from safetyspec.core.functions import both, choose, negation
from safetyspec.core.interval import Array
from safetyspec.core.joint import Undefined
from safetyspec.core.number import Number
from safetyspec.models.law.base import Law
from safetyspec.models.law.pieces import Pieces, floored, log_masses, masses

_FAR = -200.0  # the logarithm of a probability below which a condition is scaled up


class Scaled(NamedTuple):
    rows: Number  # one for each law
    shift: float  # the logarithm of what they were divided by


def at_point(name: str, laws: Sequence[Law], point: Number) -> Scaled:
    """Weigh two pieces: the point, by its density, and all else."""
    at = point.repeated(2)
    insides = [law.contains(at) for law in laws]
    logs = [
        np.where(inside.value == 0, -np.inf, law.log_density(at).value)
        for law, inside in zip(laws, insides, strict=True)
    ]
    if (shift := float(np.max(logs))) == np.inf:
        raise Undefined(f"the density of {name} is infinite at {at.value[0]:g}")
    shift = shift if np.isfinite(shift) else 0.0
    rows = [
        floored(law.density(at, shift), negation(both(inside, _has_density(law, at, log))))
        for law, inside, log in zip(laws, insides, logs, strict=True)
    ]
    return _completed(name, Number.stack(rows), shift, np.array([True, False]))


def _has_density(law: Law, at: Number, log_at_centre: Array) -> Number:
    """Test whether a density is above 0. Where it is 0 at the centre of a box, it may not be elsewhere."""
    found, log = log_at_centre > -np.inf, law.log_density(at)
    if log.enclosure is None and law.contains(at).enclosure is None:
        return Number.exact(found)
    return Number.exact(found).between(found, found | (log.bounds.high != -np.inf))


def in_support(name: str, laws: Sequence[Law], point: Number) -> Scaled:
    """Weigh the point by whether each law's support holds it, as its density may be 0 or infinite there."""
    rows = Number.stack([law.contains(point.repeated(2)) for law in laws])
    return _completed(name, rows, 0.0, np.array([True, False]))


def far_out(name: str, laws: Sequence[Law], pieces: Pieces, allowed: Array) -> Scaled | None:
    """Scale up the allowed pieces of a far tail. Return None if they are likely enough as they are."""
    if allowed.all():
        return None
    shift = max(float(np.max(log_masses(law, pieces)[allowed], initial=-np.inf)) for law in laws)
    if not -np.inf < shift < _FAR:
        return None
    return _completed(name, Number.stack([masses(law, pieces, shift) for law in laws]), shift, allowed)


def _completed(name: str, rows: Number, shift: float, allowed: Array) -> Scaled:
    rows = choose(Number.exact(allowed), rows, Number.exact(0))
    if not np.isfinite(most := np.max(rows.sum(1).bounds.high)):
        raise Undefined(f"the density of {name} cannot be bounded")
    scale = 2.0 ** max(np.ceil(np.log2(most)) + 1, 0)
    rows, spare = rows / scale, Number.exact(np.arange(len(allowed)) == np.argmin(allowed))
    return Scaled(choose(spare, 1 - rows.sum(1)[:, None], rows), shift + float(np.log(scale)))
