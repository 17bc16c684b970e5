"""Claims about the arrows of a graph or network, and about whether a distribution obeys them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from operator import mul

import numpy as np

from safetyspec.core import functions
from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.figures import assignments, figure
from safetyspec.core.graph import Graph, OpenPath
from safetyspec.core.interval import Array
from safetyspec.core.joint import Joint, identify
from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.results import Json
from safetyspec.core.terms import Apply, Column, Constant, Term, Variable, all_of, columns, evaluate
from safetyspec.statistics.information import Stratified
from safetyspec.statistics.registry import Finding, Takes, statistic

Family = tuple[Variable, tuple[Variable, ...]]  # a node and its parents

_RELATIVE_TOLERANCE = 1e-9
# Beyond this many outcomes in cells that the joint lacks, the evidence is drawn from those that it has.
_SEARCHED_CELLS = 2**20
_LONGEST_SHOWN, _ENDS_SHOWN = 30, 4  # nodes of a path, and at each end of a longer one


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
    parents = [[graph.position[each] for each in graph.parents[name]] for name in graph.order]
    divergence = _divergence(joint, parents)
    keys, complete = _product_cells(joint, parents)
    p, product = joint.at(keys), _product(joint, parents, keys)
    gaps = functions.absolute(p - product)
    close = functions.at_least(_RELATIVE_TOLERANCE * product, gaps)
    holds = functions.every(close)
    # A cell that only the product has counts however small it is, if it is there in every world.
    if joint.weight.reach is None or np.all(joint.weight.bounds.low > 0):
        holds = functions.both(holds, Number.exact(complete))
    elif not complete:
        holds = functions.both(holds, Number.exact(np.nan))
    number = divergence if tolerant else holds
    if holds.value != 0:
        return Finding(number, divergence)

    worst = np.argmax(np.where((close.value == 0) | (p.value == 0), gaps.value, -1))
    cell = {each.name: each.label(key) for each, key in zip(variables, keys[worst], strict=True)}
    found, expected = float(p[worst]), float(product[worst])
    evidence: dict[str, Json] = {"cell": {"outcomes": cell, "joint": found, "product": expected}}
    reasons = [
        f"furthest cell: P({assignments(cell)}) is {figure(found, [expected])}, "
        f"and the graph's product is {figure(expected, [found])}"
    ]
    if not tolerant and (size := view.size()) is not None:
        if size.rows == size.effective and (p_value := _p_value(joint, parents)) is not None:
            evidence["p_value"] = p_value
            reasons.append(f"G-test: p = {figure(p_value)}")
        reasons.append("a sample hardly ever factorizes exactly: add `within 0.01 bits`")
    return Finding(number, divergence, evidence, tuple(reasons))


def d_separation(view: View, sets: Sequence[Sequence[Variable]], strata: Sequence[Variable]) -> Finding:
    """Whether the view's graph separates every two of the sets, given the strata and the view's condition."""
    graph = _graph(view)
    observed, children = _observations(view, strata)
    nodes = [[name for each in variables for name in _read(view, each.term)] for variables in sets]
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


def _read(view: View, term: Term) -> tuple[str, ...]:
    """The nodes that a term reads. In a graph, which declares no outcomes, those are columns too."""
    return tuple(sorted(filter(_graph(view).parents.__contains__, columns(term))))


def _observations(view: View, strata: Sequence[Variable]) -> tuple[list[str], dict[str, tuple[str, ...]]]:
    """The nodes whose outcome is known, and a new child for each set of nodes of which less is known."""
    events = defaultdict(list)
    for event in view.condition.all_events:
        events[_read(view, event)].append(event)
    told = [(_read(view, each.term), _tells_apart(view, each.term)) for each in strata]
    told += [(read, _fixes(view, each)) for read, each in events.items()]
    observed = [name for read, whole in told if whole for name in read]
    partly = [read for read, whole in told if read and not whole]
    return observed, {f"(condition on {', '.join(read)})": read for read in partly}


def _over_outcomes(view: View, term: Term) -> Number | None:
    """The term for each outcome of the one column that it reads, if that is the same in every world."""
    names = _read(view, term)
    outcomes = view.columns[names[0]].outcomes if len(names) == 1 else None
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
    return len(_read(view, events[0])) == 1 and any(map(_names_one_value, events))


def _names_one_value(event: Term) -> bool:
    match event:
        case Column() | Apply("not", (Column(),)):  # a yes/no node
            return True
        case Apply("=", (Column() | Constant() as a, Column() | Constant() as b)):
            return a != b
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
    if len(nodes) > _LONGEST_SHOWN:
        head, tail = (_drawn(end, graph, children) for end in (nodes[:_ENDS_SHOWN], nodes[-_ENDS_SHOWN:]))
        return f"{head} … {len(nodes) - 2 * _ENDS_SHOWN:,} more … {tail}"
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


def _divergence(joint: Joint, parents: Sequence[list[int]]) -> Number:
    """KL from the product: the variables' entropies given their parents, less that of the joint."""
    apart = [Stratified(joint, its, []).entropy([axis]) for axis, its in enumerate(parents)]
    together = Stratified(joint, [], []).entropy(list(range(len(parents))))
    return (Number.stack(apart).sum() - together).snapped().clipped(0, np.inf)


def _product_cells(joint: Joint, parents: Sequence[list[int]]) -> tuple[Array, bool]:
    """The cells to which the product gives weight, and whether the joint has them all."""
    cells, complete = np.zeros((1, 0)), True
    for axis, its in enumerate(parents):
        # Each cell so far goes on with every outcome that the next variable takes under the same parents.
        family = joint.marginal([*its, axis]).keys
        contexts, wanted = np.split(identify(np.concatenate([family[:, :-1], cells[:, its]])), [len(family)])
        first, end = (np.searchsorted(contexts, wanted, side) for side in ("left", "right"))
        size, known = np.sum(end - first), len(joint.marginal(range(axis + 1)))
        if (size - known) * len(parents) > _SEARCHED_CELLS:
            return joint.keys, False
        complete &= bool(size == known)
        source = np.repeat(np.arange(len(cells)), end - first)
        chosen = first[source] + np.arange(size) - np.searchsorted(source, source)
        cells = np.column_stack([cells[source], family[chosen, -1]])
    return cells, complete


def _product(joint: Joint, parents: Sequence[list[int]], keys: Array) -> Number:
    def marginal(axes: list[int]) -> Number:
        return joint.marginal(axes).at(keys[:, axes])

    return reduce(mul, (marginal([*its, axis]) / marginal(its) for axis, its in enumerate(parents)))


def _p_value(joint: Joint, parents: Sequence[list[int]]) -> float | None:
    """G-tests of each variable against the earlier ones given its parents, with Bonferroni's correction."""
    from safetyspec.statistics.independence import g_test  # which in turn needs d_separation

    found = []
    for axis, its in enumerate(parents):
        if others := [each for each in range(axis) if each not in its]:
            found.append(g_test(Stratified(joint.marginal(range(axis + 1)), its, [[axis], others])))
    tested = [p_value for p_value in found if p_value is not None]
    return min(1.0, len(tested) * min(tested)) if tested else None
