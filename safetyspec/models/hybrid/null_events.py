"""Find outcomes that are possible with probability 0, such as `x = 2`, or `x <= 0` of an exponential.

Cutting a law into intervals loses its single points. So where a term seems to have one outcome only, the
question is asked again with the continuous variables held at the points that it singles out.
"""

from dataclasses import replace

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import Array
from safetyspec.core.joint import Joint, Undefined
from safetyspec.core.number import Number
from safetyspec.core.terms import Constant
from safetyspec.models.hybrid import mixture
from safetyspec.models.hybrid.cut import Cut, Question
from safetyspec.models.hybrid.world import World

# The least float above 0, and a weight beside which its share rounds to 0.
_SUBNORMAL, _REST = 5e-324, 4.0
_TRIALS = 256  # combinations of points


def with_null_outcome(world: World, joint: Joint, question: Question) -> Joint:
    """Add to a joint of one row another outcome that the question's term has at some points, if any."""
    whole = Cut(world, question)
    points = list(whole.singled_out())
    # Depth first. Each combination is extended only by later points, so that it comes up once.
    waiting: list[tuple[dict[str, Constant], int]] = [({}, nth) for nth in reversed(range(len(points)))]
    for _ in range(_TRIALS):
        if not waiting:
            break
        fixed, nth = waiting.pop()
        name, point = points[nth]
        fixed = {**fixed, name: point}
        try:
            cut = Cut(world, replace(question, fixed=fixed))
            there = cut.network.joint(cut.discrete, cut.given)
        except (Undefined, Fault) as why:
            has_no_value = not isinstance(why, Fault) or why.code in ("bad-cell", "bad-sum")
            if name in whole.equated or not has_no_value:
                raise
            continue  # a point that a formula only has to step over, as x / x does 0
        other = there.where(there.keys[:, 0] != joint.keys[0, 0])
        if len(other):
            return _beside(joint, other.keys[:1], other.weight[0])
        later = reversed(range(nth + 1, len(points)))
        waiting += [(fixed, each) for each in later if points[each][0] not in fixed]
    if waiting:
        raise Undefined(f"it singles out more than {_TRIALS} combinations of points of continuous variables")
    if joint.keys[0, 0] == 0:
        try:
            whole.check_tails(lambda cut: not cut.network.joint(cut.discrete, cut.given).keys.any())
        except Undefined:
            if not mixture.is_infeasible(world, question.discrete[0], question.events):
                raise
    return joint


def _beside(joint: Joint, keys: Array, weight: Number) -> Joint:
    """Give an outcome probability 0, and a weight that is above 0 in the worlds where this one is."""
    subnormal = Number.exact(_SUBNORMAL * (weight.value > 0))
    if weight.enclosure is not None:
        subnormal = subnormal.between(_SUBNORMAL * (weight.bounds.low > 0), _SUBNORMAL)
    return Joint.of(np.vstack([joint.keys, keys]), Number.stack([Number.exact(_REST), subnormal]))
