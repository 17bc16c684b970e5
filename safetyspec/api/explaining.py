"""Explain why one requirement of a spec stands where it does."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import SupportsFloat

from safetyspec.api.findings import Findings
from safetyspec.api.preparing import loaded, prepared, working
from safetyspec.api.public import Engine, as_tuple, options_of
from safetyspec.core.diagnostics import Fault, Log, Span, listing, suggestion
from safetyspec.core.explanation import Explanation
from safetyspec.core.terms import Term
from safetyspec.engine import scheduler
from safetyspec.engine.causes.explainer import Explainer, without_unknown_cells
from safetyspec.engine.check import judge
from safetyspec.engine.context import EvalCache
from safetyspec.engine.worlds.prover import SEVERITY
from safetyspec.models.data import extracts
from safetyspec.models.data.dataset import Dataset
from safetyspec.reports.explanations import EXPLANATION
from safetyspec.spec.bind.binder import Binder
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.bound import Spec
from safetyspec.spec.draft import Draft
from safetyspec.syntax.nodes import argument
from safetyspec.syntax.parser import parse
from safetyspec.syntax.tree import Expression, Name

_EVERY_COLUMN = Name(Span("", 1, 1, 0, ""), ("*",))  # a pattern, which has the first scan read them all


def explain(
    spec: str | os.PathLike[str],
    id: str,
    *,
    by: str | Iterable[str] = (),
    rows: str | os.PathLike[str] | None = None,
    data: Mapping[str, object] | None = None,
    values: Mapping[str, SupportsFloat] | None = None,
    engine: Engine = None,
) -> Findings:
    """Find the segments, outcomes, unknowns or paths behind the verdict on one requirement.

    This is no gate: its own verdict is a pass, and `to_dict()` has `requirement_verdict`.

    Args:
        spec: The spec's file.
        id: The requirement's id.
        by: Search only these columns, or expressions over them.
        rows: A new `.csv` or `.parquet` file for the rows that count against the claim.
        data: As for `check`.
        values: As for `check`.
        engine: As for `check`.

    Raises:
        SpecError: The spec, its inputs or these arguments are wrong.
    """
    file = None if rows is None else Path(rows)
    options = options_of(data, values, engine)
    return Findings(explanation(Path(spec), id, options, as_tuple(by), file), EXPLANATION)


def explanation(
    path: Path, id: str, options: Options, by: Sequence[str] = (), rows: Path | None = None
) -> Explanation:
    log, found = Log(), Explanation()
    written, columns = loaded(path, options, log), []
    with log.attempt():
        columns = [_column(each) for each in dict.fromkeys(by)]
        if rows is not None:
            _refuse_unfit(rows)
        if not log.failed:
            _refuse_unknown(id, written)
    if not log.failed:
        with working(log) as resources:
            spec, binder = prepared(written, options, log, resources, tuple(columns) or (_EVERY_COLUMN,))
            if not log.failed:
                found = _explained(id, spec, binder, columns, rows, log)
    return replace(Explanation() if log.failed else found, diagnostics=log.diagnostics)


def _column(text: str) -> Expression:
    """Parse an expression, or else take the text for the name of a column, such as `age band`."""
    scalar = argument(text, "--by")
    try:
        return parse(scalar)
    except Fault:
        return Name(scalar.span, (text.strip(),), backticked=True)


def _refuse_unknown(id: str, written: Draft) -> None:
    ids = [each.name for each in written.requirements]
    if id not in ids:
        raise Fault("unknown-name", f'there is no requirement "{id}"', None, suggestion(id, ids, "ids"))


def _refuse_unfit(rows: Path) -> None:
    if rows.suffix.lower() not in extracts.FORMATS:
        hint = f"end its name with {listing(extracts.FORMATS, 'or')}"
        raise Fault("unknown-format", f'cannot tell how to write rows to "{rows}"', None, hint)
    if os.path.lexists(rows):
        hint = "delete it first, or name another file"
        raise Fault("file-exists", f'"{rows}" exists, and is never overwritten', None, hint)


def _explained(
    id: str, spec: Spec, binder: Binder, by: Sequence[Expression], rows: Path | None, log: Log
) -> Explanation:
    """Judge the requirement as `check` does, and explain it under the distribution where it does worst."""
    run = partial(scheduler.in_rounds, log=log, progress=binder.options.progress)
    bound = [each for each in spec.requirements if each.declared.name == id]
    span, cache = bound[0].declared.text.span, EvalCache()
    judged = run([(span, partial(judge, each, spec, cache)) for each in bound], spec)
    if log.failed:
        return Explanation()
    worst = min(range(len(bound)), key=lambda at: min(SEVERITY[each.verdict] for each in judged[at]))
    spec = without_unknown_cells(spec)
    explainer, written = Explainer(bound[worst], spec, binder, by), None
    against = [] if rows is None else run([(span, explainer.rows_against)], spec)
    explained = [] if log.failed else run([(span, explainer.explanation)], spec)
    if log.failed:
        return Explanation()
    if rows is not None:
        ((data, event),) = against
        with log.attempt():
            written = _write(data.dataset, event, rows)
    results = tuple(result for each in judged for result in each)
    return replace(explained[0], results=results, rows_written=written)


def _write(dataset: Dataset, event: Term, rows: Path) -> int:
    try:
        return extracts.write(dataset, event, rows)
    except OSError as error:
        raise Fault("unwritable-output", f'cannot write "{rows}": {str(error.strerror).lower()}') from None
