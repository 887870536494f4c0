import itertools
from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import as_of_option, json_option, node_argument, selection_options
from knoten.console.invocation import Invocation
from knoten.console.prose import counted
from knoten.features.past.log import DEFAULT_LIMIT, Log, log
from knoten.text.markdown import one_line

_EVENTS_SHOWN = 20
_WIDTH = 200


@click.command("log")
@node_argument(required=False)
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", help=f"The latest commits: {DEFAULT_LIMIT}."
)
@click.option("--all", "everything", is_flag=True, help="Every commit, and all events of each.")
@as_of_option
@selection_options
@json_option
@click.pass_obj
def command(
    invocation: Invocation, /, node: str | None, limit: int | None, everything: bool, **scope: Any
) -> None:
    """The life of a node or of the graph, oldest first, with author, date and commit."""
    limit = limit or (None if everything else DEFAULT_LIMIT)
    result = log.run(invocation.workspace, node, limit=limit, **scope)
    invocation.report(result, lambda told: _prose(told, None if everything else _EVENTS_SHOWN))


def _prose(result: Log, limit: int | None) -> Iterator[str]:
    if result.shallow:
        yield "… this clone is shallow, and lacks what came before; git fetch --unshallow gets it"
    if result.earlier_commits:
        yield f"… {counted(result.earlier_commits, 'earlier commit')}; --all lists them"
    for commit, group in itertools.groupby(result.events, lambda event: event.commit):
        events = list(group)
        date, author = events[0].date or "", events[0].author
        yield f"{date[:10]} {commit[:7]} {author}" if commit else "not committed"
        for event in events[:limit]:
            subject = "" if event.node == result.id else f"{event.node} "
            yield (
                f"  {subject}{one_line(event.phrase, _WIDTH)}"
                + f"  (sealed by {event.sealed_by})" * bool(event.sealed_by)
            )
        if limit and len(events) > limit:
            yield f"  … and {len(events) - limit} more; --all lists them"
        if reason := next(filter(None, (event.reason for event in events)), None):
            yield f"  amends the record: {reason}"
    if not result.events and not result.shallow:
        yield "Nothing has happened yet."
