"""Claims about the arrows of a graph or network, and about whether a distribution obeys them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import mul

import numpy as np

from safetyspec.core import functions
from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.figures import assignments, figure
from safetyspec.core.graph import Graph, OpenPath
from safetyspec.core.interval import Array
from safetyspec.core.joint import Joint
from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.results import Json
from safetyspec.core.terms import Apply, Column, Constant, Term, Variable, all_of, columns, evaluate
from safetyspec.statistics.registry import Finding, Takes, statistic

Family = tuple[Variable, tuple[Variable, ...]]  # a node and its parents

_RELATIVE_TOLERANCE = 1e-9
_ENDS_SHOWN = 12  # nodes at each end of a path that is too long to read


@statistic("separated(a; b | c)", Takes.SETS, Takes.STRATA, claim=True, needs="graph")
def separated(view: View, sets: Sequence[Sequence[Variable]], strata: Sequence[Variable]) -> Finding:
    """d-separation: observing c blocks every path between a and b, whatever the numbers."""
    return d_separation(view, sets, strata)


@statistic("parent(a, b)", Takes.NODE, Takes.NODE, claim=True, needs="graph")
def parent(view: View, a: Variable, b: Variable) -> Finding:
    """An arrow leads from a to b."""
    parents = _graph(view).parents[_node(b)]
    reason = f"arrows lead to {b.name} from {listing(parents) or 'no node'}"
    return Finding(Number.exact(_node(a) in parents), reasons=(reason,))


@statistic("ancestor(a, b)", Takes.NODE, Takes.NODE, claim=True, needs="graph")
def ancestor(view: View, a: Variable, b: Variable) -> Finding:
    """A series of one or more arrows leads from a to b."""
    graph = _graph(view)
    if path := graph.directed_path(_node(a), _node(b)):
        return Finding(Number.exact(1), evidence={"path": path}, reasons=(_drawn(path, graph, {}),))
    return Finding(Number.exact(0), reasons=(f"no series of arrows leads from {a.name} to {b.name}",))


@statistic("factorizes(g)", Takes.GRAPH, Takes.TOLERANT, unit="bits", claim=True)
def factorizes(view: View, families: Sequence[Family], tolerant: bool) -> Finding:
    """The distribution is the product of each variable given its parents in the graph or network g.

    With `within`, the KL divergence from that product is at most so much.
    """
    by_name = {family[0].name: family for family in families}
    graph = Graph({name: tuple(each.name for each in its) for name, (_, its) in by_name.items()})
    families = [by_name[name] for name in graph.order]
    if view.graph is not None and _implied(view, families):
        # 1 wherever the condition can be met, and undefined elsewhere.
        proven = functions.at_least(view.joint().p[0], 0) if view.condition.all_events else Number.exact(1)
        zero = functions.negation(proven)
        return Finding(zero if tolerant else proven, zero, reasons=("the network's arrows imply it",))

    variables = [variable for variable, _ in families]
    joint = view.joint(*(variable.term for variable in variables))
    p = joint.p
    parents = [[graph.position[each] for each in graph.parents[name]] for name in graph.order]
    conditionals = [_share(joint, [*its, axis]) / _share(joint, its) for axis, its in enumerate(parents)]
    product = reduce(mul, conditionals)
    divergence = ((functions.xlnx(p) - functions.xlny(p, product)).sum() / float(np.log(2))).clipped(
        0, np.inf
    )
    gaps = functions.absolute(p - product)
    agrees = functions.at_least(product * _RELATIVE_TOLERANCE, gaps)
    truth = functions.smallest(agrees)
    cells = [
        _Cell(joint.keys[row], float(p[row]), float(product[row]))
        for row in np.argsort(-gaps.value * (agrees.value == 0), kind="stable")[:1]
        if agrees.value[row] == 0
    ]
    if not cells and (empty := _empty_cell(joint, parents, conditionals)):
        cells.append(empty)
        certain = np.all(joint.weight.bounds.low > 0) or joint.weight.reach is None
        truth = Number.exact(0) if certain else Number.exact(0 if empty.product else np.nan).between(0, 1)
    number = divergence if tolerant else truth
    return cells[0].finding(number, divergence, variables) if cells else Finding(number, divergence)


def d_separation(view: View, sets: Sequence[Sequence[Variable]], strata: Sequence[Variable]) -> Finding:
    """Whether the view's graph separates every two of the sets, given the strata and the view's condition."""
    graph = _graph(view)
    observed, children = _observations(view, strata)
    nodes = [[name for each in variables for name in sorted(columns(each.term))] for variables in sets]
    path = graph.open_path(nodes, observed, children)
    if path is None:
        return Finding(Number.exact(1), reasons=("every path is blocked",))
    evidence: dict[str, Json] = {"path": path.nodes, "colliders": path.colliders}
    return Finding(Number.exact(0), evidence=evidence, reasons=tuple(_why_open(path, graph, children)))


def _graph(view: View) -> Graph:
    assert view.graph is not None
    return view.graph


def _node(variable: Variable) -> str:
    if not isinstance(variable.term, Column):
        raise Fault("not-a-node", f'"{variable.name}" is not a node of the graph')
    return variable.term.name


def _observations(view: View, strata: Sequence[Variable]) -> tuple[list[str], dict[str, tuple[str, ...]]]:
    """The nodes whose outcome is known, and a new child for each set of nodes of which less is known."""
    events = defaultdict(list)
    for event in view.condition.all_events:
        events[columns(event)].append(event)
    told = [(columns(each.term), _tells_apart(view, each.term)) for each in strata]
    told += [(read, _fixes(view, each)) for read, each in events.items()]
    observed = [name for read, whole in told if whole for name in read]
    partly = [tuple(sorted(read)) for read, whole in told if read and not whole]
    return observed, {f"(condition on {', '.join(read)})": read for read in partly}


def _over_outcomes(view: View, term: Term) -> Number | None:
    """The term for each outcome of the one column that it reads, if that is the same in every world."""
    names = columns(term)
    outcomes = view.columns[min(names)].outcomes if len(names) == 1 else None
    if outcomes is None:
        return None
    values = evaluate(term, lambda _: Number.exact(np.arange(len(outcomes))))
    return values if values.reach is None and not np.isnan(values.value).any() else None


def _tells_apart(view: View, term: Term) -> bool:
    if isinstance(term, Column):
        return True
    if (values := _over_outcomes(view, term)) is None:
        return False
    ordered = values[np.argsort(values.value)]
    return not functions.equal(ordered[1:], ordered[:-1]).value.any()


def _fixes(view: View, events: Sequence[Term]) -> bool:
    """Whether events that read the same columns leave one column one value."""
    if (truths := _over_outcomes(view, all_of(events))) is not None:
        return bool(np.count_nonzero(truths.value) == 1)
    return any(map(_names_one_value, events))


def _names_one_value(event: Term) -> bool:
    match event:
        case Column() | Apply("not", (Column(),)):  # a yes/no node
            return True
        case Apply("=", (Column(), Constant()) | (Constant(), Column())):
            return True
    return False


def _why_open(path: OpenPath, graph: Graph, children: Mapping[str, Collection[str]]) -> Iterator[str]:
    if len(path.nodes) == 1:
        yield f"both sides read {path.nodes[0]}"
        return
    yield f"open path: {_drawn(path.nodes, graph, children)}"
    for collider, opener in path.colliders.items():
        if collider in children:
            yield f"the condition ties {listing(children[collider])} together, as an observed collider would"
        elif opener in children:
            yield f"the collider {collider} is opened by the condition on {listing(children[opener])}"
        else:
            which = "it" if opener == collider else f"its descendant {opener}"
            yield f"the collider {collider} is open because {which} is observed"


def _drawn(nodes: Sequence[str], graph: Graph, children: Mapping[str, Collection[str]]) -> str:
    if (hidden := len(nodes) - 2 * _ENDS_SHOWN) > _ENDS_SHOWN:
        head, tail = (_drawn(end, graph, children) for end in (nodes[:_ENDS_SHOWN], nodes[-_ENDS_SHOWN:]))
        return f"{head} … {hidden:,} more … {tail}"
    steps = (f" {'→' if a in (children.get(b) or graph.parents[b]) else '←'} {b}" for a, b in pairwise(nodes))
    return nodes[0] + "".join(steps)


def _implied(view: View, families: Sequence[Family]) -> bool:
    """Whether d-separation shows each variable independent of those before it, given its parents."""
    arrows = _graph(view).parents
    if not view.condition.all_events and all(
        isinstance(node.term, Column)
        and {*map(Column, arrows[node.term.name])} <= {each.term for each in its}
        for node, its in families
    ):
        return True
    variables = [variable for variable, _ in families]
    return all(
        d_separation(
            view, [[node], [each for each in variables[:index] if each not in its]], its
        ).number.value
        for index, (node, its) in enumerate(families)
    )


@dataclass(frozen=True)
class _Cell:
    keys: Array  # of the first so many variables
    joint: float
    product: float

    def finding(self, number: Number, divergence: Number, variables: Sequence[Variable]) -> Finding:
        outcomes = {each.name: each.label(key) for each, key in zip(variables, self.keys, strict=False)}
        reason = (
            f"P({assignments(outcomes)}) is {figure(self.joint, [self.product])}, "
            f"where the graph's product is {figure(self.product, [self.joint])}"
        )
        cell: Json = {"outcomes": outcomes, "joint": self.joint, "product": self.product}
        return Finding(number, divergence, {"cell": cell}, (reason,))


def _share(joint: Joint, axes: Sequence[int]) -> Number:
    """For each row, the probability of its outcomes on these axes."""
    return joint.marginal(axes).p[joint.positions(axes)]


def _empty_cell(
    joint: Joint, parents: Sequence[Sequence[int]], conditionals: Sequence[Number]
) -> _Cell | None:
    """Outcomes that never occur together although the product gives them weight, however little.

    There are none if, after any outcomes of the earlier variables, each variable takes every outcome that it
    ever takes under those of its parents.
    """

    def variety(context: Array, axis: int) -> Array:
        pairs = np.unique(np.column_stack([context, joint.keys[:, axis]]), axis=0)
        return np.bincount(pairs[:, 0].astype(np.intp))[context]

    for axis, its in enumerate(parents):
        history, context = joint.positions(range(axis)), joint.positions(its)
        short = np.flatnonzero(variety(history, axis) < variety(context, axis))
        if len(short):
            before = _share(joint, range(axis)).value
            row = short[np.argmax(before[short])]
            outcomes, chance = joint.keys[:, axis], np.nan_to_num(conditionals[axis].value)
            unseen = np.flatnonzero(
                (context == context[row]) & ~np.isin(outcomes, outcomes[history == history[row]])
            )
            other = unseen[np.argmax(chance[unseen])]
            return _Cell(
                np.append(joint.keys[row, :axis], outcomes[other]), 0.0, float(before[row] * chance[other])
            )
    return None
