"""Quantile binning for the `bins = n` of a divergence."""

from collections import Counter
from itertools import pairwise

import numpy as np

from safetyspec.core.figures import figure
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View
from safetyspec.core.terms import Constant, Term, Variable, all_of, apply
from safetyspec.statistics.registry import Option, Side, Sides

MOST_BINS = 1000
BINS = Option("bins", int, (2, MOST_BINS))  # in a single bin, no two distributions differ

Edges = Counter[Constant]  # how many quantiles fall on each value


def binned(sides: Sides, count: int) -> Sides:
    """Cut both sides at the quantiles of the second."""
    reference = sides[1]
    edges = _edges(reference.view, reference.variables[0].term, count)
    names = _names(edges)

    def cut(side: Side) -> Side:
        variable = side.variables[0]
        return side._replace(
            variables=(Variable(variable.name, _position(variable.term, edges), spelt=names),)
        )

    return cut(sides[0]), cut(sides[1])


def _edges(view: View, x: Term, count: int) -> Edges:
    """Find the quantiles of x, and if ties leave under half of the bins filled, those of its other values.

    If x is 92% zero, all nine deciles are 0 and two bins are filled. Eight more edges then cut the other
    8% into ninths.
    """
    edges = _quantiles(view, x, count)
    ties: list[Constant] = []
    enough = count / 2
    while len(_tied(edges)) > len(ties):
        ties = _tied(edges)
        windows = (_window(tie, edges) for tie in ties)
        untied = all_of(apply("or", apply("<", x, low), apply(">", x, high)) for low, high in windows)
        joint = view.joint(_position(x, edges), untied)
        if joint.p.enclosure and not np.all(joint.p.bounds.low > 0):
            raise Undefined("the edges of the bins depend on an unknown")
        cells = joint.keys[joint.p.value > 0]
        filled = len(np.unique(cells[:, 0]))
        if filled >= enough or not cells[:, 1].any():
            break
        edges += _quantiles(view.given(untied), x, count - filled + 1)
        enough = count  # these quantiles may tie in their turn
    return edges


def _quantiles(view: View, x: Term, pieces: int) -> Edges:
    quantiles = view.quantiles(x, [nth / pieces for nth in range(1, pieces)])
    if any(edge.enclosure and not np.isclose(*edge.bounds, rtol=1e-12, atol=0) for edge in quantiles):
        raise Undefined("the edges of the bins depend on an unknown")
    return Counter(Constant(float(edge.value), float(edge.error)) for edge in quantiles)


def _tied(edges: Edges) -> list[Constant]:
    return [edge for edge, times in edges.items() if times > 1]


def _position(x: Term, edges: Edges) -> Term:
    """Number the bin of x. A value on which several quantiles fall has a bin of its own."""
    windows = {tie: _window(tie, edges) for tie in _tied(edges)}
    starts = (windows[edge][0] if edge in windows else edge for edge in _ascending(edges))
    return apply("+", apply("bins", x, *starts), *(apply(">", x, high) for _, high in windows.values()))


def _ascending(edges: Edges) -> list[Constant]:
    return sorted(edges, key=lambda edge: edge.value)


def _window(tie: Constant, edges: Edges) -> tuple[Constant, Constant]:
    """Return the ends of a tied value's bin: what a 32-bit float may round it to, short of any other edge."""
    single = np.float32(tie.value)
    if not np.isfinite(single) or (tie.value % 1 == 0 and float(single) == tie.value):
        return tie, tie
    gaps = (abs(edge.value - tie.value) / 4 for edge in edges if edge.value != tie.value)
    radius = min((float(np.spacing(abs(single))), *gaps))
    return Constant(tie.value - radius, tie.error), Constant(tie.value + radius, tie.error)


def _names(edges: Edges) -> tuple[str, ...]:
    """Name each bin, in the order of `_position`."""
    cuts: list[tuple[str, bool]] = []  # an edge, and whether it belongs to the bin above
    for edge in _ascending(edges):
        text = figure(edge.value, digits=7)
        cuts += [(text, True), (text, False)] if edges[edge] > 1 else [(text, True)]
    names = [f"below {cuts[0][0]}"]
    for (low, has_low), (high, lacks_high) in pairwise(cuts):
        names.append(f"{'' if has_low else 'above '}{low} to below {high}" if lacks_high else low)
    last, has_last = cuts[-1]
    return (*names, f"{last} or more" if has_last else f"above {last}")
