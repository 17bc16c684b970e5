"""Hold what `eval` found."""

from safetyspec.core.diagnostics import Diagnostic, has_error
from safetyspec.core.records import record
from safetyspec.core.results import Gate, Verdict, worst


@record
class Answer:
    """A value, the verdict on a claim, or a table with its `header` and `rows`."""

    expression: str
    text: str = ""
    value: float | None = None
    verdict: Verdict | None = None
    notes: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    rows: tuple[tuple[str | float, ...], ...] = ()


@record
class Evaluation:
    diagnostics: tuple[Diagnostic, ...]
    answers: tuple[Answer, ...] = ()

    @property
    def verdict(self) -> Gate:
        if has_error(self.diagnostics):
            return "error"
        return worst(answer.verdict for answer in self.answers if answer.verdict)
