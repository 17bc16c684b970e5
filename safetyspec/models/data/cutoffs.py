"""Let questions that differ in one cutoff share a grouping by the bands between all the cutoffs.

Each question is asked with its comparison replaced by false, and by true. Those variants are the same for
every cutoff, and a row of the result belongs to one of them, so the work does not grow with the cutoffs.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import inf, isfinite, nan

from safetyspec.core.interval import ROUNDOFF
from safetyspec.core.terms import FALSE, RELATIONS, TRUE, Apply, Column, Constant, Term
from safetyspec.models.data.engine import double

UNDECIDED = Constant(nan)  # the comparison of a missing cell
OUTCOMES = (FALSE, TRUE, UNDECIDED)
_MANY = 4


def comparisons(terms: Iterable[Term]) -> Iterator[tuple[Apply, Column, Constant]]:
    """Yield each comparison of a column with a finite number that is known to its last few digits."""
    for term in terms:
        match term:
            case Apply(operator, (Column() as column, Constant() as cutoff)) | Apply(
                operator, (Constant() as cutoff, Column() as column)
            ) if operator in RELATIONS:
                if isfinite(cutoff.value) and cutoff.error <= 100 * ROUNDOFF * abs(cutoff.value):
                    yield term, column, cutoff
            case Apply(_, arguments):
                yield from comparisons(arguments)


def varied(asked: Sequence[Iterable[Term]]) -> dict[int, tuple[Apply, Apply]]:
    """Find the sets of terms with just one comparison of a column that has many cutoffs among them all.

    Map the position of each to that comparison, and to the column's `band`.
    """
    found = [set(comparisons(terms)) for terms in asked]
    cutoffs = defaultdict[Column, set[Constant]](set)
    for _, column, cutoff in set().union(*found):
        cutoffs[column].add(cutoff)
    bands = {column: band(column, each) for column, each in cutoffs.items() if len(each) >= _MANY}
    chosen = {}
    for index, each in enumerate(found):
        own = [(comparison, bands[column]) for comparison, column, _ in each if column in bands]
        if len(own) == 1:
            chosen[index] = own[0]
    return chosen


def band(column: Column, cutoffs: Iterable[Constant]) -> Apply:
    """Build a term of few values that compares with each cutoff just as the column does.

    Its table holds the ends of a narrow window around each cutoff. A number within one stays as it is, as
    rounding may make it equal to the cutoff. Any other moves to the nearest end below it, or to the first.
    """
    ends: list[float] = []
    for value in sorted({cutoff.value for cutoff in cutoffs}):
        radius = 1000 * ROUNDOFF * abs(value) + 1e-300
        if ends and value - radius <= ends[-1]:
            ends[-1] = value + radius
        else:
            ends += [value - radius, value + radius]
    return Apply("band", (column,), tuple(ends))


def band_sql(number: str, ends: Sequence[float]) -> str:
    """Write `band` as a binary search. NULL fails every test, and is caught before the search."""

    def search(first: int, last: int) -> str:
        """Search the stretches from `first` to `last`, each numbered by how many ends lie below it."""
        if first == last:
            return number if first % 2 else double(ends[max(first - 1, 0)])
        middle = (first + last) // 2
        below, above = search(first, middle), search(middle + 1, last)
        return f"CASE WHEN {number} < {double(ends[middle])} THEN {below} ELSE {above} END"

    return f"CASE WHEN abs({number}) < {double(inf)} THEN {search(0, len(ends))} ELSE {number} END"


def assuming(term: Term, comparison: Apply, outcome: Constant) -> Term:
    """Replace a comparison by an outcome. Nothing is folded, so the arithmetic stays that of the term."""
    if term == comparison:
        return outcome
    if not isinstance(term, Apply):
        return term
    arguments = tuple(assuming(each, comparison, outcome) for each in term.arguments)
    return Apply(term.operator, arguments, term.table)
