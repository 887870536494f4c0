"""How each claim stood, step by step through the history."""

from __future__ import annotations

import functools
import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from knoten.analysis.doubt import excused_falls, in_question, retracted
from knoten.analysis.grounds import Fall, Grounds
from knoten.engine.call import Call
from knoten.errors import InvalidInput
from knoten.features.claims.history.replay import Facts, Replay, Step
from knoten.features.claims.source import history_of
from knoten.model import names
from knoten.model.node import OWN_KEY, Link, Node
from knoten.model.plain import plain
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.git.repository import Repository
from knoten.store.git.revisions import FIRST_PARENT, FileChange, Revisions

_MOST_FRAMES, _FEWEST_FRAMES = 300, 20
_WORK_BUDGET = 300_000  # nodes times frames
_CUT_OFF = "As it stood where this shallow clone begins"

State = tuple[str, bool]
"""A node's status, or `retracted` if another retracts it, and whether it is in question."""


@dataclass
class Frame:
    """One position of the page's slider: a commit, and the states that it changed."""

    commit: str | None
    date: str | None
    author: str | None
    subject: str
    steps: int
    """How many commits it stands for. The fields above are those of the last."""
    changes: list[tuple[str, State | None]]


class _Event(NamedTuple):
    """A commit that changes node files, or a statement about claims in a commit's message."""

    commit: str | None
    date: str | None
    author: str | None
    subject: str
    files: list[FileChange]
    step: Step | None = None

    def time(self) -> datetime:
        return datetime.fromisoformat(self.date) if self.date else datetime.min.replace(tzinfo=UTC)


