"""Bind `network: file.bif`: a published network, whose numbers are the same in every world."""

from collections.abc import Mapping
from functools import partial
from itertools import product
from pathlib import Path

from safetyspec.core.diagnostics import Fault, Span, located
from safetyspec.core.files import read_decompressed
from safetyspec.core.graph import Graph
from safetyspec.core.model import Distribution, Model, Resolve
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.records import record
from safetyspec.core.terms import Column, Variable
from safetyspec.models.network import formats
from safetyspec.models.network.discrete import DiscreteNetwork
from safetyspec.models.network.published import Node
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context, DistributionSchema
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.text import decode
from safetyspec.syntax.tree import Numeral

_MOST_BYTES = 2**27


@record
class _Published(Distribution):
    network: DiscreteNetwork

    def model(self, resolve: Resolve) -> Model:
        return self.network


def schema(declared: draft.Distribution, context: Context) -> DistributionSchema:
    assert isinstance(declared.body, draft.NetworkFile)
    file = declared.body.file
    with located(file.span):
        graph, nodes, rounded = formats.parse(_text(file.path), file.text)
    context.record(file.path)
    if rounded:
        context.log.warn("rounded-rows", rounded, file.span)
    # Most nodes share their states with many others.
    outcomes = {states: Outcomes(states) for states in {tuple(node.states) for node in nodes.values()}}
    variables = {name: Variable(name, Column(name), outcomes[tuple(nodes[name].states)]) for name in nodes}
    network = DiscreteNetwork(graph, lambda name: nodes[name].table())
    written = partial(_written, graph, nodes, file.span)
    return DistributionSchema(variables, lambda: _Published(network), graph=graph, nodes=written)


def _written(graph: Graph, nodes: Mapping[str, Node], span: Span) -> list[draft.NetworkNode]:
    """Write the nodes out as a spec would, for `do` and `draws`."""
    states = {name: tuple(Scalar(state, span) for state in node.states) for name, node in nodes.items()}
    found = []
    for name, node in nodes.items():
        keys = product(*(states[each] for each in (*graph.parents[name], name)))
        numbers = (Numeral(span, repr(cell), cell) for cell in node.table().value.ravel().tolist())
        table = draft.Table("pmf", tuple(map(draft.Cell, keys, numbers)), span)
        parents = tuple(Scalar(parent, span) for parent in graph.parents[name])
        found.append(draft.NetworkNode(name, span, table, parents, states[name]))
    return found


def _text(path: Path) -> str:
    try:
        raw = read_decompressed(path, _MOST_BYTES + 1)
    except FileNotFoundError:
        raise Fault("missing-file", f'there is no file "{path}"') from None
    except (OSError, ValueError) as error:
        raise Fault("unreadable-file", f'cannot read "{path}": {getattr(error, "strerror", error)}') from None
    if len(raw) > _MOST_BYTES:
        raise Fault("too-large", f'"{path}" holds more than the limit of {_MOST_BYTES >> 20} MB of text')
    return decode(raw)
