"""The write-up that a researcher sends to an adviser."""

from __future__ import annotations

import os
from datetime import datetime
from typing import Any, Unpack

from knoten.console.command import Command, Flag
from knoten.console.flags import OUT, capped
from knoten.console.invocation import Invocation
from knoten.console.output import write_output
from knoten.console.terminal import print_warnings, warn
from knoten.engine.arguments import Words, check_limit, several
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.reports.document import markdown
from knoten.features.reports.gather import gather
from knoten.features.reports.outline import Outline
from knoten.features.reports.period import period_since
from knoten.features.reports.quoting import NOT_INCLUDED
from knoten.features.reports.selection import Selection
from knoten.features.reports.wording import NOT_SHOWN
from knoten.features.reports.write_up import WriteUp
from knoten.text.tags import comma_warnings

_ENTRIES = 50


@operation("report")
def report(
    call: Call,
    *,
    since: str | None = None,
    tags: Words = (),
    limit: int | None = None,
    **scope: Unpack[Scope],
) -> WriteUp:
    """A write-up to send: what holds, what died and why, what was retracted, and what is open.

    `since` is a revision, a date, or a span such as `7d`. `limit` caps each list of the markdown.
    """
    check_limit(limit)
    if since and ".." in since:
        if scope.get("as_of"):
            raise InvalidInput(f"'{since}' has an end already", hint="Leave out --as-of.")
        since, _, until = since.partition("..")
        scope["as_of"] = until or None
    home = call.read_whole(scope.get("as_of"))
    snapshot = call.narrowed(home, scope, exporting=True)
    period = None if since is None else period_since(call, since, home, snapshot)
    outline = Outline(snapshot, call.withheld(home))
    title = snapshot.config.name or os.path.basename(call.store.root)
    result = gather(outline, Selection(outline, several(tags), period), title, _day(call))
    result.unreadable, result.missing_mounts = call.unreadable, call.missing_mounts or None
    result.markdown = markdown(result, _titles_by_id(outline), limit)
    return result


def _day(call: Call) -> str:
    """The day that the write-up speaks of."""
    time = call.moment.time if call.moment else None
    moment = call.workspace.clock() if time is None else datetime.fromtimestamp(time)
    return moment.astimezone().date().isoformat()


def _titles_by_id(outline: Outline) -> dict[str, str]:
    """The titles of the nodes whose ids start like their type, as `hyp-warmup` does.

    Another id, such as `four-color`, may be an ordinary word in the text that holds it.
    """
    return {
        key: node.title
        for key, node in outline.nodes.items()
        if node.title and "-" in key and node.type.startswith(key.partition("-")[0])
    }


def _run(invocation: Invocation, out: str | None, **options: Any) -> None:
    print_warnings(comma_warnings(options["tags"]))
    result = report.run(invocation.workspace, **options)
    if out is None or out == "-":
        invocation.report(result, lambda _: result.markdown.rstrip("\n").split("\n"))
    else:
        write_output(result.markdown, out)
        invocation.report(result, lambda _: [f"wrote {out}"])
    if NOT_SHOWN in result.markdown:
        warn(
            f"some lists stop at {_ENTRIES} entries",
            "--all has the rest; --since and --tag narrow.",
        )
    if NOT_INCLUDED in result.markdown:
        warn(
            "the report names images or files that it does not hold",
            'Search it for "not included", and send those that your reader needs.',
        )


COMMAND = Command(
    report,
    help="Write up what holds, what died and why, what was retracted and what is open, as markdown "
    "for a reader who does not know knoten.",
    flags={
        "since": Flag("Only what changed after a revision, a date or a span such as 7d.", "WHEN"),
        "tags": Flag("Only the work with this tag.", spelling="--tag"),
        "limit": capped(_ENTRIES, f"More than {_ENTRIES} entries in a list."),
        "out": OUT,
    },
    run=_run,
)
