"""Search a sample for the segments in which a statistic is worst, with a Bonferroni correction.

A segment is significant if it is worse than the other rows. Of independent rows, a proportion is tested by
Fisher's exact test and a mean by a bound on its permutation test. Otherwise the confidence bounds of the
segment and of the rest must not meet.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import call
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

from safetyspec.core import limits
from safetyspec.core.explanation import Segment
from safetyspec.core.model import View, together
from safetyspec.core.terms import Term, Variable, all_of, apply
from safetyspec.engine import segments
from safetyspec.engine.causes.subject import Subject
from safetyspec.engine.confidence.evaluator import ConfidenceEvaluator, with_bounds
from safetyspec.engine.context import Group
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.result import EvalResult
from safetyspec.spec.bind.interface import Progress, step
from safetyspec.spec.bound import Requirement

MOST_LISTED = 10
_MOST_BOUNDED = 20  # segments that get confidence bounds, which cost a scan's layer each


class Found(NamedTuple):
    segments: list[Segment]  # the worst
    searched: int
    doubts: tuple[str, ...]  # why the statistic could not be tested


class _Candidate(NamedTuple):
    group: Group
    result: EvalResult
    departure: float  # from the whole, towards the worse
    score: float  # the root of the sum of squares that it explains, signed like `departure`
    significant: bool = False

    @property
    def pairs(self) -> set[tuple[str, str]]:
        return set(zip(self.group.names, self.group.keys, strict=True))


def pairable(variables: Sequence[Variable]) -> list[Variable]:
    """Take the variables with the fewest outcomes, while their pairs stay within the limit on groups."""
    taken, singles, pairs = set(), 0.0, 0.0
    for variable in sorted(variables, key=_size):
        singles, pairs = singles + _size(variable), pairs + singles * _size(variable)
        if singles + pairs > limits.GROUPS:
            break
        taken.add(variable.name)
    return [each for each in variables if each.name in taken]


def _size(variable: Variable) -> float:
    return math.inf if variable.outcomes is None else len(variable.outcomes)


@dataclass
class Search:
    """One search, which keeps what it has computed while it waits for a scan."""

    requirement: Requirement
    subject: Subject
    source: str
    alpha: float  # the chance of calling any segment significant wrongly; 0 tests none
    progress: Progress | None = None
    _results: dict[Group, EvalResult] = field(default_factory=dict)

    def run(self, variables: Sequence[Variable]) -> Found:
        evaluator = self.subject.evaluator.narrowed(skip_below=0)
        choices = [(variables, 1), (pairable(variables), 2)]
        found = together(
            lambda each: segments.find(((self.source, tuple(each[0])),), each[1], evaluator).kept,
            [each for each in choices if each[0]],
        )
        groups = list(dict.fromkeys(group for each in found for group in each))
        whole = self.subject.evaluator.result(self.subject.term)
        with step(self.progress, "Searching segments", lambda: len(self._results) / max(len(groups), 1)):
            together(self._evaluate, groups)
        worse = [each for group in groups if (each := self._candidate(group, whole))]
        worse.sort(key=lambda each: -each.score)
        alpha = self.alpha / self.subject.choices / max(len(groups), 1)
        tested, doubts = self._tested(worse, whole, alpha) if alpha else (worse, ())
        tested.sort(key=lambda each: not each.significant)
        return Found(together(self._segment, _distinct(tested, MOST_LISTED)), len(groups), doubts)

    def _tested(
        self, found: list[_Candidate], whole: EvalResult, alpha: float
    ) -> tuple[list[_Candidate], tuple[str, ...]]:
        """Test each segment at `alpha`. If none is significant, also say why none could be, if so."""
        evaluator = self.subject.evaluator
        if found and evaluator.context.spec.sources[self.source].schema.design.has_plain_rows:
            if whole.hits is not None:
                return self._by_fisher(found, whole, alpha), ()
            if mean := self.subject.as_mean():
                return self._by_bennett(found, *mean, alpha), ()
        found = together(lambda each: self._by_bounds(each, alpha), _distinct(found, _MOST_BOUNDED))
        if any(each.significant for each in found):
            return found, ()
        return found, self._bounded(evaluator, 1, alpha).result(self.subject.term).doubts

    def _evaluate(self, group: Group) -> None:
        if group not in self._results:
            self._results[group] = self._inside(group).result(self.subject.term)

    def _inside(self, group: Group) -> Evaluator:
        return self.subject.evaluator.narrowed(within=(group,))

    def _outside(self, group: Group) -> Evaluator:
        evaluator = self.subject.evaluator
        inside = all_of(apply("=", term, value) for term, value in group.values_in(self.source))
        return evaluator.narrowed(given=(*evaluator.context.given, (self.source, apply("not", inside))))

    def _candidate(self, group: Group, whole: EvalResult) -> _Candidate | None:
        """Score a segment, or return None unless it is a part of the rows and worse than the whole."""
        result = self._results[group]
        rows, total = result.rows or 0, whole.rows or 0
        departure = self.subject.worse * float((result.number - whole.number).flush_to_zero())
        if not (0 < rows < total and departure > 0):
            return None
        return _Candidate(group, result, departure, departure * math.sqrt(rows * total / (total - rows)))

    def _by_fisher(self, found: list[_Candidate], whole: EvalResult, alpha: float) -> list[_Candidate]:
        def against(result: EvalResult) -> int:
            assert result.hits is not None
            assert result.rows is not None
            return result.hits if self.subject.worse > 0 else result.rows - result.hits

        below, rows = [against(each.result) - 1 for each in found], [each.result.rows for each in found]
        p_values = hypergeom.sf(below, whole.rows, against(whole), rows)
        return [each._replace(significant=bool(p < alpha)) for each, p in zip(found, p_values, strict=True)]

    def _by_bennett(self, found: list[_Candidate], view: View, term: Term, alpha: float) -> list[_Candidate]:
        """Bound the chance that as many rows, drawn at random from all, have a mean that is as bad.

        Bennett's inequality holds for draws without replacement too (Hoeffding 1963, theorems 3 and 4).
        """
        questions = (
            partial(view.means, term),
            partial(view.comoments, (term, term)),
            partial(view.extent, term),
        )
        mean, variance, extent = (each.value for each in together(call, questions))
        distance = abs(extent[int(self.subject.worse > 0)] - mean[0])  # of the worst row

        def log_p(each: _Candidate) -> float:
            u = distance * each.departure / variance[0]
            return float(-(each.result.rows or 0) * variance[0] / distance**2 * ((1 + u) * np.log1p(u) - u))

        return [each._replace(significant=log_p(each) < math.log(alpha)) for each in found]

    def _by_bounds(self, found: _Candidate, alpha: float) -> _Candidate:
        worse = self.subject.worse
        sides = [(self._inside(found.group), -worse), (self._outside(found.group), worse)]
        at_best, rest_at_worst = together(lambda side: self._bound(*side, alpha / 2), sides)
        return found._replace(significant=worse * (at_best - rest_at_worst) > 0)

    def _bound(self, evaluator: Evaluator, end: int, alpha: float) -> float:
        """Bound the statistic from above (1) or below (-1), as `check` would to pass a claim about it."""
        return float(self._bounded(evaluator, end, alpha).unconfirmed(self.subject.term).bounds[end > 0])

    def _bounded(self, evaluator: Evaluator, end: int, alpha: float) -> ConfidenceEvaluator:
        claim: Term = apply("<=" if end > 0 else ">=", self.subject.term, 0)
        samples = (name for name, each in evaluator.context.spec.sources.items() if each.schema.sample)
        asked = replace(self.requirement, claim=claim, confidence=dict.fromkeys(samples, 1 - alpha))
        return with_bounds(asked, evaluator).at(evaluator.world)

    def _segment(self, found: _Candidate) -> Segment:
        group, result = found.group, found.result
        without = float(self._outside(group).number(self.subject.term))
        return Segment(
            group.labels, str(group), result.rows or 0, float(result.number), without, found.significant
        )


def _distinct(ranked: Sequence[_Candidate], most: int) -> list[_Candidate]:
    """Take the first few, passing over a part of an earlier segment unless it departs twice as far."""
    taken: list[_Candidate] = []
    for each in ranked:
        if not any(wider.pairs < each.pairs and each.departure < 2 * wider.departure for wider in taken):
            taken.append(each)
        if len(taken) == most:
            break
    return taken
