"""Hold a directed acyclic graph, and test d-separation in it by Bayes-ball."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from safetyspec.core.diagnostics import Fault

Parents = Mapping[str, tuple[str, ...]]
_Visit = tuple[str, bool]  # a node, and whether a path enters it along an arrow


class Cycle(Fault):
    def __init__(self, nodes: Sequence[str]) -> None:
        super().__init__("cycle", f"the arrows form a cycle: {' -> '.join([*nodes, nodes[0]])}")
        self.nodes = nodes


class OpenPath(NamedTuple):
    nodes: list[str]
    colliders: dict[str, str]  # each one on the path, and the observed node that opens it


class Graph:
    def __init__(self, parents: Parents) -> None:
        """Sort the nodes topologically, or raise `Cycle`. Every parent must be a key too."""
        self.parents = parents
        sorter = TopologicalSorter[str](dict.fromkeys(parents, ()))  # so that ties keep the declared order
        for node, its in parents.items():
            sorter.add(node, *its)
        try:
            self.order = tuple(sorter.static_order())
        except CycleError as error:
            cycle = error.args[1][:-1]
            first = cycle.index(next(filter(set(cycle).__contains__, parents)))
            raise Cycle(cycle[first:] + cycle[:first]) from None

    @cached_property
    def position(self) -> Mapping[str, int]:
        """Map each node to its index in `order`."""
        return {node: index for index, node in enumerate(self.order)}

    def ancestors(self, nodes: Iterable[str]) -> set[str]:
        """Return these nodes, and all from which arrows lead to them."""
        return set(_nearest_descendants(self.parents, nodes))

    def directed_path(self, start: str, end: str) -> list[str] | None:
        """Find a shortest series of one or more arrows from `start` to `end`, breadth first."""
        below: dict[str, str] = {}
        queue, floor = [end], self.position[start]
        for node in queue:
            for parent in self.parents[node]:
                if parent not in below and self.position[parent] >= floor:
                    below[parent] = node
                    queue.append(parent)
        path = [start]
        while path[-1] in below:
            path.append(below[path[-1]])
        return path if start in below else None

    def open_path(
        self, sets: Sequence[Collection[str]], observed: Collection[str] = (), children: Parents | None = None
    ) -> OpenPath | None:
        """Find an unblocked path from one of the sets to a later one; return None if they are d-separated.

        `children` are more observed nodes, which are not in the graph, each with its parents.

        >>> graph = Graph({"skill": (), "luck": (), "hired": ("skill", "luck"), "salary": ("hired",)})
        >>> graph.open_path([["skill"], ["luck"]]) is None
        True
        >>> graph.open_path([["skill"], ["luck"]], observed=["salary"])
        OpenPath(nodes=['skill', 'hired', 'luck'], colliders={'hired': 'salary'})
        """
        parents = {**self.parents, **children} if children else self.parents
        free = [[node for node in nodes if node not in observed] for nodes in sets]
        search = _BayesBall(
            parents, [node for nodes in free for node in nodes], [*observed, *(children or ())]
        )
        for index, starts in enumerate(free[:-1]):
            if path := search.shortest_path(starts, set().union(*free[index + 1 :])):
                return path
        return None


def _nearest_descendants(parents: Parents, nodes: Iterable[str]) -> dict[str, str]:
    """Map each of these nodes and their ancestors to the nearest of the nodes that it leads to."""
    found = {node: node for node in nodes}
    queue = list(found)
    for node in queue:
        for parent in parents[node]:
            if parent not in found:
                found[parent] = found[node]
                queue.append(parent)
    return found


class _BayesBall:
    """Reachability along unblocked paths (Shachter 1998; Koller and Friedman 2009, algorithm 3.1).

    A path passes a collider only if that or a descendant is observed, and any other node only if it is not.
    Such a path stays among the ancestors of its ends and of the observed nodes.
    """

    def __init__(self, parents: Parents, ends: Sequence[str], observed: Sequence[str]) -> None:
        self._parents, self._observed = parents, set(observed)
        self._openers = _nearest_descendants(parents, observed)
        self._children: dict[str, list[str]] = defaultdict(list)
        for node in _nearest_descendants(parents, [*ends, *observed]):
            for parent in parents[node]:
                self._children[parent].append(node)

    def shortest_path(self, starts: Sequence[str], ends: Collection[str]) -> OpenPath | None:
        """Search breadth first, so that the path has no node twice."""
        previous: dict[_Visit, _Visit | None] = {(node, False): None for node in starts}
        queue = list(previous)
        for visit in queue:
            node, from_parent = visit
            if node in ends:
                return self._path_to(visit, previous)
            steps = []
            if node in self._openers or not from_parent:
                steps += [(parent, False) for parent in self._parents[node]]
            if node not in self._observed:
                steps += [(child, True) for child in self._children[node]]
            for step in steps:
                if step not in previous and (step[1] or step[0] not in self._observed):
                    previous[step] = visit
                    queue.append(step)
        return None

    def _path_to(self, last: _Visit, previous: Mapping[_Visit, _Visit | None]) -> OpenPath:
        visits = [last]
        while earlier := previous[visits[-1]]:
            visits.append(earlier)
        visits.reverse()
        colliders = [node for (node, entered), (_, onwards) in pairwise(visits) if entered and not onwards]
        return OpenPath([node for node, _ in visits], {node: self._openers[node] for node in colliders})
