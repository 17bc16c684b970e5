"""Hold what `diff` found."""

from typing import Literal

from safetyspec.core.diagnostics import Diagnostic, has_error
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
    spec: str | None = None  # where `file` is an included policy, the spec that it was compared for


@record
class Diff:
    changes: tuple[Change, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    strict: bool = False

    def is_closed_by(self, change: Change) -> bool:
        return change.effect in ("weaker", "unclear") or (self.strict and change.effect == "evidence")

    @property
    def verdict(self) -> Gate:
        if has_error(self.diagnostics):
            return "error"
        return "fail" if any(map(self.is_closed_by, self.changes)) else "pass"
