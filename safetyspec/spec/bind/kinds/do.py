"""Bind `do`: a network with some nodes replaced, which cuts their old arrows."""

from dataclasses import replace

from safetyspec.core.diagnostics import Fault, suggestion
from safetyspec.core.terms import Variable
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context, DistributionSchema
from safetyspec.spec.bind.kinds.axes import position
from safetyspec.spec.bind.kinds.network import schema_of_nodes
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.tree import Expression, Name, Numeral


def derived(base: DistributionSchema, declared: draft.Distribution, context: Context) -> DistributionSchema:
    assert base.nodes is not None
    nodes = {node.name: node for node in base.nodes()}
    for new in declared.do:
        if new.name not in nodes:
            hint = suggestion(new.name, list(nodes), "nodes")
            raise Fault("unknown-node", f'the network has no node "{new.name}"', new.span, hint)
        variable = base.variables[new.name]
        if isinstance(new, draft.Setting):
            nodes[new.name] = _set(new, nodes[new.name], variable, context)
        else:
            nodes[new.name] = _redefined(new, variable)
    return schema_of_nodes(list(nodes.values()), context)


def _outcomes(variable: Variable, new: draft.Declared) -> tuple[Scalar, ...]:
    assert variable.outcomes is not None
    return tuple(Scalar(name, new.span) for name in variable.outcomes.names)


def _set(
    new: draft.Setting, old: draft.NetworkNode, variable: Variable, context: Context
) -> draft.NetworkNode:
    """Fix a node. It keeps its list of outcomes, or its lack of one, so that its children still fit."""
    if variable.outcomes is None:
        if new.number is None:
            message = f'{new.name} is a number, which "{new.outcome.text}" is not'
            raise Fault("not-a-number", message, new.outcome.span)
        return draft.NetworkNode(new.name, new.span, new.number, is_number=True)
    outcomes = _outcomes(variable, new)
    if variable.outcomes.find(new.outcome.text) is None and new.number is not None:
        is_computed = isinstance(old.body, Expression) and old.outcomes is None and variable.event is None
        if is_computed and variable.number is not None:  # its outcomes were only what its formula came to
            return draft.NetworkNode(new.name, new.span, new.number)
        if isinstance(new.number, Name) and context.is_declared(new.number.parts[0]):
            return draft.NetworkNode(new.name, new.span, new.number, (), outcomes, variable.ordered)
    chosen = outcomes[position(new.outcome, new.name, variable.outcomes)]
    certain = draft.Table("pmf", (draft.Cell((chosen,), Numeral(new.span, "1", 1.0)),), new.span)
    return draft.NetworkNode(new.name, new.span, certain, (), outcomes, variable.ordered)


def _redefined(new: draft.NetworkNode, variable: Variable) -> draft.NetworkNode:
    """Let a new pmf keep the old outcomes, if it names no others."""
    if new.outcomes or variable.outcomes is None or not isinstance(new.body, draft.Table):
        return new
    keys = [cell.keys[-1].text for cell in new.body.cells or () if len(cell.keys) > len(new.parents)]
    if None in map(variable.outcomes.find, keys):
        return new
    return replace(new, outcomes=_outcomes(variable, new), ordered=variable.ordered)
