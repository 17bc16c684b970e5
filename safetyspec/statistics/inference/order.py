"""Bound quantiles and extremes by order statistics, whatever the distribution."""

from bisect import bisect_left

from safetyspec.core.model import View, together
from safetyspec.core.number import Number
from safetyspec.core.terms import Term
from safetyspec.statistics.inference import ranges
from safetyspec.statistics.inference.estimate import Ends, Estimate, Method, rows_in

ORDER = Method("order statistics")


def quantile(view: View, term: Term, level: Number) -> Estimate:
    """Bound a quantile by the rows at its binomial ranks, or by the declared range if there are too few."""
    value, rows, share = float(view.quantile(term, level)), rows_in(view), float(level)
    span = ranges.span(term, view)

    def end(rank: int, grown_rank: int, grown: int) -> float:
        if not 1 <= grown_rank <= grown:
            return span[grown_rank > grown]
        at = (min(max(rank, 1), rows) - 0.5) / rows
        found = float(view.quantile(term, Number.of(at)))
        if grown == rows or at == share:
            return found
        # More rows bring the rank nearer to the level. Scaling by that spares a sort for each guess.
        return value + (found - value) * min(abs(((grown_rank - 0.5) / grown - share) / (at - share)), 1)

    def bounds(alpha: float, growth: float) -> Ends:
        grown = round(rows * growth)
        pairs = zip(ranks(share, rows, alpha), ranks(share, grown, alpha), strict=True)
        low, high = together(lambda pair: end(*pair, grown), pairs)
        return low, high

    return Estimate(ORDER, bounds)


def extreme(view: View, term: Term, top: bool) -> Estimate:
    """Bound a maximum (`top`) or minimum between the observed one and the end of the declared range."""
    seen, (low, high) = float(view.extreme(term, top=top)), ranges.span(term, view)
    doubt = "a sample cannot show how far a value may go; bound a quantile instead"
    return Estimate(ORDER, lambda alpha, growth: (seen, high) if top else (low, seen), doubt)


def ranks(level: float, rows: int, alpha: float) -> tuple[int, int]:
    """Find the ranks, from 1, of the rows that bound a quantile. 0 and `rows + 1` mean that no row does.

    >>> ranks(0.5, rows=100, alpha=0.05)
    (42, 59)
    """
    from scipy.special import betainc

    def first_unlikely(share: float) -> int:
        counts = range(1, rows + 1)
        return 1 + bisect_left(
            counts, True, key=lambda count: betainc(count, rows - count + 1, share) <= alpha
        )

    return rows + 1 - first_unlikely(1 - level), first_unlikely(level)
