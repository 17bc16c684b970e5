"""Bind `equals`: a node that an expression of other nodes fixes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.terms import (
    RELATIONS,
    Apply,
    Column,
    Constant,
    Term,
    Variable,
    apply,
    evaluate,
    leaves,
    look_up,
    reads_only_columns,
)
from safetyspec.models.hybrid.nodes import EqualsNode, combinations, reader
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context
from safetyspec.spec.bind.kinds.axes import listed_outcomes
from safetyspec.syntax.tree import Expression, Name, walk

# Past these, a number's outcomes are not listed: it can be asked about, but cannot head the rows of a table.
_COMBINATIONS, _OUTCOMES = 2**16, 1000


def mentioned(expression: Expression, nodes: Mapping[str, object]) -> tuple[str, ...]:
    words = (".".join(part.parts) for part in walk(expression) if isinstance(part, Name))
    return tuple(dict.fromkeys(word for word in words if word in nodes))


def bind_equals(
    node: draft.NetworkNode, known: Mapping[str, Variable], context: Context
) -> tuple[Variable, EqualsNode]:
    assert isinstance(node.body, Expression)
    try:
        found = context.variable(node.body, {name: known[name] for name in mentioned(node.body, known)})
    except Fault:  # a bare outcome or a suggestion needs every node, which is too slow to offer each time
        found = context.variable(node.body, known)
    may_be_listed = found.outcomes is None and not found.dates and not node.is_number
    if may_be_listed and (values := _values(found.term, known)):
        position = _position(found.term, [value.value for value in values])
        found = Variable(node.name, position, Outcomes(map(_spelling, values)))
    if node.outcomes is not None:
        found = _as_declared(node, found, listed_outcomes(node.outcomes).completed())
    size = None if found.outcomes is None else len(found.outcomes)
    own = replace(found, name=node.name, term=Column(node.name))
    return own, EqualsNode(node.span, size, found.term)


def _values(term: Term, known: Mapping[str, Variable]) -> list[Constant] | None:
    """List all that a number can be, in ascending order, if that is a short list."""
    sizes: dict[str, int] = {}
    stand_ins: dict[Term, Term] = {}

    def listed(leaf: Term) -> int:
        return (
            len(known[leaf.name].outcomes or ()) if isinstance(leaf, Column) else isinstance(leaf, Constant)
        )

    def freed(part: Term) -> Term:
        """Put a free variable for each comparison of what has no list of outcomes."""
        if not isinstance(part, Apply):
            if isinstance(part, Column):
                sizes[part.name] = listed(part)
            return part
        if part.operator not in {*RELATIONS, "bins"} or all(map(listed, leaves(part))):
            return apply(part.operator, *map(freed, part.arguments), table=part.table)
        if part not in stand_ins:
            sizes[name := f"\0{len(stand_ins)}"] = len(part.arguments)
            stand_ins[part] = Column(name)
        return stand_ins[part]

    free = freed(term)
    if not reads_only_columns(free):
        return None
    if not 0 < math.prod(sizes.values()) <= _COMBINATIONS:
        return None
    every = evaluate(free, reader(combinations(sizes))).flush_to_zero().reshape(-1)
    every = every[np.argsort(every.value)]
    distinct = every[np.append(True, np.diff(every.value) > every.error[1:] + every.error[:-1])]
    if len(distinct) > _OUTCOMES or not np.isfinite(every.value).all():
        return None
    return [Constant.of(distinct[index]) for index in range(len(distinct))]


def _spelling(number: Constant) -> str:
    short = f"{number.value + 0.0:.15g}"
    return short if abs(float(short) - number.value) <= number.error else repr(number.value)


def _position(term: Term, ascending: Sequence[float]) -> Term:
    """Build the position of the value that the term is nearest to."""
    edges = [low / 2 + high / 2 for low, high in pairwise(ascending)]
    return apply("bins", term, *edges) if edges else apply("if", apply("=", term, term), 0, 0)


def _as_declared(node: draft.NetworkNode, found: Variable, declared: Outcomes) -> Variable:
    own = Variable(node.name, Column(node.name), declared, ordered=node.ordered)
    if found.outcomes is not None:
        codes = [declared.find(name) for name in found.outcomes.names]
        if strays := [f'"{name}"' for name in found.outcomes.names if declared.find(name) is None]:
            message = f"{node.name} can be {listing(strays, 'or')}, which its outcomes leave out"
            raise Fault("unknown-outcome", message, node.span)
        return replace(own, term=look_up(found.term, (code or 0 for code in codes)))
    if found.continuous or not isinstance(number := own.number, Apply):
        message = f"{node.name} is a number, which these outcomes cannot list"
        raise Fault("bad-outcomes", message, node.span, 'leave "outcomes" out, or cut it with bins')
    order = np.argsort(number.table)
    is_listed = apply("or", *(apply("=", found.term, value) for value in number.table))
    position = look_up(_position(found.term, sorted(number.table)), order)
    return replace(own, term=apply("if", is_listed, position, math.nan))
