"""Draw a network in layers, parents above their children, and mark an open path."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

from safetyspec.reports.html.markup import Html, tag

Parents = Mapping[str, Sequence[str]]
Edge = tuple[str, str]
Slot = str | tuple[Edge, int]  # a node, or the place at which an edge crosses a layer

MOST_NODES = 30
LONGEST_NAME = 24
LAYER, BOX, LETTER, GAP = 62, 26, 7.3, 18  # pixels

ARROWS = [
    tag(
        "marker",
        tag("path", d="M0 0L8 4L0 8z", fill=colour),
        id=f"safetyspec-{name}",
        markerWidth=8,
        markerHeight=8,
        refX=1,
        refY=4,
        markerUnits="userSpaceOnUse",
        orient="auto",
    )
    for name, colour in (("arrow", "#8a939e"), ("open-arrow", "var(--red)"))
]


def network(graph: Parents, path: Sequence[str], openers: Mapping[str, str]) -> Html | None:
    """Draw the graph. `openers` maps each collider on the path to the observed node that opened it."""
    if len(path) > MOST_NODES:
        return None
    caption = ["The open path is drawn in heavy lines."]
    if openers:
        caption.append("A dashed node is observed, which opens a collider.")
    if len(graph) > MOST_NODES:
        kept = {*path, *openers.values()} & graph.keys()
        caption.append(f"Of the network's {len(graph):,} nodes, only those that bear on it are shown.")
        graph = {node: [parent for parent in graph[node] if parent in kept] for node in sorted(kept)}
    layers, routes = _layers(graph)
    width = max(sum(_width(slot) + GAP for slot in layer) for layer in layers)
    places = dict(_places(layers, width))
    steps = {frozenset(step) for step in pairwise(path)}
    edges = [
        _edge([places[slot] for slot in route], frozenset(edge) in steps) for edge, route in routes.items()
    ]
    nodes = [_node(node, *places[node], node in path, node in openers.values()) for node in graph]
    drawing = tag(
        "svg",
        edges,
        nodes,
        viewBox=f"0 0 {width:.0f} {(len(layers) - 1) * LAYER + BOX + 4}",
        style=f"max-width:{width:.0f}px",
        role="img",
        aria_label=f"The network, with the open path through {', '.join(path)}",
    )
    return tag("figure.network", drawing, tag("figcaption", " ".join(caption)))


def _layers(graph: Parents) -> tuple[list[list[Slot]], dict[Edge, list[Slot]]]:
    depth: dict[str, int] = {}
    for node in TopologicalSorter(graph).static_order():
        depth[node] = 1 + max((depth[parent] for parent in graph[node]), default=-1)
    for node in reversed(depth):  # a cause sits just above its first effect
        below = [depth[child] for child in graph if node in graph[child]]
        depth[node] = min(below, default=depth[node] + 1) - 1
    layers: list[list[Slot]] = [
        [node for node in graph if depth[node] == level] for level in range(max(depth.values()) + 1)
    ]
    routes: dict[Edge, list[Slot]] = {}
    for edge in ((parent, child) for child in graph for parent in graph[child]):
        crossings = [(edge, level) for level in range(depth[edge[0]] + 1, depth[edge[1]])]
        for crossing in crossings:
            layers[crossing[1]].append(crossing)
        routes[edge] = [edge[0], *crossings, edge[1]]
    _untangle(layers, [step for route in routes.values() for step in pairwise(route)])
    return layers, routes


def _untangle(layers: list[list[Slot]], steps: Sequence[tuple[Slot, Slot]]) -> None:
    """Reduce crossings: sweep down, up and down, moving nodes towards their neighbours a layer before."""
    neighbours: dict[Slot, set[Slot]] = defaultdict(set)
    for upper, lower in steps:
        neighbours[upper].add(lower)
        neighbours[lower].add(upper)
    for sweep in (layers, layers[::-1], layers):
        for before, layer in pairwise(sweep):
            pull = {
                slot: fmean(
                    [at for at, other in enumerate(before) if other in neighbours[slot]] or [position]
                )
                for position, slot in enumerate(layer)
            }
            layer.sort(key=pull.__getitem__)


def _width(slot: Slot) -> float:
    return min(len(slot), LONGEST_NAME) * LETTER + 20 if isinstance(slot, str) else 8


def _places(layers: Sequence[Sequence[Slot]], width: float) -> Iterator[tuple[Slot, tuple[float, float]]]:
    for level, layer in enumerate(layers):
        gap = (width - sum(map(_width, layer))) / len(layer)
        left = gap / 2
        for slot in layer:
            yield slot, (left + _width(slot) / 2, level * LAYER + BOX / 2 + 2)
            left += _width(slot) + gap


def _edge(points: Sequence[tuple[float, float]], is_open: bool) -> Html:
    moves = []
    for number, ((x1, y1), (x2, y2)) in enumerate(pairwise(points), 2):
        start, end = y1 + BOX / 2, y2 - BOX / 2 - 8 * (number == len(points))
        middle = (start + end) / 2
        moves.append(f"{x1:.0f} {start:.0f}C{x1:.0f} {middle:.0f} {x2:.0f} {middle:.0f} {x2:.0f} {end:.0f}")
    return tag("path.edge" + ".open" * is_open, d="M" + "L".join(moves))


def _node(name: str, x: float, y: float, is_open: bool, observed: bool) -> Html:
    shown = name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
    return tag(
        "g.node" + ".open" * is_open + ".observed" * observed,
        tag("title", name),
        tag("rect", x=x - _width(name) / 2, y=y - BOX / 2, width=_width(name), height=BOX, rx=BOX / 2),
        tag("text", shown, x=x, y=y + 4, text_anchor="middle"),
    )
