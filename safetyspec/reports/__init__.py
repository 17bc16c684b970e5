"""Reports are pure functions of what a command found. One module a format, imported only when chosen."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Generic, NamedTuple, TypeVar

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.core.results import Run, SpecReport

Findings = TypeVar("Findings")

EXTENSIONS = {".json": "json", ".xml": "junit", ".sarif": "sarif", ".md": "markdown", ".html": "html"}


class View(NamedTuple):
    """Who is reading."""

    verbosity: int = 0  # 1 gives evidence for passes too, and -1 only what did not pass
    width: int = 80
    colour: bool = False
    encoding: str = "utf-8"
    folder: str = ""  # the working folder, and
    repository: str = ""  # the root of the repository around it: code hosts want paths from there


class Formats(NamedTuple, Generic[Findings]):
    """The ways to show one kind of findings."""

    renderers: Mapping[str, str]  # name → "module.function" here, from findings and a View to text
    failure: Callable[[Diagnostic], Findings]  # the findings of a command that could not do its work

    def render(self, name: str, findings: Findings, view: View) -> str:
        module, function = self.renderers[name].split(".")
        return str(getattr(import_module(f"{__name__}.{module}"), function)(findings, view))


RUN = Formats[Run](
    {
        "terminal": "terminal.render",
        "json": "json.render",
        "junit": "junit.render",
        "sarif": "sarif.render",
        "markdown": "markdown.render",
        "html": "html.render",
        "github": "github.render",
    },
    lambda diagnostic: Run((SpecReport("", diagnostics=(diagnostic,)),)),
)