class Timeline:
    """Plays a graph's history through, and notes the state of each node on the way.

    Nodes go by the ids that they have today, and today's relations say what carries doubt.
    """

    def __init__(self, call: Call, snapshot: CachedSnapshot) -> None:
        self._call = call
        self._snapshot = snapshot
        self._history = history_of(call.store, snapshot.config, call.moment)
        self._tip = _last_commit(call)
        self._mentioned: set[str] = set()
        self._files: dict[str, Node] = {}
        self._ids: dict[str, str] = {}
        self._gone: dict[str, str] = {}

    def as_data(self) -> dict[str, object]:
        """The frames, and the titles of the nodes that are gone."""
        state = f"{self._tip} {self._history and self._history.state}"
        frames, last, gone = self._snapshot.remember_across_edits("timeline", state, self._past)
        shown = {key: (status, doubted) for key, (status, doubted) in last.items()}
        if frames and (pending := _changes(shown, self._today())):
            frames.append(plain(Frame(None, None, None, "As it stands now", 1, pending)))
        return {"frames": [frame for frame in frames if frame["changes"]], "gone": gone}

    @functools.cached_property
    def _replay(self) -> Replay | None:
        return self._history.replay() if self._history else None

    def _past(self) -> list[Any]:
        """The frames of the commits, the states after the last, and the titles of what is gone."""
        steps = self._replay.steps() if self._replay else iter(())
        events = list(heapq.merge(self._file_events(), self._claim_events(), key=_Event.time))
        size = _events_per_frame(len(events), self._snapshot.count())
        frames: list[Frame] = []
        shown: dict[str, State] = {}
        for start in range(0, len(events), size):
            group = events[start : start + size]
            self._apply(group, steps)
            commit, date, author, subject, *_ = group[-1]
            earlier, shown = shown, self._states()
            frames.append(
                Frame(commit, date, author, subject, len(group), _changes(earlier, shown))
            )
        return [plain(frames), shown, sorted(self._gone.items())]

    def _file_events(self) -> Iterator[_Event]:
        if not self._tip:
            return
        revisions = Revisions(self._call.store.root)
        for revision in revisions.read([self._tip], [names.NODES], *FIRST_PARENT):
            if revision.is_cut_off:
                author, subject = None, _CUT_OFF
            else:
                author, subject = revision.author, revision.message.partition("\n")[0]
            yield _Event(revision.commit, revision.date, author, subject, revision.files)

    def _claim_events(self) -> Iterator[_Event]:
        """The statements, from a second replay, since looking ahead would advance the first."""
        if not self._history:
            return
        for step in self._history.replay().steps():
            commit, subject = step.commit, step.statement.message.subject
            yield _Event(commit.hash, commit.date, commit.author, subject, [], step)

    def _apply(self, events: list[_Event], steps: Iterator[Step]) -> None:
        """Advances the replay and the node files past these events."""
        for event in events:
            if event.step:
                step = next(steps)
                self._mentioned.update(step.subjects, step.broken, (to for _, _, to in step.edges))
        latest = {file.path: file.after for event in events for file in event.files}
        for path, blob in latest.items():
            if blob is None:
                self._files.pop(path, None)
            elif names.is_node_path(path) and (node := self._node(path, blob)):
                self._files[path] = node

    def _node(self, path: str, blob: str) -> Node | None:
        """One version of a node. None if it cannot be read, so that the one before it stays."""
        try:
            document = self._call.store.committed_document(blob)
        except InvalidInput:
            return None
        node = Node(self._id(names.node_id(path)), path, document)
        if not self._snapshot.head(node.id):
            self._gone[node.id] = node.title
        node.links = [Link(node.id, rel, self._id(to)) for _, rel, to in node.links]
        return node

    def _id(self, name: str) -> str:
        if name not in self._ids:
            self._ids[name] = self._snapshot.resolve(name) or name
        return self._ids[name]

    def _states(self) -> dict[str, State]:
        """The state of each node after the events that have been applied."""
        words, nodes = self._snapshot.config.words, self._files.values()
        claims, links, stated = self._replay.facts() if self._replay else Facts({}, [], {})
        statuses = claims | {node.id: node.status for node in nodes}
        links += [link for node in nodes for link in node.links]
        grounds = Grounds(words, statuses, links, self._excused_falls(), stated)
        withdrawn = {
            key for key, kinds in grounds.fallen.items() if words.status.retracted in kinds
        }
        present = [*sorted(self._mentioned.intersection(claims)), *(node.id for node in nodes)]
        shown = {key: statuses[key] for key in present}
        return self._as_states(shown, withdrawn, grounds.in_question())

    def _excused_falls(self) -> dict[str, list[Fall]]:
        """The falls that each node file stands despite."""
        kinds = self._snapshot.config.words.falls
        excused = {}
        for node in self._files.values():
            if own := node.mapping(OWN_KEY):
                falls = excused_falls(own, kinds)
                excused[node.id] = [fall._replace(id=self._id(fall.id)) for fall in falls]
        return excused

    def _today(self) -> dict[str, State]:
        snapshot = self._snapshot
        return self._as_states(snapshot.statuses(), retracted(snapshot), in_question(snapshot))

    def _as_states(
        self, statuses: dict[str, str], withdrawn: set[str], doubted: dict[str, str]
    ) -> dict[str, State]:
        word = self._snapshot.config.words.status.retracted
        return {
            key: (word if key in withdrawn else status, key in doubted)
            for key, status in statuses.items()
        }


def _last_commit(call: Call) -> str | None:
    """The commit at which the history of the node files ends. An overlay has no such history."""
    if not call.store.place.has_files or call.store.parent:
        return None
    repository = Repository.around(call.store.root)
    if not repository:
        return None
    return call.moment.commit if call.moment else repository.commit_id("HEAD")


def _events_per_frame(events: int, nodes: int) -> int:
    """Each frame costs a pass over all nodes, so a larger graph gets fewer frames."""
    frames = min(_MOST_FRAMES, max(_FEWEST_FRAMES, _WORK_BUDGET // (nodes + 1)))
    return max(1, math.ceil(events / frames))


def _changes(earlier: dict[str, State], later: dict[str, State]) -> list[tuple[str, State | None]]:
    """The nodes whose state differs, each with its later state, or None if it is gone."""
    differing = {key for key, _ in earlier.items() ^ later.items()}
    return [(key, later.get(key)) for key in sorted(differing)]
