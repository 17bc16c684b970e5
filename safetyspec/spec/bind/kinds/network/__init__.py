"""Bind `network`, written node by node."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from safetyspec.core.diagnostics import AlreadyReported, Fault, located, suggestion
from safetyspec.core.graph import Cycle, Graph
from safetyspec.core.model import Distribution
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.terms import Column, Variable, leaves
from safetyspec.models.hybrid.network import NetworkDistribution
from safetyspec.models.hybrid.nodes import Node, PmfNode
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context, DistributionSchema
from safetyspec.spec.bind.kinds.axes import listed_outcomes, written_outcomes
from safetyspec.spec.bind.kinds.law_call import outcome_count, read_law
from safetyspec.spec.bind.kinds.network.equals import bind_equals, mentioned
from safetyspec.spec.bind.kinds.network.laws import bind_law_node, read_by_law
from safetyspec.spec.bind.kinds.network.rows import bind_table, read_by_cells
from safetyspec.spec.bind.kinds.network.unknown_rows import known_cells
from safetyspec.spec.bind.kinds.network.validity import demand_valid
from safetyspec.syntax.tree import Expression


def schema(declared: draft.Distribution, context: Context) -> DistributionSchema:
    assert isinstance(declared.body, draft.Network)
    return schema_of_nodes(declared.body.nodes, context)


def schema_of_nodes(written: Sequence[draft.NetworkNode], context: Context) -> DistributionSchema:
    nodes = {node.name: node for node in written}
    parents: dict[str, tuple[str, ...]] = {}
    variables: dict[str, Variable] = {}
    fixed: dict[str, Node] = {}

    def declare(node: draft.NetworkNode) -> None:
        if isinstance(node.body, Expression):
            parents[node.name] = mentioned(node.body, nodes)
        else:
            read = (*read_by_law(node, nodes, context), *read_by_cells(node, nodes, context))
            parents[node.name] = tuple(dict.fromkeys((*_parents(node, nodes), *read)))
            variables[node.name] = _variable(node, context)

    def fix(node: draft.NetworkNode) -> None:
        if not all(parent in variables for parent in parents[node.name]):
            raise AlreadyReported
        variables[node.name], fixed[node.name] = bind_equals(node, variables, context)
        read = (leaf.name for leaf in leaves(*fixed[node.name].terms) if isinstance(leaf, Column))
        parents[node.name] = tuple(dict.fromkeys((*parents[node.name], *read)))

    _each(declare, written, context)
    graph = _graph(parents, written)
    if equations := [nodes[name] for name in graph.order if name not in variables]:
        _each(fix, equations, context)
        graph = _graph(parents, written)
    in_order = {name: variables[name] for name in nodes}
    complete = partial(_complete, nodes, in_order, fixed, graph, context)
    return DistributionSchema(in_order, complete, graph=graph, nodes=lambda: written)


def _each(
    step: Callable[[draft.NetworkNode], None], nodes: Sequence[draft.NetworkNode], context: Context
) -> None:
    """Report the faults of all nodes before giving up."""
    done = 0
    for node in nodes:
        with context.log.attempt(node.span):
            step(node)
            done += 1
    if done < len(nodes):
        raise AlreadyReported


def _graph(parents: Mapping[str, tuple[str, ...]], written: Sequence[draft.NetworkNode]) -> Graph:
    try:
        return Graph(dict(parents))
    except Cycle as cycle:
        with located(next(node.span for node in written if node.name in cycle.nodes)):
            raise


def _parents(node: draft.NetworkNode, nodes: Mapping[str, draft.NetworkNode]) -> tuple[str, ...]:
    for parent in node.parents:
        if parent.text not in nodes:
            hint = suggestion(parent.text, [name for name in nodes if name != node.name], "nodes")
            raise Fault("unknown-node", f'the network has no node "{parent.text}"', parent.span, hint)
    return tuple(parent.text for parent in node.parents)


def _variable(node: draft.NetworkNode, context: Context) -> Variable:
    declared = node.outcomes and listed_outcomes(node.outcomes)
    if isinstance(node.body, draft.Table):
        outcomes = declared or written_outcomes(known_cells(node, context), -1)
        return Variable(node.name, Column(node.name), outcomes.completed(), ordered=node.ordered)
    assert isinstance(node.body, draft.Law)
    laws = [read_law(cell.value) for cell in node.body.cells]
    for law in laws:
        if law.family.continuous != laws[0].family.continuous:
            message = f"{node.name} mixes {laws[0].name} and {law.name}, of which only one is continuous"
            raise Fault("mixed-laws", message, law.span, "use continuous laws in every row, or discrete ones")
    counts = [outcome_count(law, context) for law in laws]
    own = None if None in counts else Outcomes(map(str, range(max(filter(None, counts))))).completed()
    if node.ordered or (declared and not (own and sorted(declared.keys) == sorted(own.keys))):
        raise Fault("bad-outcomes", "a law says itself what it can be", node.span, 'leave "outcomes" out')
    return Variable(node.name, Column(node.name), own, continuous=laws[0].family.continuous)


def _complete(
    written: Mapping[str, draft.NetworkNode],
    variables: Mapping[str, Variable],
    fixed: Mapping[str, Node],
    graph: Graph,
    context: Context,
) -> Distribution:
    nodes = dict(fixed)

    def bind(node: draft.NetworkNode) -> None:
        nodes[node.name] = _node(node, written, variables, context)

    _each(bind, [node for name, node in written.items() if name not in fixed], context)
    network = NetworkDistribution(graph, nodes)
    if not context.log.failed:
        _each(lambda node: demand_valid(node.name, nodes, network, context), list(written.values()), context)
    return network


def _node(
    node: draft.NetworkNode,
    written: Mapping[str, draft.NetworkNode],
    variables: Mapping[str, Variable],
    context: Context,
) -> Node:
    if isinstance(node.body, draft.Law):
        return bind_law_node(node, variables, context)
    own, parents = variables[node.name], [variables[parent.text] for parent in node.parents]
    assert isinstance(node.body, draft.Table)
    numbers = {name: variables[name] for name in read_by_cells(node, variables, context)}
    nested = [parent for parent in parents if parent.outcomes is not None]
    if (cells := known_cells(node, context)) and max(len(cell.keys) for cell in cells) <= len(nested):
        # A listed parent heads no rows if the cells read it instead, or if it is a count.
        counts = [parent.name for parent in nested if isinstance(written[parent.name].body, draft.Law)]
        unnested = [parent.name for parent in nested if parent.name in numbers] or counts
        nested = [parent for parent in nested if parent.name not in unnested]
    numbers |= {parent.name: parent for parent in parents if parent not in nested}
    terms = bind_table(node, own, nested, numbers, context)
    return PmfNode(node.span, len(own.outcomes or ()), tuple(parent.name for parent in nested), terms)
