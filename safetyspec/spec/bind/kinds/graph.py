"""Bind `graph`: structure without numbers, so that the type of each node is unknown."""

from itertools import pairwise

from safetyspec.core.diagnostics import Span, located
from safetyspec.core.graph import Cycle, Graph
from safetyspec.core.terms import Column, Variable
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context, DistributionSchema


def schema(declared: draft.Distribution, context: Context) -> DistributionSchema:
    assert isinstance(declared.body, draft.Graph)
    body = declared.body
    arrows: dict[str, dict[str, Span]] = {node: {} for node in body.nodes}
    for chain, span in zip(body.chains, body.spans, strict=True):
        for tail, head in pairwise(chain):
            arrows[head].setdefault(tail, span)
    try:
        graph = Graph({node: tuple(parents) for node, parents in arrows.items()})
    except Cycle as cycle:
        closing = max(arrows[head][tail] for tail, head in pairwise([*cycle.nodes, cycle.nodes[0]]))
        with located(closing):
            raise
    variables = {node: Variable(node, Column(node), unread=True) for node in arrows}
    return DistributionSchema(variables, None, graph=graph)
