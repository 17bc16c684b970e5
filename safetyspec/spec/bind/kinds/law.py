"""Bind `law`: a network of one node."""

from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context, DistributionSchema
from safetyspec.spec.bind.kinds import network


def schema(declared: draft.Distribution, context: Context) -> DistributionSchema:
    assert isinstance(declared.body, draft.Law)
    (variable,) = declared.variables or (draft.Domain(declared.origin, declared.span),)
    whole = network.schema_of_nodes([draft.NetworkNode(variable.name, variable.span, declared.body)], context)
    return DistributionSchema(whole.variables, whole.complete)
