"""Handle `--format`, `-o`, `-v`, `-q` and the exit code for every command that gives a report."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import click

from safetyspec.api.discovery import inputs_of
from safetyspec.cli import outputs, streams
from safetyspec.core.diagnostics import Diagnostic, Fault, listing
from safetyspec.core.results import EXIT_CODES
from safetyspec.reports import EXTENSIONS, Formats

UNFINISHED = Diagnostic("error", "unfinished", "safetyspec is still running, or was stopped before it ended")
_FORMATS = "safetyspec.formats"


def asked_formats() -> set[str]:
    """Name the formats in which the running command's findings will be shown or saved."""
    return set(click.get_current_context().meta[_FORMATS])


class Delivery(NamedTuple):
    """Where one command's findings go."""

    formats: Formats[Any]
    format: str
    files: Mapping[Path, str]  # with the format of each
    refusals: Sequence[Fault]  # of the files that were asked for and may not be written
    verbosity: int

    def save(self, findings: object, files: Iterable[Path]) -> None:
        """Write every file that can be written before raising for one that cannot."""
        faults = []
        for file in files:
            try:
                display = streams.display_of(None, self.verbosity)
                outputs.save(file, self.formats.render(self.files[file], findings, display))
            except Fault as fault:
                faults.append(fault)
        if faults:
            raise faults[0]

    def show(self, findings: object) -> None:
        display = streams.display_of(sys.stdout, self.verbosity)
        text = self.formats.render(self.format, findings, display)
        streams.emit(text, display.encoding if self.format == "terminal" else "utf-8")

    def abandon(self, diagnostic: Diagnostic) -> None:
        """Report, wherever that is still possible, that the command could not do its work."""
        findings = self.formats.failure(diagnostic)
        with suppress(Fault):
            self.save(findings, self.files)
        if self.format != "terminal":
            with suppress(streams.Closed):
                self.show(findings)


class Reporting(click.Command):
    """A command whose function returns findings, which have a `verdict` and can be shown in `formats`."""

    def __init__(self, *args: Any, formats: Formats[Any], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.formats = formats
        self.extensions = {suffix: name for suffix, name in EXTENSIONS.items() if name in formats.renderers}
        self.params += [
            click.Option(
                ["--format"],
                type=click.Choice(list(formats.renderers)),
                default="terminal",
                help="What standard output gets.",
            ),
            click.Option(
                ["-o", "--output"],
                type=click.Path(path_type=Path, readable=False),
                metavar="FILE",
                multiple=True,
                help=f"Also write a report, by extension: {' '.join(self.extensions)}. Repeatable.",
            ),
            click.Option(["-v", "--verbose"], is_flag=True, help="Show the evidence for passes too."),
            click.Option(["-q", "--quiet"], is_flag=True, help="Show only what did not pass."),
        ]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.obj = tuple(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> int:
        _, files, verbose, quiet = (ctx.params.pop(key) for key in ("format", "output", "verbose", "quiet"))
        if verbose and quiet:
            raise click.UsageError("-v and -q exclude each other", ctx)
        delivery = self.delivery(ctx.obj)
        for file in files:
            if file.suffix.lower() not in self.extensions:
                hint = f"end its name with {listing(self.extensions, 'or')}"
                raise Fault("unknown-format", f'cannot tell which report "{file}" is to hold', None, hint)
        if delivery.refusals:
            raise delivery.refusals[0]
        # Written first, so that not even a process that is killed leaves the last run's verdict behind.
        delivery.save(self.formats.failure(UNFINISHED), (f for f in files if not outputs.is_stream(f)))
        ctx.meta[_FORMATS] = {delivery.format, *delivery.files.values()}
        findings = super().invoke(ctx)
        delivery.save(findings, delivery.files)
        delivery.show(findings)
        return EXIT_CODES[findings.verdict]

    def delivery(self, args: Sequence[str]) -> Delivery:
        """Read where the report is wanted, leniently, so that even a usage error can be reported there."""
        options = [option for option in self.params if isinstance(option, click.Option)]
        lenient: list[click.Parameter] = [
            click.Option([*option.opts, str(option.name)], count=option.is_flag, multiple=not option.is_flag)
            for option in options
            if option.name in ("verbose", "quiet") or not option.is_flag
        ]
        reader = click.Command(None, params=[*lenient, click.Argument(["words"], nargs=-1)])
        given = reader.make_context(
            None, list(args), resilient_parsing=True, ignore_unknown_options=True, help_option_names=[]
        ).params
        found = {key: value if isinstance(value, tuple) else () for key, value in given.items()}
        files = [file for file in map(Path, found["output"]) if file.suffix.lower() in self.extensions]
        paths = [Path(word) for word in found["words"] if not word.startswith("-")]
        # After a misspelt --data its pair is a word, though a word that names a folder is hardly one.
        strays = [path for path in _paths_in(found["words"]) if not os.path.isdir(path)]  # noqa: PTH112
        inputs = inputs_of(paths, [*_paths_in(found.get("data", ())), *strays]) if files else set()
        refusals = {file: fault for file in files if (fault := outputs.refusal(file, inputs))}
        return Delivery(
            self.formats,
            next((name for name in reversed(found["format"]) if name in self.formats.renderers), "terminal"),
            {f: self.extensions[f.suffix.lower()] for f in files if f not in refusals},
            list(refusals.values()),
            bool(given["verbose"]) - bool(given["quiet"]),
        )


def _paths_in(pairs: Iterable[str]) -> list[Path]:
    return [Path(path) for pair in pairs if (path := pair.partition("=")[2].strip())]
