"""Bind `draws`: a simulated sample from a table, a law or a network."""

from collections.abc import Mapping
from dataclasses import replace

from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault, suggestion
from safetyspec.core.model import Distribution
from safetyspec.core.terms import Term, Unknown, Variable, leaves
from safetyspec.models.draws import DrawnDistribution
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context, DistributionSchema, declared_range
from safetyspec.spec.bind.kinds.network import schema_of_nodes
from safetyspec.spec.claims import Compound
from safetyspec.syntax.tree import Expression

_LARGEST_SEED = 2**53


def derived(base: DistributionSchema, declared: draft.Distribution, context: Context) -> DistributionSchema:
    assert declared.draws is not None
    span = declared.draws.span
    if declared.confidence is None:
        hint = "add confidence: 99%, since another seed gives other rows"
        raise Fault("missing-key", "draws need a confidence", span, hint)
    if base.nodes is not None and isinstance(declared.body, draft.NetworkFile) and not declared.do:
        base = schema_of_nodes(base.nodes(), context)

    variables = dict(base.variables)
    for domain in (each for each in declared.variables or () if each.between):
        variables[domain.name] = _bounded(domain, variables, context)

    def complete() -> Distribution:
        assert base.complete is not None and declared.draws is not None
        count = _whole(declared.draws, "draws", 1, limits.DRAWS, context)
        seed = _whole(declared.seed, "seed", 0, _LARGEST_SEED, context) if declared.seed else 0
        model = base.complete()
        for leaf in leaves(*model.parameters(frozenset(base.variables))):
            if problem := _varies(leaf, context):
                hint = "list the values to try under possibilities, as in {possible: [0.1, 0.2]}"
                raise Fault("bad-draws", f"draws cannot cover {problem}", span, hint)
        note = f"{declared.name} is simulated: {count:,} draws, with the seed {seed}"
        return DrawnDistribution(model, variables, count, seed, (note,))

    return DistributionSchema(variables, complete, sample=True)


def _bounded(domain: draft.Domain, variables: Mapping[str, Variable], context: Context) -> Variable:
    """Give a number the range that is declared for it, which a confidence bound on its mean needs."""
    numbers = [name for name, variable in variables.items() if variable.outcomes is None]
    if domain.name not in numbers:
        message = f'the model has no number "{domain.name}" that needs a range'
        raise Fault("unknown-node", message, domain.span, suggestion(domain.name, numbers, "numbers"))
    return replace(variables[domain.name], between=declared_range(domain, context.constant))


def _varies(leaf: Term, context: Context) -> str | None:
    """Name a parameter whose uncertainty one sample for each world would leave out."""
    if isinstance(leaf, Compound):
        return f"{leaf.text}, which is a statistic"
    if isinstance(leaf, Unknown) and context.is_interval(leaf.name):
        return f"{leaf.name}, which ranges over an interval"
    return None


def _whole(written: Expression, key: str, least: int, most: int, context: Context) -> int:
    number = context.constant(written)
    if not least <= number <= most or number % 1:
        raise Fault("bad-value", f'"{key}" is a whole number from {least} to {most:,}', written.span)
    return int(number)
