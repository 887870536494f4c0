from typing import Any

import click

from knoten.cli.options import TEXT, json_option, read_text
from knoten.console.invocation import Invocation
from knoten.console.prose import counted
from knoten.console.terminal import say, warn
from knoten.features.claims.lint import Linted, lint
from knoten.text.values import comma_list


@click.command("lint")
@click.argument("words", nargs=-1, metavar="[TYPES]... [FILE]")
@click.option("-m", "--message", type=TEXT, help="Check this text, and no file.")
@click.option("--range", metavar="A..B", help="Check these commits, and no file.")
@click.option(
    "--strict", is_flag=True, help="Warnings fail too, and so do merge and fixup headers."
)
@click.option("--force-scope", is_flag=True, help="Demand a scope.")
@click.option("--scopes", metavar="A,B", default="", help="Allow only these scopes.")
@click.option("--profile", "profiles", multiple=True, metavar="P", help="proof, science or both.")
@click.option("--print-types", is_flag=True, help="Print the allowed types.")
@click.option("--quiet", is_flag=True, help="Leave out warnings that do not fail it.")
@click.option("--verbose", is_flag=True, help="Say so when it passes.")
@click.option("--no-color", is_flag=True, expose_value=False, help="Accepted; there is no colour.")
@json_option
@click.pass_obj
def command(
    invocation: Invocation,
    /,
    words: tuple[str, ...],
    message: str | None,
    scopes: str,
    print_types: bool,
    quiet: bool,
    verbose: bool,
    **options: Any,
) -> None:
    """Check the message of a Conventional Knowledge Commit. TYPES replaces the allowed types."""
    types = list(words)
    if message is None and options["range"] is None and not print_types:
        if not types:
            raise click.UsageError("Give a FILE, -m TEXT or --range A..B.")
        message = read_text(invocation, types.pop())
    folder = invocation.folder or "."
    result = lint(message, types=types, scopes=comma_list(scopes), folder=folder, **options)
    invocation.report(result, lambda _: [], ok=result.valid)
    if invocation.as_json:
        return
    if print_types:
        say(result.types)
    else:
        _tell(result, with_warnings=not quiet or options["strict"], verbose=verbose)


def _tell(result: Linted, *, with_warnings: bool, verbose: bool) -> None:
    for finding in [*result.errors, *(result.warnings if with_warnings else [])]:
        place = f"{finding.commit[:7]}: " if finding.commit else ""
        warn(
            f"{place}{'warning' if finding.warning else 'error'} [{finding.rule}] {finding.message}"
        )
    if verbose or not result.valid:
        verdict = "accepted" if result.valid else "REJECTED"
        warn(f"{counted(result.messages, 'message')} checked: {verdict}")
