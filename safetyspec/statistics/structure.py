"""Graphs"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from safetyspec.core import functions
from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.graph import Graph, OpenPath
from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.results import Json
from safetyspec.core.terms import Apply, Column, Constant, Term, Variable, all_of, columns, evaluate
from safetyspec.statistics.registry import Finding, Takes, statistic

Family = tuple[Variable, tuple[Variable, ...]]  # a node and its parents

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


def d_separation(view: View, sets: Sequence[Sequence[Variable]], strata: Sequence[Variable]) -> Finding:
    """Test whether the view's graph d-separates every two sets, given the strata and the condition."""
    graph = _graph(view)
    nodes, observed, children = nodes_asked(view, sets, strata)
    path = graph.open_path(nodes, observed, children)
    if path is None:
        return Finding(Number.exact(1), reasons=("every path is blocked",))
    evidence: dict[str, Json] = {"path": path.nodes, "colliders": path.colliders}
    return Finding(Number.exact(0), evidence=evidence, reasons=tuple(_why_open(path, graph, children)))


def nodes_asked(
    view: View, sets: Sequence[Sequence[Variable]], strata: Sequence[Variable]
) -> tuple[list[list[str]], list[str], dict[str, tuple[str, ...]]]:
    """Return the arguments of `Graph.open_path`: the nodes of each set, the observed, and added children."""
    nodes = [[name for each in variables for name in _read(view, each.term)] for variables in sets]
    return nodes, *_observations(view, strata)


def _graph(view: View) -> Graph:
    assert view.graph is not None
    return view.graph


def _node(variable: Variable) -> str:
    if not isinstance(variable.term, Column):
        raise Fault("not-a-node", f'"{variable.name}" is not a node of the graph')
    return variable.term.name


def _read(view: View, term: Term) -> tuple[str, ...]:
    """List the nodes of the graph that a term reads."""
    return tuple(sorted(filter(_graph(view).parents.__contains__, columns(term))))


def _observations(view: View, strata: Sequence[Variable]) -> tuple[list[str], dict[str, tuple[str, ...]]]:
    """List the observed nodes, and add an observed child to each set of nodes that is partly observed."""
    events = defaultdict(list)
    for event in view.condition.all_events:
        events[_read(view, event)].append(event)
    told = [(_read(view, each.term), _is_injective(view, each.term)) for each in strata]
    told += [(read, _fixes(view, each)) for read, each in events.items()]
    observed = [name for read, whole in told if whole for name in read]
    partly = [read for read, whole in told if read and not whole]
    return observed, {f"(condition on {', '.join(read)})": read for read in partly}


def _over_outcomes(view: View, term: Term) -> Number | None:
    """Evaluate a term at each outcome of its one column. Return None if that depends on the world."""
    names = _read(view, term)
    outcomes = view.columns[names[0]].outcomes if len(names) == 1 else None
    if outcomes is None:
        return None
    values = evaluate(term, lambda _: Number.exact(np.arange(len(outcomes))))
    return values if values.enclosure is None and not np.isnan(values.value).any() else None


def _is_injective(view: View, term: Term) -> bool:
    if isinstance(term, Column):
        return True
    if (values := _over_outcomes(view, term)) is None:
        return False
    ordered = values[np.argsort(values.value)]
    return not functions.equal(ordered[1:], ordered[:-1]).value.any()


def _fixes(view: View, events: Sequence[Term]) -> bool:
    """Test whether events on the same columns fix one column at one value."""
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


def arrows_imply(view: View, families: Sequence[Family]) -> bool:
    """Test the ordered Markov property: each variable is d-separated from earlier ones by its parents."""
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
