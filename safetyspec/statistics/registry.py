"""Declare a statistic. Binding, evaluation, confidence, lint, diff and the reference read the declaration."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from enum import Enum, auto
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.ranges import ANY, NOT_NEGATIVE, UNIT
from safetyspec.core.records import entity, record
from safetyspec.core.results import Json
from safetyspec.core.sampling import Sampling
from safetyspec.core.terms import TRUE, Term, Variable
from safetyspec.statistics.inference.estimate import Ends, Estimate

Variables = Sequence[Variable]


class Takes(Enum):
    """The kinds of argument, and what the statistic's function is handed for each."""

    EVENT = auto()  # Term: all the arguments, joined by `and`
    ANY_EVENT = auto()  # Term: likewise, and always true if there are none
    NUMBER = auto()  # Term: a number in each row
    ORDERED = auto()  # Term: a number or a date in each row, of which the statistic is one
    RANKS = auto()  # Variable: what puts the rows in order, which is all that its term may be used for
    POINT = auto()  # Number: the same in every row
    LEVEL = auto()  # Number: likewise, from 0 to 1
    VARIABLES = auto()  # tuple[Variable, ...]: discrete, taken together
    SETS = auto()  # tuple[tuple[Variable, ...], ...]: two or more that share no variable
    TWO_SETS = auto()  # likewise, exactly two, which may overlap
    STRATA = auto()  # tuple[Variable, ...]: the bare variables of the condition
    SIDES = auto()  # Sides: two variables or distributions, in place of the view
    NODE = auto()  # Variable: a node of the graph
    GRAPH = auto()  # tuple[tuple[Variable, tuple[Variable, ...]], ...]: each node and its parents, in order
    AGREEMENT = auto()  # Term: the event that the prediction is the label
    LABEL = auto()  # Term: the event that the label is positive
    PREDICTION = auto()  # Term: the event that the prediction is positive
    RANKING = auto()  # Variable: the score, as for RANKS
    CLASSES = auto()  # tuple[Variable, Variable]: the label and the prediction, with all their classes
    CLASS_SCORES = auto()  # tuple[tuple[Variable, Term], ...]: the event of each class, and its score
    COST = auto()  # Term: of all harms, or of the one that is named
    TOLERANT = auto()  # bool, last: whether `within` follows, which asks for the divergence and not a truth


@record
class Option:
    """A constant keyword argument: `Option("k", int, (1, 100))` or `Option("average", ("macro",))`."""

    name: str
    kind: type[int] | type[float] | tuple[str, ...]  # a type of number, or the words to choose from
    between: Ends = ANY
    default: float | str | None = None


@record
class Role:
    """The label, prediction or score as a number in each row. A keyword argument of its name replaces it."""

    name: Literal["label", "prediction", "score"]
    ranked: bool = False  # whether only its order is read, so that ordered outcomes will do


@record
class Level:
    """A required keyword argument from 0 to 1, which may depend on unknowns. It is passed as a `Number`."""

    name: str


Parameter = Takes | Option | Role | Level

_CLASS_ROLES: Mapping[Parameter, tuple[str, ...]] = {
    Takes.AGREEMENT: ("label", "prediction"),
    Takes.LABEL: ("label", "class"),
    Takes.PREDICTION: ("prediction", "class"),
    Takes.RANKING: ("score",),
    Takes.CLASSES: ("label", "prediction", "class"),
    Takes.CLASS_SCORES: ("label",),
}


def _keywords(parameter: Parameter) -> tuple[str, ...]:
    return _CLASS_ROLES.get(parameter, ()) if isinstance(parameter, Takes) else (parameter.name,)


def _is_fixed(parameter: Parameter) -> bool:
    return parameter in (Takes.POINT, Takes.LEVEL) or isinstance(parameter, Level)


class Side(NamedTuple):
    view: View
    variables: tuple[Variable, ...]
    strata: tuple[Variable, ...] = ()
    fixed: bool = False  # whether confidence takes it as exact: a model, or a sample without confidence


Sides = tuple[Side, Side]


class Proportion(NamedTuple):
    """A statistic that is P(event | among). It gets counts, exact bounds and ranges over missing cells."""

    event: Term
    among: Term = TRUE
    empty: str | None = None  # why it is undefined when no row is in `among`
    predicted: bool = False  # whether the prediction decides `among`, which a cluster may then enter whole


class Mean(NamedTuple):
    """A statistic that is E(term). It gets the confidence bounds of a mean."""

    term: Term
    between: Ends = ANY  # the range of the term by definition


class Count(NamedTuple):
    """A statistic that is the number of rows in an event."""

    event: Term


@record
class Finding:
    """A result that comes with evidence."""

    number: Number  # for a claim, its truth
    divergence: Number | None = None  # in bits: what a claim reports as its value
    evidence: Mapping[str, Json] = field(default_factory=dict)
    reasons: tuple[str, ...] = ()


class Declared(NamedTuple):
    """What the spec declares about a distribution, for the `range_of` of a statistic."""

    range_of: Callable[[Term], Ends]
    outcomes: Callable[[Variables], float]  # the most that the variables can have together


def range_of_first(declared: Declared, x: Term, *_: object) -> Ends:
    """Return the range of the first argument, within which any mean or quantile of it lies."""
    return declared.range_of(x)


Answer = Number | Proportion | Mean | Count | Finding
Function = TypeVar("Function", bound=Callable[..., Answer])
Needs = Literal["numbers", "sample", "graph", "either"]  # the last: numbers or a graph


