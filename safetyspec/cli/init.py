"""Define the command `safetyspec init`."""

import os
import shlex
import sys
from pathlib import Path

import click

from safetyspec.api.discovery import DEFAULT_PATHS
from safetyspec.cli import options, streams
from safetyspec.core.diagnostics import Fault
from safetyspec.core.files import real
from safetyspec.reports.screen import Screen


@click.command("init")
@click.argument("path", type=options.PATH, default=DEFAULT_PATHS[0])
@click.option("--data", type=options.PATH, metavar="FILE", help="Fit the spec to this file's columns.")
@click.option("--label", metavar="COLUMN", help="The column of the truth, in place of a guess.")
@click.option("--prediction", metavar="COLUMN", help="The column of the model's answer, likewise.")
@click.option("--score", metavar="COLUMN", help="The column of its score for the positive class, likewise.")
def command(path: Path, data: Path | None, **columns: str | None) -> int:
    """Write a commented starter spec that runs.

    PATH is a file, or a folder to hold safetyspec.yaml. Nothing is ever overwritten.
    """
    from safetyspec.api.starter.fitting import example, fitted

    roles = {role: column for role, column in columns.items() if column is not None}
    if roles and data is None:
        raise Fault("usage", f"--{next(iter(roles))} names a column of a file", None, "add --data FILE")
    if path.is_dir() or not (path.suffix or os.path.lexists(path)):
        path /= DEFAULT_PATHS[0]
    if os.path.lexists(path):
        raise Fault("file-exists", f'"{path}" exists, and is never overwritten', None, "name another file")
    if path.suffix.lower() == ".json":
        raise Fault(
            "usage", "the starter has comments, so it cannot be JSON", None, "end its name with .yaml"
        )
    if data is None:
        starter = example()
    else:
        written = Path(os.path.relpath(real(data.parent) / data.name, real(path.parent))).as_posix()
        with options.with_progress("Reading", {}, {}) as binding:
            starter = fitted(data, written, roles, binding)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(starter.text)

    screen = Screen(display := streams.display_of(sys.stdout))
    screen.say(f"wrote {path}", role="strong")
    for remark in starter.remarks:
        screen.say(remark, 2)
    screen.say(f"next: safetyspec check {shlex.quote(str(path))}")
    streams.emit(str(screen), display.encoding)
    return 0
