"""Which nodes of a snapshot are in question, and why."""

from __future__ import annotations

from collections.abc import Collection

from knoten.analysis.grounds import Fall, Grounds
from knoten.model.node import Link, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.vocabulary import Vocabulary
from knoten.text.values import Value, as_text, comma_list

_MOST_LEVELS = 2000


def grounds_of(
    snapshot: Snapshot,
    *,
    kinds: Collection[str] = (),
    whole: bool = False,
    towards: str | None = None,
) -> Grounds:
    """Load what is needed to follow a snapshot's falls, and further ones of these `kinds`.

    Only the links that could carry such a fall are loaded. `whole` loads every status too. With
    `towards`, only that node's fall can be followed.
    """
    snapshot = snapshot.whole
    words = snapshot.config.words
    retractions_and_proofs = snapshot.links([words.rel.retracts, *words.relations_that("closes")])
    used = {link.rel for link in retractions_and_proofs}
    statuses = snapshot.statuses() if whole else _needed_statuses(snapshot, retractions_and_proofs)
    present = {*kinds, *map(words.meaning.get, set(statuses.values()))}
    if words.rel.retracts in used:
        present.add(words.status.retracted)
    rels = _relations_carrying(present, words, resting_too=whole)
    despite, stated = _despite_and_stated(snapshot)
    has_proofs = bool(used - {words.rel.retracts})
    if towards and not has_proofs:
        links = _towards(snapshot, towards, rels)
    else:
        links = snapshot.links(rels)
    return Grounds(words, statuses, [*retractions_and_proofs, *links], despite, stated)


def _needed_statuses(snapshot: Snapshot, links: list[Link]) -> dict[str, str]:
    """The statuses of the fallen nodes, and of both ends of these links."""
    statuses = snapshot.statuses(Filter(statuses=snapshot.config.words.fallen))
    if links:
        ends = {end for link in links for end in (link.source, link.to)}
        statuses |= snapshot.statuses(Filter(ids=ends))
    return statuses


def _relations_carrying(
    kinds: set[str | None], words: Vocabulary, *, resting_too: bool
) -> list[str]:
    """The relations that carry a fall of these kinds, other than retractions and proofs."""
    return [
        rel
        for rel, relation in words.relations.items()
        if (kinds.intersection(relation.carries) or (resting_too and relation.rests))
        and not relation.closes
        and rel != words.rel.retracts
    ]


def _despite_and_stated(snapshot: Snapshot) -> tuple[dict[str, list[Fall]], dict[str, str]]:
    """From knoten's own key in each node: the falls that it stands despite, and its own status."""
    despite: dict[str, list[Fall]] = {}
    stated: dict[str, str] = {}
    for node_id, own in snapshot.own_values("despite", "stated"):
        despite[node_id] = [
            fall._replace(id=snapshot.resolve(fall.id) or fall.id)
            for fall in excused_falls(own, snapshot.config.words.falls)
        ]
        if "stated" in own:
            stated[node_id] = as_text(own["stated"])
    return despite, stated


def _towards(snapshot: Snapshot, node_id: str, rels: list[str]) -> list[Link]:
    """At least the links that lead to a node. Past some depth it is quicker to load them all."""
    counted = [rel for rel in rels if snapshot.config.words.relations[rel].general]
    links, others = snapshot.links(counted), [rel for rel in rels if rel not in counted]
    level = {node_id, *(link.source for link in links)}
    seen = set(level)
    for _ in range(_MOST_LEVELS):
        found = snapshot.links(others, targets=level)
        links += found
        level = {link.source for link in found} - seen
        if not level:
            return links
        seen |= level
    return snapshot.links(rels)


def excused_falls(own: dict[str, Value], kinds: Collection[str]) -> list[Fall]:
    """The falls that a node stands despite, from what it holds under knoten's own key.

    An entry that names its kind of fall does not excuse a later fall of another kind.
    """
    entries = own.get("despite")
    if not isinstance(entries, dict):
        return []
    falls = []
    for fallen, entry in entries.items():
        excused = kinds
        if isinstance(entry, dict) and "fall" in entry:
            excused = comma_list(entry["fall"])
        falls += [Fall(fallen, kind) for kind in excused]
    return falls


def in_question(snapshot: Snapshot, loaded: Grounds | None = None) -> dict[str, str]:
    """Each node in question, with a fallen node that puts it there."""

    def compute() -> dict[str, str]:
        return (loaded or grounds_of(snapshot)).in_question()

    return snapshot.whole.remember("in question", compute)


def withdrawn_by(node: Node | None, words: Vocabulary) -> set[str]:
    """The ids that a node retracts. It retracts none unless it is alive."""
    if node is None or node.status != words.status.alive:
        return set()
    return set(node.targets(words.rel.retracts))


def retractors(snapshot: Snapshot) -> dict[str, str]:
    """Each node that an alive node retracts, with one that does."""
    snapshot, words = snapshot.whole, snapshot.config.words
    links = snapshot.links([words.rel.retracts])
    sources = {link.source for link in links}
    alive = set(snapshot.ids(Filter(ids=sources, statuses=[words.status.alive])))
    return {link.to: link.source for link in links if link.source in alive}


def retracted(snapshot: Snapshot) -> set[str]:
    """Nodes with that status, and those that an alive node retracts."""
    by_status = snapshot.whole.ids(Filter(statuses=[snapshot.config.words.status.retracted]))
    return {*by_status, *retractors(snapshot)}


def retracted_or_in_question(snapshot: Snapshot) -> set[str]:
    """What is retracted or in question."""
    ids: set[str] = snapshot.keep(
        "retracted_or_in_question", lambda: {*retracted(snapshot), *in_question(snapshot)}
    )
    return ids


def challengers(snapshot: Snapshot) -> dict[str, list[str]]:
    """Each challenged node, with the alive nodes that challenge it."""
    snapshot = snapshot.whole

    def compute() -> dict[str, list[str]]:
        words = snapshot.config.words
        links = snapshot.links([words.rel.challenges])
        if not links:
            return {}
        alive = Filter({link.source for link in links}, statuses=[words.status.alive])
        standing = set(snapshot.ids(alive)).difference(retractors(snapshot))
        found: dict[str, list[str]] = {}
        for link in dict.fromkeys(links):
            if link.source in standing:
                found.setdefault(link.to, []).append(link.source)
        return found

    return snapshot.remember("challenged", compute)
