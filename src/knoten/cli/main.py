"""The `knoten` command: its list of commands, and the one place where failures are sorted."""

from __future__ import annotations

import contextlib
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

import click

from knoten.console.invocation import Invocation
from knoten.errors import KnotenError, suggest
from knoten.version import __version__

# Agents read the help on every task, so only the daily commands get a line of their own.
DAILY = {
    "frontier": "what to work on next",
    "query": "has this been tried?",
    "index": "the graph, one line for each node",
    "show": "one node in full",
    "gates": "what a claim must survive",
    "affected": "what would fall with a node",
    "commit": "file a node",
    "update": "change a status, add results, links or prose",
    "run": "run a command, and file what came of it",
    "sync": "commit the graph, and share it with the team",
    "validate": "check the graph's rules (the default)",
}
GROUPED = {
    "Read": ["check", "path", "metric", "effective", "status", "match", "sparql"],
    "Share": ["viz", "export", "bundle", "request", "serve"],
    "Past": ["log", "diff"],
    "Write": ["new", "idea", "attach", "detach", "rename", "take", "import", "rerun"],
    "Commits": ["lint", "build"],
    "Overlays": ["hide", "discard", "promote"],
    "Teams": ["govern"],
    "Set up": ["init", "hook", "skill", "completion", "schema", "merge-file"],
}
COMMANDS = [*DAILY, *(name for names in GROUPED.values() for name in names)]
_MODULES = {"import": "import_file", "merge-file": "merge_file"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            module = importlib.import_module(
                f"knoten.cli.commands.{_MODULES.get(cmd_name, cmd_name)}"
            )
            command: click.Command = module.command
            return command
        if ctx.resilient_parsing:
            return None
        raise click.UsageError(f"No such command '{cmd_name}'. {suggest(cmd_name, COMMANDS)}", ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Every day"):
            formatter.write_dl(list(DAILY.items()))
        with formatter.section("More (knoten COMMAND --help)"):
            formatter.write_dl([(group, " ".join(names)) for group, names in GROUPED.items()])


@click.group(
    "knoten",
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option("-C", "folder", metavar="DIR", help="Look for the graph from DIR.")
@click.version_option(__version__, prog_name="knoten", message="%(prog)s %(version)s")
@click.pass_context
def knoten(context: click.Context, folder: str | None) -> None:
    """A research memory kept as markdown files in git.

    Add --json to a command for scripts. Exit codes: 0 done; 1 refused, violated, not found or
    incomplete; 2 usage.
    """
    context.obj.folder = folder
    if context.invoked_subcommand is None:
        from knoten.cli.commands.validate import command

        context.invoke(command)


def main(arguments: Sequence[str], command: click.Command = knoten) -> int:
    """Run one command line and give its exit code."""
    invocation = Invocation([str(command.name), *arguments])
    try:
        try:
            code = command.main(arguments, command.name, obj=invocation, standalone_mode=False)
        except KnotenError as error:
            from knoten.console.failure import explain

            explain(error, invocation)
            return 1
        sys.stdout.flush()
        return int(code or invocation.exit_code)
    except click.ClickException as error:
        error.show()
        if isinstance(error, click.NoSuchOption) and error.option_name == "-C":
            click.echo("It goes before the command: knoten -C DIR COMMAND", err=True)
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        return 130
    except BrokenPipeError:
        return invocation.exit_code


def run(command: click.Command = knoten) -> None:
    """The process is short-lived, so it skips garbage collection and the interpreter's teardown."""
    gc.disable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    code = main(sys.argv[1:], command)
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)
