"""The `knoten` command, which finds its subcommands in the table, and the sorting of failures."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Sequence

import click

from knoten import registry
from knoten.console.invocation import Invocation
from knoten.errors import InvalidInput, KnotenError, suggest
from knoten.table import EVERY_DAY, HEADINGS
from knoten.version import __version__


def _by_heading() -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {heading: [] for heading in HEADINGS}
    for name, listed in registry.commands().items():
        sections[str(listed.entry.heading)].append(name)
    for name, group in registry.groups().items():
        sections[group.heading].append(name)
    return {heading: names for heading, names in sections.items() if names}


COMMANDS = [name for names in _by_heading().values() for name in names]


def command_named(name: str, group: str = "") -> click.Command:
    """Imports a command's file, and builds the command."""
    from knoten.cli.build import BuiltCommand

    return BuiltCommand(name, registry.commands(group)[name].command())


class _Subcommands(click.Group):
    """A command that holds others. It imports only the one that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(registry.commands(str(self.name)))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        names = self.list_commands(ctx)
        if cmd_name in names:
            return command_named(cmd_name, str(self.name))
        return _unknown(ctx, cmd_name, names)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if group := registry.groups().get(cmd_name):
            return _Subcommands(cmd_name, help=group.help)
        if cmd_name in COMMANDS:
            return command_named(cmd_name)
        return _unknown(ctx, cmd_name, COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Agents read the help on every task, so only the everyday commands get a line each."""
        sections, listed = _by_heading(), registry.commands()
        with formatter.section(EVERY_DAY):
            everyday = sections.pop(EVERY_DAY)
            formatter.write_dl([(name, listed[name].entry.summary) for name in everyday])
        with formatter.section("More (knoten COMMAND --help)"):
            formatter.write_dl([(heading, " ".join(names)) for heading, names in sections.items()])


def _unknown(context: click.Context, name: str, known: list[str]) -> click.Command | None:
    if context.resilient_parsing:  # the shell is completing a word
        return None
    raise click.UsageError(f"No such command '{name}'. {suggest(name, known)}", context)


@click.group(
    "knoten",
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option("-C", "folder", metavar="DIR", help="Look for the graph from DIR.")
@click.option("--blueprint", metavar="PATH", help="Read this Lean blueprint as nodes.")
@click.version_option(__version__, prog_name="knoten", message="%(prog)s %(version)s")
@click.pass_context
def knoten(context: click.Context, folder: str | None, blueprint: str | None) -> None:
    """A research memory kept as markdown files in git.

    Add --json to a command for scripts. Exit codes: 0 done; 1 refused, violated, not found or
    incomplete; 2 usage.
    """
    context.obj.folder, context.obj.blueprint = folder, blueprint
    if context.invoked_subcommand is None:
        validate = command_named("validate")
        with validate.make_context("validate", [], parent=context) as inner:
            validate.invoke(inner)


def run_command(arguments: Sequence[str], command: click.Command) -> int:
    """Run one command line and give its exit code."""
    invocation = Invocation([str(command.name), *arguments])
    try:
        try:
            code = command.main(arguments, command.name, obj=invocation, standalone_mode=False)
        except KnotenError as error:
            from knoten.console.failure import explain

            explain(error, invocation)
            invocation.name_unread_graph(said=error.hint)
            return 1
        sys.stdout.flush()
        invocation.name_unread_graph()
        return int(code or invocation.exit_code)
    except click.ClickException as error:
        _explain_misuse(error, invocation)
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        return 130
    except BrokenPipeError:
        return invocation.exit_code


def _explain_misuse(error: click.ClickException, invocation: Invocation) -> None:
    """Prints a usage error, as prose or as JSON. Parsing may have stopped short of `--json`."""
    hint = None
    if isinstance(error, click.NoSuchOption) and error.option_name == "-C":
        hint = "It goes before the command: knoten -C DIR COMMAND"
    own_words = itertools.takewhile(lambda word: word != "--", invocation.words)
    if not (invocation.as_json or "--json" in own_words):
        error.show()
        if hint:
            click.echo(hint, err=True)
        return
    if not hint and isinstance(error, click.UsageError) and error.ctx:
        hint = f"Try '{error.ctx.command_path} --help'."
    invocation.print_json(InvalidInput(error.format_message(), hint=hint).to_json())
