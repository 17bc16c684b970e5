"""`eval`: questions about a spec."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from safetyspec.api.checking import EVERYTHING, read_safely, unmatched, working
from safetyspec.core.diagnostics import Log
from safetyspec.core.evaluation import Evaluation
from safetyspec.engine import rounds
from safetyspec.engine.questions import prepare
from safetyspec.spec.bind.outline import Options
from safetyspec.spec.bind.whole import bind
from safetyspec.syntax.nodes import argument
from safetyspec.syntax.parser import parse_query


def evaluate(path: Path, expressions: Sequence[str], options: Options) -> Evaluation:
    """Answer questions about a spec's distributions. Its requirements play no part, and may be absent."""
    reading, log = Log(), Log()
    written = replace(read_safely(path, reading), requirements=())
    for diagnostic in (*reading.diagnostics, *unmatched([written], options, EVERYTHING)):
        if diagnostic.code != "no-requirements":
            log.add(diagnostic)
    with working(log) as resources:
        queries = []
        for number, expression in enumerate(expressions, 1):
            with log.attempt():
                queries.append((text := argument(expression, f"expression {number}"), *parse_query(text)))
        asked = tuple(each for _, items, given in queries for each in (*items, *given))
        spec, binder = bind(written, options, log, resources, asked)
        tasks = []
        for text, items, given in queries:
            with log.attempt(text.span):
                tasks.append((text.span, prepare(text, items, given, binder.scope, spec)))
        if not log.failed:
            rounds.validate(replace(spec, constraints=tuple(binder.constraints)), log)
        answers = [] if log.failed else rounds.in_rounds(tasks, spec, log, options.progress)
        return Evaluation(log.diagnostics, tuple(answers))
    return Evaluation(log.diagnostics)
