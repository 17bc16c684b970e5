"""List the segments of a distribution: the groups of each variable, and of each combination of a few.

To search them for a claim, `judge` a requirement whose `depth` is set. All segments share their scans.
"""

import math
from collections.abc import Iterator
from itertools import combinations

from safetyspec.core.model import together
from safetyspec.engine import groups
from safetyspec.engine.evaluator import Evaluator
from safetyspec.spec.claims import Grouping


def find(by: Grouping, depth: int, evaluator: Evaluator) -> groups.Groups:
    """List the segments of up to `depth` variables that occur, without reading any other column."""
    found = together(lambda each: groups.find(each, evaluator, empty=False), _groupings(by, depth))
    kept = [group for each in found for group in each.kept]
    groups.limit(len(kept))
    skipped = [group for each in found for group in each.skipped]
    return groups.Groups(kept, skipped, max(each.dropped for each in found))


def _groupings(by: Grouping, depth: int) -> Iterator[Grouping]:
    """Yield each choice of up to `depth` of the variables, the smallest first."""
    count = len(by[0][1])
    sizes = range(1, min(depth, count) + 1)
    groups.limit(min(sum(math.comb(count, size) for size in sizes), 10**15))
    for size in sizes:
        for chosen in combinations(range(count), size):
            yield tuple((source, tuple(variables[at] for at in chosen)) for source, variables in by)
