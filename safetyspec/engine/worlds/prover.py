"""Prove or refute a claim over all worlds by interval branch and bound, and find the worst world."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from safetyspec.core import functions
from safetyspec.core.interval import Array
from safetyspec.core.model import together
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.records import record
from safetyspec.core.results import Verdict
from safetyspec.core.terms import TRUE, Apply, Term, apply
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.notes import Unproved
from safetyspec.engine.result import verdict
from safetyspec.engine.worlds import feasibility, multipliers, search
from safetyspec.engine.worlds.boxes import Box
from safetyspec.engine.worlds.evaluations import Evaluations
from safetyspec.engine.worlds.search import BoxEvaluation, Least, Objective, SearchBudget
from safetyspec.engine.worlds.space import WorldSpace
from safetyspec.spec.claims import WorldQuantifier

SEVERITY: Mapping[Verdict, int] = {"fail": 0, "inconclusive": 1, "pass": 2}


@record
class ClaimResult:
    """The verdict on a claim over all worlds."""

    verdict: Verdict
    worst: Evaluator  # in the worst world found, which is a point
    unproved: Unproved | None = None
    counterexample: "tuple[Prover, Box] | None" = None  # for a failure, if there are other worlds
    range: tuple[float, float] | None = None  # of the subject, over the worlds tried
    proved_range: tuple[float, float] | None = None  # if `range` is not known to be tight


class ProofResult(NamedTuple):
    verdict: Verdict
    world: Box | None  # that fails, else that is undecided, else any. None if no world was found to count.
    reason: Unproved | None = None


class _ClaimValues(NamedTuple):
    truths: Sequence[Number]  # of each part of the claim
    margins: Sequence[Number]
    applies: Number
    subject: Number
    slacks: Sequence[Number]  # of the constraints that cut through the box

    def of_truth(self, part: int) -> BoxEvaluation:
        return BoxEvaluation(self.truths[part], self.margins[part], self.applies, self.slacks)

    def of_margin(self, part: int) -> BoxEvaluation:
        return BoxEvaluation(self.margins[part], self.margins[part], self.applies, self.slacks)


def _parts(claim: Term) -> Iterator[Term]:
    """Split a claim into its conjuncts, each of which has its own worst corner."""
    match claim:
        case Apply("and", parts):
            for part in parts:
                yield from _parts(part)
        case Apply("not", (Apply("or", parts),)):
            for part in parts:
                yield from _parts(apply("not", part))
        case Apply("not", (Apply("not", (part,)),)):
            yield from _parts(part)
        case _:
            yield claim


def _least_margin(claim: Term) -> float:
    """Bound a claim's margin from below. That of a quantifier is its truth, less a half."""
    match claim:
        case WorldQuantifier() | Apply("not", (WorldQuantifier(),)):
            return -0.5
    return -math.inf


def _under_constraints(claim: Term, truth: Number, margin: Number, slacks: Sequence[Number]) -> Number:
    """Return true if the claim holds in all of a box that meets the constraints, and else its `truth`."""
    least = multipliers.lagrangian(margin, slacks)
    match claim:
        case Apply("<=" | ">=") | Apply("not", (Apply("<" | ">"),)):
            holds = functions.at_least(least, 0).bounds.low == 1
        case _:
            holds = least.bounds.low > 0
    return Number.exact(1) if holds and least is not margin else truth


