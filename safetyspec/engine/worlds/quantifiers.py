"""Evaluate `possible`, `lowest`, `highest` and `cardinality`, each by its own search of the worlds."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from safetyspec.analysis.dependencies import unknowns
from safetyspec.core.figures import figure
from safetyspec.core.model import together
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.terms import TRUE, apply
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.notes import Witness
from safetyspec.engine.result import EvalResult, merged, verdict
from safetyspec.engine.worlds import feasibility, search
from safetyspec.engine.worlds.boxes import Box
from safetyspec.engine.worlds.evaluations import Evaluations
from safetyspec.engine.worlds.prover import Prover
from safetyspec.engine.worlds.search import BoxEvaluation, Objective
from safetyspec.engine.worlds.space import WorldSpace, described
from safetyspec.spec.claims import WorldQuantifier, natural_range

_SHOWN = 3  # cautions and doubts, of which every world may have its own
# Shares of an interval. A claim that holds on a part so wide beside a world holds for infinitely many values.
_NEIGHBOURHOODS = (1e-3, 1e-6, 1e-9)


def quantify(leaf: WorldQuantifier, evaluator: Evaluator) -> EvalResult:
    if leaf.kind == "cardinality":
        return _cardinality(leaf, evaluator)
    return _possible(leaf, evaluator) if leaf.kind == "possible" else _extreme(leaf, evaluator)


def _budget(space: WorldSpace) -> search.SearchBudget:
    return search.NESTED if space.is_in_outer_box else search.PROOF


def _with_notes(
    number: Number,
    leaf: WorldQuantifier,
    space: WorldSpace,
    seen: Iterable[Box | None],
    doubt: str | None = None,
) -> EvalResult:
    """Attach to a number the notes of the worlds that it rests on."""
    evaluators = [space.at(point) for point in seen if point]
    whole = merged(number, (each.result(term) for each in evaluators for term in (leaf.term, leaf.provided)))
    doubts = (*filter(None, [doubt and f"{leaf.text} {doubt}"]), *whole.doubts)
    return EvalResult(number, rows=whole.rows, cautions=whole.cautions[:_SHOWN], doubts=doubts[:_SHOWN])


def _with_witness(result: EvalResult, leaf: WorldQuantifier, space: WorldSpace, point: Box) -> EvalResult:
    evaluator = space.attainable(point)
    there, world = evaluator.result(leaf.term), described(evaluator.world, space.spec)
    witness = (Witness(leaf.text, tuple(world.items())),) if world else ()
    return replace(there, number=result.number, reasons=witness + there.reasons, doubts=result.doubts)


def _possible(leaf: WorldQuantifier, evaluator: Evaluator) -> EvalResult:
    prover = Prover(apply("not", leaf.term), evaluator, leaf.provided, over=leaf.over)
    space = prover.space
    never, point, reason = prover.prove(space.roots, _budget(space))
    if never == "fail":
        assert point is not None
        return _with_witness(EvalResult(Number.exact(1)), leaf, space, point)
    if never == "inconclusive":
        return _with_notes(
            UNDEFINED, leaf, space, [point], "could be neither shown nor ruled out" if reason else None
        )
    if point is None or verdict(prover.values(point).applies) != "pass":
        return _nowhere(leaf, space, point)
    return _with_notes(Number.exact(0), leaf, space, [point])


def _nowhere(leaf: WorldQuantifier, space: WorldSpace, doubt: Box | None) -> EvalResult:
    if doubt and verdict(space.at(doubt).number(space.feasibility.beside(leaf.provided))) == "pass":
        return _with_notes(UNDEFINED, leaf, space, [doubt])
    return _with_notes(
        UNDEFINED, leaf, space, [doubt], "is undefined: no world was found to meet its condition"
    )


def _extreme(leaf: WorldQuantifier, evaluator: Evaluator) -> EvalResult:
    """Minimise or maximise a term. A world where it is undefined widens the answer."""
    sign = 1 if leaf.kind == "lowest" else -1
    term = leaf.term if sign > 0 else apply("neg", leaf.term)
    space = WorldSpace(leaf.parts, evaluator, leaf.over)
    provided = space.feasibility.beside(leaf.provided)

    def evaluate(there: Evaluator) -> list[Number]:
        return together(there.number, (term, provided)) + space.feasibility.margins(there)

    def gather(numbers: Sequence[Number]) -> BoxEvaluation:
        value, applies, *margins = numbers
        return BoxEvaluation(value, value, applies, feasibility.slacks(margins))

    objective = Objective(Evaluations(space, evaluate, gather), lambda evaluation: evaluation, term)
    bottom = min(sign * end for end in natural_range(leaf.term))
    best, floor, doubt = search.least(objective, space.roots, _budget(space), bottom)
    if best is None:
        return _nowhere(leaf, space, doubt)
    number, applies = together(space.attainable(best).number, (term, provided))
    if verdict(applies) != "pass" or math.isnan(number.value):
        return _with_notes(
            UNDEFINED, leaf, space, [], "was not reached by any one filling of the missing cells"
        )
    low, why = min(floor, float(number.bounds.low)), None
    if number.enclosure is None and low >= number.value - search.slack(number):
        number = Number(number.value, max(number.error, number.value - low) if best.sides else number.error)
    else:
        number = number.between(low, number.bounds.high)
        ends = sorted(sign * float(end) for end in number.bounds)
        if not doubt:
            why = f"is only known to lie from {figure(ends[0], ends[1:])} to {figure(ends[1], ends[:1])}"
    return _with_witness(
        _with_notes(number if sign > 0 else -number, leaf, space, [doubt], why), leaf, space, best
    )


def _cardinality(leaf: WorldQuantifier, evaluator: Evaluator) -> EvalResult:
    """Count the values of a variable with which a claim is possible."""
    assert leaf.variable is not None
    counted = leaf.variable.term
    prover = Prover(apply("not", leaf.term), evaluator, TRUE, counted)
    space = prover.space
    together(prover.values, space.roots)
    by_value: dict[float, list[Box]] = {}
    varies = prover.values(space.roots[0]).subject.enclosure is not None
    for root in space.roots:
        by_value.setdefault(0.0 if varies else float(prover.values(root).subject), []).append(root)
    proofs = [prover.prove(boxes, search.PROOF) for boxes in by_value.values()]
    sure: float = sum(proof.verdict == "fail" for proof in proofs)
    maybe: float = sum(proof.verdict != "pass" for proof in proofs)
    if varies and maybe:
        (name,) = unknowns([counted], space.spec)
        witnesses = [proofs[0].world, prover.worst(proofs[0])] if sure else []
        if _has_width(prover, space.intervals.index(name), witnesses):
            sure = math.inf
        maybe = math.inf
    shown = [next((each.world for each in proofs if each.verdict == "inconclusive"), proofs[0].world)]
    if sure == maybe:
        return _with_notes(Number.exact(sure), leaf, space, shown)
    why = f"is only known to lie from {figure(sure)} to {figure(maybe)}"
    return _with_notes(Number.exact(sure).between(sure, maybe), leaf, space, shown, why)


def _has_width(prover: Prover, index: int, witnesses: Sequence[Box | None]) -> bool:
    """Test whether the claim fails on an interval beside a witness, with its subject strictly monotone."""
    low, high = prover.space.roots[0].sides[index]
    for point in filter(None, witnesses):
        at = point.sides[index][0]
        for share in _NEIGHBOURHOODS:
            step = share * (high - low)
            for part in ((max(at - step, low), at), (at, min(at + step, high))):
                evaluator = prover.space.attainable(point.narrowed({index: part}))
                gradient = prover.values(point.narrowed({index: part})).subject.gradient
                moves = gradient is not None and bool(((gradient.low > 0) | (gradient.high < 0)).any())
                counts = verdict(evaluator.number(prover.provided)) == "pass"
                if moves and counts and verdict(evaluator.number(prover.claim)) == "fail":
                    return True
    return False
