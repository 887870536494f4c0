"""Which entries a write-up has, given its tags and its period."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from knoten.errors import NotFound, suggest
from knoten.features.reports.outline import Outline
from knoten.features.reports.period import Period
from knoten.model.node import Node


class Selection:
    """The entries that have one of the tags, and those of them that changed within the period."""

    def __init__(self, outline: Outline, tags: Collection[str], period: Period | None) -> None:
        self._outline, self.tags, self.period = outline, list(tags), period
        self._check_tags()
        tagged = [key for key in outline.parts if self.has_tag(self._with_evidence(key))]
        changed = [key for key in tagged if self.has_changed(self._with_causes(key))]
        self.entries = self._in_order({*changed, *self._retractions_behind(changed)})
        self.unchanged = self._in_order(set(tagged).difference(self.entries))

    def has_tag(self, nodes: Iterable[Node]) -> bool:
        return not self.tags or any(tag in self.tags for node in nodes for tag in node.tags)

    def has_changed(self, nodes: Iterable[Node]) -> bool:
        return self.period is None or any(node.id in self.period.changed for node in nodes)

    def _check_tags(self) -> None:
        known = {tag for node in self._outline.nodes.values() for tag in node.tags}
        if unknown := [tag for tag in self.tags if tag not in known]:
            hint = suggest(unknown[0], sorted(known)) if known else "No node has any tag."
            raise NotFound(f"no node has the tag '{unknown[0]}'", hint=hint)

    def _with_evidence(self, key: str) -> list[Node]:
        """An entry's nodes, and the experiments that test them."""
        outline = self._outline
        members = outline.members(key)
        tests = outline.words.rel.tests
        return [*members, *(test for node in members for test in outline.citers(node.id, tests))]

    def _with_causes(self, key: str) -> list[Node]:
        """An entry's nodes and evidence, and the nodes that retract, challenge or shake it."""
        outline, rel = self._outline, self._outline.words.rel
        members = outline.members(key)
        found = [*members, *(test for node in members for test in outline.evidence(node))]
        found += [
            cause
            for node in found
            for cause in outline.citers(node.id, rel.retracts, rel.challenges)
        ]
        if fallen := outline.node(outline.doubted.get(key, "")):
            found += [fallen, *outline.citers(fallen.id, rel.retracts)]
        return found

    def _retractions_behind(self, entries: list[str]) -> set[str]:
        """The retracted nodes without which these entries could not be understood."""
        outline = self._outline
        behind = {outline.doubted.get(key, "") for key in entries}
        behind.update(test.id for key in entries for test in outline.evidence(outline.nodes[key]))
        behind = {outline.retracted_with.get(key, key) for key in behind}
        return {key for key in behind if outline.parts.get(key) == "retracted"}

    def _in_order(self, entries: set[str]) -> list[str]:
        """General findings first, and then the latest."""
        outline = self._outline

        def weight(key: str) -> tuple[bool, str]:
            return len(outline.supersedes.get(key, ())) > 1, outline.nodes[key].head.moved

        return sorted(sorted(entries), key=weight, reverse=True)
