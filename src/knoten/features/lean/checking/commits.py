"""Joining the claims in commits to the statements of a blueprint."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

from knoten.errors import NotFound
from knoten.features.claims.ckc import DEPEND
from knoten.features.claims.history import replay as history
from knoten.features.claims.history.history import History
from knoten.features.claims.lint_settings import load_dialect
from knoten.features.lean.blueprint.meaning import StatementNames, ruling_claim
from knoten.features.lean.blueprint.model import Blueprint
from knoten.features.lean.checking.claims import Claim, Edge
from knoten.model.node import Link
from knoten.store.git.repository import Repository
from knoten.text.commits import listed_ids


class HistoryOptions(TypedDict, total=False):
    """claimgraph's ways to say which commits are meant."""

    repo: str | os.PathLike[str] | None
    fixture: str | os.PathLike[str] | None
    claims: str | os.PathLike[str] | None


class Dependency(NamedTuple):
    """A `Depends-On` or `Assumes`, which a commit says of all its claims together."""

    sources: list[str]
    target: str


def open_history(options: HistoryOptions) -> history.Replay | None:
    """The commits of the fixture or the repository, if one is named."""
    fixture, repo, registry = options.get("fixture"), options.get("repo"), options.get("claims")
    origin: Repository | str | None = None
    if fixture:
        origin = os.path.abspath(fixture)
    elif repo:
        origin = Repository.around(os.fspath(repo)) if os.path.isdir(repo) else None
        if origin is None:
            raise NotFound(f"{repo} is not a git repository")
    if origin is None:
        return None
    return History(origin, os.fspath(registry) if registry else None, load_dialect().pack).replay()


class Commits:
    """A replayed history, in the ids of a blueprint's statements wherever it is about those."""

    def __init__(self, replay: history.Replay, blueprint: Blueprint) -> None:
        self._replay = replay
        self._blueprint = blueprint
        self._steps = list(replay.steps())
        self._facts = replay.facts()
        self.warnings = replay.warnings
        self._lean_names: dict[str, dict[str, None]] = defaultdict(dict)
        said = (name for step in self._steps for name in step.statement.names)
        for name in (*said, *replay.aliases):
            self._lean_names[replay.aliases.get(name, name)][name] = None
        self._names = StatementNames(blueprint, replay.dialect)

    @property
    def make_claims(self) -> bool:
        return bool(self._replay.claims)

    def ids(self, key: str) -> list[str]:
        """The statements that a commit's claim means, or else the claim's own id."""
        return self._names.meant_by(key, self._lean_names.get(key, ())) or [key]

    def add_to(self, claims: dict[str, Claim]) -> None:
        """Gives each statement the status that commits assert, and adds their other claims."""
        joined: dict[str, list[history.Claim]] = defaultdict(list)
        for said in self._replay.oldest_first():
            for id in self.ids(said.id):
                joined[id].append(said)
        for id, all_said in joined.items():
            if id not in claims:
                claims[id] = self._own_claim(all_said[0])
            claim = claims[id]
            claim.aliases += [said.id for said in all_said if said.id not in (id, *claim.aliases)]
            names = (name for said in all_said for name in self._lean_names.get(said.id, ()))
            claim.lean = list(dict.fromkeys([*claim.lean, *names]))
            claim.asserted = self._asserted(claim, all_said)

    def edges(self) -> Iterator[Edge]:
        for step in self._steps:
            for source, footer, target in step.edges if step.subjects else ():
                for pair in self._pairs(source, target):
                    yield Edge(*pair, footer, step.statement.breaking)

    def links(self) -> list[Link]:
        return [
            Link(source, link.rel, target)
            for link in self._facts.links
            for source, target in self._pairs(link.source, link.to)
        ]

    def stated(self) -> dict[str, str]:
        """The own status of each goal that a proof betters, if it is no statement."""
        return {key: own for key, own in self._facts.stated.items() if self.ids(key) == [key]}

    def dependencies(self) -> Iterator[Dependency]:
        dialect = self._replay.dialect
        for step in self._steps:
            sources = [id for subject in step.subjects for id in self.ids(subject)]
            for written, value in step.statement.message.footers:
                footer = dialect.spelling(written)
                if sources and dialect.effects.get(footer) == DEPEND:
                    for target in self._targets(value):
                        yield Dependency(sources, target)

    def _targets(self, value: str) -> Iterator[str]:
        """The ids in a footer. A label counts as it is written, before it loses its prefix."""
        for item in listed_ids(value):
            if named := self._blueprint.named(item):
                yield from (statement.id for statement in named)
            else:
                key = self._replay.dialect.bare_id(item)
                yield from self.ids(self._replay.aliases.get(key, key))

    def _pairs(self, source: str, target: str) -> list[tuple[str, str]]:
        return [
            (one, other) for one in self.ids(source) for other in self.ids(target) if one != other
        ]

    def _own_claim(self, said: history.Claim) -> Claim:
        entry = self._replay.registry.get(said.id, {})
        headers = (step.statement.header for step in said.steps if said.id in step.subjects)
        first = next(headers, None)
        kind, title = (first.type, first.description) if first else (None, "")
        return Claim(said.id, entry.get("kind", kind), str(entry.get("statement", title)))

    def _asserted(self, claim: Claim, all_said: list[history.Claim]) -> str | None:
        statuses = {said.id: self._facts.statuses[said.id] for said in all_said}
        declarations = claim.statement.lean if claim.statement else ()
        ruling = ruling_claim(statuses, declarations, self._replay.dialect.pack["ranks"])
        return statuses[ruling] if ruling else None
