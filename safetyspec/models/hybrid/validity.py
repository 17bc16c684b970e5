"""Check that a node is a distribution for every value of the nodes that it reads.

Each check raises a `Fault` if it is not, and `Undefined` if a box of worlds is too wide to tell.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.joint import Undefined
from safetyspec.core.terms import Apply, Column, Constant, Term, apply, columns, conjuncts
from safetyspec.models.hybrid import mixture
from safetyspec.models.hybrid.cut import Cut, Question
from safetyspec.models.hybrid.forms import is_defined, is_valid_by_form
from safetyspec.models.hybrid.nodes import Demand, LawNode, PmfNode
from safetyspec.models.hybrid.tables import TOLERANCE
from safetyspec.models.hybrid.world import World
from safetyspec.models.identities import is_never_negative
from safetyspec.models.law.algebra import Unsolvable, moving
from safetyspec.models.law.own import OwnLaw

_HINT = "it must hold for all that they can be, however unlikely; min and max can keep a number in range"


def check(world: World, name: str) -> None:
    node = world.structure.nodes[name]
    if isinstance(node, LawNode):
        for row, call in enumerate(node.calls):
            if issubclass(call.family, OwnLaw):
                law = world.call(name, row).at(lambda term: term)
                assert isinstance(law, OwnLaw)
                law.check()
        _check_demands(world, name, node.demands)
    elif isinstance(node, PmfNode) and not is_valid_by_form(node, world.formulas(name)):
        try:
            _check_table(world, name)
        except Unsolvable:
            _check_demands(world, name, _of_cells(name, node))


def _check_table(box: World, name: str) -> None:
    """Tabulate a pmf at the quadrature points of its one law, which checks each row."""
    world = box.widest
    for proof in ("cut", "whole"):
        try:
            with suppress(Undefined):
                Cut(world, Question(discrete=[Column(name)], proof=proof)).table(name)
                return
        except Fault as fault:
            if isinstance(fault, Unsolvable) or not world.has_widened:
                raise
            break
    if world.has_widened or moving(*world.formulas(name)):
        raise Undefined(f"the probabilities of {name} could not be shown to be valid")


def _of_cells(name: str, node: PmfNode) -> Iterator[Demand]:
    for row, start in enumerate(range(0, len(node.terms), node.size)):
        cells = node.terms[start : start + node.size]
        for cell in cells:
            if columns(cell):
                claim = apply("<", cell, np.inf) if is_never_negative(cell) else apply(">=", cell, 0)
                yield Demand(row, claim, "bad-cell", f"the cells of {name} must be from 0 to 1", node.span)
        if row not in node.whole_rows:
            claim = apply("<=", apply("abs", apply("+", -1, *cells)), TOLERANCE)
            yield Demand(row, claim, "bad-sum", f"the cells of {name} must sum to 1", node.span)


def _check_demands(world: World, name: str, demands: Iterable[Demand]) -> None:
    """Show that the values which break each demand have no mass, so an end of a support does not count."""
    sizes = world.sizes(world.structure.nodes[name].parents)
    for demand in demands:
        states = np.unravel_index(demand.row, tuple(sizes.values()))
        row = [apply("=", Column(parent), int(state)) for parent, state in zip(sizes, states, strict=True)]
        message = f"{demand.message} for every value of {listing(sorted(columns(demand.claim)))}"
        for claim in conjuncts(world.resolved(demand.claim)):
            if _is_finite_by_form(claim):
                continue
            try:
                broken = mixture.has_mass(world, apply("not", claim), row)
            except (Undefined, Fault) as why:
                if moving(claim, *world.inputs_of(columns(claim))):
                    raise Undefined(f"it could not be shown that {message}") from why
                raise Fault(demand.code, f"it could not be shown that {message}", demand.span, _HINT) from why
            if broken.value:
                raise Fault(demand.code, message, demand.span, _HINT)
            if not broken.is_zero:
                raise Undefined(f"it could not be shown that {message}")


def _is_finite_by_form(claim: Term) -> bool:
    match claim:
        case Apply("<" | ">", (term, Constant(bound))) if np.isinf(bound):
            return is_defined(term)
    return False
