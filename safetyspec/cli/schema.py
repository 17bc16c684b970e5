"""`safetyspec schema`."""

import click

from safetyspec.cli import streams
from safetyspec.reports.json import dumps


@click.command("schema")
@click.argument("subject", type=click.Choice(["spec", "report"]), default="spec")
def command(subject: str) -> int:
    """Print the JSON Schema of a spec, or of the JSON report."""
    from safetyspec.reports.schema import report_schema
    from safetyspec.spec.schema import spec_schema

    streams.emit(dumps(spec_schema() if subject == "spec" else report_schema()))
    return 0
