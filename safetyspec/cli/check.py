"""Define the command `safetyspec check`."""

from pathlib import Path

import click

from safetyspec.api.discovery import find_specs, with_notes
from safetyspec.cli import options
from safetyspec.cli.reporting import Reporting, asked_formats
from safetyspec.core.diagnostics import Log
from safetyspec.core.results import Run
from safetyspec.reports import RUN


@click.command("check", cls=Reporting, formats=RUN)
@options.paths
@click.option("--only", multiple=True, metavar="ID", help="Check just this requirement. Repeatable.")
@click.option(
    "--tag", "tags", multiple=True, metavar="TAG", help="Check just those with this tag. Repeatable."
)
@options.binding("Checking")
@options.strict
def command(
    paths: tuple[Path, ...],
    only: tuple[str, ...],
    tags: tuple[str, ...],
    binding: options.Binding,
    strict: bool,
) -> Run:
    """Evaluate every requirement.

    A folder means each spec under it that ends in .yaml, .yml or .json. No path means
    safetyspec.yaml (or .yml, .json) and specs/, whichever exist.
    """
    from safetyspec.api.checking import Extras, check_all
    from safetyspec.api.preparing import RequirementFilter

    log, formats = Log(), asked_formats()
    extras = Extras(provenance=not formats.isdisjoint(("json", "markdown", "html")), charts="html" in formats)
    run = check_all(find_specs(paths, log), binding, RequirementFilter(only, tags), strict, extras)
    return with_notes(run, log)
