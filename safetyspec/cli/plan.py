"""Define the command `safetyspec plan`."""

from pathlib import Path

import click

from safetyspec.cli import options
from safetyspec.cli.reporting import Reporting
from safetyspec.core.plans import Plan
from safetyspec.reports.plans import PLAN


@click.command("plan", cls=Reporting, formats=PLAN)
@click.argument("spec", type=options.PATH)
@click.option("--confidence", metavar="LEVEL", help="In place of the spec's own. Without either, 95%.")
@click.option("--power", metavar="CHANCE", default="80%", show_default=True, help="The chance of a pass.")
@options.binding("Planning")
def command(spec: Path, confidence: str | None, power: str, binding: options.Binding) -> Plan:
    """Find how many rows to collect for check to pass.

    The spec's table, network or pilot sample is taken as the truth.
    """
    from safetyspec.api.planning import plan_spec

    level = None if confidence is None else options.number("--confidence", confidence, "95%")
    return plan_spec(spec, binding, level, options.number("--power", power, "80%"))
