"""Finding entities, notes and edges in a snapshot, and giving them khive's shapes."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC
from typing import Any, NamedTuple

from knoten.analysis.doubt import in_question
from knoten.engine.call import Call
from knoten.errors import Ambiguous, InvalidInput, NotFound
from knoten.features.entities.events import NODE
from knoten.features.entities.rows import Json
from knoten.features.entities.words import one_of
from knoten.model.identity import as_prefix, link_uuid, merged_into, uuid_of
from knoten.model.node import DELETED, OWN_KEY, Node
from knoten.model.plain import plain
from knoten.model.snapshot import Filter
from knoten.model.things import LOCAL, Wording, namespace_of
from knoten.model.times import timestamp
from knoten.model.validity import instant
from knoten.model.vocabulary import ENTITY, NOTE
from knoten.text.values import KeyPath, Value, as_text, is_number, lookup

LINKS: KeyPath = ("links",)
REMARKS: KeyPath = (OWN_KEY, "annotates")
"""Edges to an edge or an event, which have no node to link to."""
UNLINKED: KeyPath = (OWN_KEY, "unlinked")
"""Edges that were softly deleted."""


class Edge(NamedTuple):
    holder: Node
    place: KeyPath
    """Where its file has it."""
    rel: str
    to: str
    raw: dict[str, Value]

    @property
    def weight(self) -> float:
        return float(weight) if is_number(weight := self.raw.get("weight")) else 1.0

    @property
    def is_deleted(self) -> bool:
        return self.place[:-1] == UNLINKED

    @property
    def leads_to_a_node(self) -> bool:
        return not self.raw.get("about")


class Records:
    def __init__(self, call: Call, *, namespace: str = LOCAL, as_of: str | None = None) -> None:
        self.snapshot = call.read_whole(as_of)
        self.config = self.snapshot.config
        self.namespace = namespace
        if "kg" not in self.config.packs:
            for fault in (f for f in self.snapshot.unreadable if not f.path.endswith(".md")):
                raise fault.error()
            hint = "Add `packs: [kg]` to graph.yaml."
            raise InvalidInput("this graph has no entities or notes", hint=hint)
        self.roles: Json = self.config.packs["kg"]["verbs"]
        self.catalogue = self.snapshot.catalogue
        self._nodes: dict[str, Node | None] = {}

    def load(self, ids: Collection[str]) -> list[Node]:
        """In the order given, with deleted nodes and without unknown ids."""
        if lacking := [key for key in ids if key not in self._nodes]:
            self._nodes |= dict.fromkeys(lacking)
            self._nodes |= {node.id: node for node in self.snapshot.nodes(Filter(lacking))}
            hidden = [key for key in lacking if self._nodes[key] is None]
            self._nodes |= {node.id: node for node in self.snapshot.files(hidden)} if hidden else {}
        return [node for key in ids if (node := self._nodes[key])]

    def find(self, name: str, *, deleted: bool = False) -> Node | None:
        """By id, by UUID or a prefix of it, or by an entity's name."""
        if not (node_id := self.snapshot.identify(name)):
            gone = [node.id for node in self.entities_named(name)]
            if len(gone) > 1:
                raise Ambiguous(name, gone)
            node_id = next(iter(gone), None)
        found = self.load([node_id]) if node_id else []
        if node_id and (not found or (found[0].is_deleted and not deleted)):
            self.snapshot.require(node_id)
        return next(iter(found), None)

    def entities_named(self, name: str) -> list[Node]:
        named = self.load(self.catalogue.named(name)) if name.strip() else []
        return [node for node in named if self.substrate(node) == ENTITY]

    def require(self, name: str, *, deleted: bool = False) -> Node:
        if node := self.find(name, deleted=deleted):
            return node
        raise unknown(name)

    def node_or_edge(self, name: str, *, deleted: bool = False) -> Node | Edge | None:
        return self.find(name, deleted=deleted) or self._find_edge(name, deleted)

    def substrate(self, node: Node) -> str:
        return kind.substrate if (kind := self.config.kinds.get(node.type)) else NODE

    def kind(self, node: Node) -> str:
        return kind.name if (kind := self.config.kinds.get(node.type)) else node.type

    def name(self, node: Node) -> str:
        return Wording.of(node).name or f"[{self.kind(node)}]"

    def relation(self, word: str) -> str:
        relations = self.config.words.relations
        return one_of(word, "relation", sorted(relations, key=lambda rel: ":" in rel))

    def relations(self, words: Sequence[str] | None) -> list[str] | None:
        return [self.relation(word) for word in words] if words else None

    def is_symmetric(self, rel: str) -> bool:
        return (relation := self.config.words.relations.get(rel)) is not None and relation.symmetric

    def written_in(self, node: Node) -> Iterator[Edge]:
        """All the edges of its file, whatever became of them."""
        for place in (LINKS, REMARKS, UNLINKED):
            listed = lookup(node.fields, place)
            for position, raw in enumerate(listed if isinstance(listed, list) else ()):
                if isinstance(raw, dict):
                    to = as_text(raw.get("to"))
                    to = (
                        node.links[position].to
                        if place == LINKS
                        else self.snapshot.resolve(to) or to
                    )
                    yield Edge(node, (*place, position), as_text(raw.get("rel")), to, raw)

    def touching(self, node: Node) -> list[Edge]:
        """The links from it and to it, even those whose other end is deleted."""
        citers = dict.fromkeys(link.source for link in self.snapshot.links(targets=[node.id]))
        inward = (e for n in self.load(citers) if n.id != node.id for e in self.written_in(n))
        edges = [*self.written_in(node), *(edge for edge in inward if edge.to == node.id)]
        return [edge for edge in edges if not edge.is_deleted]

    def live(self, edges: Collection[Edge]) -> list[Edge]:
        ends = {node.id for node in self.load({edge.to for edge in edges}) if not node.is_deleted}
        standing = (e for e in edges if not e.is_deleted and not e.holder.is_deleted)
        return [
            *{self.uuid(e): e for e in standing if e.to in ends or not e.leads_to_a_node}.values()
        ]

    def every_edge(self) -> list[Edge]:
        self._nodes |= {node.id: node for node in self.snapshot.files(None)}
        return [
            edge for node in filter(None, self._nodes.values()) for edge in self.written_in(node)
        ]

    def remarks_on(self, target: str) -> list[Edge]:
        """The edges from notes to the edge or event of this UUID."""
        holders = self.snapshot.nodes(Filter(field=OWN_KEY))
        edges = (edge for node in holders for edge in self.written_in(node))
        return [edge for edge in edges if edge.to == target and not edge.is_deleted]

    def uuid(self, edge: Edge) -> str:
        relation = self.config.words.relations.get(edge.rel)
        return link_uuid(edge.raw, uuid_of(edge.holder), self._target(edge), relation)

    def shape(self, record: Node | Edge) -> Json:
        shape = self._edge_shape(record) if isinstance(record, Edge) else self._node_shape(record)
        made: Json = plain(shape)
        return made

    def cautions(self, node: Node) -> Json:
        """For a row, where its node is not to be built on."""
        fallen = {"status": node.status} if node.status in self.config.words.fallen else {}
        return fallen | ({"in_question": True} if node.id in in_question(self.snapshot) else {})

    def _find_edge(self, name: str, deleted: bool) -> Edge | None:
        if not (prefix := as_prefix(name)):
            return None
        edges = [edge for edge in self.every_edge() if self.uuid(edge).startswith(prefix)]
        found = {self.uuid(edge): edge for edge in (edges if deleted else self.live(edges))}
        if len(found) > 1:
            raise Ambiguous(name, list(found))
        return next(iter(found.values()), None)

    def _target(self, edge: Edge) -> str:
        return uuid_of(found[0]) if (found := self.load([edge.to])) else edge.to

    def _node_shape(self, node: Node) -> Json:
        fields, (name, text) = node.fields, Wording.of(node)
        shape: Json = {"id": uuid_of(node), "node": node.id, "namespace": namespace_of(node)}
        shape |= {"kind": self.kind(node), "name": name, "tags": node.tags}
        properties = node.mapping("properties") or None
        if self.substrate(node) == NOTE:
            shape |= {"status": "deleted" if node.is_deleted else "active", "content": text}
            shape |= {key: fields.get(key) for key in ("salience", "decay_factor", "expires_at")}
            shape["properties"] = (
                {**(properties or {}), "tags": node.tags} if node.tags else properties
            )
        else:
            shape |= {"status": node.status} if node.status else {}
            shape |= {"entity_type": fields.get("entity_type"), "description": text or None}
            shape |= {
                "properties": properties,
                **dict.fromkeys(("merged_into", "merge_event_id", "content_ref")),
            }
        shape |= {"merged": absorbed} if (absorbed := merged_into(node)) else {}
        return shape | _times(fields, lookup(fields, DELETED))

    def _edge_shape(self, edge: Edge) -> Json:
        ends = [uuid_of(edge.holder), self._target(edge)]
        source, target = sorted(ends) if self.is_symmetric(edge.rel) else ends
        return {
            "id": self.uuid(edge),
            "namespace": namespace_of(edge.holder),
            "source_id": source,
            "target_id": target,
            "relation": edge.rel,
            "weight": edge.weight,
            "metadata": edge.raw.get("metadata"),
            "target_backend": None,
            **_times({"created": edge.holder.head.created, **edge.raw}, edge.raw.get("deleted")),
        }


def unknown(name: str) -> NotFound:
    return NotFound(f"no record '{name}'", hint="`search` and `resolve` find one by its words.")


def _times(fields: dict[str, Value], deleted: Value) -> Json:
    created, updated = (_time(fields.get(key)) for key in ("created", "updated"))
    latest = max(filter(None, [created, updated]), default=None)
    return {"created_at": created, "updated_at": latest, "deleted_at": _time(deleted)}


def _time(value: Any) -> str | None:
    try:
        return timestamp(instant(value).astimezone(UTC)) if value else None
    except InvalidInput:
        return None
