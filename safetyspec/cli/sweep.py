"""Define the command `safetyspec sweep`."""

from fractions import Fraction
from pathlib import Path

import click

from safetyspec.cli import options
from safetyspec.cli.reporting import Reporting
from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault
from safetyspec.core.sweeps import Sweep
from safetyspec.reports.sweeps import SWEEP


@click.command("sweep", cls=Reporting, formats=SWEEP)
@click.argument("spec", type=options.PATH)
@click.argument("axes", nargs=-1, required=True, metavar="NAME=NUMBERS...")
@options.binding("Sweeping")
def command(spec: Path, axes: tuple[str, ...], binding: options.Binding) -> Sweep:
    """Find the values with which a spec passes.

    \b
    safetyspec sweep spec.yaml cutoff=0.3,0.4,0.5
    safetyspec sweep spec.yaml cutoff=0.1:0.9:0.05 reviewed=10%,20%

    A range is FIRST:LAST:STEP. With confidence, the candidates share the risk.
    """
    from safetyspec.api.sweeping import sweep_spec

    numbers: dict[str, list[float]] = {}
    for axis in axes:
        name, _, text = (part.strip() for part in axis.partition("="))
        if not (name and text):
            raise Fault("usage", f'"{axis}" is not NAME=NUMBERS', None, "write it like cutoff=0.3,0.4,0.5")
        if name in numbers:
            raise Fault("usage", f'"{name}" is swept twice', None, "list its numbers with commas")
        numbers[name] = [number for part in text.split(",") for number in _numbers(name, part)]
    return sweep_spec(spec, numbers, binding)


def _numbers(name: str, text: str) -> list[float]:
    """Parse a number, or expand a range in exact decimals, with both its ends."""
    parts = [
        options.number(name, part.strip(), f"{name}=0.3,0.4 or {name}=10%:90%:5%") for part in text.split(":")
    ]
    if len(parts) == 1:
        return parts
    if len(parts) != 3 or parts[2] <= 0 or parts[0] > parts[1]:
        hint = "write FIRST:LAST:STEP, from low to high and with a step above 0"
        raise Fault("usage", f'"{text}" is not a range', None, hint)
    first, last, step = (Fraction(repr(part)) for part in parts)
    steps = -((first - last) // step)
    if steps >= limits.CANDIDATES:
        raise Fault("too-large", f'"{text}" is past the limit of {limits.CANDIDATES:,} candidates')
    return [*(float(first + index * step) for index in range(steps)), float(last)]
