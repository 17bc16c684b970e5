"""Bind `constraints`: claims about unknowns, which rule out the worlds that break them."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from safetyspec.core.diagnostics import AlreadyReported, Fault
from safetyspec.core.terms import Apply, Constant, Term, Unknown, apply, conjuncts, leaves
from safetyspec.spec.bound import Continuum, WorldConstraint
from safetyspec.spec.claims import Awaited, Compound
from safetyspec.syntax.tree import Expression

if TYPE_CHECKING:
    from safetyspec.spec.bind.binder import Binder


def bind(binder: "Binder") -> tuple[WorldConstraint, ...]:
    """Bind each constraint once, and return those that have no fault."""
    found: list[WorldConstraint] = []
    for index, written in enumerate(binder.draft.constraints):
        with suppress(AlreadyReported):
            build = partial(_conjuncts, written, binder)
            found += binder.once(("constraint", index), "a constraint", written.span, build)
    return tuple(found)


def _conjuncts(written: Expression, binder: "Binder") -> list[WorldConstraint]:
    found = []
    for claim in conjuncts(binder.scope.event(written)):
        if statistic := next((leaf for leaf in leaves(claim) if isinstance(leaf, Compound)), None):
            message = f"a constraint is about unknowns and values alone, and this reads {statistic.text}"
            raise Fault("bad-constraint", message, hint='a claim to be checked goes under "requirements"')
        if any(isinstance(leaf, Awaited) for leaf in leaves(claim)):
            raise Fault("awaited-number", "this constraint waits for a values file, so it is not examined")
        if isinstance(claim, Constant):
            raise Fault("no-world", "this constraint is false, which leaves no world")
        names = frozenset(leaf.name for leaf in leaves(claim) if isinstance(leaf, Unknown))
        found += [WorldConstraint(each, names, written.span) for each in _inequalities(claim)]
    return found


def _inequalities(claim: Term) -> list[Term]:
    """Split an equality in two, so that each half has a smooth margin."""
    if isinstance(claim, Apply) and claim.operator == "=":
        return [apply(relation, *claim.arguments) for relation in ("<=", ">=")]
    return [claim]


def clamped(cell: Term, binder: "Binder") -> Term:
    """Keep a probability from going negative in the worlds that the constraints rule out.

    Bounds over a box run through those worlds, and hold only if the table is still a pmf there.
    """
    if isinstance(cell, Constant):
        return cell
    names = {name for each in bind(binder) for name in each.unknowns}
    if not any(isinstance(binder.unknowns[name], Continuum) for name in names):
        return cell
    constrained = set(map(Unknown, names))
    reads = (isinstance(leaf, Compound) or leaf in constrained for leaf in leaves(cell))
    return apply("max", cell, 0) if any(reads) else cell