@entity
class Statistic:
    """A function of a distribution, with all that the other layers know of it. See `statistic`."""

    usage: str
    takes: tuple[Parameter, ...]
    function: Callable[..., Answer]
    aliases: tuple[str, ...] = ()
    range: Ends = ANY
    range_of: Callable[..., Ends] = lambda *_: ANY
    monotone: bool = False
    interval: Callable[..., Estimate] | None = None
    unit: Literal["bits"] | None = None
    claim: bool = False
    needs: Needs = "numbers"
    designs: Sampling = Sampling.SIMPLE
    # Other statistics of its name, by the keyword or the kind of argument that selects each.
    variants: dict[str | Takes, "Statistic"] = field(default_factory=dict, kw_only=True)

    @property
    def name(self) -> str:
        return self.usage.partition("(")[0]

    @cached_property
    def own_keywords(self) -> tuple[str, ...]:
        """List the names of its keyword arguments."""
        names = dict.fromkeys(name for parameter in self.takes for name in _keywords(parameter))
        return tuple(name for name in names if name != "class" or "average" not in names)

    @cached_property
    def keywords(self) -> tuple[str, ...]:
        """List the names of its keyword arguments, and of those of its variants, once all are registered."""
        forms = (self, *self.variants.values())
        return tuple(dict.fromkeys(name for form in forms for name in form.own_keywords))

    @cached_property
    def is_word(self) -> bool:
        """Tell whether it needs no arguments, and so no brackets."""
        if any(isinstance(each, Level) for each in self.takes):
            return False
        return all(_keywords(each) or each in (Takes.ANY_EVENT, Takes.COST) for each in self.takes)

    def arguments(self, sides: Sequence[Side], inputs: Sequence[Any], tolerant: bool) -> list[Any]:
        """List what `function` is called with, given the resolved inputs of a measure."""
        if Takes.SIDES in self.takes:
            return [tuple(sides), *inputs]
        values: Sequence[Any] = [*inputs, tolerant] if Takes.TOLERANT in self.takes else inputs
        pairs = zip(self.takes, values, strict=True)
        return [sides[0].view, *(value.number if _is_fixed(kind) else value for kind, value in pairs)]


def unlisted(
    name: str,
    function: Callable[..., Answer],
    *takes: Takes,
    claim: bool = False,
) -> Statistic:
    """Make a statistic that no spec calls by name, from which the binder builds other forms."""
    span = UNIT if claim else NOT_NEGATIVE
    return Statistic(name, takes, function, range=span, claim=claim)


STATISTICS: dict[str, Statistic] = {}  # by every name, case-folded


def every_statistic() -> list[Statistic]:
    """List each statistic once, followed by its variants."""
    return [form for each in dict.fromkeys(STATISTICS.values()) for form in (each, *each.variants.values())]


# The names that a metric may not have, and that are ambiguous beside a value. The list is closed: every
# other statistic gives way to a name that the spec declares, so that adding one breaks no spec.
RESERVED = frozenset(
    """
    accuracy ancestor auc balanced_accuracy best_accuracy brier cdf corr count cov cross_entropy cvar e
    ece entropy error_rate expected_cost f1 factorizes fnr fpr gini_impurity h i iid independent
    information js kl ks log_loss max mean median mi min mutual_information npv p parent pdf precision psi
    quantile recall redundancy risk sd selection_rate separated specificity theil tnr tpr tv var
    """.split()  # noqa: SIM905
)


def statistic(
    usage: str,
    *takes: Parameter,
    aliases: tuple[str, ...] = (),
    when: str | Takes | None = None,
    range: Ends = ANY,
    range_of: Callable[..., Ends] = Statistic.range_of,
    monotone: bool = False,
    interval: Callable[..., Estimate] | None = None,
    unit: Literal["bits"] | None = None,
    claim: bool = False,
    needs: Needs = "numbers",
    designs: Sampling = Sampling.SIMPLE,
) -> Callable[[Function], Function]:
    """Register a function of a `View` and of one value for each of `takes`.

    The function's docstring is its entry in the reference, so it says what the statistic is.

    Args:
        usage: How a call is written. It starts with the name.
        when: Makes it a variant of the statistic that has its name. A call selects it by this keyword,
            or by giving `SIDES`; the roles of the distribution select `CLASSES` and `CLASS_SCORES`.
        range: What the value lies within by definition.
        range_of: A narrower range for lint and diff, from a `Declared` and the bound arguments.
        monotone: Whether the value never falls when the first argument rises, which diff relies on.
        interval: The confidence method, which takes the same arguments as the function. One
            that returns a `Proportion` or a `Mean` needs none; any other is inconclusive without one.
        designs: What `interval` was simulated for, besides independent rows. Any other is inconclusive.
        claim: Whether the value is true or false.

    >>> STATISTICS["tpr"].name, STATISTICS["tpr"].own_keywords, STATISTICS["tpr"].range
    ('recall', ('label', 'class', 'prediction'), Range(low=0.0, high=1.0))
    """
    # Under `within`, a claim's function gives a divergence, which can pass 1.
    span = NOT_NEGATIVE if Takes.TOLERANT in takes else UNIT if claim else range

    def register(function: Function) -> Function:
        entry = Statistic(
            usage, takes, function, aliases, span, range_of, monotone, interval, unit, claim, needs, designs
        )
        if when is None:
            STATISTICS.update((each.casefold(), entry) for each in (entry.name, *aliases))
        else:
            STATISTICS[entry.name.casefold()].variants[when] = entry
        return function

    return register
