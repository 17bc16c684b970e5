"""Wrap what a command other than `check` found, for its function in the Python API."""

import json
from typing import Any

from safetyspec.api.public import SpecError
from safetyspec.core.diagnostics import Diagnostic
from safetyspec.core.results import Gate
from safetyspec.reports import Display, Formats
from safetyspec.reports.documents import Concluded


class Findings:
    """What a command found. It is true only if its verdict is a pass, and prints as the command does."""

    def __init__(self, found: Concluded, formats: Formats[Any]) -> None:
        """Raise `SpecError` if the command met bad input."""
        if found.verdict == "error":
            raise SpecError(found.diagnostics)
        self._found, self._formats = found, formats

    @property
    def verdict(self) -> Gate:
        """`"pass"`, `"fail"` or `"inconclusive"`."""
        return self._found.verdict

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Warnings about the inputs."""
        return tuple(self._found.diagnostics)

    def to_dict(self) -> dict[str, Any]:
        """Return the command's JSON, as `json.loads` would give it."""
        return dict(json.loads(self._formats.render("json", self._found, Display())))

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __str__(self) -> str:
        return self._formats.render("terminal", self._found, Display()).rstrip()

    __repr__ = __str__
