"""Statistics that depend on the order of a law's values: AUC and Kolmogorov–Smirnov."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import ROUNDOFF, Array
from safetyspec.core.joint import Undefined, impossible
from safetyspec.core.model import Placements, Spread
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, columns, evaluate
from safetyspec.models.hybrid.cut import Cut, Question
from safetyspec.models.hybrid.means import resolved, settled
from safetyspec.models.hybrid.nodes import PieceOf, PointOf
from safetyspec.models.hybrid.world import World


def placements(world: World, question: Question, name: str) -> Placements:
    """Compute the AUC and the KS statistic of a score that is monotone in one continuous variable.

    The question holds the score as its number, and the class as its discrete term.
    """
    supports = [end.value for law in world.laws(name) for end in law.support if np.isfinite(end.value)]
    spreads: list[Spread] = []

    def cdfs(edges: Array, level: int) -> Array:
        """Evaluate each class's cdf at each edge."""
        cut = Cut(world, replace(question, edges={name: np.append(edges, supports)}), level)
        joint = cut.network.joint([Column(PieceOf(name)), *cut.discrete], cut.given)
        mass = np.zeros((2, len(cut.pieces[name]) + 1))
        mass[joint.keys[:, 1].astype(np.intp), joint.keys[:, 0].astype(np.intp) + 1] = joint.p.value
        below = np.cumsum(mass, 1) / mass.sum(1, keepdims=True)
        return below[:, np.searchsorted(cut.pieces[name].high.value, edges + 8 * np.spacing(np.abs(edges)))]

    def answer(cut: Cut) -> Number:
        rows = cut.network.rows([*map(Column, (*cut.place(name), PointOf(name))), *cut.discrete], cut.given)
        if not len(rows):
            raise impossible(sample=False)
        read, p, positive = cut.value_of(rows.columns), resolved(rows.p), rows.values(cut.discrete[0])
        if columns(*cut.numbers) != {name}:
            raise _unranked(name)
        x, score = read(Column(name)).value, evaluate(cut.numbers[0], read)
        if p.enclosure or score.enclosure or positive.enclosure:
            raise Undefined("how a continuous score ranks the classes cannot be bounded over an interval")
        weights = np.array([p.value * (positive.value == side) for side in (0, 1)])
        if not np.all(weights.sum(1) > 0):
            raise Undefined("only one class occurs")
        weights /= weights.sum(1, keepdims=True)
        kept = np.flatnonzero(weights.max(0) > 1e-20)
        kept = kept[np.argsort(x[kept])]
        x, score, weights = x[kept], score[kept], weights[:, kept]
        steps = (score[1:] - score[:-1]).flush_to_zero().value
        if (rises := np.all(steps >= 0)) == np.all(steps <= 0):
            raise _unranked(name)
        below = cdfs(x, cut.level)
        placed = np.array([1 - below[1], below[0]] if rises else [below[1], 1 - below[0]])
        centre = weights[1] @ placed[1]
        spreads[:] = [
            Spread(1.0, *(float(weights[side] @ (placed[side] - centre) ** k) for k in (2, 3)))
            for side in (0, 1)
        ]
        found = np.array([centre, _widest(x, below, lambda edges: cdfs(edges, cut.level))])
        return Number(found, np.full(2, 64 * ROUNDOFF * np.sqrt(len(x))))

    found = settled(world, replace(question, edges={name: np.array(supports)}, pointed=[name]), answer)
    return Placements(found[0], found[1], (spreads[0], spreads[1]))


def _unranked(name: str) -> Fault:
    message = f"a continuous score must read one variable alone, such as {name}, and only rise or only fall"
    return Fault("not-computable", message, hint="give the score a law for each class, or cut it with bins")


def _widest(x: Array, below: Array, cdfs: Callable[[Array], Array]) -> float:
    """Maximise the gap between two cdfs, by refining a grid around each of the highest peaks."""
    x, first = np.unique(x, return_index=True)
    gap = np.abs(below[0] - below[1])[first]
    peaks = np.flatnonzero((gap >= np.roll(gap, 1)) & (gap >= np.roll(gap, -1)) & (gap >= 0.9 * gap.max()))
    peaks = peaks[np.unique(np.round(gap[peaks], 9), return_index=True)[1][-4:]]
    low, high, widest = x[np.maximum(peaks - 1, 0)], x[np.minimum(peaks + 1, len(x) - 1)], gap.max()
    for _ in range(6):
        grid = np.linspace(low, high, 33, axis=1)
        gap = np.abs(np.subtract(*cdfs(grid.ravel()))).reshape(grid.shape)
        best, step, widest = (
            grid[np.arange(len(grid)), gap.argmax(1)],
            (high - low) / 32,
            max(widest, gap.max()),
        )
        low, high = best - step, best + step
    return float(widest)
