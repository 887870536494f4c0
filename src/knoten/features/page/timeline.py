"""How each node stood, step by step through the history."""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from knoten.engine.call import Call
from knoten.errors import InvalidInput
from knoten.features.claims.source import history_of
from knoten.features.page.blueprint_data import has_blueprint
from knoten.features.page.past_graph import PastGraph, State, states_in
from knoten.features.page.prose.lines import title_fields
from knoten.features.page.turns import Caption, Turn, Turns
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.git.moments import Moment, commit_by
from knoten.store.git.repository import Repository

if TYPE_CHECKING:
    from knoten.features.lean.blueprint.version import Version

_MOST_FRAMES, _FEWEST_FRAMES = 300, 20
_WORK_BUDGET = 300_000  # nodes times frames
_NOW = Caption(None, None, None, "As it stands now")


class Timeline:
    """Plays a graph's history through, and notes the states that `--as-of` gives on the way.

    Nodes go by the ids that they have today.
    """

    def __init__(self, call: Call, snapshot: CachedSnapshot, blueprint: Version | None) -> None:
        self._store = call.store
        self._snapshot = snapshot
        self._history = history_of(call.store, snapshot.config, call.moment)
        self._tip = _last_commit(call)
        has_past = not (call.store.place.fixture or call.store.parent)
        self._repository = Repository.around(call.store.root) if has_past else None
        self._blueprint = blueprint if self._repository else None
        self._id_today = functools.cache(lambda name: snapshot.resolve(name) or name)

    def as_data(self) -> dict[str, object]:
        """The frames, the ids by whose positions they name nodes, and the titles of those gone."""
        members = self._snapshot.members().values()
        mounted = [graph.digests() for graph in members if graph is not self._snapshot]
        state = f"{self._tip} {self._history and self._history.state} {mounted}"
        if self._blueprint:
            state += f" {self._blueprint.tip} {self._blueprint.state}"
        kept, last, gone = self._snapshot.remember_across_edits("timeline", state, self._past)
        frames = _Frames(*kept)
        if frames.frames:
            shown = {
                key: State(status, doubted, effective and tuple(effective))
                for key, (status, doubted, effective) in last.items()
            }
            frames.add(_NOW, 1, _changes(shown, states_in(self._snapshot)), {})
        return {"frames": frames.frames, "frameIds": list(frames.positions), "gone": gone}

    def _past(self) -> list[Any]:
        """The frames of the commits, the states after the last, and the titles of what is gone."""
        claims = self._history.earlier() if self._history else None
        turns = Turns(self._store.root, self._tip, claims, self._blueprint)
        past = PastGraph(self._store, claims, self._id_today)
        frames = _Frames([], {})
        shown: dict[str, State] = {}
        for group in self._grouped(turns.all(), len(claims.commits) if claims else 0):
            past.advance(group)
            earlier, shown = shown, self._by_todays_ids(self._states(past, group[-1]))
            changes, fallen = _changes(earlier, shown), past.config.words.fallen
            fell = [key for key, state in changes.items() if state and state.status in fallen]
            causes = _causes(fell, group, turns, past) if fell else {}
            frames.add(group[-1].caption, len(group), changes, causes)
        titles = past.titles.items()
        gone = sorted(
            (key, title_fields(title)["title"])
            for key, title in titles
            if not self._snapshot.head(key)
        )
        return [[frames.frames, frames.positions], shown, gone]

    def _grouped(self, turns: list[Turn], messages: int) -> list[list[Turn]]:
        """The turns of each frame. A frame costs a pass over all, so a larger graph gets fewer."""
        affordable = _WORK_BUDGET // max(1, self._snapshot.count(), messages)
        most = min(_MOST_FRAMES, max(_FEWEST_FRAMES, affordable))
        if self._snapshot.config.mounts or self._blueprint:
            most = _FEWEST_FRAMES
        size = max(1, math.ceil(len(turns) / most))
        return [turns[start : start + size] for start in range(0, len(turns), size)]

    def _states(self, past: PastGraph, turn: Turn) -> dict[str, State]:
        """The states after a turn. Mounts and blueprints are not replayed, but read whole."""
        has_mounts = past.config.mounts and self._snapshot.config.mounts and turn.revision
        needs_read = has_mounts or self._blueprint or has_blueprint(past.config)
        if not (needs_read and self._repository):
            return past.states()
        try:
            then = self._store.at(_moment_of(turn, self._repository), "timeline", mounts_too=True)
        except InvalidInput:  # `--as-of` gives no node either
            return {}
        past.titles |= {head.id: head.title for head in then.heads()}
        return states_in(then)

    def _by_todays_ids(self, states: dict[str, State]) -> dict[str, State]:
        """A node that has since become one with another keeps its id while both are there."""
        heirs = {self._id_today(key): key for key in states if self._id_today(key) not in states}
        renamed = {old: new for new, old in heirs.items()}
        if not renamed:
            return states
        found = {}
        for key, state in states.items():
            status, weakest = state.effective or ("", None)
            effective = (status, renamed[weakest]) if weakest in renamed else state.effective
            found[renamed.get(key, key)] = State(state.status, state.in_question, effective)
        return found


class _Frames:
    """The positions of the page's slider, in which a node goes by its number in `positions`."""

    def __init__(self, frames: list[dict[str, Any]], positions: dict[str, int]) -> None:
        self.frames = frames
        self.positions = positions

    def add(
        self,
        caption: Caption,
        commits: int,
        changes: dict[str, State | None],
        causes: dict[str, Caption],
    ) -> None:
        """Adds a frame for some commits, if they change anything. `caption` is that of the last."""
        if changes:
            frame = {"changes": self._by_value(changes), "falls": self._by_value(causes)}
            self.frames.append({"caption": caption, "commits": commits, **frame})

    def _by_value(self, values: dict[str, Any]) -> list[tuple[Any, list[int]]]:
        """Each value once, with the nodes that have it."""
        groups = defaultdict(list)
        for key, value in values.items():
            groups[value].append(self.positions.setdefault(key, len(self.positions)))
        return list(groups.items())


def _causes(
    fell: list[str], group: Sequence[Turn], turns: Turns, past: PastGraph
) -> dict[str, Caption]:
    """The commit in which each of these nodes fell, in the order of those commits."""
    causes = {
        key: turns.caption(step.commit.hash, step.commit.author, step.statement.message.subject)
        for key, step in past.claims_felled().items()
    }
    for revision in turns.revisions_within(group):
        causes |= dict.fromkeys(past.files_felled(revision), turns.caption_of(revision))
    known = sorted(causes.keys() & fell, key=lambda key: (causes[key].time or 0, key))
    return {key: causes[key] for key in known}


def _moment_of(turn: Turn, repository: Repository) -> Moment:
    """The turn's own commit, or its time if that commit is another repository's."""
    commit, time = turn.caption.commit, turn.caption.time
    own = repository.commit_id(commit) if commit else None
    return Moment(own or commit_by(repository, time or 0), time)


def _last_commit(call: Call) -> str | None:
    """The commit at which the history of the node files ends. An overlay has no such history."""
    if not call.store.place.has_files or call.store.parent:
        return None
    repository = Repository.around(call.store.root)
    if not repository:
        return None
    return call.moment.commit if call.moment else repository.commit_id("HEAD")


def _changes(earlier: dict[str, State], later: dict[str, State]) -> dict[str, State | None]:
    """The nodes whose state differs, each with its later state, or None if it is gone."""
    differing = {key for key, _ in earlier.items() ^ later.items()}
    return {key: later.get(key) for key in sorted(differing)}
