"""Choose the statistic of a claim that is to be explained, and the world to explain it in."""

import math
from collections.abc import Iterator

from safetyspec.core.model import View, together
from safetyspec.core.records import record
from safetyspec.core.results import WORSE
from safetyspec.core.terms import Apply, Constant, Term, apply, conjuncts
from safetyspec.engine import measures
from safetyspec.engine.check import restricted
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.worlds import prover
from safetyspec.spec import claims
from safetyspec.spec.bound import Requirement, Spec
from safetyspec.spec.claims import Compound, Measure
from safetyspec.statistics.registry import Count, Mean, Proportion


@record
class Subject:
    """The side of a comparison that holds a statistic."""

    term: Term
    worse: int  # 1 if the claim suffers as it rises, and -1 if as it falls
    choices: int  # the comparisons that it was chosen among, by looking at the rows
    evaluator: Evaluator  # in the worst world, under the requirement's `given`

    @property
    def text(self) -> str:
        return self.term.text if isinstance(self.term, Compound) else "the value"

    def as_mean(self) -> tuple[View, Term] | None:
        """Write a mean as the rows that it is over and its term, or return None if it is no mean.

        Of a proportion or a count, the term is the event that counts against the claim.
        """
        if not isinstance(self.term, Measure):
            return None
        views, inputs = measures.arguments(self.term, self.evaluator)
        match self.term.statistic.function(*inputs):
            case Proportion(event, among):
                return views[0].given(among), self._against(event)
            case Count(event):
                return views[0], self._against(event)
            case Mean(term):
                return views[0], term
        return None

    @property
    def is_of_event(self) -> bool:
        """Tell whether it is a proportion or a count."""
        if not isinstance(self.term, Measure):
            return False
        _, inputs = measures.arguments(self.term, self.evaluator)
        return isinstance(self.term.statistic.function(*inputs), Proportion | Count)

    def _against(self, event: Term) -> Term:
        return event if self.worse > 0 else apply("not", event)


def worst_world(requirement: Requirement, spec: Spec) -> Evaluator:
    """Return an exact evaluator for the world where the claim has the least margin over all groups."""
    evaluator = restricted(requirement, spec)
    subject = requirement.subject.term if requirement.subject else None
    world = prover.judge_claim(requirement.claim, subject, evaluator).worst.world
    return evaluator.at({name: value for name, value in world.items() if name in spec.unknowns})


def subject_of(claim: Term, evaluator: Evaluator) -> Subject | None:
    """Take the inequality with the least margin among those that a claim needs. Return None if none."""
    sides = list(_inequalities(claim))
    margins = together(lambda side: float(evaluator.margin(side[0])), sides)
    if not sides:
        return None
    least = min(range(len(sides)), key=lambda at: (math.isnan(margins[at]), margins[at]))
    _, term, worse = sides[least]
    return Subject(term, worse, len(sides), evaluator)


def _inequalities(claim: Term) -> Iterator[tuple[Term, Term, int]]:
    """Yield each inequality among the conjuncts, with the side to explain and the way it gets worse."""
    for part in conjuncts(claim):
        if isinstance(part, Apply) and part.operator in WORSE:
            left, right = part.arguments
            if _preference(left) >= _preference(right):
                yield part, left, WORSE[part.operator]
            else:
                yield part, right, -WORSE[part.operator]


def _preference(side: Term) -> tuple[bool, bool, bool]:
    """Rank a side: one that a segment changes comes first, then any statistic, then any but a constant."""
    return bool(claims.restrictable(side)), bool(claims.measures(side)), not isinstance(side, Constant)
