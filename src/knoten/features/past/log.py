"""The life of a node, or of the graph."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from knoten.analysis.events import DELETED
from knoten.console.command import Command, Flag
from knoten.console.flags import show_all
from knoten.console.invocation import Invocation
from knoten.console.prose import counted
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
from knoten.store.kinds import is_governed
from knoten.store.store import Store
from knoten.text.markdown import one_line
from knoten.text.values import comma_list

DEFAULT_LIMIT = 50

_EVENTS_SHOWN = 20  # of one commit
_WIDTH = 200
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
    home = call.selection.home if call.selection else chosen
    last_paths: dict[str, str] = {}
    result = _log(call, home, node, limit, as_of, last_paths)
    members = [within] if isinstance(within, str) else within
    if call.selection and members and not _includes_self(members, home):
        ids, partitions = set(chosen.ids()), call.selection.partitions

        def is_chosen(name: str) -> bool:
            """Whether `--in` covers a node. One that is gone counts where its file was last."""
            key = home.resolve(name) or name
            path = home.path(key) or last_paths.get(name)
            return key in ids or bool(path and partition_of(path) in partitions)

        result.events = [event for event in result.events if is_chosen(event.node)]
    return result


def _includes_self(wanted: Iterable[str], home: Snapshot) -> bool:
    """Whether these names, or a dataset among them, stand for the whole graph."""
    datasets = Composition(home.config).datasets
    return any(
        name == SELF or (name in datasets and _includes_self(datasets[name].members, home))
        for listed in wanted
        for name in comma_list(listed)
    )


def _log(
    call: Call,
    snapshot: Snapshot,
    name: str | None,
    limit: int | None,
    as_of: str | None,
    last_paths: dict[str, str],
) -> Log:
    """The log, whatever `--in` says. It notes in `last_paths` where each file was last."""
    node = None
    if name and snapshot.head(snapshot.identify(name) or name):
        node = snapshot.require(name)
    if node and node.origin and not node.path and not node.listed("commits"):
        hint = "`knoten diff DATE` says which statements have changed, and `show --as-of` how."
        raise NotFound(f"'{node.id}' is written at {node.origin}, and has no log", hint=hint)
    if node and not node.path:
        return _log_of_claims([node], limit, node.id)
    if not call.store.place.has_files:
        return _log_of_claims([snapshot.require(name)] if name else snapshot.nodes(), limit, name)
    history = _History(call, snapshot, as_of, last_paths)
    if name is None:
        return history.of_graph(limit)
    return history.of_node(name, node, limit)


class _History:
    """Reads the events of a graph that has files: those in git, and then the uncommitted ones."""

    def __init__(
        self, call: Call, snapshot: Snapshot, as_of: str | None, last_paths: dict[str, str]
    ) -> None:
        self._store = store = call.store
        self._snapshot = snapshot
        self._tip = call.moment.commit if call.moment else store.repository().commit_id("HEAD")
        self._pending = [] if as_of else _pending_events(store)
        for event in self._pending:
            if event.event == DELETED:
                last_paths[event.node] = store.last_commit().path(event.node) or ""
        self._chronicle = Chronicle(store, snapshot.config.words, last_paths)

    def of_graph(self, limit: int | None) -> Log:
        revisions, earlier = self._latest_revisions(limit)
        events = self._events(revisions)
        _name_sealers(self._store, events)
        return Log(events, earlier, shallow=_is_cut_off(revisions))

    def of_node(self, name: str, node: Node | None, limit: int | None) -> Log:
        """The log of what is called `name`. `node` is None if it is not in the graph any more."""
        known_as = self._ids_of(node) if node else [name]
        revisions = self._revisions_touching(node, known_as)
        shown = revisions[-limit:] if limit else revisions
        events = [event for event in self._events(shown) if event.node in known_as]
        if not node and not events:
            self._snapshot.require(name)  # which raises
        self._name_superseder(known_as[0], events)
        _name_sealers(self._store, events)
        return Log(events, len(revisions) - len(shown), known_as[0], _is_cut_off(revisions))

    def _events(self, revisions: list[Revision]) -> list[Event]:
        return self._chronicle.events(revisions, [self._tip or "HEAD"]) + self._pending

    def _ids_of(self, node: Node) -> list[str]:
        """A node's id, and its former ones, unless a colleague's node has one of them."""
        former = (name for name in node.other_names if self._snapshot.resolve(name) == node.id)
        return [node.id, *former]

    def _name_superseder(self, node_id: str, events: list[Event]) -> None:
        """Add which node superseded this one, which is written only in that node's file."""
        superseders = self._snapshot.citers(node_id, self._snapshot.config.words.rel.supersedes)
        for event in events:
            if event.event == "superseded" and superseders:
                event.event, event.detail = "superseded by", superseders[0]

    def _latest_revisions(self, limit: int | None) -> tuple[list[Revision], int]:
        """The latest commits of the graph, and how many came before them."""
        if not self._tip:
            return [], 0
        history = self._chronicle.revisions
        options = [_BOTH_SIDES, f"-{limit}"] if limit else [_BOTH_SIDES]
        revisions = history.read([self._tip], EVENT_PATHS, *options)
        return revisions, history.count(self._tip, EVENT_PATHS, _BOTH_SIDES) - len(revisions)

    def _revisions_touching(self, node: Node | None, known_as: list[str]) -> list[Revision]:
        """The commits that touch the node under any of its names, or a node that retracts it."""
        if not self._tip:
            return []
        snapshot = self._snapshot
        folder = node.path.rpartition("/")[0] if node and node.path else names.NODES
        own_paths = {f"{folder}/{name}.md" for name in known_as if "/" not in name}
        retractors = snapshot.citers(known_as[0], snapshot.config.words.rel.retracts)
        retractor_paths = set(filter(None, map(snapshot.path, retractors)))
        while True:
            revisions = self._revisions_of(self._tip, own_paths | retractor_paths, known_as)
            former = self._former_paths(self._tip, revisions, own_paths, known_as[0])
            new_paths = {path for path in former if names.node_id(path) in known_as} - own_paths
            if not new_paths:
                return revisions
            own_paths |= new_paths

    def _revisions_of(self, tip: str, paths: set[str], known_as: list[str]) -> list[Revision]:
        """The commits that change these files, and the merges that undid work on the node."""
        wanted = sorted(paths) or [names.NODES]
        revisions = self._chronicle.revisions.read([tip], wanted, _BOTH_SIDES)
        undone = self._chronicle.undone_by_merges(revisions)
        return [
            revision
            for revision in revisions
            if revision.files
            or any(event.node in known_as for event in undone.get(revision.commit, ()))
        ]

    def _former_paths(
        self, tip: str, revisions: list[Revision], own_paths: set[str], node_id: str
    ) -> list[str]:
        """Where the node may have come from: the files that its first commit removed."""
        history = self._chronicle.revisions
        for revision in revisions:
            if any(file.path in own_paths for file in revision.files):
                options = ("-1", "--diff-filter=D", "--no-walk")
                removals = history.read([revision.commit], EVENT_PATHS, *options)
                return [file.path for removal in removals for file in removal.files]
        return history.paths_ever_named(tip, f"{node_id}.md", names.NODES)


