"""Bind `data`: rows in files, in a table, or in a data frame that stands in for them."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial

from safetyspec.core.diagnostics import AlreadyReported, Fault, Span, located
from safetyspec.core.figures import counted
from safetyspec.core.model import Distribution
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.terms import TRUE, Column, Term, Variable
from safetyspec.models.data import clusters, repeats, tallies, totals
from safetyspec.models.data.columns import Declaration
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.distribution import DataDistribution
from safetyspec.models.data.formats.layout import Hints
from safetyspec.models.data.formats.words import Words
from safetyspec.models.data.parsers import Conventions
from safetyspec.models.data.source import DataSource, identity
from safetyspec.models.data.spellings import MARKS
from safetyspec.models.data.wide import profile_of
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context, DistributionSchema, Use, declared_range
from safetyspec.spec.bind.kinds.cutoffs import cuts_of
from safetyspec.spec.bind.kinds.sampling import design_of
from safetyspec.spec.bind.mentions import Mention
from safetyspec.syntax.tree import Call, Chain, Expression, Name, Prefix

_PATTERN = re.compile(r"\*")  # of `for_columns`


class Columns(Mapping[str, Variable]):
    """The columns of a dataset, each decoded when it is first looked up."""

    def __init__(self, dataset: Dataset, faulty: frozenset[str]) -> None:
        self._dataset, self._names, self._faulty = dataset, dataset.source.names, faulty

    def __getitem__(self, name: str) -> Variable:
        if identity(name) in self._faulty:
            raise AlreadyReported
        return self._dataset.column(self._names[identity(name)]).variable

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and identity(name) in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names.values())

    def __len__(self) -> int:
        return len(self._names)


class UnknownColumns(Mapping[str, Variable]):
    """The declared columns of a file that is not opened. Any other name may be a column too."""

    def __init__(self, declared: Iterable[Variable]) -> None:
        self._declared = {identity(variable.name): variable for variable in declared}

    def __getitem__(self, name: str) -> Variable:
        key = identity(name)
        return self._declared.get(key) or Variable(name, Column(key), declared=False, unread=True)

    def __iter__(self) -> Iterator[str]:
        return (variable.name for variable in self._declared.values())

    def __len__(self) -> int:
        return len(self._declared)


def schema(declared: draft.Distribution, context: Context) -> DistributionSchema:
    data, defined = declared.body, {each.name for each in declared.define}
    domains = [each for each in declared.variables or () if each.name not in defined]
    assert isinstance(data, draft.Data)
    declarations = {domain.name: _declaration(domain, context) for domain in domains}
    design = design_of(declared, declarations)
    if not context.options.open_data:
        unknown = UnknownColumns(_as_declared(name, each, data) for name, each in declarations.items())
        return DistributionSchema(
            unknown, None, sample=True, design=design, bare=frozenset(unknown), unread=True
        )

    from safetyspec.spec.bind.kinds.sources import open_source

    words, span = Words(_identities(context.words, (*declarations, *named_columns(data)))), data.source.span
    with located(span):
        source = open_source(declared.name, data, _hints(declared, data, words, context), context)
        names = {domain.name: _column(source, domain.name, domain.span) for domain in domains}
        listed = frozenset(names[name] for name, each in declarations.items() if each.outcomes)
        conventions = Conventions(data.na_values, next((m for m in MARKS if m == data.decimal), None), listed)
        patterns = words.matching(_PATTERN)
        matched = {key for key in source.names if any(draft.matches(key, each) for each in patterns)}
        wanted = tuple(name for key, name in source.names.items() if key in words or key in matched)
        cut = cuts_of(declared, source, context)
        profile = source.once(
            (wanted, conventions, cut), lambda: profile_of(source, wanted, conventions, cut)
        )
        if not profile.rows:
            raise Fault("no-rows", f"{source.label} has no rows")
    present = set(_present(data.where, declared)) if data.where else set()
    keeps = data.missing == "keep"
    kept = frozenset(name for key, name in source.names.items() if keeps and key not in present)
    by_column = {names[name]: each for name, each in declarations.items()}
    reading = profile, tuple(by_column.items()), kept, _sampling_keys(data)
    dataset = source.once(reading, lambda: Dataset(profile, by_column, kept))
    faulty = set(map(identity, names))
    for domain in domains:
        with context.log.attempt(domain.span):
            dataset.column(names[domain.name])
            faulty.remove(identity(domain.name))

    def check_type(column: str, use: Use) -> None:
        dataset.column(source.names[identity(column)]).check_type(use)

    @cache
    def kept_rows() -> Term:
        return TRUE if data.where is None else context.event(data.where)

    @cache
    def check_design() -> None:
        if data.cluster is None:
            with context.log.attempt(span):
                where = kept_rows()
                source.once(("ids", dataset, where), lambda: clusters.refuse_repeated_ids(dataset, where))

    def complete() -> Distribution:
        if data.count is None:
            with located(span):
                for name in _unused_counts(source, data, context):
                    source.once(("tallies", name), partial(tallies.refuse, source, name))
        source.once(("weights", dataset), read_design)
        where = kept_rows()
        if data.cluster and data.cluster.by:
            checked = dataset, tuple(dataset.cluster), where, data.cluster.largest
            with located(data.cluster.span):
                source.once(("clusters", *checked), partial(clusters.validate, *checked))
        shared = source.once((dataset, where, data.missing), lambda: distribution_of(where))
        return shared.copy(where, data.where.span if data.where else span)

    def read_design() -> None:
        if data.count and (identity(data.count.text) != "none" or "none" in source.names):
            with located(data.count.span):
                dataset.count = dataset.amounts(_column(source, data.count.text), whole=True)
        if data.weight:
            with located(data.weight.span):
                dataset.weight = dataset.amounts(_column(source, data.weight.text), whole=False)
        if data.cluster and data.cluster.by:
            with located(data.cluster.span):
                by = [_column(source, each.text, each.span) for each in data.cluster.by]
                dataset.cluster = clusters.cluster_keys(dataset, by)

    def distribution_of(where: Term) -> DataDistribution:
        with located(span):
            totals.refuse(dataset, where)
            repeats.refuse_unfinished(source)
        distribution = DataDistribution(dataset, data.missing, where)
        distribution.repeats = repeats.find(dataset, where)
        if data.missing == "unknown":
            distribution.unknown_cells = frozenset(_imputable(dataset, wanted))
        if skipped := sum(part.empty_rows for part in source.files):
            distribution.cautions = (f"skipped in {source.label}: {counted(skipped, 'empty row')}",)
        return distribution

    columns = Columns(dataset, frozenset(faulty))
    bare, drops = frozenset(names.values()), data.missing == "drop"
    return DistributionSchema(
        columns,
        complete,
        sample=True,
        drops_incomplete=drops,
        bare=bare,
        check_type=check_type,
        first_row=dataset.first_row,
        design=design,
        check_design=check_design,
    )


def named_columns(data: draft.Data) -> list[str]:
    """List the columns that are read although no expression names them."""
    cluster = data.cluster.by if data.cluster else ()
    return [each.text for each in (data.count, data.weight, *cluster) if each]


@lru_cache(8)  # most distributions of a spec have the same
def _identities(words: frozenset[str], own: tuple[str, ...]) -> frozenset[str]:
    return _identities(words, ()).union(map(identity, own)) if own else frozenset(map(identity, words))


def _sampling_keys(data: draft.Data) -> Hashable:
    """Return what `count`, `weight` and `cluster` say, without their places in the spec."""
    cluster = data.cluster and (tuple(each.text for each in data.cluster.by), data.cluster.largest)
    return data.count and data.count.text, data.weight and data.weight.text, cluster


def _hints(declared: draft.Distribution, data: draft.Data, words: Words, context: Context) -> Hints:
    outcomes = (each.text for domain in declared.variables or () for each in domain.outcomes or ())
    calls = [
        each for each in context.mentions if each.call and each.call.name.parts[-1].casefold() == "missing"
    ]
    asked = frozenset(identity(".".join(each.name.parts)) for each in calls)
    defined = map(identity, [*declared.roles, *(each.name for each in declared.define)])
    may_ask_any = any(each.is_placeholder for each in calls) or not asked.isdisjoint(defined)
    return Hints(
        words,
        data.columns,
        data.delimiter,
        data.decimal,
        data.encoding,
        data.skip,
        data.sheet,
        spellings=frozenset(map(str.strip, [*outcomes, *(data.na_values or ())])),
        keeps_empty=data.missing in ("unknown", "keep") or may_ask_any,
        asked_missing=asked,
        rows=data.rows,
        bounds_missing=data.missing == "unknown",
    )


def _unused_counts(source: DataSource, data: draft.Data, context: Context) -> list[str]:
    """List the columns that are named like counts, and that the spec does not read."""
    keys = [key for key in tallies.NAMES if key in source.names]
    if not keys:
        return []
    read = {identity(".".join(each.name.parts)) for each in context.mentions if _may_be_column(each, context)}
    if data.weight:
        read.add(identity(data.weight.text))
    return [source.names[key] for key in keys if key not in read]


def _may_be_column(mention: Mention, context: Context) -> bool:
    """Tell a column from a value, an unknown, a metric, a placeholder or a statistic of the same name."""
    is_declared = not mention.name.backticked and context.is_declared(".".join(mention.name.parts))
    return not (is_declared or mention.is_placeholder or _is_row_count(mention))


def _is_row_count(mention: Mention) -> bool:
    """Tell the statistic in `count >= 100` and `min(count by site)` from the column in `E(count)`."""
    if mention.is_own or mention.name.backticked or identity(mention.name.parts[-1]) != "count":
        return False
    return mention.call is None or bool(mention.call.by)


def _present(event: Expression, declared: draft.Distribution, holds: bool = True) -> Iterator[str]:
    """Yield the columns that no row lacks where an event holds, as `x` for `not missing(x)`."""
    match event:
        case Prefix(_, "not", operand):
            yield from _present(operand, declared, not holds)
        case Chain(_, operands, (operator, *_)) if operator == ("and" if holds else "or"):
            for operand in operands:
                yield from _present(operand, declared, holds)
        case Call(_, Name(_, (function,)), ((Name() as name,),)) if (
            function.casefold() == "missing" and not holds
        ):
            column = declared.roles.get(name.within(declared.name))
            yield identity((column if isinstance(column, Name) else name).within(declared.name))


def _declaration(domain: draft.Domain, context: Context) -> Declaration:
    if domain.between is None:
        return Declaration(
            Outcomes(each.text for each in domain.outcomes) if domain.outcomes else None,
            ordered=domain.ordered,
        )
    return Declaration(between=declared_range(domain, context.constant))


def _as_declared(name: str, declared: Declaration, data: draft.Data) -> Variable:
    """Give a column of an unopened file the type that `variables` declares, if it lists outcomes."""
    if (known := declared.outcomes) is None:
        return Variable(name, Column(name), declared=False, between=declared.between, unread=True)
    if data.missing == "keep" and not known.yes_no:
        known = known.including("missing")
    return Variable(name, Column(name), known.completed(), ordered=declared.ordered)


def _column(source: DataSource, name: str, span: Span | None = None) -> str:
    with located(span):
        return source.column(name)


def _imputable(dataset: Dataset, names: Sequence[str]) -> Iterator[str]:
    """Yield the columns with missing cells whose outcomes are all known."""
    for name in names:
        with suppress(Fault):  # which is reported if the spec does use the column
            decoded = dataset.column(name)
            known = decoded.variable.outcomes
            if decoded.gaps and known is not None and (known.yes_no or decoded.variable.declared):
                yield name
