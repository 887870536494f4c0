from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.content import (
    compression_lines,
    content_arguments,
    content_options,
    file_options,
    look_alike_lines,
)
from knoten.cli.options import TEXT, partition_option, semantic_option
from knoten.console.invocation import Invocation
from knoten.console.prose import aftermath
from knoten.daily.commit import Committed, commit


@click.command("commit")
@click.argument("id", type=TEXT)
@click.option("--type", type=TEXT, help="Such as hypothesis, experiment or finding.")
@content_options
@file_options
@partition_option
@semantic_option
@click.pass_obj
def command(invocation: Invocation, /, **options: Any) -> None:
    """File a new node, if it keeps the graph's rules. This does not call git.

    --section, --link, --result, --field and --tag may be repeated.
    """
    result = commit.run(invocation.workspace, **content_arguments(invocation, **options))
    invocation.report(result, prose, ok=True)


def prose(result: Committed) -> Iterator[str]:
    if result.diff is None:
        yield f"+ {result.path}"
    yield from compression_lines(result.compressed)
    yield from look_alike_lines(result.warning, result.similar)
    yield from aftermath(result)
