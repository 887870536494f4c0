"""What did the night teach?"""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from knoten import extensions
from knoten.console.command import Argument, Command, Flag, UsageError
from knoten.console.flags import show_all
from knoten.console.prose import some
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.errors import NotFound, nearest
from knoten.features.runs.lessons.answer import Digest, digest_from
from knoten.features.runs.lessons.cached import digest_data, last_runs
from knoten.features.runs.lessons.prose import digest_lines
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.markdown import one_line
from knoten.text.settings import name_key

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation
    from knoten.engine.workspace import Workspace

_NAMES_SHOWN = 10


@operation("digest")
def digest(call: Call, *, series: str | None = None, **scope: Unpack[Scope]) -> Digest:
    """What a series of runs has taught: gains, luck, parameters, repeats, and what to try next.

    It is of the series that was extended last, unless `series` names another.
    """
    snapshot = call.read(**scope)
    names = _newest_first(snapshot, call.store.root)
    if not names:
        raise NotFound("there are no runs", hint="`knoten run` and `knoten import` file them.")
    name = names[0] if series is None else one_line(series)
    if name not in names:
        guess = nearest(name, names)
        hint = f"Did you mean '{guess}'?" if guess else f"There are: {some(names, _NAMES_SHOWN)}"
        raise NotFound(f"no series '{name}'", hint=hint, available=names)
    result = digest_from(digest_data(snapshot, name))
    result.other_series = [other for other in names if other != name]
    return result


def _newest_first(snapshot: Snapshot, root: str) -> list[str]:
    """The series by their last run. A run records only its day, so its file's time breaks a tie."""
    last = last_runs(snapshot)
    days = {head.id: head.created for head in snapshot.heads(Filter(ids=list(last.values())))}

    def filed(name: str) -> tuple[str, int]:
        try:
            written = os.stat(os.path.join(root, snapshot.path(last[name]) or "")).st_mtime_ns
        except OSError:
            written = 0
        return days[last[name]], written

    return sorted(last, key=filed)[::-1]


def _run(
    invocation: Invocation,
    file: str | None,
    metric: Sequence[str],
    statuses: Mapping[str, str],
    **arguments: Any,
) -> None:
    if arguments["pile"] is not None and invocation.as_json:
        raise UsageError("--pile prints ids. With --json, leave it out and read `piles`.")
    if file is not None:
        throwaway_graph = extensions.service("throwaway graph")
        with throwaway_graph(invocation, file, metric, statuses) as (workspace, last_series):
            arguments["series"] = arguments["series"] or last_series
            _report(invocation, workspace, **arguments)
    elif metric or statuses:
        raise UsageError("--metric and --map say how to read a FILE, and none was given.")
    else:
        _report(invocation, invocation.workspace, **arguments)


def _report(
    invocation: Invocation,
    workspace: Workspace,
    everything: bool,
    pile: str | None,
    **arguments: Any,
) -> None:
    result = digest.run(workspace, **arguments)
    if pile is None:
        invocation.report(result, functools.partial(digest_lines, everything=everything))
    else:
        invocation.report(result, functools.partial(_pile_ids, name=pile))


def _pile_ids(result: Digest, name: str) -> list[str]:
    for pile in result.piles:
        if name_key(pile.parameter) == name_key(name):
            return pile.runs
    names = [pile.parameter for pile in result.piles]
    hint = f"These have one: {some(names, _NAMES_SHOWN)}" if names else None
    raise NotFound(f"'{name}' has no pile of uncited discards in {result.series}", hint=hint)


COMMAND = Command(
    digest,
    help="What a series of runs has taught: gains, luck, parameters, repeats, and what to try "
    "next. With a FILE, such as results.tsv or a tracker's store, it needs no graph and writes "
    "nothing.",
    flags={
        "file": Argument("[FILE]", is_required=False),
        "series": Flag("This series, and not the one that was extended last.", "NAME"),
        "everything": show_all("Every line, and not one screen."),
        "pile": Flag("Print only the ids of this parameter's pile of discards.", "NAME"),
        "metric": Flag(
            "The column of FILE that decides whether a run is kept.",
            "NAME:min|max",
            kind=Sequence[str],
        ),
        "statuses": Flag(
            "What a status in FILE means.", "WORD=MEANING", "--map", kind=Mapping[str, str]
        ),
    },
    run=_run,
)
