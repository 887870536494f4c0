"""How each claim stood, step by step through the history."""

from __future__ import annotations

import functools
import heapq
import math
from collections.abc import Iterable, Iterator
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
_WORK = 300_000  # nodes times frames
_CUT_OFF = "As it stood where this shallow clone begins"

State = tuple[str, bool]
"""A node's status, or `retracted` if another retracts it, and whether it is in question."""


@dataclass
class Frame:
    commit: str | None
    date: str | None
    author: str | None
    subject: str
    steps: int
    """How many commits it stands for. The fields above are those of the last."""
    changes: list[tuple[str, State | None]]


class _Beat(NamedTuple):
    commit: str | None
    date: str | None
    author: str | None
    subject: str
    files: list[FileChange]
    step: Step | None = None

    def time(self) -> datetime:
        return datetime.fromisoformat(self.date) if self.date else datetime.min.replace(tzinfo=UTC)


class Timeline:
    """Nodes go by the ids that they have today, and today's relations say what carries doubt."""

    def __init__(self, call: Call, snapshot: CachedSnapshot) -> None:
        self._call = call
        self._snapshot = snapshot
        self._history = history_of(call.store, snapshot.config, call.moment)
        has_past = call.store.place.has_files and not call.store.parent
        repository = Repository.around(call.store.root) if has_past else None
        self._tip = repository and (
            call.moment.commit if call.moment else repository.commit_id("HEAD")
        )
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
        beats = list(heapq.merge(self._of_files(), self._of_claims(), key=_Beat.time))
        most = min(_MOST_FRAMES, max(_FEWEST_FRAMES, _WORK // (self._snapshot.count() + 1)))
        size = max(1, math.ceil(len(beats) / most))
        frames: list[Frame] = []
        shown: dict[str, State] = {}
        for start in range(0, len(beats), size):
            self._apply(group := beats[start : start + size], steps)
            commit, date, author, subject, *_ = group[-1]
            earlier, shown = shown, self._states()
            frames.append(
                Frame(commit, date, author, subject, len(group), _changes(earlier, shown))
            )
        return [plain(frames), shown, sorted(self._gone.items())]

    def _of_files(self) -> Iterator[_Beat]:
        if self._tip:
            revisions = Revisions(self._call.store.root)
            for each in revisions.read([self._tip], [names.NODES], *FIRST_PARENT):
                if each.is_cut_off:
                    yield _Beat(each.commit, each.date, None, _CUT_OFF, each.files)
                else:
                    subject = each.message.partition("\n")[0]
                    yield _Beat(each.commit, each.date, each.author, subject, each.files)

    def _of_claims(self) -> Iterator[_Beat]:
        """From a replay of their own, since looking ahead would advance ours."""
        for step in self._history.replay().steps() if self._history else ():
            commit, subject = step.commit, step.statement.message.subject
            yield _Beat(commit.hash, commit.date, commit.author, subject, [], step)

    def _apply(self, beats: list[_Beat], steps: Iterator[Step]) -> None:
        for step in (next(steps) for beat in beats if beat.step):
            self._mentioned.update(step.subjects, step.broken, (to for _, _, to in step.edges))
        latest = {file.path: file.after for beat in beats for file in beat.files}
        for path, blob in latest.items():
            if blob is None:
                self._files.pop(path, None)
            elif names.is_node_path(path) and (node := self._node(path, blob)):
                self._files[path] = node

    def _node(self, path: str, blob: str) -> Node | None:
        """None for a version that cannot be read, so that the one before it stays."""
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
        words, nodes = self._snapshot.config.words, self._files.values()
        claims, links, stated = self._replay.facts() if self._replay else Facts({}, [], {})
        statuses = claims | {node.id: node.status for node in nodes}
        despite: dict[str, list[Fall]] = {
            node.id: [
                fall._replace(id=self._id(fall.id)) for fall in excused_falls(own, words.falls)
            ]
            for node in nodes
            if (own := node.mapping(OWN_KEY))
        }
        links += [link for node in nodes for link in node.links]
        grounds = Grounds(words, statuses, links, despite, stated)
        withdrawn = {
            key for key, kinds in grounds.fallen.items() if words.status.retracted in kinds
        }
        present = [*sorted(self._mentioned.intersection(claims)), *(node.id for node in nodes)]
        return self._stated(
            ((key, statuses[key]) for key in present), withdrawn, grounds.in_question()
        )

    def _today(self) -> dict[str, State]:
        snapshot = self._snapshot
        return self._stated(snapshot.statuses().items(), retracted(snapshot), in_question(snapshot))

    def _stated(
        self, statuses: Iterable[tuple[str, str]], withdrawn: set[str], doubted: dict[str, str]
    ) -> dict[str, State]:
        word = self._snapshot.config.words.status.retracted
        return {key: (word if key in withdrawn else own, key in doubted) for key, own in statuses}


def _changes(earlier: dict[str, State], later: dict[str, State]) -> list[tuple[str, State | None]]:
    differing = {key for key, _ in earlier.items() ^ later.items()}
    return [(key, later.get(key)) for key in sorted(differing)]
