"""What is wrong with the ids in a commit's message, given the claims that exist."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from knoten.errors import nearest
from knoten.features.claims.ckc import Dialect, Statement
from knoten.features.claims.lint_message import Finding
from knoten.model.snapshot import Snapshot


class KnownClaims:
    """Each statement that is checked becomes known to those after it."""

    def __init__(self, snapshot: Snapshot, dialect: Dialect, registered: Collection[str]) -> None:
        self._snapshot = snapshot
        self._dialect = dialect
        self._registered = registered
        self._new: set[str] = set()
        self._grounds: dict[str, set[str]] = defaultdict(set)
        for link in snapshot.links(snapshot.config.words.relations_that("rests")):
            self._grounds[link.source].add(link.to)

    def check(self, said: Statement) -> Iterator[Finding]:
        subjects = {self._snapshot.resolve(name) or name for name in self._names(said)}
        self._new |= subjects
        for footer, name in said.edges:
            target = self._snapshot.resolve(name) or name
            if problem := self._unknown(target):
                yield Finding("unknown-id", f"{footer} names '{name}', {problem}", True)
            if self._dialect.does[footer] == "depend":
                if self._rests_on(target, subjects):
                    yield Finding("cycle", f"'{name}' rests on this claim in turn: a cycle", True)
                for subject in subjects:
                    self._grounds[subject].add(target)

    def check_falls(self, said: Statement) -> Iterator[Finding]:
        """For a message that is not yet committed, since it goes by how the claims stand now."""
        snapshot, dialect = self._snapshot, self._dialect

        def has_fallen(name: str) -> bool:
            head = snapshot.head(snapshot.resolve(name) or name)
            return head is not None and head.status in snapshot.config.words.fallen

        for footer, name in said.edges:
            if dialect.does[footer] == "depend" and has_fallen(name):
                yield Finding("fallen", f"{footer} names '{name}', which has fallen", True)
        breaks = any(dialect.does[edge.footer] == "break" for edge in said.edges)
        if said.status in dialect.pack["ranks"] and not (said.breaking or breaks):
            for name in filter(has_fallen, self._names(said)):
                message = f"this revives '{name}', and clears all that rests on it"
                yield Finding("revival", f"{message}. If you mean to, add `!`", True)

    def _names(self, said: Statement) -> list[str]:
        return [*said.names, *said.slugs] or [self._dialect.bare_id(said.header.scope)]

    def _unknown(self, target: str) -> str | None:
        node = self._snapshot.node(target)
        if target in self._registered or (node and node.path):
            return None
        if node and self._dialect.profile_of(node.status) == "science":
            return "a science claim that is not in claims.toml"
        if target in self._new or (node and node.listed("commits")):
            return None
        guess = nearest(target, set(self._snapshot.ids()) - {target})
        return "which no commit states" + (f". Did you mean '{guess}'?" if guess else "")

    def _rests_on(self, start: str, subjects: set[str]) -> bool:
        seen, waiting = {start}, [start]
        while waiting and subjects.isdisjoint(seen):
            further = self._grounds.get(waiting.pop(), set()) - seen
            seen |= further
            waiting += further
        return not subjects.isdisjoint(seen)