def _is_cut_off(revisions: list[Revision]) -> bool:
    return any(revision.is_cut_off for revision in revisions)


def _name_sealers(store: Store, events: list[Event]) -> None:
    """In a governed graph, add to each event who sealed it."""
    if is_governed(store.root):
        from knoten.features.governance.in_git import sealers

        known = sealers(store, {event.commit for event in events})
        for event in events:
            event.sealed_by = known.get((event.commit, event.node))


def _pending_events(store: Store) -> list[Event]:
    before, after = store.last_commit(), store.work_tree()
    return uncommitted_events(before, after, after.ids_differing_from(before))


def _log_of_claims(claims: Iterable[Node], limit: int | None, node_id: str | None) -> Log:
    """The log of nodes that have no file, since commit messages state them."""
    events = [event for claim in claims for event in _statements(claim)]
    events.sort(key=lambda event: event.date or "")
    if not events and node_id:
        raise NotFound(f"no commit states '{node_id}'")
    commits = list(dict.fromkeys(event.commit for event in events))
    shown = set(commits[-limit:] if limit else commits)
    events = [event for event in events if event.commit in shown]
    return Log(events, len(commits) - len(shown), node_id)


def _statements(claim: Node) -> Iterator[Event]:
    commits: list[Any] = claim.listed("commits")
    for commit in commits:
        detail = commit["subject"]
        if commit["status"]:
            detail += f" [{commit['status']}]"
        yield Event(
            claim.id, "stated", detail, "", commit["author"], commit["date"], commit["hash"]
        )


def _prose(result: Log, limit: int | None) -> Iterator[str]:
    """The events under their commits, at most `limit` for each."""
    if result.shallow:
        yield "… this clone is shallow, and lacks what came before; git fetch --unshallow gets it"
    if result.earlier_commits:
        yield f"… {counted(result.earlier_commits, 'earlier commit')}; --all lists them"
    for _, events in itertools.groupby(result.events, lambda event: event.commit):
        yield from _commit_prose(list(events), result.id, limit)
    if not result.events and not result.shallow:
        yield "Nothing has happened yet."


def _commit_prose(events: list[Event], node_id: str | None, limit: int | None) -> Iterator[str]:
    commit, date, author = events[0].commit, events[0].date or "", events[0].author
    yield f"{date[:10]} {commit[:7]} {author}" if commit else "not committed"
    for event in events[:limit]:
        subject = "" if event.node == node_id else f"{event.node} "
        sealer = f"  (sealed by {event.sealed_by})" if event.sealed_by else ""
        yield f"  {subject}{one_line(event.phrase, _WIDTH)}{sealer}"
    if limit and len(events) > limit:
        yield f"  … and {len(events) - limit} more; --all lists them"
    reasons = [event.reason for event in events if event.reason]
    if reasons:
        yield f"  amends the record: {reasons[0]}"


def _run(invocation: Invocation, /, limit: int | None, everything: bool, **arguments: Any) -> None:
    if not limit and not everything:
        limit = DEFAULT_LIMIT
    events_shown = None if everything else _EVENTS_SHOWN
    result = log.run(invocation.workspace, limit=limit, **arguments)
    invocation.report(result, lambda shown: _prose(shown, events_shown))


COMMAND = Command(
    log,
    help="The life of a node or of the graph, oldest first, with author, date and commit.",
    flags={
        "limit": Flag(
            f"How many of the latest commits to show. The default is {DEFAULT_LIMIT}.",
            "N",
            default=None,
            at_least=1,
        ),
        "everything": show_all("Every commit, and all events of each."),
    },
    run=_run,
)
