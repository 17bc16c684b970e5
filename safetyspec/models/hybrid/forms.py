"""Prove rows such as a softmax valid from their syntax, where interval bounds would take minutes."""

from collections.abc import Sequence

import numpy as np

from safetyspec.core.terms import Apply, Column, Constant, Term
from safetyspec.models.hybrid.nodes import Node, PmfNode
from safetyspec.models.identities import is_never_negative
from safetyspec.models.law.algebra import whole


def is_valid_by_form(node: Node, formulas: Sequence[Term]) -> bool:
    """Test whether every row is a pmf by its form. `formulas` are the cells, bounded over a box."""
    return isinstance(node, PmfNode) and node.is_valid_where_defined and all(map(is_defined, formulas))


def is_defined(term: Term) -> bool:
    """Test whether the term is defined for all values of its columns."""
    match term:
        case Constant():
            return bool(np.isfinite(term.number.bounds).all())
        case Apply("/", (top, bottom)):
            return is_defined(top) and is_defined(bottom) and _is_positive(bottom)
        case Apply("^", (base, exponent)):
            return is_defined(base) and (whole(exponent) or 0) > 0
        case Apply("+" | "*" | "neg" | "exp" | "abs" | "min" | "max", parts):
            return all(map(is_defined, parts))
    return isinstance(term, Column)


def _is_positive(term: Term) -> bool:
    match term:
        case Constant():
            return bool(term.number.bounds.low > 0)
        case Apply("*", parts):
            return all(map(_is_positive, parts))
        case Apply("+", parts):
            return any(map(_is_positive, parts)) and all(map(is_never_negative, parts))
    return isinstance(term, Apply) and term.operator == "exp"
