"""A spec as it was written: well-formed and parsed, with no name resolved and no data file opened.

Spans take no part in equality, so that two drafts can be compared by meaning.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, fields, is_dataclass, replace
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeVar

from safetyspec.core import results
from safetyspec.core.diagnostics import Span
from safetyspec.core.records import record
from safetyspec.core.results import Input, Json, Severity
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.tree import Expression, Name

if TYPE_CHECKING:
    from safetyspec.models.data.formats.layout import Hints
    from safetyspec.models.data.source import DataSource
    from safetyspec.spec.sources.engines import Engines

T = TypeVar("T")
EVERY_HARM = frozenset({"harm", "cost", "risk", "expected_cost"})  # the words that read all of `harms`


class File(Scalar):
    """A path as a spec writes it, which is relative to the folder of the file that it is written in."""

    @property
    def folder(self) -> Path:
        return Path(self.span.file).parent

    @property
    def path(self) -> Path:
        return self.folder / self.text


@record
class Declared:
    name: str
    span: Span = field(compare=False)  # of the name


@record
class Value(Declared):
    expression: Expression


@record
class Parameter(Value):
    """A value of a policy that an including spec may set."""

    is_set: bool  # by a default or by `with`; otherwise `expression` is a placeholder
    between: tuple[Expression, Expression] | None
    option: str | None  # its name for `--set`


@record
class ValueFile(Declared):
    file: File
    measured: bool = False  # whether it holds results, and not limits


@record
class Metric(Declared):
    parameters: tuple[str, ...]
    formula: Expression

    @property
    def usage(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})" if self.parameters else self.name


@record
class Choices(Declared):
    possible: tuple[Scalar, ...]
    impossible: tuple[Scalar, ...] = ()
    bare: Span | None = field(default=None, compare=False)  # of a list that has no key


@record
class Between(Declared):
    low: Expression
    high: Expression


@record
class Scenarios(Declared):
    scenarios: Mapping[str, Mapping[str, Scalar]]  # all with the same fields


Possibility = Choices | Between | Scenarios


def options_in(part: object) -> list[str]:
    """List the words and numbers that an unknown is given as its values, any of which may name a value."""
    if isinstance(part, Scenarios):
        return [each.text for fields in part.scenarios.values() for each in fields.values()]
    return [each.text for each in (*part.possible, *part.impossible)] if isinstance(part, Choices) else []


@record
class Domain(Declared):
    """An entry of `variables`."""

    outcomes: tuple[Scalar, ...] | None = None
    between: tuple[Expression, Expression] | None = None
    ordered: bool = False  # whether the outcomes are listed from the lowest to the highest


class Cell(NamedTuple):
    """One leaf of a nested table, or one row of a listed one."""

    keys: tuple[Scalar, ...]
    value: Expression  # `rest` is a Name


@record
class Table:
    kind: Literal["pmf", "counts"]
    cells: tuple[Cell, ...] | None  # None for `uniform`
    span: Span = field(compare=False)  # of the key
    normalize: bool = False


@record
class Law:
    cells: tuple[Cell, ...]  # keyed by the parents' outcomes; one cell with no keys if there are none
    span: Span = field(compare=False)


@record
class NetworkNode(Declared):
    body: Table | Law | Expression  # the last is `equals`
    parents: tuple[Scalar, ...] = ()
    outcomes: tuple[Scalar, ...] | None = None
    ordered: bool = False  # as for a `Domain`
    is_number: bool = False  # whether it has no list of outcomes, however few values it can take


@record
class Setting(Declared):
    """An entry of `do` that sets a node to one outcome or number."""

    outcome: Scalar
    number: Expression | None  # the same text, if it parses


@record
class Network:
    nodes: tuple[NetworkNode, ...]


@record
class NetworkFile:
    file: File


@record
class Graph:
    chains: tuple[tuple[str, ...], ...]  # `a -> b -> c`, or a lone node
    spans: tuple[Span, ...] = field(compare=False)  # of each
    file: File | None = field(default=None, compare=False)  # from which the loader reads the chains

    @property
    def nodes(self) -> dict[str, None]:
        return dict.fromkeys(chain.from_iterable(self.chains))


@record
class Source(ABC):
    """Where the rows of a `data` distribution come from. Each kind is a module of `spec.sources`."""

    names: tuple[Scalar, ...]  # of its files or its table, as written

    noun: ClassVar[str]  # for messages
    keys: ClassVar[Mapping[str, Any]] = {}  # those beside `data` that only this kind takes

    @property
    def span(self) -> Span:
        return self.names[0].span

    @property
    def files(self) -> tuple[File, ...]:
        """List the files, folders and patterns that it reads."""
        return tuple(name for name in self.names if isinstance(name, File))

    @abstractmethod
    def open(self, hints: "Hints", engines: "Engines") -> "DataSource":
        """Return its rows as one relation of an SQL engine."""


@record
class Cluster:
    span: Span = field(compare=False)
    by: tuple[Scalar, ...]  # empty for `none`, which says that the rows are independent
    largest: int | None = None


@record
class Join(Declared):
    """An entry of `join`. Its name is the prefix of its columns."""

    data: "Data"  # only the source and its layout
    on: tuple[tuple[Scalar, Scalar], ...]  # columns of the main source, each with one of this source
    unmatched: Literal["error", "missing", "lookup"] = "error"


@record
class Data:
    source: Source
    join: tuple[Join, ...] = ()
    where: Expression | None = None
    count: Scalar | None = None
    weight: Scalar | None = None
    cluster: Cluster | None = None
    missing: Literal["error", "drop", "keep", "unknown"] = "error"
    na_values: tuple[str, ...] | None = None
    columns: tuple[str, ...] | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip: int | None = None
    sheet: str | None = None
    rows: str | None = None


@record
class Units(Data):
    """Data with one row for each unit of the distribution that its source names."""

    per: tuple[Name, ...] = ()
    summarize: tuple[Value, ...] = ()


@record
class Distribution(Declared):
    body: Table | Law | Network | NetworkFile | Graph | Data
    variables: tuple[Domain, ...] | None = None
    define: tuple[Value, ...] = ()
    roles: Mapping[str, Expression] = field(default_factory=dict)  # label, prediction, score
    positive: Scalar | None = None
    confidence: Expression | None = None
    looks: float = 1  # infinite for `any`
    do: tuple[NetworkNode | Setting, ...] = ()
    draws: Expression | None = None
    seed: Expression | None = None
    description: str | None = field(default=None, compare=False)
    # Those that `from` derives it from, nearest first. What it inherits is already in the fields above.
    ancestors: tuple[str, ...] = field(default=(), compare=False)

    @property
    def origin(self) -> str:
        """Name the distribution in which the body is written, after which a lone variable is named."""
        return self.ancestors[-1] if self.ancestors else self.name


@record
class Harm(Declared):
    when: Expression
    cost: Expression | None = None  # without one, it is a harm whenever it occurs
    threshold: Expression | None = None
    unit: str | None = None  # of its cost and its threshold
    severity: str | None = None  # its `class`
    description: str | None = field(default=None, compare=False)
    pool: str = ""  # the included policy whose `harm_threshold` is its `threshold`


@record
class Waiver:
    terms: results.Waiver
    variables: tuple[Scalar, ...] = field(default=(), compare=False)  # the keys of `group`
    condition: Expression | None = None  # `while`
    requirement: Scalar | None = field(default=None, compare=False)  # in an entry of `waivers`


@record
class Placeholder(Declared):
    """An entry of `for_columns`."""

    columns: tuple[Name, ...]  # or patterns; see `matches`


def matches(column: str, pattern: str) -> bool:
    """Match a column's name, in any case, against a pattern in which only `*` is special.

    >>> matches("Feature_1", "feature_*"), matches("size [m]", "* [m]"), matches("ab", "a?")
    (True, True, False)
    """
    return fnmatchcase(column.casefold(), pattern.casefold().replace("[", "[[]").replace("?", "[?]"))


@record
class Requirement(Declared):
    """`name` is the id, unique in the spec."""

    claim: Expression
    text: Scalar = field(compare=False)  # the claim as typed, on one line
    under: tuple[Scalar, ...] = ()
    given: Expression | None = None
    for_each: tuple[Expression, ...] = ()
    depth: int | None = None  # the most variables of `for_each` in a segment; None crosses them all
    for_columns: tuple[Placeholder, ...] = ()
    skip_groups_below: Expression | None = None
    confidence: Expression | Literal["none"] | None = None
    severity: Severity = "error"
    waivers: tuple[Waiver, ...] = ()
    tags: tuple[str, ...] = ()
    references: tuple[str, ...] = field(default=(), compare=False)
    description: str | None = field(default=None, compare=False)


@record
class Policy:
    """The bounds that a policy puts on waivers. Its parameters are among its values."""

    span: Span = field(compare=False)
    allows_waivers: bool = True
    longest: int | None = None  # in days from today
    needs_owner: bool = False


@record
class Include(Declared):
    file: File
    arguments: tuple[Value, ...] = ()  # `with`
    under: Scalar | None = None
    # The rest is known once the policy is loaded.
    policy: Policy | None = None
    default: Scalar | None = None  # the default distribution of its requirements
    harm_threshold: Expression | None = None


@record
class Draft:
    """A spec. Once loaded, it holds the declarations of its policies too: see `spec.policies`."""

    path: Path
    inputs: tuple[Input, ...] = ()  # the spec files that were read, with their hashes
    name: str | None = None
    version: str | None = None
    description: str | None = None
    metadata: Json = None
    under: Scalar | None = None
    values: tuple[Value | ValueFile, ...] = ()
    metrics: tuple[Metric, ...] = ()
    possibilities: tuple[Possibility, ...] = ()
    distributions: tuple[Distribution, ...] = ()
    harms: tuple[Harm, ...] = ()
    constraints: tuple[Expression, ...] = ()  # on the unknowns
    harm_threshold: Expression | None = None
    requirements: tuple[Requirement, ...] = ()
    policy: Policy | None = None
    includes: tuple[Include, ...] = ()  # once loaded, also those of its policies, as `credit/base`
    waivers: tuple[Waiver, ...] = ()  # until loading moves them to their requirements
    # Name → section, for faulty declarations, which are left out above. Using one is no further error.
    broken: Mapping[str, str] = field(default_factory=dict)

    @property
    def definitions(self) -> list[Value]:
        return [each for one in self.distributions for each in one.define]

    def default(self, policy: str = "") -> str | None:
        """Name the default distribution of the spec, or of one of its policies."""
        under = self.included(policy).default if policy else self.under
        return under.text if under else None

    def included(self, policy: str) -> Include:
        return next(each for each in self.includes if each.name == policy)


def expressions(part: object) -> Iterator[Expression]:
    """Yield every whole expression in a draft or in any part of one."""
    if isinstance(part, Expression):
        yield part
    elif isinstance(part, Cell):
        yield part.value
    elif isinstance(part, Mapping):
        yield from expressions(tuple(part.values()))
    elif type(part) is tuple:
        for item in part:
            yield from expressions(item)
    elif is_dataclass(part) and not isinstance(part, Scalar | Graph):
        yield from expressions(tuple(getattr(part, each.name) for each in fields(part)))


def with_expressions(whole: T, change: Callable[[Expression], Expression]) -> T:
    """Copy a draft, or any part of one, with each of its `expressions` changed."""

    def changed(part: Any) -> Any:
        if isinstance(part, Expression):
            return change(part)
        if isinstance(part, Cell):
            return part._replace(value=change(part.value))
        if isinstance(part, Mapping):
            return {key: changed(value) for key, value in part.items()}
        if type(part) is tuple:
            return tuple(map(changed, part))
        if is_dataclass(part) and not isinstance(part, type | Scalar | Graph):
            return replace(part, **{each.name: changed(getattr(part, each.name)) for each in fields(part)})
        return part

    copy: T = changed(whole)
    return copy
