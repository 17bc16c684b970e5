"""Guess from the spec's text where it cuts columns, so that the first scan can answer without a second."""

from collections.abc import Iterator
from itertools import pairwise

from safetyspec.models.data.profile import Cut
from safetyspec.models.data.source import DataSource, identity
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context
from safetyspec.syntax.tree import Comparison, Name, walk


def cuts_of(declared: draft.Distribution, source: DataSource, context: Context) -> tuple[Cut, ...]:
    """List the columns that the distribution compares with something, as in `prediction: score >= 0.5`.

    Only the first to read a source gets its own cutoffs. Others that differ share one scan for round ones.
    """
    cuts = tuple(dict.fromkeys(_comparisons(declared, source, context)))
    if cuts == source.once(("cuts", *(cut.name for cut in cuts)), lambda: cuts):
        return cuts
    return tuple(dict.fromkeys(Cut(cut.name) for cut in cuts))


def _comparisons(declared: draft.Distribution, source: DataSource, context: Context) -> Iterator[Cut]:
    parts = (part for whole in draft.expressions(declared) for part in walk(whole))
    pairs = (pair for part in parts if isinstance(part, Comparison) for pair in pairwise(part.operands))
    for pair in pairs:
        for side, other in (pair, pair[::-1]):
            if isinstance(side, Name) and (name := source.names.get(identity(side.within(declared.name)))):
                yield Cut(name, context.literal(other))
