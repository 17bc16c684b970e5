"""What the binder and each kind of distribution expect of each other.

A distribution is bound in two steps. Its schema says which variables it has, which is all that other
expressions need. Its numbers come later, because they may use `values` that are statistics of another.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from safetyspec.core.diagnostics import Fault, Log, Span
from safetyspec.core.model import Distribution
from safetyspec.core.records import record
from safetyspec.core.results import Input
from safetyspec.core.sampling import SamplingDesign
from safetyspec.core.terms import Term, Variable
from safetyspec.spec.bind.mentions import Mention
from safetyspec.syntax.tree import Expression

if TYPE_CHECKING:
    from safetyspec.core.graph import Graph
    from safetyspec.models.data.source import DataSource
    from safetyspec.spec.bind.namespace import Namespace
    from safetyspec.spec.draft import Domain, NetworkNode

Use = Literal["number", "date", "event", "class", "outcomes"]
# Wraps a long scan, given a description and a way to poll the share done (None if that is not known).
Progress = Callable[[str, Callable[[], float | None]], AbstractContextManager[object]]


def step(
    progress: Progress | None, text: str, done: Callable[[], float | None]
) -> AbstractContextManager[object]:
    """Show a step of the work while a block runs, if progress is shown at all."""
    return progress(text, done) if progress else nullcontext()


@record
class Options:
    """How one spec is to be bound."""

    values: Mapping[str, float] = field(default_factory=dict)  # replacements
    data: Mapping[str, object] = field(default_factory=dict)  # replacements: a path, or a data frame
    engine: Literal["duckdb", "spark"] | None = None
    open_data: bool = True  # False leaves data files unopened and their columns unknown
    progress: Progress | None = None
    opened: Callable[[Input], None] = lambda read: None  # is told of each input before it is scanned
    run: ExitStack | None = None  # holds the engine and the open files that several specs share
    # Keeps each distribution's source for further bindings of one draft, which differ only in `values`.
    sources: "dict[str, DataSource] | None" = None


@record
class DistributionSchema:
    # Each term is the Column of that name. Looking one up may raise the Fault that makes it unusable.
    variables: Mapping[str, Variable]
    complete: Callable[[], Distribution] | None  # None if there are no numbers to be had
    sample: bool = False
    design: SamplingDesign = field(default_factory=SamplingDesign)  # of a sample
    drops_incomplete: bool = False  # whether a statistic leaves out the rows that lack a cell it reads
    graph: "Graph | None" = None
    nodes: "Callable[[], Sequence[NetworkNode]] | None" = None  # of a network, as a spec would write them
    # The columns whose outcomes may be written bare, besides the label and the prediction. None is all.
    bare: frozenset[str] | None = None
    unread: bool = False  # the columns are unknown: `variables` gives one of unknown type for any name
    # Called with a column before it is used in some way; raises if the data has a better message.
    check_type: Callable[[str, Use], None] = lambda column, use: None
    first_row: Callable[[Term], str | None] = lambda event: None  # the place of one in which an event holds
    # Called when a requirement takes the sample with confidence; raises if its rows seem to be clustered.
    check_design: Callable[[], None] = lambda: None

    @property
    def has_numbers(self) -> bool:
        """Tell whether statistics can be taken, as they can of all but a graph."""
        return self.sample or self.complete is not None


class Context(Protocol):
    """The binder, as one distribution sees it. Its methods raise `Fault`."""

    name: str
    log: Log
    options: Options
    resources: ExitStack  # closed when the check ends, however it ends

    @property
    def words(self) -> frozenset[str]:
        """Collect every name that the spec could mean as a variable, stripped and case-folded."""

    @property
    def mentions(self) -> Sequence[Mention]:
        """List the names that the spec may mean as variables of this distribution."""

    def is_declared(self, name: str) -> bool:
        """Tell whether a value, an unknown or a metric has this name."""

    def literal(self, expression: Expression) -> float | None:
        """Return the number written here or under a value of this name, unless the run sets that value."""

    def is_interval(self, unknown: str) -> bool:
        """Tell whether an unknown that was bound ranges over an interval."""

    def record(self, read: Path | Input) -> None:
        """List a file or a table among the inputs of the report."""

    def constant(self, expression: Expression) -> float:
        """Bind a number that is the same in every world and reads no distribution."""

    def number(self, expression: Expression) -> Term:
        """Bind a number that may use values and unknowns. Call this from `complete`."""

    def variable(self, expression: Expression, over: Mapping[str, Variable]) -> Variable:
        """Bind an expression over just these variables, values and unknowns."""

    def namespace(self, name: str) -> "Namespace":
        """Bind the names of another distribution."""

    def event(self, expression: Expression) -> Term:
        """Bind an event of this distribution, which may use `define` and roles. Call this from `complete`."""

    def clamped(self, cell: Term) -> Term:
        """Keep a probability from going negative in the worlds that `constraints` rule out."""

    def unknown_pmf(self, cells: Sequence[str], span: Span) -> list[Term]:
        """Bind the cells, named as in `job = other`, of a pmf that is written `unknown` at `span`."""

    def require(
        self, claim: Term, value: Term, code: str, message: str, span: Span, hint: str | None = None
    ) -> None:
        """Demand that a claim about parameters holds in every world, or report `message`.

        `{value}` in the message becomes what `value` is in a world that breaks the claim, which is named.
        """


def declared_range(domain: "Domain", constant: Callable[[Expression], float]) -> tuple[float, float]:
    """Bind the `between` of an entry of `variables`."""
    low, high = map(constant, domain.between or ())
    if not low <= high:
        message = f'"{domain.name}" cannot be between {low:g} and {high:g}'
        raise Fault("bad-interval", message, domain.span, "write the lower end first")
    return low, high
