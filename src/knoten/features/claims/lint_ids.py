"""What is wrong with the ids in a commit's message, given the claims that exist."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.workspace import Workspace
from knoten.errors import NotFound, nearest
from knoten.features.claims.ckc import DEPEND, Dialect, Statement
from knoten.features.claims.history.log import Commit
from knoten.features.claims.lint_message import Finding
from knoten.features.claims.source import SETTING, history_of
from knoten.model.snapshot import Snapshot


def check_ids(folder: Path, commits: list[Commit], dialect: Dialect) -> dict[int, list[Finding]]:
    """The findings by the position of their commit. The graph is read only if there can be any."""
    statements = [
        (position, statement)
        for position, commit in enumerate(commits)
        for statement in dialect.statements(commit.text)
    ]
    if not any(statement.edges or statement.status for _, statement in statements):
        return {}
    uncommitted = [
        (position, statement) for position, statement in statements if not commits[position].hash
    ]
    try:
        return _check_against_graph.run(Workspace(folder), statements, uncommitted, dialect)
    except NotFound:  # with no claim yet, a new id cannot be told from a misspelt one
        return {}


@operation("check_ids")
def _check_against_graph(
    call: Call,
    statements: list[tuple[int, Statement]],
    uncommitted: list[tuple[int, Statement]],
    dialect: Dialect,
) -> dict[int, list[Finding]]:
    snapshot = call.read()
    if SETTING not in snapshot.config.settings:
        snapshot = call.store.without_files()
    history = history_of(call.store, snapshot.config)
    known = _KnownClaims(snapshot, dialect, history.registry if history else ())
    findings: dict[int, list[Finding]] = defaultdict(list)
    for position, statement in statements:
        findings[position] += known.check(statement)
    for position, statement in uncommitted:
        findings[position] += known.check_fallen(statement)
    return findings


class _KnownClaims:
    """The claims that a message may name. A checked statement adds its own, for those after it."""

    def __init__(self, snapshot: Snapshot, dialect: Dialect, registered: Collection[str]) -> None:
        self._snapshot = snapshot
        self._dialect = dialect
        self._registered = registered
        self._new: set[str] = set()
        self._grounds: dict[str, set[str]] = defaultdict(set)
        for link in snapshot.links(snapshot.config.words.relations_that("rests")):
            self._grounds[link.source].add(link.to)

    def check(self, statement: Statement) -> Iterator[Finding]:
        """Warns of unknown ids, and of dependencies that would close a cycle."""
        subjects = {self._id(name) for name in self._subjects(statement)}
        self._new |= subjects
        for footer, name in statement.edges:
            target = self._id(name)
            if reason := self._why_unknown(target):
                yield Finding("unknown-id", f"{footer} names '{name}', {reason}", warning=True)
            if self._dialect.effects[footer] == DEPEND:
                if self._rests_on(target, subjects):
                    message = f"'{name}' rests on this claim in turn: a cycle"
                    yield Finding("cycle", message, warning=True)
                for subject in subjects:
                    self._grounds[subject].add(target)

    def check_fallen(self, statement: Statement) -> Iterator[Finding]:
        """Warns of depending on a fallen claim, or of reviving one.

        This goes by how the claims stand today, so it suits only a message not yet committed.
        """
        dialect = self._dialect
        for footer, name in statement.edges:
            if dialect.effects[footer] == DEPEND and self._has_fallen(name):
                yield Finding("fallen", f"{footer} names '{name}', which has fallen", warning=True)
        is_breaking = statement.breaking or dialect.breaking_footers(statement)
        if statement.status in dialect.pack["ranks"] and not is_breaking:
            for name in filter(self._has_fallen, self._subjects(statement)):
                message = f"this revives '{name}', and clears all that rests on it"
                yield Finding("revival", f"{message}. If you mean to, add `!`", warning=True)

    def _id(self, name: str) -> str:
        return self._snapshot.resolve(name) or name

    def _subjects(self, statement: Statement) -> list[str]:
        named = [*statement.names, *statement.slugs]
        return named or [self._dialect.bare_id(statement.header.scope)]

    def _has_fallen(self, name: str) -> bool:
        head = self._snapshot.head(self._id(name))
        return head is not None and head.status in self._snapshot.config.words.fallen

    def _why_unknown(self, target: str) -> str | None:
        node = self._snapshot.node(target)
        if target in self._registered or (node and (node.path or node.origin)):
            return None
        if node and self._dialect.profile_of(node.status) == "science":
            return "a science claim that is not in claims.toml"
        if target in self._new or (node and node.listed("commits")):
            return None
        if guess := nearest(target, set(self._snapshot.ids()) - {target}):
            return f"which no commit states. Did you mean '{guess}'?"
        return "which no commit states"

    def _rests_on(self, start: str, subjects: set[str]) -> bool:
        """Whether `start` is one of the subjects, or rests on one through any chain."""
        seen, waiting = {start}, [start]
        while waiting and subjects.isdisjoint(seen):
            further = self._grounds.get(waiting.pop(), set()) - seen
            seen |= further
            waiting += further
        return not subjects.isdisjoint(seen)
