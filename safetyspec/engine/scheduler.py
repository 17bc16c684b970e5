"""Evaluate a whole spec in rounds, so that one scan of a file answers all the questions that wait for it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from safetyspec.analysis.dependencies import linked
from safetyspec.core.diagnostics import Fault, Log, Span
from safetyspec.core.model import Pending
from safetyspec.core.results import HarmSummary, Result
from safetyspec.core.terms import all_of, apply
from safetyspec.engine.check import evaluator_for, judge
from safetyspec.engine.context import EvalCache
from safetyspec.engine.worlds import feasibility, search, space
from safetyspec.engine.worlds.prover import Prover
from safetyspec.engine.writeup import harms
from safetyspec.spec.bind.interface import Progress, step
from safetyspec.spec.bound import (
    Constraint,
    Harm,
    Requirement,
    Spec,
    WorldConstraint,
    sources_read,
)

T = TypeVar("T")


def in_rounds(
    tasks: Sequence[tuple[Span, Callable[[], T]]], spec: Spec, log: Log, progress: Progress | None = None
) -> list[T]:
    """Run the tasks, retrying after a scan those that raise `Pending`. Log the faults, and return the rest.

    A task stops at its first `Pending`, so a plain loop in place of `together` costs a scan for each item.
    """
    done: dict[int, T] = {}
    waiting = list(range(len(tasks)))
    while waiting:
        trying, waiting = waiting, []
        with step(progress, "Checking", lambda: len(done) / len(tasks)):
            for index in trying:
                span, task = tasks[index]
                try:
                    with log.attempt(span):
                        done[index] = task()
                except Pending:
                    waiting.append(index)
        if waiting and not _fetch(spec, log):
            break
    return [done[index] for index in sorted(done)]


def _fetch(spec: Spec, log: Log) -> bool:
    fetched = 0
    for source in spec.sources.values():
        with log.attempt(source.span):
            if source.distribution is not None:
                source.distribution.fetch()
            fetched += 1
    return fetched == len(spec.sources)


def validate(spec: Spec, log: Log) -> None:
    """Prove that there is a world, and each distribution valid in every one, short of opening any file."""

    def checkable(constraint: Constraint) -> bool:
        return spec.unopened.isdisjoint(sources_read([constraint.claim], spec.sources))

    ties = [each.unknowns for each in spec.world_constraints]
    last_of = {frozenset(linked(each.unknowns, ties)): each for each in spec.world_constraints}
    searches = [(each.span, partial(_find_world, names, each, spec)) for names, each in last_of.items()]
    if len(in_rounds(searches, spec, log)) < len(searches):
        return
    tasks = [(each.span, partial(_prove, each, spec)) for each in spec.constraints if checkable(each)]
    in_rounds(tasks, spec, log)


def _find_world(names: frozenset[str], last: WorldConstraint, spec: Spec) -> None:
    """Show that some values of these linked unknowns meet their constraints, lest every claim pass."""
    met = all_of(each.claim for each in spec.world_constraints if each.unknowns <= names)
    prover = Prover(apply("not", met), evaluator_for(spec))
    broken = prover.prove(prover.space.roots, search.PROOF).verdict
    if broken == "pass":
        raise feasibility.no_world(last)
    if broken == "inconclusive":
        hint = "give them some room, or write one unknown as a value that the others determine"
        raise Fault("no-world", "no world was found that meets the constraints", last.span, hint)


def _prove(constraint: Constraint, spec: Spec) -> None:
    from safetyspec.models import identities

    prover = Prover(constraint.claim, evaluator_for(spec))
    anywhere = prover.space.world(prover.space.roots[0].centre)
    if prover.space.intervals and (claim := identities.folded(constraint.claim)) != constraint.claim:
        prover = Prover(claim, evaluator_for(spec))
    proof = prover.prove(prover.space.roots, search.PROOF)
    if proof.verdict == "pass":
        return
    point = prover.worst(proof) or prover.space.roots[0].centre
    # An unknown that has cancelled out of the claim is still needed to word it.
    worst = evaluator_for(spec).at({**anywhere, **prover.space.world(point)})
    message = constraint.worded(float(worst.number(constraint.value)))
    if worst.number(constraint.claim).value == 1:
        message = "this could not be shown valid in every world"
    elif world := space.worded(space.described(worst.world, spec), spec):
        message += f", when {world}"
    raise Fault(constraint.code, message, constraint.span, constraint.hint)


def evaluate(
    spec: Spec, requirements: Sequence[Requirement], log: Log, progress: Progress | None
) -> tuple[tuple[Result, ...], tuple[HarmSummary, ...]]:
    """Judge the requirements and summarise the harms, sharing scans among them all."""
    cache = EvalCache()
    tasks: list[tuple[Span, Callable[[], Sequence[Result | HarmSummary]]]] = [
        (each.declared.text.span, partial(judge, each, spec, cache)) for each in requirements
    ]
    for harm in spec.harms:
        if spec.sources[harm.source].distribution is not None:
            tasks.append((harm.declared.span, partial(_summarise, harm, spec, cache)))
    found = [item for items in in_rounds(tasks, spec, log, progress) for item in items]
    return (
        tuple(item for item in found if isinstance(item, Result)),
        tuple(item for item in found if isinstance(item, HarmSummary)),
    )


def _summarise(harm: Harm, spec: Spec, cache: EvalCache) -> list[HarmSummary]:
    return [harms.summary(harm, evaluator_for(spec, cache))]
