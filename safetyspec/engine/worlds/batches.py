"""Evaluate a few numbers in many boxes of worlds at once, as `core.batch` allows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from safetyspec.core import functions
from safetyspec.core.batch import Batch, Unbatched, aligned, batchable, members
from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import Array
from safetyspec.core.joint import Undefined, identify
from safetyspec.core.model import together
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.terms import Column, Constant
from safetyspec.engine.context import EvalCache, EvalContext
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.result import EvalResult
from safetyspec.engine.worlds.space import WorldSpace
from safetyspec.spec.claims import Compound, GroupAggregate, Measure, Named, walk

Ask = Callable[[Evaluator], Sequence[Number]]

FEWEST = 4  # members that are worth a batch
_MOST = 8192
_PARTS, _FEWEST_IN_PART = 8, 16  # of a batch that failed, since a smaller one is narrower and needs less room


def in_batches(
    ask: Ask, space: WorldSpace, evaluator: Evaluator, choices: Array, sides: Array
) -> Iterator[tuple[Array, list[Number]]]:
    """Yield the positions of some boxes, and what `ask` gives in them along the first axis.

    The boxes are all points, or none is, and `sides` has the axes (box, side, end). A box is left out if a
    number is undefined in it or cannot be had in a batch. Evaluated alone, it then has its own reason.
    """
    waiting = np.array_split(np.arange(len(choices)), -(-len(choices) // _MOST))
    middle = space.choices.mean(0)
    while waiting:
        part = waiting.pop(0)
        # A model looks at the first member, and the ends of a list are the likeliest to be undefined.
        off_centre = np.abs(space.choices[choices[part]] - middle).sum(1)
        part = np.roll(part, -off_centre.argmin())
        try:
            numbers = _evaluated(ask, space, evaluator, choices[part], sides[part])
        except (Unbatched, Fault, FloatingPointError):
            waiting += np.array_split(part, _PARTS) if len(part) >= _PARTS * _FEWEST_IN_PART else []
            continue
        kept = np.ones(len(part), bool)
        for each in numbers:
            if np.ndim(each.value):  # one that is the same in all was computed alone
                kept &= ~np.isnan([each.value, *each.bounds]).any(0)
        yield part[kept], [each.repeated(len(part))[kept] for each in numbers]


def _evaluated(
    ask: Ask, space: WorldSpace, evaluator: Evaluator, choices: Array, sides: Array
) -> list[Number]:
    low, high = sides.T
    is_wide = bool(np.any(low < high))
    batch = Batch(len(choices), len(low) if is_wide else 1)
    unknowns = dict(zip(space.finite, map(Number.exact, space.choices[choices].T), strict=True))
    for index, name in enumerate(space.intervals):
        moves = np.any(low[index] < high[index])
        unknowns[name] = (
            Number.unknown(low[index], high[index], index, len(low)) if moves else Number.of(low[index])
        )
    world = space.held | {
        name: Constant.of(batch.number(each) if each.enclosure or np.ptp(each.value) else each[0])
        for name, each in unknowns.items()
    }
    handlers = dict.fromkeys(evaluator.handlers, partial(_read, evaluator, batch))
    cache = EvalCache(unknowns=evaluator.cache.unknowns, estimates=evaluator.cache.estimates)
    try:
        if (there := space.inside(replace(evaluator, handlers=handlers, cache=cache), world)).may_be_invalid:
            raise Unbatched
        numbers = ask(there)
        if any(number.enclosure and members(number) is None for number in numbers):
            raise Unbatched
        return list(map(aligned, numbers))
    finally:
        batch.release()


def _read(alone: Evaluator, batch: Batch, leaf: Compound, evaluator: Evaluator) -> EvalResult:
    """Compute a leaf in a batch. `alone` is the evaluator that would do so in one member."""
    fixed = {name: value for name, value in evaluator.world.items() if value.enclosure is None}
    alone = replace(alone, context=evaluator.context, world=fixed)
    varying = {
        name: each
        for name in evaluator.unknowns(leaf)
        if (each := members(evaluator.world[name].number)) is not None
    }
    if not varying:
        return alone.read(leaf)
    if _takes_batches(leaf, evaluator.context):
        with suppress(Unbatched, Undefined):
            return _at_once(alone.handlers[type(leaf)](leaf, evaluator))
        most = batch.size // _PARTS  # or else it is better to try smaller batches
    else:
        most = batch.size
    return _one_by_one(leaf, alone, varying, batch, most)


def _at_once(result: EvalResult) -> EvalResult:
    """Accept a result that tells the members of its batch apart, or that is the same in all."""
    number = result.number
    if members(number) is not None:
        return replace(result, number=_finite(number))
    if not (number.bounds.low == number.bounds.high if number.enclosure else np.isfinite(number.value)):
        raise Unbatched
    return replace(result, number=Number(number.value, number.error))


@batchable(1)
def _finite(number: Number) -> Number:
    """Leave an infinite value to its member alone, where a statistic may call it undefined."""
    lost = np.isinf(number.value)
    return functions.choose(Number.exact(lost), UNDEFINED, number) if lost.any() else number


def _takes_batches(leaf: Compound, context: EvalContext) -> bool:
    match leaf:
        case Measure(_, places):
            names = [place.source for place in places]
        case GroupAggregate(_, _, by):
            names = [name for name, _ in by]
        case _:
            return isinstance(leaf, Named)
    read = frozenset(each.name for each in walk(leaf, *context.terms) if isinstance(each, Column))
    distributions = (context.spec.sources[name].distribution for name in names)
    return all(each and each.takes_batches(read) for each in distributions)


def _one_by_one(
    leaf: Compound, alone: Evaluator, varying: dict[str, Number], batch: Batch, most: int
) -> EvalResult:
    """Compute a leaf alone for each combination of its own unknowns, if there are at `most` so many."""
    if any(each.enclosure for each in varying.values()):
        raise Unbatched
    combination = identify(np.column_stack([each.value for each in varying.values()]))
    if combination.max() >= most:
        raise Unbatched

    def read(member: int) -> EvalResult:
        world = {name: Constant.of(each[member]) for name, each in varying.items()}
        result = alone.at({**alone.world, **world}).read(leaf)
        if result.number.enclosure or result.divergence is not None:
            raise Unbatched
        return result

    results = together(read, np.unique(combination, return_index=True)[1])
    return EvalResult(batch.number(Number.stack([each.number for each in results])[combination]))
