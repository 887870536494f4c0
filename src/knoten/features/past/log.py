"""The life of a node, or of the graph."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from knoten.analysis.events import DELETED
from knoten.daily.record.chronicle import EVENT_PATHS, Chronicle, Event, uncommitted_events
from knoten.engine.arguments import Words, check_limit
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput, NotFound
from knoten.features.mounts.composition import Composition
from knoten.model import names
from knoten.model.node import Node
from knoten.model.partitions import SELF, partition_of
from knoten.model.snapshot import Snapshot
from knoten.store.git.revisions import Revision
from knoten.store.locate import is_governed
from knoten.text.values import comma_list

DEFAULT_LIMIT = 50

_BOTH_SIDES = "--full-history"  # or git would hide the side of a conflict that was overruled


@dataclass
class Log(Report):
    events: list[Event]
    """Oldest first."""
    earlier_commits: int
    """How many were left out."""
    id: str | None = None
    shallow: bool = False
    """The clone lacks the oldest commits, so what happened in them is not told."""


@operation("log")
def log(
    call: Call,
    node: str | None = None,
    *,
    limit: int | None = DEFAULT_LIMIT,
    as_of: str | None = None,
    within: Words = (),
    floor: Mapping[str, str] | None = None,
) -> Log:
    """What happened to a node or to the whole graph, by whom and when.

    It follows renames, and finds a node that was deleted. `limit` counts the latest commits.
    """
    check_limit(limit)
    chosen = call.read(about=[node or ""], as_of=as_of, within=within, floor=floor)
    if call.selection and call.selection.mounts:
        hint = "Run it there, with `knoten -C DIR log`."
        raise InvalidInput(
            f"the mount '{call.selection.mounts[0]}' has a history of its own", hint=hint
        )
    home, paths = call.selection.home if call.selection else chosen, dict[str, str]()
    told = _log(call, home, node, limit, as_of, paths)
    asked = [within] if isinstance(within, str) else within
    if call.selection and asked and not _includes_self(asked, home):
        ids, partitions = set(chosen.ids()), call.selection.partitions

        def is_chosen(name: str) -> bool:
            """A node that is gone counts where its file was last."""
            key = home.resolve(name) or name
            path = home.path(key) or paths.get(name)
            return key in ids or bool(path and partition_of(path) in partitions)

        told.events = [event for event in told.events if is_chosen(event.node)]
    return told


def _includes_self(wanted: Iterable[str], home: Snapshot) -> bool:
    datasets = Composition(home.config).datasets
    return any(
        name == SELF or (name in datasets and _includes_self(datasets[name].members, home))
        for listed in wanted
        for name in comma_list(listed)
    )


def _log(
    call: Call,
    snapshot: Snapshot,
    node: str | None,
    limit: int | None,
    as_of: str | None,
    paths: dict[str, str],
) -> Log:
    """It notes in `paths` where each node that it tells of had its file last."""
    found = (
        snapshot.require(node) if node and snapshot.head(snapshot.identify(node) or node) else None
    )
    if found and not found.path:
        return _of_claims([found], limit, found.id)
    if not call.store.place.has_files:
        return _of_claims([snapshot.require(node)] if node else snapshot.nodes(), limit, node)
    tip = call.moment.commit if call.moment else call.store.repository().commit_id("HEAD")
    pending = [] if as_of else _pending(call)
    for gone in (event.node for event in pending if event.event == DELETED):
        paths[gone] = call.store.last_commit().path(gone) or ""
    chronicle = Chronicle(call.store, snapshot.config.words, paths)
    if node is None:
        revisions, earlier = _latest(chronicle, tip, limit) if tip else ([], 0)
        told = chronicle.events(revisions, [tip or "HEAD"])
        return Log(_with_sealers(call, told + pending), earlier, shallow=_is_cut_off(revisions))
    known_as = [node]
    if found:  # a former id may have become a colleague's, who chose it too
        known_as = [found.id, *(n for n in found.other_names if snapshot.resolve(n) == found.id)]
    revisions = _touching(chronicle, snapshot, tip, found, known_as) if tip else []
    shown = revisions[-limit:] if limit else revisions
    told = chronicle.events(shown, [tip or "HEAD"])
    events = [event for event in told + pending if event.node in known_as]
    if not found and not events:
        snapshot.require(node)
    for event in events:
        if event.event == "superseded":  # which node did it is written in that node's file
            for other in snapshot.citers(known_as[0], snapshot.config.words.rel.supersedes)[:1]:
                event.event, event.detail = "superseded by", other
    earlier = len(revisions) - len(shown)
    return Log(_with_sealers(call, events), earlier, known_as[0], _is_cut_off(revisions))


def _is_cut_off(revisions: list[Revision]) -> bool:
    return any(revision.is_cut_off for revision in revisions)


def _with_sealers(call: Call, events: list[Event]) -> list[Event]:
    if is_governed(call.store.root):
        from knoten.features.governance.in_git import sealers

        known = sealers(call.store, {event.commit for event in events})
        for event in events:
            event.sealed_by = known.get((event.commit, event.node))
    return events


def _pending(call: Call) -> list[Event]:
    before, after = call.store.last_commit(), call.store.work_tree()
    return uncommitted_events(before, after, after.ids_differing_from(before))


def _latest(chronicle: Chronicle, tip: str, limit: int | None) -> tuple[list[Revision], int]:
    options = [_BOTH_SIDES, f"-{limit}"] if limit else [_BOTH_SIDES]
    revisions = chronicle.revisions.read([tip], EVENT_PATHS, *options)
    return revisions, chronicle.revisions.count(tip, EVENT_PATHS, _BOTH_SIDES) - len(revisions)


def _touching(
    chronicle: Chronicle, snapshot: Snapshot, tip: str, node: Node | None, known_as: list[str]
) -> list[Revision]:
    """The commits that touch the node under any of its names, or a node that retracts it."""
    history = chronicle.revisions
    folder = node.path.rpartition("/")[0] if node and node.path else names.NODES
    own = {f"{folder}/{name}.md" for name in known_as if "/" not in name}
    retractors = snapshot.citers(known_as[0], snapshot.config.words.rel.retracts)
    others = set(filter(None, map(snapshot.path, retractors)))
    while True:
        revisions = history.read([tip], sorted(own | others) or [names.NODES], _BOTH_SIDES)
        undone = chronicle.undone_by_merges(revisions)
        revisions = [
            each
            for each in revisions
            if each.files or any(deed.node in known_as for deed in undone.get(each.commit, ()))
        ]
        first = next((r for r in revisions if any(file.path in own for file in r.files)), None)
        if first:  # it may have come from another folder
            whole = history.read([first.commit], EVENT_PATHS, "-1", "--diff-filter=D", "--no-walk")
            former = [file.path for revision in whole for file in revision.files]
        else:
            former = history.paths_ever_named(tip, f"{known_as[0]}.md", names.NODES)
        more = {path for path in former if names.node_id(path) in known_as} - own
        if not more:
            return revisions
        own |= more


def _of_claims(claims: Iterable[Node], limit: int | None, node_id: str | None) -> Log:
    events = sorted(
        (event for claim in claims for event in _statements(claim)), key=lambda e: e.date or ""
    )
    if not events and node_id:
        raise NotFound(f"no commit states '{node_id}'")
    commits = list(dict.fromkeys(event.commit for event in events))
    shown = set(commits[-limit:] if limit else commits)
    return Log([e for e in events if e.commit in shown], len(commits) - len(shown), node_id)


def _statements(claim: Node) -> Iterator[Event]:
    commits: list[Any] = claim.listed("commits")
    for made in commits:
        detail = made["subject"] + (f" [{made['status']}]" if made["status"] else "")
        yield Event(claim.id, "stated", detail, "", made["author"], made["date"], made["hash"])
