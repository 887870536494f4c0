"""The states that `diff` compares: which nodes are alive, fallen, in question and so on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from knoten.analysis.doubt import challengers, in_question, retracted
from knoten.analysis.unblocked import unblocked
from knoten.model.snapshot import Filter, Snapshot


class States(NamedTuple):
    """The ids of the nodes that are in each state. A node may be in several."""

    retracted: set[str]
    fallen: set[str]
    alive: set[str]
    superseded: set[str]
    in_question: set[str]
    unblocked: set[str]
    challenged: set[str]

    @classmethod
    def of(cls, snapshot: Snapshot) -> States:
        words, withdrawn = snapshot.config.words, retracted(snapshot)
        replaced = {link.to for link in snapshot.links(words.relations_that("replaces"))}
        return cls(
            retracted=withdrawn,
            fallen=withdrawn.union(snapshot.ids(Filter(statuses=words.fallen))),
            alive=set(snapshot.ids(Filter(statuses=words.statuses_meaning(words.status.alive)))),
            superseded=replaced.union(snapshot.ids(Filter(statuses=[words.status.superseded]))),
            in_question=set(in_question(snapshot)),
            unblocked=set(unblocked(snapshot)),
            challenged=set(challengers(snapshot)),
        )

    def with_ids(self, renamed: Mapping[str, str]) -> States:
        """The same states, with each renamed node under its later id."""
        return States(*({renamed.get(key, key) for key in ids} for ids in self))
