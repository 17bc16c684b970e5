"""Define the options that several commands take."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

import click

from safetyspec.core.diagnostics import Fault

if TYPE_CHECKING:
    from safetyspec.spec.bind.interface import Options

Engine = Literal["duckdb", "spark"] | None
Pairs = dict[str, str]
Binding: TypeAlias = "Options"
Command = Callable[..., object]
PATH = click.Path(path_type=Path, readable=False)


def _pairs(context: click.Context, option: click.Parameter, words: tuple[str, ...]) -> Pairs:
    pairs: Pairs = {}
    for word in words:
        name, _, value = (part.strip() for part in word.partition("="))
        if not (name and value):
            raise click.BadParameter(f'"{word}" is not {option.metavar}')
        if pairs.setdefault(name, value) != value:
            raise click.BadParameter(f'"{name}" is given twice')
    return pairs


def number(option: str, text: str, example: str) -> float:
    """Parse an option's value: a number as a spec writes it, with an optional sign."""
    from safetyspec.syntax.tokens import NUMBER, number_value

    digits = text[1:] if text.startswith(("+", "-")) else text
    if not NUMBER.fullmatch(digits) or digits == "inf":
        hint = f"write it like {example}"
        raise Fault("usage", f'{option} needs a number, not "{text}"', None, hint)
    try:
        return -number_value(digits) if text[0] == "-" else number_value(digits)
    except Fault as fault:
        raise Fault("usage", f"{option}: {fault.message}", None, fault.diagnostic.hint) from None


paths = click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
_VALUES = click.option(
    "--set", "values", multiple=True, callback=_pairs, metavar="NAME=NUMBER", help="Replace a value."
)
_DATA = click.option(
    "--data", multiple=True, callback=_pairs, metavar="NAME=PATH", help="Replace a file of data or of values."
)
_ENGINE = click.option("--engine", type=click.Choice(["duckdb", "spark"]), help="Where data is aggregated.")
strict = click.option("--strict", is_flag=True, help="Let warnings close the gate too.")


def binding(doing: str, has_engine: bool = True) -> Callable[[Command], Command]:
    """Give a command `--set`, `--data` and `--engine` as its argument `binding`, and show its progress."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(values: Pairs, data: Pairs, engine: Engine = None, **others: object) -> object:
            with with_progress(doing, values, data, engine) as found:
                return command(binding=found, **others)

        return _VALUES(_DATA(_ENGINE(run) if has_engine else run))

    return decorate


@contextmanager
def with_progress(doing: str, values: Pairs, data: Pairs, engine: Engine = None) -> Iterator[Binding]:
    """Yield the options for binding specs, and show progress while the block runs."""
    from safetyspec.cli.progress import watched
    from safetyspec.spec.bind.interface import Options

    numbers = {
        name: number(f"--set {name}", text, f"{name}=0.92 or {name}=92%") for name, text in values.items()
    }
    with watched(doing) as activity:
        yield Options(
            numbers, {name: Path(path) for name, path in data.items()}, engine, progress=activity.step
        )
