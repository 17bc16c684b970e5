"""Answer a model's questions in numpy, from its outcomes listed as weighted rows."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from operator import mul

import numpy as np

from safetyspec.core import functions
from safetyspec.core.batch import batch_of
from safetyspec.core.interval import Array, all_finite
from safetyspec.core.joint import Joint, Undefined, impossible, runs
from safetyspec.core.model import RANK_COLUMNS, Condition, Model, Placements, RankSum, Spread
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.operators import BOOLEAN, counts_in_bins
from safetyspec.core.records import entity
from safetyspec.core.sampling import Units
from safetyspec.core.terms import Apply, Column, Constant, Term, columns, evaluate

# Beside the columns of a bootstrap sample: the cluster or row that was drawn, and how many times it was.
UNIT, TIMES = " unit", " times"
_MANY_CASES = 50  # with fewer, a shortcut costs more than it saves


@entity
class Rows:
    """Rows that can occur, in any order and not necessarily distinct."""

    columns: Mapping[str, Array]  # floats; NaN is a missing cell
    weight: Number
    counts: Array | None = None  # of a sample
    is_steady: bool = False  # as for a `Joint`
    are_single: bool = False  # whether each is known to count and weigh exactly 1

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, index: Array) -> "Rows":
        if isinstance(index, np.ndarray) and index.dtype == bool and index.all():
            return self
        cells = {name: column[index] for name, column in self.columns.items()}
        return Rows(cells, self.weight[index], None if self.counts is None else self.counts[index])

    def compute(self, term: Term) -> Number:
        def cell(leaf: Term) -> Number:
            assert isinstance(leaf, Column)
            return Number.of(self.columns[leaf.name])

        return evaluate(term, cell).repeated(len(self))

    def values(self, term: Term) -> Number:
        """Compute a term in each row. Raise `Undefined` if it is undefined in any."""
        return defined(self.compute(term))

    def keys(self, term: Term) -> Array:
        """Compute a term in each row, merging values that differ only by rounding."""
        return self._distinct(term, self.values(term))

    def scores(self, term: Term) -> Array:
        """Compute a term to rank by. Stored scores are ties only if they are equal to the last digit."""
        values = self.values(term)
        is_stored = keeps_order(term) and values.enclosure is None
        return values.value + 0.0 if is_stored else self._distinct(term, values)

    def ranked(self, term: Term) -> tuple[Number, Array, Number]:
        """Compute a term and sort it as `_ascending` does, once for all the quantiles asked in a row."""
        if term not in self._ranked:
            self._ranked.clear()
            self._ranked[term] = self._sorted(term)
        return self._ranked[term]

    def _sorted(self, term: Term) -> tuple[Number, Array, Number]:
        if isinstance(term, Column) and self._are_cases:  # so the cells can be sorted without their weights
            return defined(Number.of(np.sort(self.columns[term.name]))), *_in_order(len(self))
        p, values = self.p, self.values(term)
        return values, *_ascending(values.value, p)

    @cached_property
    def _are_cases(self) -> bool:
        """Tell whether these are many rows of a sample that each count and weigh exactly 1."""
        weight = self.weight
        if self.counts is None or len(self) < _MANY_CASES or weight.enclosure is not None:
            return False
        return self.are_single or not np.any((self.counts != 1) | (weight.value != 1) | (weight.error > 0))

    @cached_property
    def _ranked(self) -> dict[Term, tuple[Number, Array, Number]]:
        return {}

    def meeting(self, events: Sequence[Term]) -> "Rows":
        if not events:
            return self
        return self.weighted(defined(reduce(functions.both, map(self.compute, events))))

    def weighted(self, truth: Number) -> "Rows":
        """Keep the rows where an event holds. If that depends on the world, multiply it into the weight."""
        keep = ~truth.is_zero
        rows = self[keep]
        return rows if truth.enclosure is None else Rows(rows.columns, rows.weight * truth[keep], rows.counts)

    def joint(self, terms: Sequence[Term]) -> Joint:
        rows, terms = self._tallied(terms)
        keys = np.empty((len(rows), 0))
        for term in terms:
            values = rows.values(term)
            if values.enclosure is not None and _is_whole(term):
                source, key, truth = _alternatives(values)
                rows, keys = (
                    rows[source].weighted(truth),
                    np.column_stack([keys[source], key])[~truth.is_zero],
                )
            else:
                keys = np.concatenate([keys, rows._distinct(term, values)[:, None]], 1)
        return Joint.of(keys, rows.weight, rows.counts, self.is_steady)

    def _tallied(self, terms: Sequence[Term]) -> "tuple[Rows, Sequence[Term]]":
        """Merge single cases by the value of a lone term, which spares two stable sorts."""
        if len(terms) != 1 or not self._are_cases or (tally := self._tally(terms[0])) is None:
            return self, terms
        cells, counts = tally
        return Rows({"x": cells}, Number.exact(counts), counts.astype(float)), [Column("x")]

    def _tally(self, term: Term) -> tuple[Array, Array] | None:
        """List the distinct values of a column or a whole number, and count each."""
        match term:
            case Apply("bins", (Column(name), *edges)):
                numbers = [edge.number for edge in edges if isinstance(edge, Constant)]
                counts = counts_in_bins(self.columns[name], numbers) if len(numbers) == len(edges) else None
                if counts is not None:
                    return np.flatnonzero(counts).astype(float), counts[counts > 0]
        if (isinstance(term, Column) or _is_whole(term)) and (values := self.values(term)).enclosure is None:
            return _tally(values.value, _is_whole(term))
        return None

    def extent(self, term: Term) -> Number:
        p, values = self.p, self.values(term)
        if p.enclosure is None:
            return Number.stack([functions.smallest(values), functions.largest(values)])
        occurs, sure = p.value > 0, p.bounds.low > 0
        if batch_of([p, values]) and not sure.all():
            least, most = functions.smallest(values), functions.largest(values)
            lows, highs = (functions.choose(_occurs(p), values, other) for other in (most, least))
            return Number.stack([functions.smallest(lows), functions.largest(highs)])
        ends = Number.stack([functions.smallest(values[occurs]), functions.largest(values[occurs])])
        if sure.all():
            return ends
        if not sure.any():
            return ends.between([np.nan] * 2, [np.nan] * 2)
        low, high = values.bounds
        return ends.between([low.min(), low[sure].max()], [high[sure].min(), high.max()])

    def units(self, vectors: Array) -> Units:
        """Sum the powers of a vector for each row, after adding up the vectors within each unit."""
        if UNIT not in self.columns:
            return Units.of(vectors, self.weight.value)
        times = self.columns[TIMES]
        _, first, unit = np.unique(self.columns[UNIT], return_index=True, return_inverse=True)
        sums = np.column_stack([np.bincount(unit, each * self.weight.value / times) for each in vectors.T])
        return Units.of(sums, times[first], float(np.bincount(unit, self.counts / times).max()))

    def classes(self, score: Term, positive: Term) -> list[Joint]:
        """Sum the weights of the negatives, and of the positives, at each distinct score."""
        scores, yes = self.scores(score)[:, None], self.values(positive)
        order, starts = runs(scores)
        weights = ((self.weight * truth)[order].sum_runs(starts) for truth in (functions.negation(yes), yes))
        classes = [Joint(scores[order[starts]], weight) for weight in weights]
        if not all(np.any(each.weight.value > 0) for each in classes):
            raise Undefined("only one class occurs") if len(self) else impossible(self.counts is not None)
        return classes

    def rank_sums(self, score: Term, positive: Term, sums: Sequence[RankSum]) -> Number:
        n, p = (each.weight[::-1] for each in self.classes(score, positive))
        _, first = np.unique(self.scores(score), return_index=True)
        above = (_shifted(weight.cumsum()) for weight in (p, n))
        cells = (self.values(score)[first[::-1]], p, n, *above, p.sum(), n.sum())
        ranks = Rows({column.name: cell for column, cell in zip(RANK_COLUMNS, cells, strict=True)}, p + n)
        found = Number.stack(
            [ranks.extent(term)[1] if top else ranks.values(term).sum() for term, top in sums]
        )
        if (rarer := functions.minimum(p.sum(), n.sum())).enclosure is None:
            return found
        return functions.choose(functions.at_least(Number.exact(0), rarer), UNDEFINED, found)

    def _distinct(self, term: Term, values: Number) -> Array:
        if values.enclosure is None and not np.count_nonzero(values.error):
            return values.value + 0.0
        order = np.argsort(values.value, kind="stable")
        ordered = values[order]
        same = functions.equal(ordered[1:], ordered[:-1])
        if same.enclosure is not None:
            low, high = ordered.bounds
            twins = np.ones(len(same), bool)  # rows with the same cells move together, however far
            for name in columns(term):
                twins &= np.diff(self.columns[name][order]) == 0
            apart = np.maximum.accumulate(high)[:-1] < np.minimum.accumulate(low[::-1])[-2::-1]
            if np.isnan(low).any() or not np.all(twins | apart | (same.bounds.low == 1)):
                raise Undefined("which outcomes are equal depends on an unknown")
        first = np.maximum.accumulate(np.where(np.append(0, same.value) == 1, 0, np.arange(len(order))))
        merged = np.empty(len(order))
        merged[order] = ordered.value[first[: len(order)]]
        return merged + 0.0

    @property
    def p(self) -> Number:
        if not (self.weight.value > 0).any():
            raise impossible(sample=self.counts is not None)
        return self.weight.shares(self.is_steady)


def _occurs(p: Number) -> Number:
    return functions.negation(functions.at_least(Number.exact(0), p))


def _tally(values: Array, are_whole: bool) -> tuple[Array, Array]:
    """List the distinct values and count each, with no sort if they are whole and close together."""
    if not (are_whole and values.max() - (low := values.min()) < len(values)):
        return np.unique(values, return_counts=True)
    counts = np.bincount((values - low).astype(np.intp))
    return low + np.flatnonzero(counts), counts[counts > 0]


def _ascending(values: Array, p: Number) -> tuple[Array, Number]:
    """Return the order of the values, and the probability above each but the last."""
    order = np.argsort(values, kind="stable")
    # From the top, so that a rare high value is not lost in the rounding of a sum near 1.
    return order, p[order[::-1]].cumsum()[::-1][1:]


@lru_cache(1)
def _in_order(count: int) -> tuple[Array, Number]:
    """Return what `_ascending` does for so many cases that are sorted already."""
    return np.arange(count), Number.of(np.arange(count - 1, 0, -1) / count)


def first_within(above: Number, tails: Number) -> Array:
    """Find for each tail the first of some falling probabilities that is at most that, or else their end."""
    rising, slack = above.value[::-1], 2 * (tails.error + above.error[:1].sum())  # the first has most
    starts, found = len(rising) - rising.searchsorted([tails.value + slack, tails.value], "right")
    # Those in between are higher by no more than rounding.
    tail, step = _enumerated(found - starts)
    near = starts[tail] + step
    if len(near):
        is_within = functions.at_least(tails[tail], above[near]).value == 1
        np.minimum.at(found, tail[is_within], near[is_within])
    return found


def _enumerated(counts: Array) -> tuple[Array, Array]:
    """List each pair of an index and a whole number below the count at that index."""
    index = np.repeat(np.arange(len(counts)), counts)
    return index, np.arange(len(index)) - (np.cumsum(counts) - counts)[index]


def keeps_order(term: Term) -> bool:
    """Tell whether a term is a column, or a monotone function of one, so that no tie hides in its rounding.

    >>> from safetyspec.core.terms import minus
    >>> keeps_order(minus(1, Column("p"))), keeps_order(minus(Column("p"), Column("q")))
    (True, False)
    """
    if not isinstance(term, Apply):
        return isinstance(term, Column)
    varying = [each for each in term.arguments if not isinstance(each, Constant) or each.enclosure]
    is_monotone = term.operator in ("lookup", "neg", "+", "*", "/", "ln", "log2", "log10", "exp", "sqrt")
    return is_monotone and len(varying) == 1 and keeps_order(varying[0])


def defined(values: Number) -> Number:
    if np.count_nonzero(np.isnan(values.value)):
        raise Undefined("an expression is undefined for an outcome that can occur, as 0/0 or ln(-1) is")
    return values


def _is_whole(term: Term) -> bool:
    """Tell whether a term is an integer in every world, as the position of an outcome is."""
    match term:
        case Constant(value, _, enclosure):
            return enclosure is None and value % 1 == 0
        case Apply("lookup", _, table):
            return all(entry % 1 == 0 for entry in table)
        case Apply("if", (_, *parts)) | Apply("+" | "*" | "neg" | "min" | "max", (*parts,)):
            return all(map(_is_whole, parts))
    return isinstance(term, Apply) and term.operator in {*BOOLEAN, "bins"}


def _alternatives(codes: Number) -> tuple[Array, Array, Number]:
    """List each outcome that a row has in some world: the row, the outcome, and its indicator."""
    low, high = np.ceil(codes.bounds.low - 1e-6), np.floor(codes.bounds.high + 1e-6)
    if not np.all(high - low < 1000):
        raise Undefined("an outcome depends on an unknown, and cannot be bounded")
    source, step = _enumerated((high - low + 1).astype(np.intp))
    key = low[source] + step
    near = functions.at_least(Number.exact(0.5), functions.absolute(codes[source] - key))
    return source, key, near


class Listed(Model):
    """A model that answers every question from `rows`."""

    @abstractmethod
    def rows(self, terms: Sequence[Term], given: Condition) -> Rows:
        """Return the rows that meet the condition, with at least the columns that `terms` read."""

    def joint(self, terms: Sequence[Term], given: Condition) -> Joint:
        return self.rows(terms, given).joint(terms)

    def expect(self, terms: Sequence[Term], given: Condition) -> Number:
        rows = self.rows(terms, given)
        p = rows.p
        return Number.stack([_among(mean(p, values), p, values) for values in map(rows.values, terms)])

    def comoments(self, products: Sequence[Sequence[Term]], given: Condition) -> Number:
        terms = list(dict.fromkeys(term for product in products for term in product))
        rows = self.rows(terms, given)
        p = rows.p
        centred = {term: (values := rows.values(term)) - mean(p, values) for term in terms}
        return Number.stack([mean(p, reduce(mul, map(centred.__getitem__, product))) for product in products])

    def quantile(self, term: Term, level: Number, given: Condition) -> Number:
        rows = self.rows([term], given)
        values, order, above = rows.ranked(term)

        def reached(at: Array) -> tuple[Array, Number]:
            order, above = _ascending(at, rows.p)
            return order, functions.at_least(1 - level, above)

        def first(order: Array, beyond: Array) -> int:
            return int(order[np.argmax(np.append(beyond == 1, True))])

        if all(each.enclosure is None for each in (values, above, level)):
            return values[order[first_within(above, (1 - level).reshape(1))[0]]]
        if batch_of([values, above, level]) and len(rows) > 1 and _certain_order(values[order]):
            is_reached = functions.both(functions.at_least(1 - level, above), _occurs(rows.p[order[:-1]]))
            highest = values[order[-1]]
            return functions.smallest(functions.choose(is_reached, values[order[:-1]], highest))
        found = values[first(order, functions.at_least(1 - level, above).value)]
        low, high = values.bounds
        (by_low, early), (by_high, late) = reached(low), reached(high)
        if np.isnan(early.bounds.high).any() or np.isnan(low + high).any():
            return found.between(np.nan, np.nan)
        least, most = first(by_low, early.bounds.high), first(by_high, late.bounds.low)
        if least == most and _certain_order(values[order]):
            return found
        return found.between(low[least], high[most])

    def tail_mean(self, term: Term, level: Number, given: Condition) -> Number:
        rows = self.rows([term], given)
        p, values, tail = rows.p, rows.values(term), 1 - level

        def highest(x: Number) -> Number:
            order = np.argsort(-x.value, kind="stable")
            taken = functions.minimum(p[order].cumsum(), tail)
            share = (taken - _shifted(taken)).clipped(0, 1)
            return mean(share, x[order]) / tail

        found = highest(values)
        if not _certain_order(values[np.argsort(values.value, kind="stable")]):
            low, high = (highest(Number.exact(end)).bounds for end in values.bounds)
            found = found.between(low.low, high.high)
        return _among(found, p, values)

    def extent(self, term: Term, given: Condition) -> Number:
        return self.rows([term], given).extent(term)

    def units(self, terms: Sequence[Term], given: Condition, degree: int = 3) -> Units:
        rows = self.rows(terms, given)
        if not len(rows):
            raise impossible(sample=True)
        vectors = np.column_stack([np.ones(len(rows)), *(rows.values(term).value for term in terms)])
        return rows.units(vectors)

    def placements(self, score: Term, positive: Term, given: Condition) -> Placements:
        classes = self.rows([score, positive], given).classes(score, positive)
        negatives, positives = (each.p for each in classes)
        negative_cdf, positive_cdf = negatives.cumsum(), positives.cumsum()
        below, above = negative_cdf - negatives / 2, 1 - positive_cdf + positives / 2
        centre = mean(positives, below)

        def spread(joint: Joint, placement: Number) -> Spread:
            off = placement.value - centre.value
            squares = joint.p.value * off * off
            return Spread(float(joint.weight.value.sum()), float(squares.sum()), float(squares @ off))

        gap = functions.largest(functions.absolute(negative_cdf - positive_cdf))
        return Placements(centre, gap, (spread(classes[0], above), spread(classes[1], below)))

    def placement_units(self, scores: Sequence[Term], positive: Term, given: Condition) -> Units:
        rows = self.rows([*scores, positive], given)
        yes = rows.values(positive).value

        def placements(score: Term) -> Array:
            negatives, positives = (each.p.value for each in rows.classes(score, positive))
            _, rank = np.unique(rows.keys(score), return_inverse=True)
            below, above = negatives.cumsum() - negatives / 2, 1 - positives.cumsum() + positives / 2
            return np.where(yes, below[rank], above[rank])

        placed = reduce(np.subtract, map(placements, scores))
        vectors = np.column_stack([np.ones(len(rows)), yes, yes * placed, 1 - yes, (1 - yes) * placed])
        return rows.units(vectors)

    def rank_sums(self, score: Term, positive: Term, sums: Sequence[RankSum], given: Condition) -> Number:
        return self.rows([score, positive], given).rank_sums(score, positive, sums)


def mean(p: Number, values: Number) -> Number:
    """Compute Σ p · value, to which a row of probability 0 adds nothing, even at infinity."""
    counted = ~p.is_zero
    return (p[counted] * values[counted]).sum()


def _among(average: Number, p: Number, values: Number) -> Number:
    """Clip the enclosure of a mean to the range of its values, which interval arithmetic can overshoot."""
    if average.enclosure is None or not all(map(all_finite, (*p.bounds, *values.bounds))):
        return average
    low, high = values.bounds.low.min(), values.bounds.high.max()
    return average.between(low, high) if np.isnan(average.bounds).any() else average.clipped(low, high)


def _shifted(x: Number) -> Number:
    """Shift the entries one place on, starting with 0."""
    positions = np.arange(len(x))
    return functions.choose(Number.exact(positions == 0), Number.exact(0), x[positions - 1])


def _certain_order(ordered: Number) -> bool:
    """Tell whether ascending values stay in that order in every world."""
    if ordered.enclosure is None:
        return True
    return bool(np.all(functions.at_least(ordered[1:], ordered[:-1]).bounds.low == 1))
