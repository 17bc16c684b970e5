"""Define the command `safetyspec diff`."""

from dataclasses import replace
from pathlib import Path

import click

from safetyspec.cli import options
from safetyspec.cli.reporting import Reporting
from safetyspec.core.changes import Diff
from safetyspec.reports.changes import DIFF


@click.command("diff", cls=Reporting, formats=DIFF)
@options.paths
@click.option("--base", metavar="REF", help="Compare the working tree with where it left this git revision.")
@click.option("--strict", is_flag=True, help="Close the gate on new evidence too.")
def command(paths: tuple[Path, ...], base: str | None, strict: bool) -> Diff:
    """Say whether a change weakens a spec.

    \b
    safetyspec diff OLD NEW
    safetyspec diff --base origin/main [PATH]...

    Compares meaning, and needs no data. With --base, paths are as for check. Exits with 1 if
    a change is weaker or unclear.
    """
    from safetyspec.api.diffing import diff_files, diff_since

    if base is None:
        if len(paths) != 2:
            raise click.UsageError("give two specs, OLD and NEW, or a revision with --base")
        return replace(diff_files(*paths), strict=strict)
    return replace(diff_since(base, paths), strict=strict)
