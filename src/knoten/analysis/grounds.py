"""What claims rest on, and how a fall travels: one engine for node files and commit histories."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from knoten.model.node import Link
from knoten.model.vocabulary import Vocabulary


class Fall(NamedTuple):
    """A node's death or retraction. `kind` is the core status that says which."""

    id: str
    kind: str


Trail = dict[str, tuple[Fall, Link]]
"""The nodes that falls reach, nearest first, each with its fall and the link that brought it."""


class Grounds:
    """The statuses and links along which falls travel.

    `statuses` needs the fallen nodes, and both ends of each retraction and each proof. `despite`
    gives for each node the falls that it stands without. `stated` gives a goal's own status where
    a proof betters it.
    """

    def __init__(
        self,
        words: Vocabulary,
        statuses: Mapping[str, str],
        links: Iterable[Link],
        despite: Mapping[str, Collection[Fall]],
        stated: Mapping[str, str],
    ) -> None:
        self.words = words
        self.statuses = statuses
        self.despite = despite
        self.stated = stated
        self.by_rel: dict[str, list[Link]] = defaultdict(list)
        for link in links:
            self.by_rel[link.rel].append(link)
        self.fallen = self._fallen()

    def links_that(self, trait: str) -> Iterator[Link]:
        return (link for rel in self.words.relations_that(trait) for link in self.by_rel[rel])

    def carrying(self, kind: str, *, resting_only: bool = False) -> Iterator[Link]:
        """The links that carry this kind of fall. A `general` relation needs several targets."""
        for rel, relation in self.words.relations.items():
            if kind in relation.carries and (relation.rests or not resting_only):
                links = self.by_rel[rel]
                if relation.general:
                    targets = Counter(link.source for link in set(links))
                    links = [link for link in links if targets[link.source] > 1]
                yield from links

    @functools.cached_property
    def proofs(self) -> dict[str, list[Link]]:
        """For each goal, the links from the claims that close it. Any one of them is enough."""
        proofs: dict[str, dict[str, Link]] = defaultdict(dict)
        for link in self.links_that("closes"):
            if link.source != link.to and link.to not in self.fallen:
                proofs[link.to].setdefault(link.source, link)
        return {goal: list(links.values()) for goal, links in proofs.items()}

    def borrowed(self, without: str | None = None) -> dict[str, list[Link]]:
        """The proofs of those goals that have nothing as good of their own to stand on.

        `without` names a proof to count as fallen.
        """
        proofs = self.proofs.items()
        return {goal: links for goal, links in proofs if self.is_borrowed(goal, without)}

    def is_borrowed(self, goal: str, without: str | None = None) -> bool:
        """Whether a goal owes its status to its proofs, not counting the one `without`."""
        ranks = self.words.ranks
        conjecture = ranks[self.words.status.open]
        own = ranks.get(self.stated.get(goal, self.statuses.get(goal, "")), conjecture)
        others = (link.source for link in self.proofs[goal] if link.source != without)
        return own <= conjecture or any(ranks.get(self.statuses[key], own) > own for key in others)

    def spread(self, *, resting_only: bool = False, then: Fall | None = None) -> Trail:
        """Where the falls reach. With `then`, where that further one would."""
        borrowed = self.borrowed(without=then.id if then else None)
        walk = _Walk(self, borrowed, resting_only)
        if then is None:
            return self._walk_existing_falls(walk)
        if borrowed:  # the walk must first learn which proofs are unsound already
            self._walk_existing_falls(walk)
        return walk.from_falls([then], then.kind)

    def _walk_existing_falls(self, walk: _Walk) -> Trail:
        excused = {fall for falls in self.despite.values() for fall in falls}
        trail: Trail = {}
        # A fall that some node stands without needs a walk of its own. The others share one.
        for kind in reversed(self.words.falls):
            falls = [Fall(key, kind) for key, kinds in self.fallen.items() if kind in kinds]
            shared = [fall for fall in falls if fall not in excused]
            for group in [shared, *([fall] for fall in falls if fall in excused)]:
                for node_id, arrival in walk.from_falls(group, kind).items():
                    trail.setdefault(node_id, arrival)
        return trail

    def in_question(self) -> dict[str, str]:
        """Each node that a fall reaches and that has not fallen itself, with the fallen node."""
        return {key: fall.id for key, (fall, _) in self.spread().items() if key not in self.fallen}

    def _fallen(self) -> dict[str, list[str]]:
        """Each fallen node with its kinds of fall, in order of id."""
        words, statuses = self.words, self.statuses
        kind_of = {status: kind for status, kind in words.meaning.items() if kind in words.falls}
        fallen = {key: [kind_of[status]] for key, status in statuses.items() if status in kind_of}
        for link in self.by_rel[words.rel.retracts]:
            if statuses.get(link.source) == words.status.alive and link.to in statuses:
                kinds = fallen.setdefault(link.to, [])
                if words.status.retracted not in kinds:
                    kinds.append(words.status.retracted)
        return dict(sorted(fallen.items()))


class _Walk:
    """Breadth-first walks that share one memory of which proofs are no longer sound."""

    def __init__(
        self, grounds: Grounds, borrowed: dict[str, list[Link]], resting_only: bool
    ) -> None:
        self._grounds = grounds
        self._resting_only = resting_only
        self._citers: dict[str, dict[str, list[Link]]] = {}
        self._sound = {goal: {link.source for link in links} for goal, links in borrowed.items()}
        self._goals: dict[str, list[Link]] = defaultdict(list)
        for links in borrowed.values():
            for link in links:
                self._goals[link.source].append(link)

    def from_falls(self, falls: list[Fall], kind: str) -> Trail:
        trail: Trail = {}
        if not falls:
            return trail
        citers, despite = self._citers_by(kind), self._grounds.despite
        seen = {fall.id for fall in falls}
        waiting = deque((fall.id, fall) for fall in falls)
        while waiting:
            node_id, fall = waiting.popleft()
            onward = citers.get(node_id, ())
            if node_id in self._goals:
                onward = [*onward, *self._last_proofs(node_id)]
            for link in onward:
                reached = link.other_end(node_id)
                if reached not in seen and not (reached in despite and fall in despite[reached]):
                    seen.add(reached)
                    trail[reached] = fall, link
                    waiting.append((reached, fall))
        return trail

    def _last_proofs(self, proof: str) -> Iterator[Link]:
        """Count a proof as unsound, and give its links to the goals that have no other left."""
        for link in self._goals[proof]:
            self._sound[link.to].discard(proof)
            if not self._sound[link.to]:
                yield link

    def _citers_by(self, kind: str) -> dict[str, list[Link]]:
        if kind not in self._citers:
            citers = self._citers[kind] = defaultdict(list)
            for link in self._grounds.carrying(kind, resting_only=self._resting_only):
                citers[link.to].append(link)
        return self._citers[kind]
