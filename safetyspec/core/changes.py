"""What `diff` found."""

from typing import Literal

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.core.records import record
from safetyspec.core.results import Gate

Effect = Literal["weaker", "unclear", "stronger", "evidence"]


@record
class Change:
    subject: str  # a requirement's id, a declared name, a key at the top of the spec, or the spec's path
    effect: Effect
    message: str
    file: str
    line: int | None = None  # in the new version, so none for what is gone

    @property
    def gates(self) -> bool:
        return self.effect in ("weaker", "unclear")


@record
class Diff:
    changes: tuple[Change, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def verdict(self) -> Gate:
        if any(diagnostic.level == "error" for diagnostic in self.diagnostics):
            return "error"
        return "fail" if any(change.gates for change in self.changes) else "pass"
