"""Look at a data file for `init`: how to read it, what its columns are, and how its rows were drawn."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from safetyspec.api.preparing import working
from safetyspec.api.starter import logs
from safetyspec.api.starter.guessing import WORDS, Guess, guess
from safetyspec.api.starter.outline import NAME, Key, Outline, scalar, sequence
from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault, Log, listing
from safetyspec.core.terms import Variable
from safetyspec.models.data import clusters, spellings, tallies
from safetyspec.models.data.columns import NULL_LIKE
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.distribution import DataDistribution
from safetyspec.models.data.parsers import Conventions
from safetyspec.spec.bind.driver import bind
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.load import load_with
from safetyspec.syntax.nodes import argument
from safetyspec.syntax.parser import parse

_UNITS = {"customer", "client", "patient", "user", "subject", "household", "account", "prompt", "question"}
_PROMPTFOO = "results.results"
_MOST_COLUMNS = 60  # that are searched for doubtful spellings
_MOST_DECLARED = 30  # outcomes of a column


def first_error(log: Log) -> Fault:
    found = next(each for each in log.diagnostics if each.level == "error")
    return Fault(found.code, found.message, None, found.hint, found.choices)


@contextmanager
def _opened(outline: Outline, options: Options) -> Iterator[tuple[DataDistribution, Mapping[str, Variable]]]:
    """Bind the file as an outline without roles reads it. Yield it and its columns."""
    log = Log()
    keys = {**outline.keys, "count": Key("none", "")}
    text = replace(outline, keys=keys).text({"rows": "count > 0"}, {})
    # Asking for the likely names has them all read in the first scan.
    roles = ("label", "prediction", "score", "group")
    likely = tuple(parse(argument(word, "init")) for role in roles for word in WORDS[role])
    with working(log) as resources:
        spec, _ = bind(load_with(lambda _: text.encode(), Path("init"), log), options, log, resources, likely)
        if NAME not in spec.sources:
            raise first_error(log)
        source = spec.sources[NAME]
        assert isinstance(source.distribution, DataDistribution)
        yield source.distribution, source.schema.variables


def survey(file: str, given: Mapping[str, str], options: Options) -> Outline:
    """Outline a starter for the file that `options` puts in the place of `file`, with the `given` roles."""
    try:
        outline = _surveyed(Outline(file), given, options)
    except Fault as fault:
        if fault.code != "rows-needed" or not fault.choices:
            raise
        path = _PROMPTFOO if _PROMPTFOO in fault.choices else fault.choices[0]
        return _surveyed(_of_list(file, path), given, options)
    for name in outline.lists if outline.guess.kind == "not known" else ():
        with suppress(Fault):  # its cells only look like lists
            if (inner := _surveyed(_of_list(file, name), given, options)).guess.kind != "not known":
                return inner
    return outline


def _of_list(file: str, path: str) -> Outline:
    return Outline(file, keys={"rows": Key(scalar(path), "the list whose elements are the cases")})


def _surveyed(outline: Outline, given: Mapping[str, str], options: Options) -> Outline:
    outline = _readable(outline, options)
    with _opened(outline, options) as (data, columns):
        given = {role: data.dataset.source.column(name) for role, name in given.items()}
        log = None if given else logs.recognise(columns)
        found = _without_gaps(guess(columns, given, log.result if log else None), data.dataset)
        keys = {**outline.keys, **dict(_sampling(found, data, log.case if log else None))}
        lists = _lists(columns) if found.kind == "not known" else ()
    declared = dict(outline.outcomes)
    if log and log.outcomes:
        declared[log.result.column.name] = log.outcomes
    outline = replace(outline, guess=found, keys=keys, given=frozenset(given.values()), lists=lists)
    used = {column.name for column in outline.columns()}
    for role, name in given.items():
        if name not in used:
            hint = "a label and a prediction are both classes or both numbers, and a score is a number"
            raise Fault("usage", f'the column "{name}" cannot be the {role}', hint=hint)
    return replace(outline, outcomes={name: each for name, each in declared.items() if name in used})


def _lists(columns: Mapping[str, Variable]) -> tuple[str, ...]:
    """Name the columns whose cells are lists of objects."""
    found = []
    for name in list(columns)[:_MOST_COLUMNS]:
        with suppress(Fault):
            if (cells := columns[name].outcomes) and any(each.startswith("[{") for each in cells.names):
                found.append(name)
    return tuple(found)


def _readable(outline: Outline, options: Options) -> Outline:
    """Add the keys that settle which rows are the cases, and what a cell such as None means."""
    with _opened(outline, options) as (data, columns):
        keys = dict(outline.keys)
        detectors = [name for name in columns if name.startswith("detector_results.")]
        if data.repeats and detectors and "rows" not in keys:
            first, *others = detectors
            copies = f"; copy this distribution for {listing(others)}" if others else ""
            keys["rows"] = Key(scalar(first), f"one of garak's detectors{copies}")
            if others:
                keys["where"] = Key("not missing(value)", "the outputs that this detector scored")
            return _readable(replace(outline, keys=keys), options)
        if data.repeats:
            keys["where"] = Key(scalar(data.repeats.one_copy), "one copy of each case")
        declared, gaps = _null_like(data.dataset)
    if gaps:
        keys["na_values"] = Key(sequence(gaps), "these are taken as missing cells")
    return replace(outline, keys=keys, outcomes=declared)


def _null_like(dataset: Dataset) -> tuple[dict[str, list[str]], list[str]]:
    """Take None as an outcome among words, and as a missing cell among numbers or yes and no.

    Return the outcomes to declare by column, and all spellings of a missing cell if the usual do not do.
    """
    declared, missing, usual = {}, set(), dataset.profile.conventions.gaps
    for name in _unreadable(dataset):
        cells = {cell.strip() for cell in dataset.profile.contents(name).counts}
        cells = {cell for cell in cells if outcomes.key(cell) not in usual}
        if not (doubtful := cells.intersection(NULL_LIKE)):
            continue
        if all(spellings.is_number(cell) or outcomes.truth(cell) is not None for cell in cells - doubtful):
            missing |= doubtful
        elif len(cells) <= _MOST_DECLARED:
            declared[name] = list({outcomes.key(cell): cell for cell in sorted(cells)}.values())
    return declared, sorted(missing | (usual - Conventions(()).gaps)) if missing else []


def _unreadable(dataset: Dataset) -> Iterator[str]:
    for name in list(dataset.source.names.values())[:_MOST_COLUMNS]:
        try:
            dataset.column(name)
        except Fault as fault:
            if fault.code in ("null-like", "not-a-number"):
                yield name


def _without_gaps(found: Guess, dataset: Dataset) -> Guess:
    """Leave out the groups and dates that lack cells, at which `check` would stop."""

    def is_complete(column: Variable) -> bool:
        return not dataset.column(column.name).gaps

    date = found.date if found.date and is_complete(found.date) else None
    return replace(found, groups=tuple(filter(is_complete, found.groups)), date=date)


def _sampling(found: Guess, data: DataDistribution, case: str | None) -> Iterator[tuple[str, Key]]:
    """Yield the keys that say how the rows were drawn. `case` is the id of a prompt, if that is known."""
    if found.weight:
        is_sure = "_" in found.weight.name  # a plain "weight" may be that of a person or a parcel
        meaning = "how much of the population each row stands for"
        yield (
            "weight",
            Key(scalar(found.weight.name), meaning if is_sure else f"if it says {meaning}", not is_sure),
        )
    names = data.dataset.source.names.values()
    ids = [name for name in names if tallies.is_named_like_id(name) or name.casefold() in _UNITS]
    if case:
        repeated = list(clusters.repeated(data.dataset, [case], data.where, least=1))
    else:
        repeated = sorted(clusters.repeated(data.dataset, ids, data.where))
    for _, _, name in repeated:
        with suppress(Fault):  # some row lacks it
            clusters.validate(data.dataset, [name], data.where, None)
            yield "cluster", Key(scalar(name), "rows that share it are not independent")
            break
    else:
        if repeated:
            yield "cluster", Key(scalar(repeated[0][2]), "it repeats, but some rows lack it", True)
    yield "confidence", Key("95%", "makes claims about the population behind the rows", True)
