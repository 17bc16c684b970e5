"""Run a command, and map each way it can end to an exit code. Only a completed command gives 0."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from safetyspec.cli import streams
from safetyspec.cli.app import COMMANDS, app, command_named
from safetyspec.cli.reporting import Reporting
from safetyspec.cli.signals import Stop
from safetyspec.core.diagnostics import Diagnostic, Fault
from safetyspec.core.results import EXIT_CODES
from safetyspec.reports.escaping import plain, without_line_commands
from safetyspec.reports.screen import Screen
from safetyspec.reports.wording import sentence

BAD_INPUT = EXIT_CODES["error"]
BUG = 4
SIGNALLED = 128  # plus the signal's number, as shells have it
CLOSED_PIPE = SIGNALLED + 13
COMPLETE = "_SAFETYSPEC_COMPLETE"
INTERRUPTED = Diagnostic("error", "interrupted", "stopped before the end")


def run(args: Sequence[str], stop: Stop) -> int:
    try:
        with stop.allowed():
            return _invoke(args)
    except click.exceptions.NoArgsIsHelpError as error:
        streams.complain(error.format_message() + "\n")
        return BAD_INPUT
    except streams.Closed as closed:
        if isinstance(closed.__cause__, BrokenPipeError):
            return CLOSED_PIPE
        message = f"cannot write to standard output: {_cause(closed.__cause__)}"
        _complain(Diagnostic("error", "unwritable-output", message))
        return BAD_INPUT
    except BaseException as error:  # a panic in a Rust library is no `Exception`, and an exit is no verdict
        # A library may turn an interruption into an error of its own, so the signal decides.
        code, diagnostic = (SIGNALLED + stop.signal, INTERRUPTED) if stop.signal else _diagnose(error)
        if code == BUG:
            _report_bug(error, diagnostic, args)
        else:
            _complain(diagnostic)
        _abandon(args, diagnostic)
        return code


def _invoke(args: Sequence[str]) -> int:
    """Run the command. `app.main` would answer any broken pipe, even Spark's, with a silent exit 1."""
    if instruction := os.environ.get(COMPLETE):
        from click.shell_completion import shell_complete

        return shell_complete(app, {}, "safetyspec", COMPLETE, instruction)
    try:
        with app.make_context("safetyspec", list(args)) as context:
            return int(app.invoke(context))
    except click.exceptions.Exit as ending:  # after --help or --version
        return ending.exit_code
    except OSError:
        streams.emit("")  # raises `Closed` if it came from printing one of those
        raise


def _diagnose(error: BaseException) -> tuple[int, Diagnostic]:
    match error:
        case Fault():
            return BAD_INPUT, error.diagnostic
        case click.UsageError():
            message = error.format_message().rstrip(".").replace(". Did you", "; did you")
            hint = f'see "{error.ctx.command_path if error.ctx else "safetyspec"} --help"'
            return BAD_INPUT, Diagnostic("error", "usage", message[:1].lower() + message[1:], None, hint)
        case MemoryError():
            return BAD_INPUT, Diagnostic("error", "out-of-memory", "there is not enough memory")
        case OSError():
            place = f': "{error.filename}"' if error.filename else ""
            return BAD_INPUT, Diagnostic("error", "system-error", _cause(error) + place)
    message = f"a bug in safetyspec: {type(error).__name__}: {str(error)[:200]}"
    return BUG, Diagnostic("error", "internal-error", message, None, "run with -v for a traceback to report")


def _cause(error: BaseException | None) -> str:
    return str(getattr(error, "strerror", None) or error).lower()


def _complain(diagnostic: Diagnostic) -> None:
    screen = Screen(streams.display_of(sys.stderr))
    screen.diagnostic(diagnostic)
    streams.complain(str(screen))


def _report_bug(error: BaseException, diagnostic: Diagnostic, args: Sequence[str]) -> None:
    import traceback

    verbose = any(re.fullmatch(r"--verbose|-v+(o.*)?", word) for word in args)
    trace = "".join(traceback.format_exception(error)).splitlines() if verbose else []
    line = f"error[{diagnostic.code}]: {diagnostic.message if verbose else sentence(diagnostic)}"
    streams.complain(without_line_commands("".join(plain(text) + "\n" for text in (*trace, line))))


def _abandon(args: Sequence[str], diagnostic: Diagnostic) -> None:
    """Write the requested reports as failures, even if the command's name is misspelt."""
    name = next((word for word in args if word in COMMANDS), "check")
    with suppress(Exception):  # the cause has been told, and a bug here must not replace its exit code
        command = command_named(name)
        if isinstance(command, Reporting):
            command.delivery(args[1:] if args[0] == name else args).abandon(diagnostic)
