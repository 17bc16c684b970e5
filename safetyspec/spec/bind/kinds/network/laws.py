"""Bind `law`: a node with a law for each combination of its discrete parents."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import product

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.terms import Column, Constant, Term, Variable, columns
from safetyspec.models.hybrid.nodes import Demand, LawNode
from safetyspec.models.law.algebra import assigned
from safetyspec.models.law.base import LawCall
from safetyspec.models.law.own import OwnLaw
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context
from safetyspec.spec.bind.kinds.law_call import Written, bind_law, conditions, nodes_in, read_law
from safetyspec.spec.bind.kinds.network.rows import only_law, rows_of

_MOST_ROWS = 256  # up to this, a discrete node that the arguments read heads rows too


def read_by_law(node: draft.NetworkNode, nodes: Mapping[str, object], context: Context) -> list[str]:
    """Name the nodes that a law's arguments read. The formula of one's own law may read its variable."""
    if not isinstance(node.body, draft.Law):
        return []
    laws = [read_law(cell.value) for cell in node.body.cells]
    found = ((law, name) for law in laws for name in nodes_in(law, nodes, context))
    return [name for law, name in found if name != node.name or law.family is not OwnLaw]


def bind_law_node(node: draft.NetworkNode, variables: Mapping[str, Variable], context: Context) -> LawNode:
    assert isinstance(node.body, draft.Law)

    def size(name: str) -> int:
        return len(variables[name].outcomes or ())

    read = read_by_law(node, variables, context)
    is_nested = any(cell.keys for cell in node.body.cells)
    for parent in node.parents:
        if not size(parent.text) and parent.text not in read:
            message = f"{parent.text} has no list of outcomes to head rows, and no argument reads it"
            hint = f"use it in an argument, or depend on a node such as high: {{equals: {parent.text} > 2}}"
            raise Fault("continuous-parent", message, parent.span, hint)
    nested = [each.text for each in node.parents if size(each.text) and (is_nested or each.text not in read)]
    laws = [
        read_law(only_law(row))
        for row in rows_of(node, [variables[name] for name in nested], node.body.cells)
    ]
    bound = [(law, bind_law(law, node.name, variables, context)) for law in laws]
    more = [name for name in dict.fromkeys(read) if size(name) and name not in nested]
    heads = [*nested, *more] if len(laws) * math.prod(map(size, more)) <= _MOST_ROWS else nested
    rows = list(product(*(range(size(name)) for name in heads)))
    calls, demands = list[LawCall](), list[Demand]()
    for row, states in enumerate(rows):
        law, call = bound[row * len(bound) // len(rows)]
        values = dict[Term, Term](zip(map(Column, heads), map(Constant.of, states), strict=True))
        calls.append(call.mapped(partial(assigned, values=values)))
        demands += _demands(row, law, calls[-1], context)
    return LawNode(node.span, size(node.name) or None, tuple(heads), calls, demands)


def _demands(row: int, law: Written, call: LawCall, context: Context) -> list[Demand]:
    """Require what depends on the world alone, and return what depends on other nodes too."""
    if law.family is OwnLaw and (read := sorted(columns(*call.arguments))):
        message = f"{law.name} can read only nodes with a short list of outcomes, not {listing(read)}"
        raise Fault(
            "continuous-parent", message, law.span, "use a named law, whose arguments can read any node"
        )
    found = []
    for claim, value, message, span in conditions(law, call):
        if columns(claim):
            found.append(Demand(row, claim, "bad-argument", message, span))
        else:
            context.require(claim, value, "bad-argument", f"{message}, not {{value}}", span)
    return found
