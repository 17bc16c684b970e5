"""Information"""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.functions import at_least, ln, maximum, negation
from safetyspec.core.joint import Undefined, runs
from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.ranges import NOT_NEGATIVE, UNIT
from safetyspec.core.sampling import Sampling
from safetyspec.core.terms import Term, all_of, conjuncts
from safetyspec.statistics.inference import binomial, dirichlet
from safetyspec.statistics.inference.estimate import Ends
from safetyspec.statistics.products import is_identity
from safetyspec.statistics.registry import Declared, Takes, Variables, statistic
from safetyspec.statistics.stratified import NATS_PER_BIT, Stratified
from safetyspec.statistics.structure import d_separation
from safetyspec.statistics.support import known_outcomes


def _entropy_range(declared: Declared, variables: Variables, strata: Variables) -> Ends:
    return 0, math.log2(declared.outcomes(variables))


@statistic(
    "information(event)",
    Takes.EVENT,
    range=NOT_NEGATIVE,
    interval=binomial.information,
    designs=Sampling.ALL,
    unit="bits",
)
def information(view: View, event: Term) -> Number:
    """−log P(event): how surprising it is; also written `I(event)`."""
    joint = view.joint(event)
    p = joint.probability(joint.keys[:, 0] == 1)
    if not 0 < p.value <= 4 * p.error:
        return -ln(p) / NATS_PER_BIT
    # The probability is lost in rounding, so split the event by the chain rule.
    if len(parts := list(conjuncts(event))) < 2:
        raise Undefined("the probability is too small to compute")
    first, second = all_of(parts[: len(parts) // 2]), all_of(parts[len(parts) // 2 :])
    return information(view, first) + information(view.given(first), second)


@statistic(
    "H(x, … | z)",
    Takes.VARIABLES,
    Takes.STRATA,
    aliases=("entropy",),
    range=NOT_NEGATIVE,
    range_of=_entropy_range,
    interval=dirichlet.entropy,
    unit="bits",
)
def entropy(view: View, variables: Variables, strata: Variables) -> Number:
    """The entropy −Σ p log p, with 0 log 0 = 0."""
    table = Stratified.of(view, [variables], strata).well_filled()
    return table.entropy(*table.sets)


@statistic(
    "I(x; y | z)",
    Takes.TWO_SETS,
    Takes.STRATA,
    aliases=("mutual_information", "MI"),
    range=NOT_NEGATIVE,
    range_of=lambda declared, sets, _: (0, math.log2(min(map(declared.outcomes, sets)))),
    interval=dirichlet.mutual_information,
    unit="bits",
)
def mutual_information(view: View, sets: Sequence[Variables], strata: Variables) -> Number:
    """H(y) − H(y given x): what one tells about the other."""
    if view.graph is not None and d_separation(view, sets, strata).number.value == 1:
        return negation(condition_holds(view))
    table = Stratified.of(view, sets, strata).well_filled()
    shared, variables = table.total_correlation(), [each for part in (strata, *sets) for each in part]
    is_zero = shared.value == 0 and is_identity(view, variables, table.joint, table.factors)
    return Number.exact(0) if is_zero else shared


def condition_holds(view: View) -> Number:
    """Return true wherever the view's condition can be met, and undefined elsewhere."""
    return at_least(view.joint().p[0], 0) if view.condition.all_events else Number.exact(1)


@statistic(
    "redundancy(x)",
    Takes.VARIABLES,
    Takes.STRATA,
    range=NOT_NEGATIVE,
    range_of=_entropy_range,
    interval=dirichlet.redundancy,
    unit="bits",
)
def redundancy(view: View, variables: Variables, strata: Variables) -> Number:
    """log (number of declared outcomes) − H(x)."""
    most = Number.exact(0)
    for variable in variables:
        if (count := known_outcomes([variable])) is None:
            message = f"redundancy needs the outcomes that {variable.name} could have"
            raise Fault("undeclared-outcomes", message, hint="list them under variables")
        most += ln(Number.exact(count)) / NATS_PER_BIT
    return most - entropy(view, variables, strata)


@statistic(
    "best_accuracy(y | x, …)",
    Takes.VARIABLES,
    Takes.STRATA,
    range=UNIT,
    range_of=lambda declared, y, _: (1 / declared.outcomes(y), 1),
)
def best_accuracy(view: View, variables: Variables, strata: Variables) -> Number:
    """The accuracy that no predictor of y from x can beat."""
    table = Stratified.of(view, [variables], strata)
    p = table.joint.p
    _, starts = runs(table.joint.keys[:, table.strata])
    lengths = np.diff(starts, append=len(p))
    return reduce(maximum, (p[starts + np.minimum(nth, lengths - 1)] for nth in range(lengths.max()))).sum()
