"""Show d-separation by construction: the moralised ancestral graph (Lauritzen et al. 1990), and each path."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from safetyspec.core.graph import Graph

MOST_PATHS = 20
_MOST_STEPS = 50_000  # of the search for paths, whose number can grow exponentially

Edge = tuple[str, str]


class Trail(NamedTuple):
    """A path that may go against the arrows. It is open if nothing blocks it."""

    nodes: tuple[str, ...]
    text: str
    observed: tuple[str, ...]  # the nodes that block it by being observed
    colliders: tuple[str, ...]  # those that block it since neither they nor a descendant is


class Separation(NamedTuple):
    claim: str
    ancestral: tuple[str, ...]  # the nodes of the claim, and their ancestors
    moral_edges: tuple[Edge, ...]  # added between the parents of each of those
    deleted: tuple[str, ...]  # the observed nodes
    separated: bool  # whether the sets are apart in what is left
    paths: tuple[Trail, ...]  # the shortest
    all_paths: bool  # whether there are no others


def construct(
    claim: str, graph: Graph, sets: Sequence[Collection[str]], observed: Collection[str]
) -> Separation:
    """Keep the ancestors, marry the parents, delete the observed nodes, and see whether the sets connect.

    >>> graph = Graph({"skill": (), "luck": (), "hired": ("skill", "luck")})
    >>> found = construct("", graph, [["skill"], ["luck"]], ["hired"])
    >>> found.moral_edges, found.separated
    ((('skill', 'luck'),), False)
    """
    kept = graph.ancestors([*(node for nodes in sets for node in nodes), *observed])
    ancestral = tuple(node for node in graph.order if node in kept)
    arrows = dict.fromkeys((parent, node) for node in ancestral for parent in graph.parents[node])
    families = (sorted(graph.parents[node], key=graph.position.__getitem__) for node in ancestral)
    couples = dict.fromkeys(pair for parents in families for pair in combinations(parents, 2))
    moral = tuple(pair for pair in couples if pair not in arrows)
    left = _neighbours(edge for edge in (*arrows, *moral) if not any(end in observed for end in edge))
    free = [[node for node in nodes if node not in observed] for nodes in sets]
    separated = all(_reachable(left, a).isdisjoint(b) for a, b in combinations(free, 2))
    paths, complete = _shortest_paths(graph, free)
    opened = graph.ancestors(observed)
    trails = tuple(_trail(path, graph, observed, opened) for path in paths)
    return Separation(claim, ancestral, moral, tuple(observed), separated, trails, complete)


def _neighbours(edges: Iterable[Edge]) -> Mapping[str, list[str]]:
    found = defaultdict(list)
    for a, b in edges:
        found[a].append(b)
        found[b].append(a)
    return found


def _reachable(neighbours: Mapping[str, list[str]], starts: Sequence[str]) -> set[str]:
    seen, queue = set(starts), list(starts)
    for node in queue:
        new = set(neighbours[node]) - seen
        seen |= new
        queue += new
    return seen


def _shortest_paths(graph: Graph, sets: Sequence[Sequence[str]]) -> tuple[list[tuple[str, ...]], bool]:
    """List the paths from each set to a later one, breadth first. Also tell whether that is all of them."""
    neighbours = _neighbours((parent, node) for node in graph.order for parent in graph.parents[node])
    ends = [set().union(*sets[index + 1 :]) for index in range(len(sets) - 1)]
    queue: deque[tuple[int, tuple[str, ...]]] = deque(
        (index, (node,)) for index, nodes in enumerate(sets[:-1]) for node in nodes
    )
    found: list[tuple[str, ...]] = []
    steps = 0
    while queue and len(found) < MOST_PATHS and steps < _MOST_STEPS:
        index, path = queue.popleft()
        if path[-1] in ends[index]:
            found.append(path)
            continue
        onward = [node for node in neighbours[path[-1]] if node not in path and node not in sets[index]]
        queue.extend((index, (*path, node)) for node in onward)
        steps += len(onward) * (1 + len(path) // 100)
    return found, not queue


def _trail(path: tuple[str, ...], graph: Graph, observed: Collection[str], opened: Collection[str]) -> Trail:
    forward = [a in graph.parents[b] for a, b in pairwise(path)]
    is_collider = {
        node: enters and not leaves
        for node, (enters, leaves) in zip(path[1:], pairwise(forward), strict=False)
    }
    steps = (f" {'→' if ahead else '←'} {node}" for ahead, node in zip(forward, path[1:], strict=True))
    return Trail(
        path,
        path[0] + "".join(steps),
        tuple(node for node, collides in is_collider.items() if not collides and node in observed),
        tuple(node for node, collides in is_collider.items() if collides and node not in opened),
    )
