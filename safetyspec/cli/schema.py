"""Define the command `safetyspec schema`."""

from pkgutil import resolve_name

import click

from safetyspec.cli import streams
from safetyspec.reports.json import dumps

# The function that builds each schema.
SCHEMAS = {
    "spec": "safetyspec.spec.schema:spec_schema",
    "report": "safetyspec.reports.schema:report_schema",
    "plan": "safetyspec.reports.plans:schema",
    "sweep": "safetyspec.reports.sweeps:schema",
    "explain": "safetyspec.reports.explanations:schema",
    "compare": "safetyspec.reports.comparisons:schema",
}


@click.command("schema", short_help="Print the JSON Schema of a spec or a report.")
@click.argument("subject", type=click.Choice(list(SCHEMAS)), default="spec")
def command(subject: str) -> int:
    """Print the JSON Schema of a spec, of the report of check and lint, or of another command's JSON."""
    streams.emit(dumps(resolve_name(SCHEMAS[subject])()))
    return 0
