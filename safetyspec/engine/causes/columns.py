"""Choose the columns of a file to search, and cut each into a few outcomes that every row has."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise

from safetyspec.core.diagnostics import AlreadyReported, Fault
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View, together
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.terms import Term, Variable, apply, columns
from safetyspec.models.data import gaps, spellings
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.source import identity
from safetyspec.models.data.tallies import is_named_like_id
from safetyspec.spec.bind.namespace import ROLES, Namespace
from safetyspec.spec.claims import measures, terms_in

_MOST_NUMBERS = 12  # a column with more distinct numbers or dates is cut
_MANY_TEXTS = 200  # spellings, which are far more outcomes than a report shows
_LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)
_MISSING = "(missing)"


def candidates(rows: Namespace, dataset: Dataset, statistic: Term) -> Iterator[Variable]:
    """Yield the usable columns but ids, weights, those of the roles, and those that the statistic is of."""
    read = [(each.inputs, *(place.variables for place in each.places)) for each in measures(statistic)]
    terms = [dataset.mass, *terms_in(tuple(read))]
    for role in (*ROLES, *rows.roles):
        with suppress(Fault, AlreadyReported):
            terms += terms_in(rows.role(role))
    left_out = {*columns(*terms), *dataset.cluster}
    for name in rows.schema.variables:
        if name in left_out or is_named_like_id(name):
            continue
        if identity(name) not in rows.binder.words and _is_free_text(name, dataset):
            continue
        with suppress(Fault, AlreadyReported):  # a column that cannot be read is not searched
            column = rows.schema.variables[name]
            if _scale(column) is not None or column.shown:
                yield column


def _is_free_text(name: str, dataset: Dataset) -> bool:
    """Tell from its first cells that a column has too many texts to search, without listing them all."""
    sampled = dataset.profile.samples.get(name)
    texts = (
        cell
        for cell in set(sampled.cells if sampled else ())
        if not (spellings.is_number(cell) or spellings.is_day(cell) or spellings.currency(cell))
    )
    return any(islice(texts, _MANY_TEXTS, None))


def discretised(variables: Sequence[Variable], view: View, dataset: Dataset) -> list[Variable]:
    """Cut numbers and dates at their quantiles, and make a missing cell an outcome."""

    def of(variable: Variable) -> Variable | None:
        lacks = _lacking(variable.term, dataset)
        if (scale := _scale(variable)) is not None:
            try:
                variable = _cut(variable, scale, view.given(*(apply("not", each) for each in lacks)))
            except Undefined:  # no row has the cell
                return None
        if not lacks or variable.outcomes is None:
            return variable
        outcomes = variable.outcomes.including(_MISSING)
        term = apply("if", apply("or", *lacks), float(outcomes.names.index(_MISSING)), variable.term)
        spelt = (*variable.spelt, f"{variable.name} = {_MISSING}") if variable.spelt else ()
        return Variable(variable.name, term, outcomes, spelt=spelt)

    return list(filter(None, together(of, variables)))


def _lacking(term: Term, dataset: Dataset) -> list[Term]:
    """List, for each column that a term needs and that has gaps, the event that its cell is missing."""
    decoded = {name: dataset.column(name) for name in sorted(gaps.read_directly(term))}
    return [gaps.lacks(term, name) for name, each in decoded.items() if each.gaps and each.kept is None]


def _scale(variable: Variable) -> Term | None:
    """Return the number or the date that a variable is to be cut by, if it has too many values."""
    if variable.outcomes is not None and len(variable.outcomes) <= _MOST_NUMBERS:
        return None
    return variable.number or variable.date


def _cut(variable: Variable, scale: Term, view: View) -> Variable:
    quantiles = map(float, view.quantiles(scale, _LEVELS))
    edges, name = sorted(set(quantiles)), variable.name
    dates = Variable(name, scale, dates=True)
    marks = [dates.label(edge) if variable.number is None else f"{edge:.15g}" for edge in edges]
    labels = [f"<={marks[0]}", *(f">{low}, <={high}" for low, high in pairwise(marks)), f">{marks[-1]}"]
    inner = (f"{low} < {name} <= {high}" for low, high in pairwise(marks))
    spelt = (f"{name} <= {marks[0]}", *inner, f"{name} > {marks[-1]}")
    # Each piece ends at its edge, so that a column of mostly zeros is cut into those and the rest.
    below = apply("bins", apply("neg", scale), *(-edge for edge in reversed(edges)))
    return Variable(name, below, Outcomes(labels[::-1]), spelt=spelt[::-1])
