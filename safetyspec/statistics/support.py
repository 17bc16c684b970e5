"""Statistics of a distribution's support, from which `possible` and `cardinality` are built."""

import math
from collections.abc import Sequence

import numpy as np

from safetyspec.core import limits
from safetyspec.core.batch import batchable, members
from safetyspec.core.diagnostics import Fault
from safetyspec.core.functions import at_least, choose
from safetyspec.core.joint import Undefined, impossible
from safetyspec.core.model import View
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.terms import Term, Variable, columns, evaluate
from safetyspec.statistics.registry import Takes, unlisted


def known_outcomes(variables: Sequence[Variable]) -> int | None:
    """Count the combinations of the variables' outcomes. Return None if only the rows show them."""
    sizes = [
        len(each.outcomes) for each in variables if each.outcomes and (each.declared or each.outcomes.yes_no)
    ]
    return math.prod(sizes) if len(sizes) == len(variables) else None


@batchable(1)
def _positive(weight: Number) -> Number:
    """Count the weights that are above 0."""
    count = Number.exact(np.sum(weight.value > 0, 0))
    return (
        count if weight.enclosure is None else count.between(*(np.sum(end > 0, 0) for end in weight.bounds))
    )


def _occurs(view: View, event: Term) -> Number:
    joint = view.support(event)
    if not np.any(joint.weight.value > 0):
        raise impossible(sample=joint.counts is not None)
    occurs = _positive(joint.weight[joint.keys[:, 0] == 1])
    if members(occurs) is not None:
        return choose(at_least(_positive(joint.weight), 1), occurs, UNDEFINED)
    if joint.counts is not None and occurs.bounds.low == 0:
        raise Undefined(
            f"it was not seen in {joint.counts.sum():,.0f} rows, which does not make it impossible "
            "(`count(…) = 0` says that it was not seen)"
        )
    if occurs.value == 0 < occurs.bounds.high:
        raise Undefined("its probability cannot be told from 0")
    return occurs


def _populated(view: View, least: Number) -> Number:
    """Test whether the condition can be met, and in a sample by at least `least` rows."""
    joint, rows = view.joint(), max(float(least), 1)
    if joint.counts is None:
        return _positive(joint.weight)
    if joint.weight.enclosure is None:
        return Number.exact(joint.counts.sum() >= rows)
    return at_least(joint.weight.sum(), rows)


def _outcomes_of(view: View, variables: tuple[Variable, ...]) -> Number:
    if any(variable.continuous for variable in variables):
        return Number.exact(math.inf)
    if (known := known_outcomes(variables)) and not view.condition.all_events:
        return Number.exact(known)
    joint = view.joint(*(variable.term for variable in variables))
    for variable, listed in zip(variables, joint.keys.T, strict=True):
        # Of a discrete law, a joint lists only the values that are at all likely.
        if variable.outcomes is None and joint.counts is None and len(joint):
            low, high = view.extent(variable.term).value
            if math.isinf(high - low) and np.isfinite(listed).all():
                return Number.exact(math.inf)
            if not np.allclose([low, high], [listed.min(), listed.max()], rtol=1e-12, atol=0):
                raise Undefined(f"{variable.name} has more outcomes than can be listed")
    return _positive(joint.weight)


def _outcomes_in(view: View, event: Term) -> Number:
    variables = tuple(view.columns[name] for name in sorted(columns(event)))
    sizes = [len(variable.outcomes) for variable in variables if variable.outcomes is not None]
    if any(variable.continuous for variable in variables):
        raise Fault("continuous", "the outcomes of a continuous variable cannot be counted", hint="use bins")
    if len(sizes) < len(variables) or view.condition.all_events:
        return _outcomes_of(view.given(event), variables)
    if math.prod(sizes) > limits.CELLS:
        raise Fault("too-large", f"this event spans {math.prod(sizes):,} cells, past the limit of 2^27")
    axes = dict(zip((variable.term for variable in variables), np.indices(sizes, sparse=True), strict=True))
    return evaluate(event, lambda column: Number.exact(axes[column])).reshape(-1).sum()


OCCURS = unlisted("possible", _occurs, Takes.EVENT, claim=True)
POPULATED = unlisted("group", _populated, Takes.POINT, claim=True)
OUTCOMES_OF = unlisted("cardinality", _outcomes_of, Takes.VARIABLES)
OUTCOMES_IN = unlisted("cardinality", _outcomes_in, Takes.EVENT)
