"""Evaluate expressions against a spec or a data file, for the `eval` command."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from safetyspec.api import bare_data
from safetyspec.api.preparing import load_safely, unmatched, working
from safetyspec.core.diagnostics import Diagnostic, Fault, Log, listing
from safetyspec.core.evaluation import Evaluation
from safetyspec.engine import scheduler
from safetyspec.engine.questions import prepare
from safetyspec.spec.bind.driver import bind
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.draft import Draft
from safetyspec.syntax.nodes import argument
from safetyspec.syntax.parser import parse_query


def evaluate(path: Path, expressions: Sequence[str], options: Options) -> Evaluation:
    """Answer questions about a data file, or a spec's distributions. Requirements play no part."""
    if bare_data.is_data(path):
        return _of_data(path, expressions, options)
    reading = Log()
    written = replace(load_safely(path, reading), requirements=())
    return _of_spec(written, reading.diagnostics, expressions, options)


def _of_data(path: Path, expressions: Sequence[str], options: Options) -> Evaluation:
    """Answer from the columns as they are named, and only if that fails with guessed roles."""
    if options.data:
        raise Fault("usage", f'--data replaces a file that a spec names, and "{path}" is no spec')
    options = replace(options, data={bare_data.NAME: path})
    found = _of_spec(bare_data.stand_in({}), (), expressions, options)
    if found.verdict == "error" and (roles := bare_data.guessed_roles(options)):
        plain, found = found, _of_spec(bare_data.stand_in(roles), (), expressions, options)
        message = "guessed " + listing(f"{role}: {column}" for role, column in roles.items())
        note = Diagnostic(
            "note", "guessed-roles", message, None, "name others as in recall(label = y, prediction = p)"
        )
        found = plain if found == plain else replace(found, diagnostics=(*found.diagnostics, note))
    return replace(found, diagnostics=tuple(map(bare_data.reworded, found.diagnostics)))


def _of_spec(
    written: Draft, faults: Sequence[Diagnostic], expressions: Sequence[str], options: Options
) -> Evaluation:
    log = Log()
    for diagnostic in (*faults, *unmatched([written], options)):
        if diagnostic.code != "no-requirements":
            log.add(diagnostic)
    with working(log) as resources:
        queries = []
        for number, expression in enumerate(expressions, 1):
            with log.attempt():
                text = argument(expression, f"expression {number}")
                queries.append((text, *parse_query(text)))
        asked = tuple(each for _, items, by, given in queries for each in (*items, *by, *given))
        spec, binder = bind(written, options, log, resources, asked)
        tasks = []
        for text, items, by, given in queries:
            with log.attempt(text.span):
                tasks.append((text.span, prepare(text, items, by, given, binder.scope, spec)))
        if not log.failed:
            scheduler.validate(replace(spec, constraints=tuple(binder.constraints)), log)
        answers = [] if log.failed else scheduler.in_rounds(tasks, spec, log, options.progress)
        return Evaluation(log.diagnostics, tuple(answers))
    return Evaluation(log.diagnostics)
