"""Define the command `safetyspec compare`."""

from pathlib import Path

import click

from safetyspec.cli import options
from safetyspec.cli.reporting import Reporting
from safetyspec.core.comparison import Comparison
from safetyspec.reports.comparisons import COMPARISON


@click.command("compare", cls=Reporting, formats=COMPARISON)
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
def command(old: Path, new: Path) -> Comparison:
    """Show what changed between two JSON reports of check.

    Exits with 1 if a result that passed no longer does, or is gone.
    """
    from safetyspec.api.comparing import comparison

    return comparison(old, new)