class Prover:
    """Run the searches about one claim, in the worlds where `provided` holds, on shared evaluations."""

    def __init__(
        self,
        claim: Term,
        evaluator: Evaluator,
        provided: Term = TRUE,
        subject: Term | None = None,
        over: frozenset[str] = frozenset(),
    ) -> None:
        self.space = WorldSpace([claim, provided, *filter(None, [subject])], evaluator, over)
        self.claim, self.provided, self.subject = claim, self.space.feasibility.beside(provided), subject
        # Confidence bounds share alpha among the conjuncts of a claim, so they need it whole.
        self.parts = [claim] if evaluator.base else list(_parts(claim))
        self.values = Evaluations(self.space, self._evaluate, self._gather)
        # The worst world and the range go by the estimates, and not by their confidence bounds.
        wide = evaluator.base is not None and not self.space.roots[0].is_point
        self._exact_values = (
            Evaluations(self.space, self._evaluate, self._gather, True) if wide else self.values
        )

    def _evaluate(self, evaluator: Evaluator) -> list[Number]:
        applies, *truths = together(evaluator.number, (self.provided, *self.parts))
        subject = UNDEFINED if self.subject is None else evaluator.number(self.subject)
        margins = map(evaluator.margin, self.parts)
        return [applies, subject, *truths, *margins, *self.space.feasibility.margins(evaluator)]

    def _gather(self, numbers: Sequence[Number]) -> _ClaimValues:
        (applies, subject, *rest), count = numbers, len(self.parts)
        truths, margins = rest[:count], rest[count : 2 * count]
        if slacks := feasibility.slacks(rest[2 * count :]):
            parts = zip(self.parts, truths, margins, strict=True)
            truths = [_under_constraints(*part, slacks) for part in parts]
        return _ClaimValues(truths, margins, applies, subject, slacks)

    def truth(self, part: int) -> Objective:
        return Objective(self.values, lambda values: values.of_truth(part), self.parts[part])

    def _margin(self, part: int) -> Objective:
        return Objective(self._exact_values, lambda values: values.of_margin(part), self.parts[part])

    def margin(self, box: Box) -> Number:
        return reduce(functions.minimum, self.values(box).margins)

    def verdict(self, point: Box) -> Verdict:
        """Judge the claim in one attainable world."""
        values = (
            self._gather(self._evaluate(self.space.attainable(point)))
            if self.space.has_unknown_cells
            else self.values(point)
        )
        found = min(map(verdict, values.truths), key=SEVERITY.__getitem__)
        return "inconclusive" if found == "fail" and verdict(values.applies) != "pass" else found

    def failing(self) -> Array:
        """Mark the worlds in which the claim fails, in a space whose roots are all points."""
        found, known = np.zeros((2, len(self.space.roots)), bool)
        if table := self.values.table:
            is_false = np.any([truth.value == 0 for truth in table.entries.truths], 0)
            found, known = is_false & (table.entries.applies.value == 1), table.known
        for choice in np.flatnonzero(~known).tolist():
            found[choice] = self.verdict(self.space.roots[choice]) == "fail"
        return found

    def prove(self, boxes: Sequence[Box], limit: SearchBudget) -> ProofResult:
        """Decide whether the claim holds throughout some boxes."""
        proofs = []
        for part in range(len(self.parts)):
            proofs.append(self._conclude(part, boxes, search.least(self.truth(part), boxes, limit, bottom=0)))
            if proofs[-1].verdict == "fail":
                break
        return min(proofs, key=lambda proof: SEVERITY[proof.verdict])

    def _conclude(self, part: int, boxes: Sequence[Box], found: Least) -> ProofResult:
        if found.floor >= 1:
            return ProofResult("pass", found.best or found.doubt)
        if found.best is None or verdict(self.values(found.best).truths[part]) != "fail":
            reason = None if found.doubt else Unproved.OUT_OF_BUDGET
            return ProofResult("inconclusive", found.doubt or found.best, reason)
        if not self.space.has_unknown_cells:
            return ProofResult("fail", found.best)
        tightest = search.least(self._margin(part), boxes, search.ESTIMATE).best
        for point in filter(None, (tightest, found.best)):
            if self.verdict(point) == "fail":
                return ProofResult("fail", point)
        return ProofResult("inconclusive", found.best, Unproved.NO_IMPUTATION)

    def worst(self, proof: ProofResult) -> Box | None:
        """Find the world with the smallest margin, among those seen with the worst verdict."""

        def standing(point: Box) -> tuple[int, float]:
            margin = float(self.margin(point))
            return SEVERITY[self.verdict(point)], 0.0 if math.isnan(margin) else margin

        roots = self.space.roots
        if roots[0].is_point:
            suspects = sorted(
                {root for nth in range(len(self.parts)) for root in self.truth(nth).contenders(roots)}
            )
            found = [root for root in suspects if verdict(self.values(root).applies) != "fail"]
        elif proof.verdict == "inconclusive" and proof.world and math.isnan(self.margin(proof.world).value):
            return proof.world
        else:
            searches = (
                search.least(self._margin(index), roots, search.ESTIMATE, _least_margin(part))
                for index, part in enumerate(self.parts)
            )
            found = list(filter(None, [*(each.best for each in searches), proof.world]))
        return min(found, key=standing, default=None)

    def ends(self, subject: Term, seen: Box) -> list[tuple[float, float]]:
        """Search for the subject's minimum and maximum. Return each as attained, and as proved."""

        def end(sign: int) -> tuple[float, float]:
            def select(values: _ClaimValues) -> BoxEvaluation:
                signed = values.subject if sign > 0 else -values.subject
                return BoxEvaluation(signed, signed, values.applies, values.slacks)

            evaluation = Objective(self._exact_values, select, subject, at_face_value=True)
            found = search.least(evaluation, self.space.roots, search.ESTIMATE)
            values = (float(evaluation(point).value) for point in (found.best, seen) if point)
            value = sign * min((each for each in values if not math.isnan(each)), default=math.nan)
            return value, value if found.doubt else sign * found.floor

        return [end(1), end(-1)]


class Vacuous(Exception):
    """There is no world to judge a claim in, as its condition holds in none."""


def judge_claim(
    claim: Term, subject: Term | None, evaluator: Evaluator, provided: Term = TRUE
) -> ClaimResult:
    """Judge a claim in each world in which `provided` holds."""
    may_vary = evaluator.context.spec.unknowns or evaluator.context.has_unknown_cells
    prover = Prover(claim, evaluator, provided, subject) if may_vary else None
    if prover is None or prover.space.is_one_world:
        return ClaimResult(verdict(evaluator.number(claim)), evaluator)
    space = prover.space
    proof = prover.prove(space.roots, search.PROOF)
    if proof == ProofResult("pass", None):
        raise Vacuous
    point = prover.worst(proof) or space.roots[0].centre
    # The search for the worst world may yet come upon one that the proof did not reach.
    there = prover.verdict(point)
    found = min(proof.verdict, there, key=SEVERITY.__getitem__)
    why = proof.reason if found == "inconclusive" else None
    # Missing cells may leave a claim undefined in an imputation other than those at the ends of its range.
    worst = space.attainable(point) if there == found or why else space.at(point)
    judged = ClaimResult(found, worst, why, (prover, point) if found == "fail" else None)
    if subject is None:
        return judged
    (lowest, floor), (highest, ceiling) = prover.ends(subject, point)
    if math.isnan(lowest):
        return judged
    allowed = search.ESTIMATE.rough * (highest - lowest) + search.slack(worst.number(subject))
    allowed += 1e-12 * abs(highest)
    is_loose = max(lowest - floor, ceiling - highest) > allowed or why is Unproved.OUT_OF_BUDGET
    return replace(judged, range=(lowest, highest), proved_range=(floor, ceiling) if is_loose else None)
