"""Require that a node with formulas is a distribution for all that its parents can be, in every world."""

from collections.abc import Mapping

import numpy as np

from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, Term
from safetyspec.models.draws import Draws
from safetyspec.models.hybrid.network import HybridNetwork, NetworkDistribution
from safetyspec.models.hybrid.nodes import EqualsNode, Node, PmfNode
from safetyspec.spec.bind.interface import Context
from safetyspec.spec.claims import Measure, Place
from safetyspec.statistics.registry import Takes, unlisted


def _valid(view: View, node: Column, parameters: tuple[Term, ...]) -> Number:
    """The parameters are arguments only so that the binder sees what the claim waits for."""
    network = view.model.source if isinstance(view.model, Draws) else view.model
    assert isinstance(network, HybridNetwork)
    network.check(node.name)
    return Number.exact(1)


VALID = unlisted("valid", _valid, Takes.NUMBER, Takes.NUMBER, claim=True)


def demand_valid(
    name: str, nodes: Mapping[str, Node], network: NetworkDistribution, context: Context
) -> None:
    if isinstance(node := nodes[name], EqualsNode) or not node.needs_check:
        return
    if parameters := tuple(network.parameters(frozenset([name]))):
        claim = Measure(VALID, (Place(context.name),), (Column(name), parameters), name, node.span)
        if isinstance(node, PmfNode):
            code, subject = "bad-cell", "probabilities"
            hint = "write one cell as rest, and keep the others in range with min and max"
        else:
            code, subject, hint = "bad-argument", "law", "min and max can keep a number in range"
        context.require(
            claim, claim, code, f"the {subject} of {name} could not be shown to be valid", node.span, hint
        )
    else:
        with np.errstate(all="ignore"):
            network.model(lambda term: term).check(name)
