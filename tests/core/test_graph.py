"""d-separation against networkx and against the moralisation algorithm."""

import random
from itertools import combinations, pairwise

import networkx as nx
import pytest

from safetyspec.core.diagnostics import Fault
from safetyspec.core.graph import Graph


def random_parents(rng, count):
    names = [f"n{index}" for index in range(count)]
    enclosure = rng.choice([2, 3, count])
    nearby = {name: names[max(0, index - enclosure) : index] for index, name in enumerate(names)}
    rng.shuffle(names)
    return {
        name: tuple(rng.sample(nearby[name], min(len(nearby[name]), rng.choice([0, 1, 1, 2, 2]))))
        for name in names
    }


def digraph(parents):
    return nx.DiGraph(dict(parents)).reverse()


def separated_by_moralising(peer, sets, observed):
    given = set(observed).union(*sets)
    moral = nx.moral_graph(peer.subgraph(given.union(*(nx.ancestors(peer, node) for node in given))))
    moral.remove_nodes_from(observed)
    return not any(nx.has_path(moral, a, b) for xs, ys in combinations(sets, 2) for a in xs for b in ys)


def check_open(peer, path, sets, observed):
    nodes = path.nodes
    first, last = (
        next(index for index, each in enumerate(sets) if node in each) for node in (nodes[0], nodes[-1])
    )
    assert first < last
    assert len(set(nodes)) == len(nodes)
    assert all(peer.has_edge(a, b) or peer.has_edge(b, a) for a, b in pairwise(nodes))
    triples = zip(nodes, nodes[1:], nodes[2:], strict=False)
    colliders = [b for a, b, c in triples if peer.has_edge(a, b) and peer.has_edge(c, b)]
    assert list(path.colliders) == colliders
    assert set(nodes) & set(observed) <= set(colliders)
    assert all(
        opener in observed and nx.has_path(peer, node, opener) for node, opener in path.colliders.items()
    )


@pytest.mark.parametrize("seed", range(40))
def test_separation_and_its_witness(seed):
    rng = random.Random(seed)
    parents = random_parents(rng, rng.choice([12, 16, 40]))
    graph = Graph(parents)
    for _ in range(25):
        names = iter(rng.sample(list(parents), len(parents)))
        sets = [[next(names) for _ in range(rng.choice([1, 1, 2]))] for _ in range(rng.choice([2, 2, 3]))]
        observed = [next(names) for _ in range(rng.randrange(7))]
        children = {"event": tuple(rng.sample(list(parents), 2))} if rng.random() < 0.3 else {}
        peer, given = digraph(parents | children), [*observed, *children]
        path = graph.open_path(sets, observed, children)
        assert (path is None) == separated_by_moralising(peer, sets, given)
        if len(parents) < 20:
            pairs = combinations(map(set, sets), 2)
            assert (path is None) == all(nx.is_d_separator(peer, a, b, set(given)) for a, b in pairs)
        if path is not None:
            check_open(peer, path, sets, given)


@pytest.mark.parametrize("seed", range(5))
def test_order_ancestors_and_directed_paths(seed):
    parents = random_parents(random.Random(seed), 15)
    graph, peer = Graph(parents), digraph(parents)
    assert all(graph.order.index(a) < graph.order.index(b) for a, b in peer.edges)
    for end in parents:
        assert graph.ancestors([end]) == nx.ancestors(peer, end) | {end}
        for start in parents:
            path = graph.directed_path(start, end)
            assert (path is not None) == (start in nx.ancestors(peer, end))
            assert path is None or path in nx.all_shortest_paths(peer, start, end)


@pytest.mark.parametrize(
    ("parents", "cycle"),
    [
        ({"a": ("a",)}, "a -> a"),
        ({"hen": ("chick",), "egg": ("hen",), "chick": ("egg",)}, "hen -> egg -> chick -> hen"),
        ({"tail": ("b",), "root": (), "b": ("root", "c"), "c": ("b",)}, "b -> c -> b"),
    ],
)
def test_a_cycle_is_spelt_out(parents, cycle):
    with pytest.raises(Fault, match=f": {cycle}$"):
        Graph(parents)


def test_a_long_chain_needs_no_recursion():
    graph = Graph({str(index): (str(index - 1),) if index else () for index in range(10_000)})
    assert graph.open_path([["0"], ["9999"]]).nodes == list(graph.order)
    assert graph.open_path([["0"], ["9999"]], ["5000"]) is None
