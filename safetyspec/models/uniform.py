"""`pmf: uniform`, where the cells are too many to write out."""

from collections.abc import Mapping

import numpy as np

from safetyspec.core.graph import Graph
from safetyspec.core.model import Distribution, Model, Resolve
from safetyspec.core.number import Number
from safetyspec.models.network.discrete import DiscreteNetwork


class UniformTable(Distribution):
    """A network with no arrows, so that a question lays out only what it needs."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        graph = Graph(dict.fromkeys(sizes, ()))
        self._network = DiscreteNetwork(graph, lambda name: Number.exact(np.ones(sizes[name])))

    def model(self, resolve: Resolve) -> Model:
        return self._network
