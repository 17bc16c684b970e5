"""Detect the logs in which a tool writes each case more than once, so that no spec counts it twice."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple

from safetyspec.core.diagnostics import Fault
from safetyspec.core.terms import TRUE, Term, all_of, conjuncts, reads_only_columns
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.engine import commas
from safetyspec.models.data.source import DataSource, spelled


class _Tool(NamedTuple):
    marks: tuple[str, ...]  # columns that tell its logs from other files
    case: tuple[str, ...]  # those of these that a log has identify a case
    copy: str  # the column that tells the rows of a case apart
    habit: str


_GARAK = _Tool(
    ("entry_type", "probe_classname"),
    ("uuid",),
    "status",
    "garak logs each attempt before and after it is scored",
)
_HARNESS = _Tool(
    ("filtered_resps",),
    ("doc_id", "doc_hash", "prompt_hash"),
    "filter",
    "lm-evaluation-harness logs each document once for each filter",
)
COLUMNS = tuple(name for tool in (_GARAK, _HARNESS) for name in (*tool.marks, *tool.case, tool.copy))


class Repeats(NamedTuple):
    """Cases that a distribution holds several times, in rows that differ in one column."""

    column: str
    message: str
    one_copy: str  # a `where` that keeps each case once
    is_whole_log: bool  # whether there is no `where`
    copy_within: Callable[[Term, tuple[Term, ...]], str | None]

    @property
    def hint(self) -> str:
        return f"keep one copy, as with where: {self.one_copy}"

    def remain(self, given: Iterable[Term], by: Iterable[Term]) -> bool:
        """Tell whether some group still holds a case twice, among the rows that meet some events."""
        return self.copy_within(all_of(given), tuple(by)) is not None


def find(dataset: Dataset, where: Term) -> Repeats | None:
    """Tell whether `where` keeps more than one copy of some case."""
    source = dataset.source
    for tool in (_GARAK, _HARNESS):
        if (prefix := _prefix(tool, source)) is None:
            continue
        copy = source.names[prefix + tool.copy]
        case = [source.names[prefix + name] for name in tool.case if prefix + name in source.names]
        copy_within = cache(partial(_last_copy, dataset, where, case, copy))
        if (last := copy_within(TRUE, ())) is not None:
            chosen = (
                f"{prefix}entry_type = attempt and {copy} = 2" if tool is _GARAK else f'{copy} = "{last}"'
            )
            message = f"{source.label} holds cases more than once: {tool.habit}"
            return Repeats(copy, message, chosen, where == TRUE, copy_within)
    return None


def prompt_column(source: DataSource) -> str | None:
    """Name the column that all attempts at one prompt share, in a log of garak or Inspect."""
    if prefix := _prefix(_GARAK, source):  # with none, each row is a whole attempt
        return source.names[prefix + "uuid"]
    is_inspect = "epoch" in source.names and any(key.startswith("scores.") for key in source.names)
    return source.names.get("id") if is_inspect else None


def refuse_unfinished(source: DataSource) -> None:
    """Raise for a report of garak whose run stopped early."""
    if (prefix := _prefix(_GARAK, source)) is None:
        return
    names = [source.names[prefix + name] for name in ("entry_type", "uuid", "status")]
    kind, case, status = (spelled(source.alias(name)) for name in names)
    found = source.scan(
        names,
        lambda rows: (
            f"SELECT count(DISTINCT CASE WHEN {status} = '1' THEN {case} END) AS begun, "
            f"count(DISTINCT CASE WHEN {status} = '2' THEN {case} END) AS scored, "
            f"count(CASE WHEN {kind} = 'init' THEN 1 END) AS runs, "
            f"count(CASE WHEN {kind} = 'completion' THEN 1 END) AS ended FROM {rows}"
        ),
    )
    begun, scored, runs, ended = (int(found[key][0]) for key in ("begun", "scored", "runs", "ended"))
    if begun and ended < runs:
        cause = f"it has no completion entry, and scored {scored:,} of the {begun:,} attempts that it began"
        raise Fault(
            "unfinished-run", f"the run in {source.label} did not finish: {cause}", hint="run it again"
        )


def _prefix(tool: _Tool, source: DataSource) -> str | None:
    """Find what stands before the names of a tool's columns, such as `parent.`, if the source has them."""
    needed = (*tool.marks, tool.case[0], tool.copy)
    prefixes = (key.removesuffix(tool.marks[0]) for key in source.names if key.endswith(tool.marks[0]))
    return next((each for each in prefixes if all(each + name in source.names for name in needed)), None)


def _last_copy(
    dataset: Dataset, where: Term, case: list[str], copy: str, given: Term, by: tuple[Term, ...]
) -> str | None:
    """Name a copy of a case that some group holds twice. What depends on an unknown tells none apart."""
    source, program = dataset.source, dataset.program()
    kept = program.value(all_of(filter(reads_only_columns, (*conjuncts(where), *conjuncts(given))))).sql
    key = commas(
        [*map(source.alias, case), *(program.value(term).sql for term in by if reads_only_columns(term))]
    )
    cell = spelled(source.alias(copy))
    found = source.scan(
        list(dict.fromkeys([*program.names, *case, copy])),
        lambda rows: (
            f"SELECT max({cell}) AS name FROM {program.over(rows)} WHERE {kept} = 1 "
            f"GROUP BY {key} HAVING min({cell}) <> max({cell}) ORDER BY name DESC LIMIT 1"
        ),
    )
    return next(iter(found["name"]), None)
