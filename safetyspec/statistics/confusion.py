"""Build the confusion matrix of any number of classes, which are matched between its labelings by name."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from safetyspec.core import outcomes
from safetyspec.core.interval import Array
from safetyspec.core.joint import Joint
from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.records import record
from safetyspec.core.terms import FALSE, Term, Variable, apply

T = TypeVar("T", Number, Array)
Labelings = tuple[Variable, Variable]  # the label and the prediction


class ClassProportions(NamedTuple, Generic[T]):
    """For each class, the probability that it is both label and prediction, the label, or the prediction.

    The classes lie along axis 0. Each formula serves for the value, on a `Number`, and for its confidence
    bound, on arrays.
    """

    hits: T
    labels: T
    predictions: T

    def recalls(self) -> T:
        return self.hits / self.labels

    def precisions(self) -> T:
        return self.hits / self.predictions

    def f1_scores(self) -> T:
        return 2 * self.hits / (self.labels + self.predictions)

    def kappa(self) -> T:
        chance = (self.labels * self.predictions).sum(0)
        return (self.hits.sum(0) - chance) / (1 - chance)

    def matthews(self, sqrt: Callable[[T], T]) -> T:
        first, second = ((p * (1 - p)).sum(0) for p in (self.labels, self.predictions))
        return (self.hits.sum(0) - (self.labels * self.predictions).sum(0)) / sqrt(first * second)


@record
class Confusion:
    """The classes that are declared or occur, and the joint of the two labelings' positions in them."""

    labelings: Labelings
    names: tuple[str, ...]
    of_label: int  # so many of the classes, from the first, are the label's
    positions: tuple[Mapping[float, int], ...]  # for each side, the class of each value of its term
    joint: Joint

    @staticmethod
    def of(view: View, labelings: Labelings) -> "Confusion":
        joint = view.joint(*(side.term for side in labelings))
        by_key: dict[str, int] = {}
        names: list[str] = []
        codes, positions = np.empty_like(joint.keys), []
        for axis, (side, other) in enumerate((labelings, labelings[::-1])):
            values = [*_declared(side), *np.unique(joint.keys[:, axis]).tolist()]
            position = {}
            for key, value in zip(_keys(side, other, values), values, strict=True):
                position[value] = by_key.setdefault(key, len(names))
                if position[value] == len(names):
                    names.append(side.label(value))
            codes[:, axis] = [position[value] for value in joint.keys[:, axis].tolist()]
            positions.append(position)
        merged = Joint.of(codes, joint.weight, joint.counts)
        return Confusion(labelings, tuple(names), len(set(positions[0].values())), tuple(positions), merged)

    @property
    def shares(self) -> ClassProportions[Number]:
        classes = np.arange(len(self.names), dtype=float)[:, None]
        labels, predictions = (self.joint.marginal([axis]).at(classes) for axis in (0, 1))
        return ClassProportions(self.joint.at(classes.repeat(2, axis=1)), labels, predictions)

    @cached_property
    def counts(self) -> Array:
        """Count a sample's rows by label, and then by prediction."""
        counts = np.zeros((len(self.names),) * 2)
        counts[tuple(self.joint.keys.T.astype(int))] = self.joint.counts
        return counts

    def events(self, axis: int) -> list[Term]:
        """Build for each class the event that it is the label (axis 0) or the prediction (1)."""
        found: list[Term] = [FALSE] * len(self.names)
        for value, position in self.positions[axis].items():
            found[position] = apply("or", found[position], apply("=", self.labelings[axis].term, value))
        return found

    @property
    def is_private(self) -> bool:
        """Tell whether the names of the classes may identify someone, so that no report shows them."""
        return not all(side.shown for side in self.labelings)

    def described(self, position: int) -> str:
        return "one of the classes" if self.is_private else f"the class {self.names[position]}"


def _declared(side: Variable) -> range:
    """List the outcomes that count even if they do not occur. A yes/no side always has both."""
    known = side.outcomes
    return range(len(known) if known and (side.declared or known.yes_no) else 0)


def _keys(side: Variable, other: Variable, values: Iterable[float]) -> list[str]:
    """Key each value so that it equals the same class of the other side, as `accuracy` matches them."""
    keys = side.keys(values)
    if side.outcomes and other.outcomes is None and side.number is not None:
        return [outcomes.key(f"{outcomes.number(key):.15g}") for key in keys]
    if other.outcomes and other.outcomes.yes_no:
        truths = map(outcomes.truth, keys)
        return [key if truth is None else str(int(truth)) for key, truth in zip(keys, truths, strict=True)]
    return keys
