"""Validate the clusters that a spec declares, and detect those that it may have forgotten."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.figures import counted
from safetyspec.core.terms import TRUE, Term, reads_only_columns
from safetyspec.models.data import keys, repeats
from safetyspec.models.data.columns import quoted
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.engine import commas
from safetyspec.models.data.selection import prepared
from safetyspec.models.data.stacking import aliased
from safetyspec.models.data.tallies import is_named_like_id

_MANY_IDS = 20  # a column with fewer values is more likely a category, such as a site


def cluster_keys(dataset: Dataset, names: Sequence[str]) -> dict[str, str]:
    """Write each column's key."""
    for name in names:
        dataset.source.check(name)
    return {name: keys.key(dataset.source, name, dataset.profile.conventions) for name in names}


def validate(dataset: Dataset, names: Sequence[str], where: Term, largest: int | None) -> None:
    """Raise if a row that `where` may keep lacks its key, or a cluster has more than `largest` of them."""
    source, conventions, program = dataset.source, dataset.profile.conventions, dataset.program()
    parts = {f"u{index}": key for index, key in enumerate(cluster_keys(dataset, names).values())}
    count, kept = program.value(dataset.count).sql, program.value(_in_every_world(dataset, where)).sql
    lacking = " OR ".join(f"{part} IS NULL" for part in parts)
    totals = {"lacking": f"count(CASE WHEN {lacking} THEN 1 END)", "size": "coalesce(max(size), 0e0)"}
    totals["example"] = dataset.engine.value_at("max", "size", "u0")

    def query(rows: str) -> str:
        cells = f"""(SELECT {aliased(parts)}, {count} AS c
            FROM {program.over(rows)} WHERE coalesce({kept}, 1e0) = 1)"""
        sizes = f"SELECT {commas(parts)}, sum(coalesce(c, 1e0)) AS size FROM {cells} GROUP BY {commas(parts)}"
        return f"SELECT {aliased(totals)} FROM ({sizes})"

    found = {name: column[0] for name, column in source.scan([*program.names, *names], query).items()}
    if found["lacking"]:
        keys.refuse_missing(source, names, conventions, "cluster")
    if largest is not None and found["size"] > largest:
        which = f'a cluster with "{names[0]}" {quoted(found["example"])}'
        message = f"{which} has {found['size']:,.0f} rows, but largest is {largest:,}"
        raise Fault("cluster-too-large", message, hint="raise largest, or check the rows for repeats")


def _in_every_world(dataset: Dataset, where: Term) -> Term:
    """Return `where`, or keep all rows if an unknown or a statistic has a say in it."""
    return prepared(dataset, where) if reads_only_columns(where) else TRUE


def refuse_repeated_ids(dataset: Dataset, where: Term) -> None:
    """Raise if a column that is named like an id has many values, and `where` keeps one of them twice."""
    source = dataset.source
    for values, rows, name in repeated(dataset, filter(is_named_like_id, source.names.values()), where):
        message = (
            f'column "{name}" of {source.label} has {counted(values, "value")} '
            f"in {rows:,} rows, but confidence takes the rows to be independent"
        )
        hint = f"add cluster: {name} if rows that share it are alike, or cluster: none if they are not"
        raise Fault("repeated-id", message, hint=hint)


def repeated(
    dataset: Dataset, names: Iterable[str], where: Term, least: int = _MANY_IDS
) -> Iterator[tuple[int, int, str]]:
    """Yield each column that repeats a value, after its numbers of values and of rows.

    One with fewer than `least` values is taken for a category, unless it names the prompts of a known log.
    """
    prompt = repeats.prompt_column(dataset.source)
    for name in filterfalse(dataset.source.is_unique, names):
        counts = _count_keys(dataset, name, _in_every_world(dataset, where))
        if (name == prompt or counts["in_file"] >= least) and counts["kept_keys"] < counts["kept_rows"]:
            yield counts["kept_keys"], counts["kept_rows"], name


def refuse_ids_of_several_units(dataset: Dataset, where: Term, per: Sequence[str]) -> None:
    """Raise if a column that is named like an id has many values, and one holds several units of `per`."""
    for name in filter(is_named_like_id, dataset.source.names.values()):
        found = _overlap(dataset, where, [name], per)
        if _MANY_IDS <= found.keys < found.units == found.pairs:
            message = (
                f'column "{name}" of {dataset.source.label} has {counted(found.keys, "value")} '
                f"in {found.units:,} units, but confidence takes the units to be independent"
            )
            hint = f"add cluster: {name} if units that share it are alike, or cluster: none if they are not"
            raise Fault("repeated-id", message, hint=hint)


def refuse_clusters_across_units(dataset: Dataset, where: Term, per: Sequence[str]) -> None:
    """Raise if one of the dataset's clusters has rows in several units of `per`."""
    if not dataset.cluster:
        return
    found = _overlap(dataset, where, list(dataset.cluster), per)
    if found.pairs > found.keys:
        message = (
            f"the clusters of {listing(dataset.cluster)} cut across the units of {listing(per)}, "
            "so confidence cannot take the units to be independent"
        )
        hint = (
            "add the cluster's columns to per, or write cluster: none beside per if the units are not alike"
        )
        raise Fault("crossed-clusters", message, hint=hint)


class _Overlap(NamedTuple):
    """The numbers of distinct keys, of distinct units, and of the pairs of them that share a row."""

    keys: int
    units: int
    pairs: int


def _overlap(dataset: Dataset, where: Term, names: Sequence[str], per: Sequence[str]) -> _Overlap:
    source, conventions, program = dataset.source, dataset.profile.conventions, dataset.program()
    own = {f"k{index}": keys.key(source, name, conventions) for index, name in enumerate(names)}
    units = {f"u{index}": keys.key(source, name, conventions) for index, name in enumerate(per)}
    kept = f"coalesce({program.value(prepared(dataset, where)).sql}, 1e0) = 1"

    def query(rows: str) -> str:
        pairs = f"SELECT DISTINCT {aliased(own, units)} FROM {program.over(rows)} WHERE {kept}"
        return f"""SELECT count(DISTINCT row({commas(own)})) AS keys,
                count(DISTINCT row({commas(units)})) AS units, count(*) AS pairs
            FROM ({pairs}) WHERE k0 IS NOT NULL"""

    found = source.scan(list(dict.fromkeys([*program.names, *names, *per])), query)
    return _Overlap(*(int(found[total][0]) for total in _Overlap._fields))


def _count_keys(dataset: Dataset, name: str, where: Term) -> dict[str, int]:
    """Count a column's distinct keys, those that `where` may keep, and the rows that it may keep."""
    key, program = keys.key(dataset.source, name, dataset.profile.conventions), dataset.program()
    kept = f"coalesce({program.value(where).sql}, 1e0)"

    def query(rows: str) -> str:
        cells = f"(SELECT {key} AS u, {kept} AS kept FROM {program.over(rows)})"
        return f"""SELECT count(*) AS in_file, count(CASE WHEN n > 0 THEN 1 END) AS kept_keys,
                coalesce(sum(n), 0e0) AS kept_rows
            FROM (SELECT sum(kept) AS n FROM {cells} WHERE u IS NOT NULL GROUP BY u)"""

    found = dataset.source.scan([*program.names, name], query)
    return {total: int(column[0]) for total, column in found.items()}
