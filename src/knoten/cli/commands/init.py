from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import TEXT, json_option
from knoten.console.invocation import Invocation
from knoten.daily.init import Initialised, init


@click.command("init")
@click.argument("name", type=TEXT)
@click.option("--question", type=TEXT, help="What the graph sets out to answer.")
@click.option(
    "--strict", is_flag=True, help="Demand gates, and each step from question to finding."
)
@click.option("--no-git", is_flag=True, help="Make a plain folder.")
@click.option("--pack", "packs", type=TEXT, multiple=True, help="More words: kg, or workspace.")
@click.option("--overlay", metavar="PARENT", help="Make it a scratch graph over that one.")
@json_option
@click.pass_obj
def command(invocation: Invocation, /, name: str, no_git: bool, **options: Any) -> None:
    """Start a graph in a new folder, as a git repository of its own."""
    parent = invocation.folder or "."
    result = init(name, git=not no_git, parent=parent, **options)
    invocation.report(result, lambda made: _prose(made, name))


def _prose(result: Initialised, name: str) -> Iterator[str]:
    yield from [f"+ {name}/ with {', '.join(result.files[:3])}"] * bool(result.files)
    for note in result.notes:
        yield from note.split("\n")
    yield f"Next: cd {name}, then knoten frontier"
