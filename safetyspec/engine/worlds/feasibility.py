"""Apply `constraints` to the worlds of one search."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from safetyspec.analysis.dependencies import unknowns
from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import Array
from safetyspec.core.number import Number
from safetyspec.core.terms import Term, Unknown, all_of, evaluate
from safetyspec.engine.context import World
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.worlds import multipliers
from safetyspec.spec.bound import Spec, WorldConstraint


def no_world(constraint: WorldConstraint) -> Fault:
    hint = "loosen a constraint, or widen the possibilities"
    return Fault("no-world", "no world meets the constraints", constraint.span, hint)


def admitted(names: Sequence[str], choices: Array, spec: Spec) -> Array:
    """Drop the combinations of finite unknowns that break a constraint on those unknowns alone."""

    def positions(leaf: Term) -> Number:
        assert isinstance(leaf, Unknown)
        return Number.exact(choices[:, names.index(leaf.name)])

    for constraint in spec.world_constraints:
        if constraint.unknowns.issubset(names):
            holds = evaluate(constraint.claim, positions).repeated(len(choices)).value
            if np.isnan(holds).any():
                raise Fault("bad-constraint", "this constraint is undefined in some world", constraint.span)
            if not len(choices := choices[holds != 0]):
                raise no_world(constraint)
    return choices


def slacks(margins: Sequence[Number]) -> list[Number]:
    """Keep the margins of those constraints that cut through a box."""
    return [each for each in margins if multipliers.slope(each) is not None and each.bounds.low < 0]


class Feasibility:
    """The constraints that `admitted` leaves to a search."""

    def __init__(self, spec: Spec, finite: Collection[str], intervals: Collection[str], held: World) -> None:
        """The search ranges over the `finite` unknowns and the `intervals`, in a world that sets `held`."""
        ranged = {*finite, *intervals}
        self._spec, self._names = spec, ranged | held.keys()
        present = [each for each in spec.world_constraints if each.unknowns <= self._names]
        self._open = [each for each in present if not each.unknowns.issubset(finite)]
        self._own = [each.claim for each in self._open if each.unknowns & ranged]

    def beside(self, provided: Term) -> Term:
        """Add the constraints to a condition on worlds."""
        return all_of([provided, *self._own]) if self._own else provided

    def margins(self, evaluator: Evaluator) -> list[Number]:
        """Measure by how much each constraint holds."""
        return list(map(evaluator.margin, self._own))

    def may_be_invalid(self, evaluator: Evaluator) -> bool:
        """Tell whether a box reaches worlds that are ruled out, in which a model may be invalid."""
        if not self._open:
            return False
        meets = evaluator.number(all_of(each.claim for each in self._open)).bounds
        if meets.low == 1 or meets.high == 0 or math.isnan(meets.low):
            return bool(meets.low != 1)
        return not self.is_valid(evaluator)

    def is_valid(self, evaluator: Evaluator) -> bool:
        """Tell whether the models are valid throughout a box, also where it breaks the constraints."""
        with suppress(Fault):
            return all(evaluator.number(claim).bounds.low == 1 for claim in self._validity)
        return False

    @cached_property
    def _validity(self) -> list[Term]:
        """List the conditions of validity that were proved only where the constraints hold."""
        constrained = {name for each in self._open for name in each.unknowns}
        claims = (each.claim for each in self._spec.constraints if not each.is_on_cells)
        reads = ((claim, set(unknowns([claim], self._spec))) for claim in claims)
        return [claim for claim, names in reads if names & constrained and names <= self._names]
