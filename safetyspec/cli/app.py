"""List the commands. Each is the `command` of the module of its name, and returns its exit code."""

from importlib import import_module

import click

from safetyspec.core.version import VERSION

COMMANDS = ("check", "lint", "diff", "eval", "explain", "plan", "sweep", "compare", "init", "schema")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return command_named(cmd_name)


def command_named(name: str) -> click.Command | None:
    return import_module(f"safetyspec.cli.{name}").command if name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, message="safetyspec %(version)s")
def app() -> None:
    """Check a machine learning system against a written safety specification.

    \b
    Exit codes:
      0  the gate is open
      1  a requirement failed
      2  bad spec, input file or usage
      3  nothing failed, but something is inconclusive
      4  a bug in safetyspec
    """
