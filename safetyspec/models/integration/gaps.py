"""The projection step of a cylindrical decomposition.

A gap is a term at whose zeros something jumps or bends, such as left − right of a comparison. The last
variable is cut at the zeros of the gaps that read it. Those zeros appear, meet each other or leave the
support at the zeros of new gaps in the earlier variables, and so on outwards (Collins 1975). No region is
missed, however thin, so a problem in which no piece meets the events has probability 0 exactly.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.number import Number
from safetyspec.core.terms import (
    FALSE,
    RELATIONS,
    TRUE,
    Apply,
    Column,
    Constant,
    Term,
    apply,
    columns,
    evaluate,
    minus,
)
from safetyspec.models.integration.problem import over
from safetyspec.models.law.algebra import (
    LOGARITHMS,
    Unsolvable,
    assigned,
    at_centre,
    moving,
    parts,
    replaced,
    whole,
)
from safetyspec.models.law.base import Landmarks
from safetyspec.models.law.roots import signs
from safetyspec.models.law.solve import Domain, Solver

_MOST_GAPS = 256


def gaps_in(terms: Iterable[Term]) -> Iterator[Term]:
    """Yield the gaps of the comparisons and kinks in the terms."""
    for part in dict.fromkeys(part for term in terms for part in parts(term)):
        first, *others = part.arguments
        if part.operator in (*RELATIONS, "bins"):
            yield from (minus(first, other) for other in others)
        elif part.operator in ("min", "max"):
            yield from (minus(a, b) for a, b in combinations(part.arguments, 2))
        elif part.operator == "abs":
            yield first


def _branches(part: Apply) -> Sequence[Term]:
    """List what a piecewise operation can equal, which is nothing if it is smooth."""
    match part.operator:
        case "abs":
            return [*part.arguments, apply("neg", *part.arguments)]
        case "min" | "max":
            return part.arguments
        case "if":
            return part.arguments[1:]
        case "bins":
            return [Constant.of(nth) for nth in range(len(part.arguments))]
        case "lookup":
            return [Constant.of(entry) for entry in dict.fromkeys(part.table)]
    return [FALSE, TRUE] if part.operator in (*RELATIONS, "not", "and", "or") else []


def _singular(part: Apply) -> Sequence[Term]:
    """List the operands at whose zeros an operation has a pole, or its domain ends."""
    if part.operator == "/":
        return part.arguments[1:]
    is_root = part.operator == "^" and (whole(part.arguments[1]) or 0) <= 0
    return part.arguments[:1] if is_root or part.operator in ("sqrt", *LOGARITHMS) else []


@dataclass
class Gaps:
    """The gaps in the variables that are not yet eliminated."""

    domains: Mapping[str, Domain]
    written: list[Term]  # the problem's own events already cut at these
    derived: list[Term] = field(default_factory=list)
    steep: list[Term] = field(default_factory=list)  # smooth, so that one which cannot be solved is dropped

    def eliminate(self, name: str, landmarks: Landmarks) -> list[Term]:
        """Project the gaps that read a variable onto the earlier ones, and return where to cut it."""
        written = self._taken(self.written, name, [])
        derived = self._taken(self.derived, name, written)
        steep = self._taken(self.steep, name, written + derived)
        zeros = {gap: self._zeros(gap, name, self.derived) for gap in written + derived}
        cuts = [zero for gap in derived for zero in zeros[gap]]
        ends = [end for end in (landmarks.low, landmarks.high, *landmarks.kinks) if not _is_infinite(end)]

        def at(gap: Term, places: Iterable[Term]) -> list[Term]:
            return [_without_roots(assigned(gap, {Column(name): place})) for place in places]

        if self.domains[name].continuous:
            for pair in combinations(zeros, 2):
                simple, other = sorted(pair, key=lambda gap: sum(zero.size for zero in zeros[gap]))
                self.derived += at(other, zeros[simple])
        elif any(self.domains[other].continuous for other in columns(*zeros)):
            _, low, high = self.domains[name]
            if not high - low < _MOST_GAPS:
                raise Unsolvable([name], f"{name} has too many values to compare with a continuous variable")
            ends = [Constant.of(k) for k in np.arange(np.ceil(low), high + 1)]  # the sum jumps at each
        for gap in zeros:
            self.derived += at(gap, ends)
            self.steep += at(gap, landmarks.centres)
        for gap in map(at_centre, steep):
            with suppress(Unsolvable):
                cuts += self._zeros(gap, name, [])
                self.steep += at(gap, [*ends, *landmarks.centres])
        return cuts

    def _taken(self, gaps: list[Term], name: str, known: Sequence[Term]) -> list[Term]:
        """Remove the gaps that read a variable, and return their new smooth branches that can be 0."""
        waiting, gaps[:] = gaps[:], []
        seen, found = set[Term](), list[Term]()
        shapes = set(map(_shape, known))
        while waiting:
            if (gap := waiting.pop()) in seen or not columns(gap):
                continue
            seen.add(gap)
            if name not in columns(gap):
                gaps.append(gap)
                continue
            reading = [part for part in parts(gap) if name in columns(part)]
            if fork := next(filter(_branches, reading), None):
                waiting += [*gaps_in([fork]), *(replaced(gap, fork, branch) for branch in _branches(fork))]
                continue
            waiting += [operand for part in reading for operand in _singular(part)]
            low, high = over(gap, self.domains).bounds
            if not (low > 0 or high < 0) and (shape := _shape(gap)) not in shapes:
                shapes.add(shape)
                found.append(gap)
            if len(found) > _MOST_GAPS or len(seen) > 16 * _MOST_GAPS:
                raise Unsolvable([name], f"this has more than {_MOST_GAPS} boundaries in {name}")
        return found

    def _zeros(self, gap: Term, name: str, conditions: list[Term]) -> list[Term]:
        """Solve a smooth gap for a variable, and add the gaps at which zeros appear to `conditions`."""
        solver = Solver({name: self.domains[name]}, forks=True)
        try:
            truth = solver.split(apply(">", gap, 0))
        except Unsolvable:
            if (
                columns(gap) != {name}
                or moving(gap)
                or not (found := signs(_real(gap), *self.domains[name][1:]))
            ):
                raise
            return [*found[0]]
        zeros = list(dict.fromkeys(event.edge for event in solver.events if not _is_infinite(event.edge)))
        conditions += gaps_in([truth, *zeros])
        return zeros


def _without_roots(term: Term) -> Term:
    """Cancel each power of a root, as in (±√u)², which leaves a gap at least the zeros that it had."""
    if not isinstance(term, Apply):
        return term
    arguments = [_without_roots(argument) for argument in term.arguments]
    if term.operator == "^" and (times := whole(arguments[1])):
        base, sign = arguments[0], 1
        if isinstance(base, Apply) and base.operator == "neg":
            base, sign = base.arguments[0], (-1) ** times
        if (
            isinstance(base, Apply)
            and base.operator == "^"
            and whole(apply("*", base.arguments[1], times)) == 1
        ):
            return apply("*", sign, base.arguments[0])
    return apply(term.operator, *arguments, table=term.table)


def _real(term: Term) -> Term:
    """Take each root and logarithm of a magnitude, so that root finding meets no undefined stretch."""
    if not isinstance(term, Apply):
        return term
    first, *others = map(_real, term.arguments)
    is_partial = term.operator in ("sqrt", *LOGARITHMS) or (term.operator == "^" and whole(others[0]) is None)
    return apply(term.operator, apply("abs", first) if is_partial else first, *others, table=term.table)


def _is_infinite(term: Term) -> bool:
    return isinstance(term, Constant) and not np.isfinite(term.value)


def _shape(gap: Term) -> object:
    """Identify a smooth gap up to a constant factor, by its values at a few arbitrary points."""
    names = sorted(columns(gap))
    random = np.random.default_rng(0)
    probes: dict[Term, Array] = {Column(name): random.uniform(0.1, 0.9, 6) for name in names}
    values = evaluate(gap, lambda leaf: Number.exact(probes[leaf]))
    if moving(gap) or not np.all(values.error < 1e-14 * np.ptp(values.value)):
        return gap
    return *names, *(f"{ratio:.12e}" for ratio in values.value / values.value[0])
