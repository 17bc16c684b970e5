"""Define the command `safetyspec eval`."""

from pathlib import Path

import click

from safetyspec.cli import options
from safetyspec.cli.reporting import Reporting
from safetyspec.core.evaluation import Evaluation
from safetyspec.reports.answers import EVALUATION


@click.command(
    "eval", short_help="Print values and tables of a spec or a data file.", cls=Reporting, formats=EVALUATION
)
@click.argument("spec", type=options.PATH, metavar="SPEC|DATA")
@click.argument("expressions", nargs=-1, required=True, metavar="EXPRESSION...")
@options.binding("Evaluating")
def command(spec: Path, expressions: tuple[str, ...], binding: options.Binding) -> Evaluation:
    """Print values, claims and tables of a spec's distributions, or of a data file.

    \b
    safetyspec eval spec.yaml "P(harm)" "accuracy >= 0.9" "decision | gender"
    safetyspec eval predictions.csv "recall by sex"
    """
    from safetyspec.api.evaluating import evaluate

    return evaluate(spec, expressions, binding)
