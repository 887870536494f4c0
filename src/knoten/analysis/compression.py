"""General nodes, the specific ones that they cover, and where another could be written."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from knoten.analysis.lineage import questions_of
from knoten.model.snapshot import Filter, Snapshot

SMALLEST_CLUSTER = 3


@dataclass
class Cluster:
    """Standing nodes of one question that share a survived gate or a tag."""

    question: str
    shared: dict[str, str]
    ids: list[str]
    type: str


def supersessions(snapshot: Snapshot) -> dict[str, list[str]]:
    """Each superseding node with its distinct targets."""
    targets: dict[str, dict[str, None]] = defaultdict(dict)
    for link in snapshot.links([snapshot.config.words.rel.supersedes]):
        targets[link.source][link.to] = None
    return {source: list(distinct) for source, distinct in targets.items()}


def general_ids(snapshot: Snapshot) -> list[str]:
    """The nodes that supersede more than one other."""
    return [source for source, targets in supersessions(snapshot).items() if len(targets) > 1]


def standing_ids(snapshot: Snapshot) -> list[str]:
    """Alive nodes of a compressible type that no node in force covers."""
    status = snapshot.config.words.status
    targets = supersessions(snapshot)
    in_force = snapshot.ids(Filter(ids=targets, statuses=[status.alive, status.superseded]))
    covered = {target for source in in_force for target in targets[source]}
    alive = snapshot.ids(Filter(types=snapshot.config.compressible, statuses=[status.alive]))
    return [node_id for node_id in alive if node_id not in covered]


def rules_and_specifics(snapshot: Snapshot) -> tuple[int, int]:
    """How many general nodes are alive, and how many other nodes still stand."""
    general = general_ids(snapshot)
    rules = snapshot.count(Filter(ids=general, statuses=[snapshot.config.words.status.alive]))
    return rules, len(set(standing_ids(snapshot)).difference(general))


def clusters(snapshot: Snapshot) -> list[Cluster]:
    """The groups that one general node could cover, largest first."""
    questions = questions_of(snapshot, standing_ids(snapshot))
    heads = {head.id: head for head in snapshot.heads(Filter(ids=questions))}
    groups: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for link in snapshot.links([snapshot.config.words.rel.survived], sources=questions):
        groups[questions[link.source], "gate", link.to].add(link.source)
    for head in heads.values():
        for tag in head.tags:
            groups[questions[head.id], "tag", tag].add(head.id)
    ranked = sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
    found = []
    for (question, kind, key), ids in ranked:
        if len(ids) >= SMALLEST_CLUSTER:
            types = sorted({heads[node_id].type for node_id in ids})
            found.append(Cluster(question, {kind: key}, sorted(ids), "/".join(types)))
    return found
