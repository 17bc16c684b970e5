"""Render the answers of `eval`."""

from safetyspec.core.evaluation import Answer, Evaluation
from safetyspec.core.figures import figure
from safetyspec.reports import Display, Formats
from safetyspec.reports.screen import TAGS, Screen

EVALUATION = Formats[Evaluation](
    {"terminal": "answers.as_terminal", "json": "answers.as_json"},
    lambda diagnostic: Evaluation((diagnostic,), ()),
)


def as_terminal(evaluation: Evaluation, display: Display) -> str:
    screen = Screen(display)
    for answer in evaluation.answers:
        if answer.header:
            _table(screen, answer)
        elif answer.verdict is None:
            screen.say(f"{answer.expression} = {answer.text}")
        elif display.verbosity >= 0 or answer.verdict != "pass":
            tag = screen.paint(TAGS[answer.verdict], answer.verdict)
            screen.say(f"{answer.expression}  {answer.text}".rstrip(), 6, lead=f"{tag}  ")
        else:
            continue
        for note in answer.notes:
            screen.say(note, 6 if answer.verdict else 2)
        if answer.header:
            screen.gap()
    for diagnostic in evaluation.diagnostics:
        screen.diagnostic(diagnostic)
    return str(screen)


def _table(screen: Screen, answer: Answer) -> None:
    screen.gap()
    screen.say(answer.expression, role="strong")
    numeric = {column for row in answer.rows for column, cell in enumerate(row) if not isinstance(cell, str)}
    rows = [
        [cell if isinstance(cell, str) else figure(cell, (0, 1), digits=6) for cell in row]
        for row in answer.rows
    ]
    screen.table(answer.header, rows, numeric)


def as_json(evaluation: Evaluation, display: Display) -> str:
    from safetyspec.reports.documents import document

    return document("eval", evaluation, answers=[vars(answer) for answer in evaluation.answers])
