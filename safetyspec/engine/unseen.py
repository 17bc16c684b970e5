"""Keep a model from calling an event impossible because a sample, which its cells read, never saw it.

The question is asked again with a small interval around each statistic of a sample. A typed 0 stays 0.
One that came from the rows, as `test.fnr` or `1 - test.recall` may, can then be above 0.
"""

import math
from contextlib import suppress
from dataclasses import replace

from safetyspec.core.batch import Unbatched, batch_of
from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View
from safetyspec.core.terms import TRUE, Term, columns
from safetyspec.engine.context import EvalContext
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.result import EvalResult
from safetyspec.spec.bound import Spec, dependencies
from safetyspec.spec.claims import Measure
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.support import OCCURS

_WIDTH = 1e-6  # far above rounding, and too small to reach a 0 that the estimate itself is clear of


def rule_out(measure: Measure, view: View, event: Term, evaluator: Evaluator) -> None:
    """Raise `Undefined` unless an event that cannot occur in a model owes that to no sample."""
    context, exact = evaluator.context, evaluator.exact
    key = measure, context.terms
    if (estimates := exact.cache.estimates.get(key)) is None:
        estimates = exact.cache.estimates[key] = _estimates(measure, context)
    if not estimates:
        return
    if batch_of(list(evaluator.world.values())):
        raise Unbatched
    handlers = {**exact.handlers, Measure: _widened}
    widened = replace(exact, handlers=handlers, cache=exact.cache.widened, base=exact)
    with suppress(Undefined, Fault):
        model = widened.view(measure.places[0].source).model
        if OCCURS.function(replace(view, model=model), event).bounds.high == 0:  # type: ignore[union-attr]
            return
    raise Undefined(
        f"the model rules it out only by {listing(estimates)}, and what a sample never saw is not impossible"
    )


def _estimates(measure: Measure, context: EvalContext) -> list[str]:
    """Name the statistics of samples that the measure's model is built on."""
    spec = context.spec
    distribution = spec.sources[measure.places[0].source].distribution
    assert distribution is not None
    parameters = distribution.parameters(columns(*measure.parts, *context.terms))
    found = dependencies(parameters, spec.sources)
    return [leaf.text for leaf in found if isinstance(leaf, Measure) and _is_estimate(leaf, spec)]


def _is_estimate(measure: Measure, spec: Spec) -> bool:
    """Test for a number that another sample might change, which its size and a claim are not."""
    is_size = measure.statistic is STATISTICS["count"] and set(measure.parts) == {TRUE}
    of_sample = any(spec.sources[place.source].schema.sample for place in measure.places)
    return of_sample and not is_size and not measure.statistic.claim


def _widened(measure: Measure, evaluator: Evaluator) -> EvalResult:
    result = evaluator.exact.handlers[Measure](measure, evaluator)
    if not _is_estimate(measure, evaluator.context.spec):
        return result
    number, statistic = result.number, measure.statistic
    width = _WIDTH * max(abs(float(number.value)), 1)
    low = -math.inf if statistic is STATISTICS["min"] else number.bounds.low - width
    high = math.inf if statistic is STATISTICS["max"] else number.bounds.high + width
    return replace(result, number=number.between(low, high).clipped(*statistic.range))
