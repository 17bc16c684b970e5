"""Reports are pure functions of what a command found. One module a format, imported only when chosen."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Generic, NamedTuple, TypeVar

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.core.results import Run, SpecReport

Findings = TypeVar("Findings")

EXTENSIONS = {".json": "json", ".xml": "junit", ".sarif": "sarif", ".md": "markdown", ".html": "html"}


class Display(NamedTuple):
    """The reader's verbosity, terminal, working folder and clock."""

    verbosity: int = 0  # 1 gives evidence for passes too, and -1 only what did not pass
    width: int = 80
    colour: bool = False
    encoding: str = "utf-8"
    folder: str = ""  # the working folder, and
    repository: str = ""  # the root of the repository around it: code hosts want paths from there
    time: str = ""  # of the run


class Formats(NamedTuple, Generic[Findings]):
    """The renderers for one command's findings, by format name."""

    renderers: Mapping[str, str]  # name → "module.function" here, from findings and a `Display` to text
    failure: Callable[[Diagnostic], Findings]  # the findings of a command that could not do its work

    def render(self, name: str, findings: Findings, display: Display) -> str:
        module, function = self.renderers[name].rsplit(".", 1)
        return str(getattr(import_module(f"{__name__}.{module}"), function)(findings, display))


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
