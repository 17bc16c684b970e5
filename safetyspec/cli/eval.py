"""`safetyspec eval`."""

from pathlib import Path

import click

from safetyspec.cli import options
from safetyspec.cli.reporting import Reporting
from safetyspec.core.evaluation import Evaluation
from safetyspec.reports.answers import EVALUATION


@click.command("eval", cls=Reporting, formats=EVALUATION)
@click.argument("spec", type=options.PATH)
@click.argument("expressions", nargs=-1, required=True, metavar="EXPRESSION...")
@options.values
@options.data
@options.engine
def command(
    spec: Path,
    expressions: tuple[str, ...],
    values: options.Pairs,
    data: options.Pairs,
    engine: options.Engine,
) -> Evaluation:
    """Print values, claims and tables of a spec's distributions.

    \b
    safetyspec eval spec.yaml "P(harm)" "accuracy >= 0.9" "decision | gender"
    """
    from safetyspec.api.evaluating import evaluate

    with options.working("Evaluating", values, data, engine) as binding:
        return evaluate(spec, expressions, binding)
