"""Define the command `safetyspec lint`."""

from pathlib import Path

import click

from safetyspec.api.discovery import find_specs, with_notes
from safetyspec.cli import options
from safetyspec.cli.reporting import Reporting
from safetyspec.core.diagnostics import Log
from safetyspec.core.results import Run
from safetyspec.reports import RUN


@click.command("lint", cls=Reporting, formats=RUN)
@options.paths
@options.binding("Linting", has_engine=False)
@options.strict
def command(paths: tuple[Path, ...], binding: options.Binding, strict: bool) -> Run:
    """Find faults in a spec, even before its data exists.

    Paths are as for check. Exits with 2 on errors, and with 0 on warnings (1 with --strict).
    """
    from safetyspec.api.checking import lint_all

    log = Log()
    return with_notes(lint_all(find_specs(paths, log, policies=True), binding, strict), log)
