"""What the page knows of links, doubt and effective status."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from knoten.analysis.doubt import grounds_of
from knoten.analysis.effective import limits_of
from knoten.analysis.fallout import fallout
from knoten.model.node import OWN_KEY, Link, Node
from knoten.model.snapshot import Snapshot
from knoten.text.values import as_text


class Doubt:
    """How falls travel in one snapshot, for each node's record and for the map."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._words = words = snapshot.config.words
        self._grounds = grounds = grounds_of(snapshot, kinds=[words.status.retracted])
        self._trail = grounds.spread()
        self._limits = limits_of(snapshot)
        self._bearing = {
            *grounds.carrying(words.status.retracted),
            *filter(self._holds_up_its_goal, grounds.links_that("closes")),
        }

    def of(self, node: Node) -> dict[str, Any]:
        """The fields of a node's record."""
        links = dict.fromkeys(node.links)
        return {
            "links": [[link.rel, link.to, int(link in self._bearing)] for link in links],
            "effective": None if node.id in self._grounds.fallen else self._limits.get(node.id),
            "excuses": _excuses(node),
            "doubt": self._step_to_fall(node),
        }

    def fallout(self, ids: Iterable[str]) -> dict[str, Any]:
        """What `affected` lists for each of these nodes, as steps between their positions.

        Nodes that are not on the page get later positions, so a walk passes them without a name.
        """
        positions = {key: position for position, key in enumerate(ids)}
        fallen = [positions[key] for key in self._grounds.fallen if key in positions]

        def numbered(keys: Iterable[str]) -> list[int]:
            return [positions.setdefault(key, len(positions)) for key in keys]

        onward, starts = fallout(self._grounds)
        steps = [numbered([key, *steps]) for key, steps in sorted(onward.items()) if steps]
        return {
            "steps": steps,
            "starts": [
                [positions[key], numbered(first), numbered(barred)]
                for key, (first, barred) in starts.items()
                if key in positions
            ],
            "unlisted": fallen,
        }

    def _holds_up_its_goal(self, link: Link) -> bool:
        """A fallen proof is no ground for a goal that stands on another."""
        fallen = self._grounds.fallen
        return link.source not in fallen or (link.to in self._trail and link.to not in fallen)

    def _step_to_fall(self, node: Node) -> list[str] | None:
        """The fall that reaches a node, and the relation and the node by which it does."""
        if node.id not in self._trail:
            return None
        fall, link = self._trail[node.id]
        rel = link.rel if link.source == node.id else self._words.inverse(link.rel)
        return [fall.id, rel, link.other_end(node.id)]


def _excuses(node: Node) -> list[list[str]]:
    """Each fallen node that this one stands despite, with the reason."""
    despite = node.mapping(OWN_KEY).get("despite")
    if not isinstance(despite, dict):
        return []
    return [
        [fallen, as_text(entry.get("reason") if isinstance(entry, dict) else entry)]
        for fallen, entry in despite.items()
    ]
