"""Finding entities, notes and edges in a snapshot, and giving them khive's shapes."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC
from typing import Any, NamedTuple

from knoten.analysis.doubt import in_question
from knoten.engine.call import Call
from knoten.errors import Ambiguous, InvalidInput, NotFound
from knoten.features.entities.rows import Json
from knoten.features.entities.spelling import one_of
from knoten.features.entities.substrates import NODE
from knoten.model.entity_text import LOCAL, NameAndText, namespace_of
from knoten.model.identity import as_prefix, link_uuid, merged_into, uuid_of
from knoten.model.node import DELETED, OWN_KEY, Node
from knoten.model.packs import Kind
from knoten.model.plain import plain
from knoten.model.snapshot import Filter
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
    """A link, as the frontmatter of one node has it."""

    holder: Node
    """The node whose file has it."""
    place: KeyPath
    """Where that file has it."""
    rel: str
    to: str
    raw: dict[str, Value]

    @property
    def weight(self) -> float:
        weight = self.raw.get("weight")
        return float(weight) if is_number(weight) else 1.0

    @property
    def is_deleted(self) -> bool:
        return self.place[:-1] == UNLINKED

    @property
    def leads_to_a_node(self) -> bool:
        return not self.raw.get("about")


class Records:
    """The nodes and edges of one snapshot, as the verbs see them."""

    def __init__(self, call: Call, *, namespace: str = LOCAL, as_of: str | None = None) -> None:
        self.snapshot = call.read_whole(as_of)
        self.config = self.snapshot.config
        self.namespace = namespace
        if "kg" not in self.config.packs:
            # Settings that cannot be read may be why the pack is missing.
            faults = [fault for fault in self.snapshot.unreadable if not fault.path.endswith(".md")]
            if faults:
                raise faults[0].error()
            hint = "Add `packs: [kg]` to graph.yaml."
            raise InvalidInput("this graph has no entities or notes", hint=hint)
        self.roles: Json = self.config.packs["kg"]["verbs"]
        """What the pack tells the verbs, such as which relation annotates."""
        self.catalogue = self.snapshot.catalogue
        self._nodes: dict[str, Node | None] = {}

    def load(self, ids: Collection[str]) -> list[Node]:
        """The nodes of these ids, in order. Deleted nodes are kept, and unknown ids left out."""
        if lacking := [key for key in ids if key not in self._nodes]:
            self._nodes |= dict.fromkeys(lacking)
            self._nodes |= {node.id: node for node in self.snapshot.nodes(Filter(lacking))}
            if hidden := [key for key in lacking if self._nodes[key] is None]:
                self._nodes |= {node.id: node for node in self.snapshot.files(hidden)}
        return [node for key in ids if (node := self._nodes[key])]

    def ids_of_kinds(self, kinds: Sequence[Kind]) -> list[str]:
        """The ids of this namespace's nodes of these kinds, oldest first."""
        return self.catalogue.oldest_first(self.namespace, [kind.type for kind in kinds])

    def find(self, name: str, *, deleted: bool = False) -> Node | None:
        """Finds a node by id, by UUID or a prefix of it, or by an entity's name."""
        node_id = self.snapshot.identify(name) or self._id_of_deleted_entity(name)
        if not node_id:
            return None
        node = next(iter(self.load([node_id])), None)
        if node is None or (node.is_deleted and not deleted):
            self.snapshot.require(node_id)  # raises the error that says why it cannot be had
        return node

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
        kind = self.config.kinds.get(node.type)
        return kind.substrate if kind else NODE

    def kind(self, node: Node) -> str:
        kind = self.config.kinds.get(node.type)
        return kind.name if kind else node.type

    def name(self, node: Node) -> str:
        return NameAndText.of(node).name or f"[{self.kind(node)}]"

    def relation(self, word: str) -> str:
        """The relation that a word means. One without a prefix is preferred."""
        relations = self.config.words.relations
        return one_of(word, "relation", sorted(relations, key=lambda rel: ":" in rel))

    def relations(self, words: Sequence[str] | None) -> list[str] | None:
        return [self.relation(word) for word in words] if words else None

    def is_symmetric(self, rel: str) -> bool:
        relation = self.config.words.relations.get(rel)
        return relation is not None and relation.symmetric

    def ordered_ends(self, rel: str, ends: list[str]) -> list[str]:
        """An edge's source and target, in one fixed order if the relation is symmetric."""
        return sorted(ends) if self.is_symmetric(rel) else ends

    def written_in(self, node: Node) -> Iterator[Edge]:
        """All the edges of a node's file, whatever became of them."""
        for place in (LINKS, REMARKS, UNLINKED):
            entries = lookup(node.fields, place)
            if not isinstance(entries, list):
                continue
            for position, raw in enumerate(entries):
                if not isinstance(raw, dict):
                    continue
                if place == LINKS:
                    to = node.links[position].to
                else:
                    written = as_text(raw.get("to"))
                    to = self.snapshot.resolve(written) or written
                yield Edge(node, (*place, position), as_text(raw.get("rel")), to, raw)

    def touching(self, node: Node) -> list[Edge]:
        """The edges from a node and to it, even those whose other end is deleted."""
        edges = list(self.written_in(node))
        citers = dict.fromkeys(link.source for link in self.snapshot.links(targets=[node.id]))
        for citer in self.load(citers):
            if citer.id != node.id:
                edges += [edge for edge in self.written_in(citer) if edge.to == node.id]
        return [edge for edge in edges if not edge.is_deleted]

    def live(self, edges: Collection[Edge]) -> list[Edge]:
        """The edges that are not deleted and have no deleted end, each one once."""
        targets = self.load({edge.to for edge in edges})
        live_targets = {node.id for node in targets if not node.is_deleted}
        by_uuid = {}
        for edge in edges:
            if edge.is_deleted or edge.holder.is_deleted:
                continue
            if edge.to in live_targets or not edge.leads_to_a_node:
                by_uuid[self.uuid(edge)] = edge
        return list(by_uuid.values())

    def every_edge(self) -> list[Edge]:
        self._nodes |= {node.id: node for node in self.snapshot.files(None)}
        return [edge for node in self._nodes.values() if node for edge in self.written_in(node)]

    def is_in_namespace(self, edge: Edge) -> bool:
        return namespace_of(edge.holder) == self.namespace

    def remarks_on(self, target: str) -> list[Edge]:
        """The edges from notes to the edge or event of this UUID."""
        holders = self.snapshot.nodes(Filter(field=OWN_KEY))
        edges = (edge for node in holders for edge in self.written_in(node))
        return [edge for edge in edges if edge.to == target and not edge.is_deleted]

    def uuid(self, edge: Edge) -> str:
        relation = self.config.words.relations.get(edge.rel)
        return link_uuid(edge.raw, uuid_of(edge.holder), self._target_uuid(edge), relation)

    def shape(self, record: Node | Edge) -> Json:
        """A record as khive gives it in JSON."""
        shape = self._edge_shape(record) if isinstance(record, Edge) else self._node_shape(record)
        plain_shape: Json = plain(shape)
        return plain_shape

    def cautions(self, node: Node) -> Json:
        """The keys that a row gains if its node is not to be built on."""
        cautions: Json = {}
        if node.status in self.config.words.fallen:
            cautions["status"] = node.status
        if node.id in in_question(self.snapshot):
            cautions["in_question"] = True
        return cautions

    def _id_of_deleted_entity(self, name: str) -> str | None:
        """Looks for a name that the snapshot does not know, as it knows only live entities."""
        ids = [node.id for node in self.entities_named(name)]
        if len(ids) > 1:
            raise Ambiguous(name, ids)
        return next(iter(ids), None)

    def _find_edge(self, name: str, deleted: bool) -> Edge | None:
        prefix = as_prefix(name)
        if not prefix:
            return None
        edges = [edge for edge in self.every_edge() if self.uuid(edge).startswith(prefix)]
        if not deleted:
            edges = self.live(edges)
        found = {self.uuid(edge): edge for edge in edges}
        if len(found) > 1:
            raise Ambiguous(name, list(found))
        return next(iter(found.values()), None)

    def _target_uuid(self, edge: Edge) -> str:
        found = self.load([edge.to])
        return uuid_of(found[0]) if found else edge.to

    def _node_shape(self, node: Node) -> Json:
        name, text = NameAndText.of(node)
        shape: Json = {
            "id": uuid_of(node),
            "node": node.id,
            "namespace": namespace_of(node),
            "kind": self.kind(node),
            "name": name,
            "tags": node.tags,
        }
        if self.substrate(node) == NOTE:
            shape |= _note_keys(node, text)
        else:
            shape |= _entity_keys(node, text)
        if absorbed := merged_into(node):
            shape["merged"] = absorbed
        return shape | _times(node.fields, lookup(node.fields, DELETED))

    def _edge_shape(self, edge: Edge) -> Json:
        source, target = self.ordered_ends(
            edge.rel, [uuid_of(edge.holder), self._target_uuid(edge)]
        )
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


def _note_keys(node: Node, text: str) -> Json:
    properties: Json = dict(node.mapping("properties"))
    if node.tags:
        properties["tags"] = node.tags
    return {
        "status": "deleted" if node.is_deleted else "active",
        "content": text,
        **{key: node.fields.get(key) for key in ("salience", "decay_factor", "expires_at")},
        "properties": properties or None,
    }


def _entity_keys(node: Node, text: str) -> Json:
    status = {"status": node.status} if node.status else {}
    return {
        **status,
        "entity_type": node.fields.get("entity_type"),
        "description": text or None,
        "properties": node.mapping("properties") or None,
        "merged_into": None,
        "merge_event_id": None,
        "content_ref": None,
    }


def _times(fields: dict[str, Value], deleted: Value) -> Json:
    created, updated = (_time(fields.get(key)) for key in ("created", "updated"))
    latest = max(filter(None, [created, updated]), default=None)
    return {"created_at": created, "updated_at": latest, "deleted_at": _time(deleted)}


def _time(value: Any) -> str | None:
    try:
        return timestamp(instant(value).astimezone(UTC)) if value else None
    except InvalidInput:
        return None
