"""Draw samples from a spec's distributions, each taken as the truth in one world."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from safetyspec.core.model import Condition, Distribution, Model, Resolve
from safetyspec.core.number import Number
from safetyspec.core.records import entity
from safetyspec.core.terms import Column, Variable
from safetyspec.engine.confidence.sample_size import MOST_ROWS
from safetyspec.engine.evaluator import Evaluator
from safetyspec.models.data.distribution import DataDistribution
from safetyspec.models.data.resampling import Pilot
from safetyspec.models.draws import DrawnDistribution
from safetyspec.models.rows import Rows
from safetyspec.models.table import Table

_MOST_DRAWN = 200_000  # rows of a continuous model, each of which takes time


class Population(NamedTuple):
    draw: Callable[[int, np.random.Generator], Distribution]
    most_rows: int = MOST_ROWS
    cluster_size: float | None = None  # the mean, in rows


@entity
class _Fixed(Distribution):
    """A distribution that is the same in every world."""

    only: Model

    def model(self, resolve: Resolve) -> Model:
        return self.only


def population(name: str, read: Iterable[str], evaluator: Evaluator) -> Population:
    """Prepare to draw the columns `read` of a distribution, in the evaluator's world."""
    source = evaluator.context.spec.sources[name]
    variables = source.schema.variables
    own = [column for column in read if column in variables and variables[column].term == Column(column)]
    if isinstance(source.distribution, DataDistribution):
        pilot = Pilot(source.distribution, own)
        return Population(pilot.draw, cluster_size=pilot.cluster_size)
    model = evaluator.view(name).model
    if source.schema.sample or all(variables[column].outcomes for column in own):
        return _multinomial(model, own)
    return _row_by_row(model, variables)


def _multinomial(model: Model, names: list[str]) -> Population:
    joint = model.joint(list(map(Column, names)), Condition())
    cells, chances = dict(zip(names, joint.keys.T, strict=True)), joint.p.value / joint.p.value.sum()

    def draw(size: int, random: np.random.Generator) -> Distribution:
        counts = random.multinomial(size, chances).astype(float)
        return _Fixed(Table(Rows(cells, Number.exact(counts), counts)))

    return Population(draw)


def _row_by_row(model: Model, variables: Mapping[str, Variable]) -> Population:
    def draw(size: int, random: np.random.Generator) -> Distribution:
        return DrawnDistribution(_Fixed(model), variables, size, int(random.integers(2**53)))

    return Population(draw, _MOST_DRAWN)
