"""Define the command `safetyspec explain`."""

from pathlib import Path

import click

from safetyspec.api.discovery import inputs_of
from safetyspec.cli import options, outputs
from safetyspec.cli.reporting import Reporting
from safetyspec.core.diagnostics import Fault
from safetyspec.core.explanation import Explanation
from safetyspec.reports.explanations import EXPLANATION


@click.command("explain", cls=Reporting, formats=EXPLANATION)
@click.argument("spec", type=options.PATH)
@click.argument("id")
@click.option("--by", multiple=True, metavar="COLUMN", help="Search just this column. Repeatable.")
@click.option(
    "--rows",
    type=options.PATH,
    metavar="FILE",
    help="Write the rows that count against it: .csv or .parquet.",
)
@options.binding("Explaining")
def command(
    spec: Path, id: str, by: tuple[str, ...], rows: Path | None, binding: options.Binding
) -> Explanation:
    """Show why a requirement stands where it does.

    On data it finds the worst segments, on a model the outcomes and unknowns that matter most,
    and on a graph what blocks each path. Exits with 0 whatever the verdict.
    """
    from safetyspec.api.explaining import explanation

    data = (Path(str(each)) for each in binding.data.values())
    if rows and outputs.is_among(rows, inputs_of([spec], data)):
        raise Fault("output-is-input", f'"{rows}" is or would become an input', None, "name another file")
    return explanation(spec, id, binding, by, rows)
