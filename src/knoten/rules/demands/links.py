"""Demands on the links from a node and to it."""

from collections.abc import Iterator
from typing import ClassVar

from knoten.errors import InvalidInput, suggest
from knoten.model.config import Config
from knoten.model.node import Head, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.rules.demands.base import (
    WORD_SCHEMA,
    WORDS_SCHEMA,
    Demand,
    Named,
    Unmet,
    flag,
    one_word,
    words,
)
from knoten.text.values import Value

_FAR_END: dict[str, Value] = {
    "rel": WORD_SCHEMA,
    "type": WORDS_SCHEMA,
    "status": WORDS_SCHEMA,
    "min": {"type": "integer", "minimum": 1},
}


class RequireEdge(Demand):
    """The node has a link of this relation."""

    key = "require_edge"
    schema = WORD_SCHEMA

    def __init__(self, setting: Value, config: Config) -> None:
        self.rel = one_word(setting)
        self._to_gate = self.rel in (config.words.rel.survived, config.words.rel.killed)
        self._gate_type = config.gate_type

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        if not node.targets(self.rel):
            yield Unmet(self.rel, None, flag("link", f"{self.rel}=ID"), "links")

    def link_targets(self) -> Filter | None:
        return Filter(types=[self._gate_type]) if self._to_gate else None

    def named(self) -> list[Named]:
        return [Named("relation", [self.rel])]


class _FarEnd(Demand):
    """At least `min` distinct nodes of some type and status are at the far end of a relation."""

    schema: ClassVar[Value] = {
        "type": "object",
        "properties": _FAR_END,
        "required": ["rel"],
        "additionalProperties": False,
    }

    def __init__(self, setting: Value, config: Config) -> None:
        if not isinstance(setting, dict) or not isinstance(setting.get("rel"), str):
            raise InvalidInput("takes one mapping: `{rel: ..., type: ..., status: ..., min: 1}`")
        for key in setting:
            if key not in _FAR_END:
                raise InvalidInput(
                    f"has the unknown key '{key}'",
                    hint=f"{suggest(key, _FAR_END)} Between braces, quote words that have commas.",
                )
        minimum = setting.get("min", 1)
        if type(minimum) is not int or minimum < 1:
            raise InvalidInput("needs a whole number of at least 1 for `min`")
        self.rel = one_word(setting["rel"])
        self.types = words(setting.get("type"))
        self.statuses = words(setting.get("status"))
        self.minimum = minimum
        self.wanted = f"{'/'.join(self.statuses)} {'/'.join(self.types)}".strip() or "node"

    def named(self) -> list[Named]:
        return [Named("type", self.types), Named("status", self.statuses)]

    def _shortfall(self, far: list[str], snapshot: Snapshot) -> Unmet | None:
        """What is unmet, if too few of the nodes with these ids are of the wanted kind."""
        heads = map(snapshot.head, far)
        count = sum(1 for head in heads if head and self._is_wanted(head, snapshot.config))
        if count >= self.minimum:
            return None
        wanted = f"{self.rel} {self.wanted}"
        detail = f"needs {self.minimum} × {wanted}, has {count}"
        return Unmet(wanted, detail, self._mend(self.minimum - count), "links")

    def _mend(self, lacking: int) -> str | None:
        """The flags that add so many links, if they are written on the node itself."""
        return None

    def _is_wanted(self, head: Head, config: Config) -> bool:
        if self.types and head.type not in self.types:
            return False
        if not self.statuses or head.status in self.statuses:
            return True
        return config.words.meaning.get(head.status) in self.statuses


class RequireEdgeTarget(_FarEnd):
    """The node links by `rel` to at least `min` nodes of this type and status."""

    key = "require_edge_target"

    def __init__(self, setting: Value, config: Config) -> None:
        # The original's starter has `{type: source, finding}`, which YAML reads as two keys.
        self.from_starter = False
        if isinstance(setting, dict) and setting.get("type") == "source":
            has_stray_key = "finding" in setting and setting["finding"] is None
            if has_stray_key:
                self.from_starter = True
                setting = {key: value for key, value in setting.items() if key != "finding"}
        super().__init__(setting, config)
        if written := config.words.written_as.get(self.rel):
            raise InvalidInput(
                f"names the inverse '{self.rel}'",
                hint=f"Write '{written}', or use `{RequireBacklink.key}`.",
            )

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        targets = node.targets(self.rel)
        if unmet := self._shortfall(targets, snapshot):
            yield unmet._replace(undecided=any(map(snapshot.is_out_of_reach, targets)))

    def _mend(self, lacking: int) -> str:
        """A flag for each link. Its blank names the type, so that two demands ask for two links."""
        blank = "_".join([*self.statuses[:1], *self.types[:1], "id"]).upper()
        blanks = [f"{blank}{number + 1}" for number in range(lacking)] if lacking > 1 else [blank]
        return " ".join(flag("link", f"{self.rel}={name}") for name in blanks)

    def link_targets(self) -> Filter | None:
        return Filter(types=self.types, statuses=self.statuses or None) if self.types else None

    def named(self) -> list[Named]:
        return [Named("relation", [self.rel]), *super().named()]

    def cautions(self) -> Iterator[str]:
        if self.from_starter:
            yield (
                "`type: source, finding` between braces reads as `type: source` and a stray key, "
                'so a finding does not count. Write `type: "source, finding"`.'
            )


class RequireBacklink(_FarEnd):
    """At least `min` nodes of this type and status link to the node. `rel` is the inverse."""

    key = "require_backlink"

    def __init__(self, setting: Value, config: Config) -> None:
        super().__init__(setting, config)
        if relation := config.words.relations.get(self.rel):
            raise InvalidInput(
                f"names '{self.rel}', which is written on the other node",
                hint=f"Write its inverse, '{relation.inverse}'.",
            )
        self.written = config.words.written_as.get(self.rel, "")

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        if unmet := self._shortfall(snapshot.citers(node.id, self.written), snapshot):
            link = flag("link", f"{self.written}={node.id}")
            if self.types == [snapshot.config.words.type.experiment]:
                link = f"`knoten run NEW_ID {link} -- COMMAND`"
            yield unmet._replace(detail=f"{unmet.detail}; file that node with {link}")

    def named(self) -> list[Named]:
        return [Named("inverse", [self.rel]), *super().named()]
