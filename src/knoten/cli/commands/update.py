from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.content import (
    Pairs,
    compression_lines,
    content_arguments,
    content_options,
    link_arguments,
)
from knoten.cli.options import PAIR, TEXT, expand_ids, node_argument, read_text
from knoten.console.invocation import Invocation
from knoten.console.prose import aftermath, some
from knoten.daily.update import Updated, update


@click.command("update")
@node_argument("nodes", nargs=-1, required=True)
@content_options
@click.option("--append", metavar="FILE", help="Markdown for the end of the body; - is stdin.")
@click.option("--unlink", type=PAIR, multiple=True, metavar="REL=TO", help="Remove a link.")
@click.option(
    "--despite",
    type=PAIR,
    multiple=True,
    metavar="FALLEN=REASON",
    help="It stands without that node.",
)
@click.option(
    "--amend",
    type=TEXT,
    metavar="REASON",
    help="Let --result, --title and --section replace a slip. The old value stays in the node.",
)
@click.pass_obj
def command(
    invocation: Invocation,
    /,
    nodes: tuple[str, ...],
    append: str | None,
    unlink: Pairs,
    despite: Pairs,
    **options: Any,
) -> None:
    """Change one node or several, all or none. - reads their ids from stdin.

    --section fills a section that is missing, empty or TODO, and adds to any other. --title fills
    a title that is missing or TODO. A result that is on record changes only with --amend.
    """
    result = update.run(
        invocation.workspace,
        [node_id for name in nodes for node_id in expand_ids(invocation, name)],
        append=read_text(invocation, append),
        despite=dict(despite),
        unlink=link_arguments(invocation, unlink),
        **content_arguments(invocation, **options),
    )
    invocation.report(result, _prose, ok=True)


def _prose(result: Updated) -> Iterator[str]:
    if not result.changed:
        yield "Nothing changed: it was so already."
    elif result.diff is None:
        status = f" ({result.node_status})" if len(result.nodes) == 1 and result.node_status else ""
        yield f"~ {some(result.nodes, 10)}{status}"
    yield from compression_lines(result.compressed)
    yield from aftermath(result)
