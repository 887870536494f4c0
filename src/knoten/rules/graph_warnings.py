"""Warnings that take the whole graph to find. Only `validate` gives them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from knoten.model.identity import UUID_KEY
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.violation import Violation

_MOST_NAMED = 5


def self_dependencies(snapshot: Snapshot) -> Iterator[Violation]:
    """Nodes that rest on themselves, by a link of their own or through other nodes."""
    words = snapshot.config.words
    carrying = {name: rel.carries for name, rel in words.relations.items() if rel.carries}
    leads_to: dict[str, list[str]] = defaultdict(list)
    for source, rel, to in snapshot.links(carrying):
        # Two nodes may well draw on each other, unless one's death would be the other's.
        if source == to or words.status.dead in carrying[rel]:
            leads_to[source].append(to)
    for group in sorted(_strongly_connected(leads_to)):
        if len(group) == 1 and group[0] not in leads_to.get(group[0], ()):
            continue
        for node in snapshot.nodes(Filter(group)):
            if not node.path:
                continue
            through = f", through {_others(group, node.id)}" if len(group) > 1 else ""
            message = f"It depends on itself{through}, which supports nothing."
            yield Violation.on(node, "depends-on-itself", message, key="links", warning=True)


def shared_uuids(snapshot: Snapshot, uuids: Iterable[tuple[str, str]]) -> Iterator[Violation]:
    """Nodes that have the same UUID as another. `uuids` pairs ids with their UUIDs."""
    holders: dict[str, list[str]] = defaultdict(list)
    for node_id, uuid in sorted(uuids):
        holders[uuid.lower()].append(node_id)
    for uuid, ids in holders.items():
        if not uuid or len(ids) == 1:
            continue
        for node in snapshot.nodes(Filter(ids)):
            message = f"It shares the uuid {uuid} with {_others(ids, node.id)}. "
            message += "If it began as a copy, remove its `uuid`."
            yield Violation.on(
                node, "duplicate-uuid", message, key=UUID_KEY, subject=uuid, warning=True
            )


def _others(ids: list[str], own: str) -> str:
    """The first few ids other than `own`, as a phrase."""
    named = [key for key in ids[: _MOST_NAMED + 1] if key != own][:_MOST_NAMED]
    return ", ".join(named) + (" and more" if len(ids) > _MOST_NAMED + 1 else "")


def _strongly_connected(leads_to: Mapping[str, list[str]]) -> Iterator[list[str]]:
    """The groups in which every node leads to every other, by Kosaraju's algorithm."""
    led_from: dict[str, list[str]] = defaultdict(list)
    for source, targets in leads_to.items():
        for target in targets:
            led_from[target].append(source)
    seen: set[str] = set()
    finished = [key for start in leads_to for key in _post_order(start, leads_to, seen)]
    seen.clear()
    for start in reversed(finished):
        if group := sorted(_post_order(start, led_from, seen)):
            yield group


def _post_order(start: str, leads_to: Mapping[str, list[str]], seen: set[str]) -> Iterator[str]:
    """The nodes not yet `seen` that can be reached, each after those that it leads to."""
    if start in seen:
        return
    seen.add(start)
    path = [(start, iter(leads_to.get(start, ())))]
    while path:
        unseen = next((key for key in path[-1][1] if key not in seen), None)
        if unseen is None:
            yield path.pop()[0]
        else:
            seen.add(unseen)
            path.append((unseen, iter(leads_to.get(unseen, ()))))
