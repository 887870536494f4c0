"""Making one record of two. The survivor keeps the other whole, and answers to its ids."""

from __future__ import annotations

from typing import Any, Literal, Unpack

from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.engine.operation import operation
from knoten.errors import InvalidInput, KnotenError
from knoten.features.entities.change import check_kind, remove_edges, write_over
from knoten.features.entities.events import ExtraHappenings, Happening
from knoten.features.entities.link import add_edge, without_nulls
from knoten.features.entities.records import Edge, Records
from knoten.features.entities.rows import Json, Space
from knoten.model.identity import MERGED, UUID_KEY, folded, merged_into, uuid_of
from knoten.model.node import OWN_KEY, Node
from knoten.model.records import ALIASES
from knoten.model.things import UNTITLED, Wording
from knoten.model.times import timestamp
from knoten.model.vocabulary import ENTITY
from knoten.rules.pairs import pair_fault
from knoten.text.values import Value, comma_list, is_number, same

_OF_ITS_OWN = {
    "id",
    "type",
    UUID_KEY,
    "created",
    "updated",
    "links",
    "namespace",
    UNTITLED,
    OWN_KEY,
}
_SHORTEST_PREFIX, _LEAST_LIKENESS = 3, 0.5


class MergeConflict(KnotenError):
    """The two may well be different things."""

    def __init__(self, guard: str, message: str) -> None:
        super().__init__(message, hint="If they are one thing, give force=true.")
        self.guard = guard

    def to_json(self) -> dict[str, object]:
        return {**super().to_json(), "details": {"guard": self.guard, "override": "force=true"}}


@operation("merge", writes=True)
def merge(
    call: Call,
    into_id: str,
    from_id: str,
    *,
    kind: str | None = None,
    strategy: Literal["prefer_into", "prefer_from", "union"] = "prefer_into",
    content_strategy: Literal["append", "prefer_into", "prefer_from"] = "append",
    dry_run: bool = False,
    force: bool = False,
    reason: str | None = None,
    **space: Unpack[Space],
) -> Json:
    """Merge one entity or note into another. Its id then leads to the survivor."""
    records, draft = Records(call, **space), Draft(call, dry_run)
    kept, other = records.require(into_id), records.require(from_id)
    _check(records, kept, other, kind, force)
    now, edges = timestamp(call.workspace.tick()), _Rewiring(records, kept, other)
    edges.apply(draft)
    wording = _joined_wording(kept, other, strategy, content_strategy)
    fields = _joined_fields(records, kept, other, strategy)
    preimage = {
        UUID_KEY: uuid_of(other),
        "id": other.id,
        **_content(other),
        "merged": now,
        "reason": reason,
    }
    # Only under these can a value of the survivor's own give way.
    replaced = "prefer_from" in (strategy, content_strategy) or fields.get(
        "salience"
    ) != kept.fields.get("salience")
    preimage |= {
        "dropped_links": edges.dropped or None,
        "replaced": _content(kept) if replaced else None,
    }
    frontmatter = draft.edit(kept).frontmatter
    frontmatter.set((UUID_KEY,), uuid_of(kept))
    frontmatter.extend(ALIASES, [other.id, *other.other_names])
    frontmatter.extend(MERGED, [*merged_into(other), without_nulls(preimage)])
    write_over(draft, kept, wording, fields, now)
    draft.remove(other)
    old, new = kept.mapping("properties"), fields.get("properties") or {}
    outcome = {
        "kept_id": uuid_of(kept),
        "removed_id": uuid_of(other),
        "edges_rewired": len(edges.moved),
        "edges_contract_skipped": edges.illegal,
        "self_loops_dropped": edges.loops,
        "edge_conflict_preimages": edges.conflicts,
        "properties_merged": sum(key not in old or not same(old[key], new[key]) for key in new),
        "tags_unioned": len(set(other.tags).difference(kept.tags)),
        "content_appended": content_strategy == "append" and wording.text != Wording.of(kept).text,
        "dry_run": dry_run,
    }
    how = {
        "policy": strategy,
        "content_strategy": content_strategy,
        "force": force,
        "reason": reason,
    }
    told = {"into_id": uuid_of(kept), "from_id": uuid_of(other), **how, **outcome}
    substrate = records.substrate(kept)
    draft.kept(ExtraHappenings).append(
        Happening(f"{substrate}_merged", substrate, uuid_of(kept), told)
    )
    draft.land([kept.id])
    return outcome


def _check(records: Records, kept: Node, other: Node, kind: str | None, force: bool) -> None:
    check_kind(records, kept, kind)
    check_kind(records, other, None)
    if kept.id == other.id:
        raise InvalidInput(f"both are '{kept.id}', which cannot be merged with itself")
    entities = records.substrate(kept) == records.substrate(other) == ENTITY
    differing = f"one is of kind {records.kind(kept)} and the other {records.kind(other)}"
    if not entities and kept.type != other.type:
        raise InvalidInput(differing)
    if other.status not in ("", kept.status):
        hint = "A merge passes on no verdict. Give them one status first."
        raise InvalidInput(f"'{other.id}' is {other.status}, and '{kept.id}' is not", hint=hint)
    if force or not entities:
        return
    if kept.type != other.type:
        raise MergeConflict("entity_kind", differing)
    if not _are_alike(folded(kept.title), folded(other.title)):
        raise MergeConflict(
            "name_similarity", f"the names '{kept.title}' and '{other.title}' are unalike"
        )
    ours, theirs = (
        set(comma_list(node.mapping("properties").get("projects"))) for node in (kept, other)
    )
    if ours and theirs and ours.isdisjoint(theirs):
        raise MergeConflict("project_compatibility", "they have no project in common")


def _are_alike(one: str, other: str) -> bool:
    """One opens the other, or they share half of their trigrams."""
    short, long = sorted((one, other), key=len)
    if short == long or (len(short) >= _SHORTEST_PREFIX and long.startswith(short)):
        return True
    ours, theirs = ({name[at : at + 3] for at in range(len(name) - 2)} for name in (one, other))
    return (
        bool(ours & theirs)
        and 2 * len(ours & theirs) / (len(ours) + len(theirs)) >= _LEAST_LIKENESS
    )


def _content(node: Node) -> Json:
    name, text = Wording.of(node)
    fields = {
        key: value
        for key, value in node.fields.items()
        if key not in ("id", UUID_KEY, "links", OWN_KEY)
    }
    records = {
        key: value
        for key, value in node.mapping(OWN_KEY).items()
        if key not in (ALIASES[1], MERGED[1])
    }
    return without_nulls(
        {"name": name, "text": text or None, "fields": fields, "records": records or None}
    )


def _joined_wording(kept: Node, other: Node, strategy: str, content_strategy: str) -> Wording:
    ours, theirs = Wording.of(kept), Wording.of(other)
    names = (theirs.name, ours.name) if strategy == "prefer_from" else (ours.name, theirs.name)
    texts = list(dict.fromkeys(filter(None, [ours.text, theirs.text])))
    chosen = {"append": texts, "prefer_into": texts[:1], "prefer_from": texts[-1:]}[
        content_strategy
    ]
    return Wording(names[0] or names[1], "\n\n---\n\n".join(chosen))


def _joined_fields(records: Records, kept: Node, other: Node, strategy: str) -> Json:
    ours, theirs = (
        {k: v for k, v in n.fields.items() if k not in _OF_ITS_OWN} for n in (kept, other)
    )
    if theirs.get("entity_type") not in records.config.kinds[kept.type].entity_types:
        theirs.pop("entity_type", None)
    fields: Json = _joined(ours, theirs, strategy, depth=2)
    fields["tags"] = list(dict.fromkeys([*kept.tags, *other.tags]))
    fields["attachments"] = list(dict.fromkeys([*kept.attachments, *other.attachments]))
    fields["salience"] = max(
        filter(is_number, (ours.get("salience"), theirs.get("salience"))), default=None
    )
    return fields


def _joined(ours: Any, theirs: Any, strategy: str, depth: int) -> Any:
    if not (
        isinstance(ours, dict) and isinstance(theirs, dict) and (depth > 0 or strategy == "union")
    ):
        return theirs if strategy == "prefer_from" else ours
    shared = {
        key: _joined(ours[key], theirs[key], strategy, depth - 1) for key in ours if key in theirs
    }
    return ours | theirs | shared


class _Rewiring:
    """Which edges of the other record can move to the one that is kept."""

    def __init__(self, records: Records, kept: Node, other: Node) -> None:
        self._records = records
        self._kept = kept
        self._other = other
        self._edges = records.touching(other)
        self._heirs: dict[str, str] = {}
        self.moved: list[Edge] = []
        self.dropped: list[Value] = []
        self.conflicts: list[Json] = []
        self.illegal = self.loops = 0
        present = {
            self._key(edge): edge for edge in records.touching(kept) if not self._is_loop(edge)
        }
        for edge in self._edges:
            self._sort(edge, present)

    def apply(self, draft: Draft) -> None:
        records, kept = self._records, self._kept
        for dropped, heir in self._heirs.items():
            for remark in (each for each in records.remarks_on(dropped) if each not in self._edges):
                draft.edit(remark.holder).frontmatter.set((*remark.place, "to"), heir)
        inward = [edge for edge in self._edges if edge.holder.id != self._other.id]
        for edge in (edge for edge in inward if edge in self.moved):
            for key, value in (("to", kept.id), (UUID_KEY, records.uuid(edge))):
                draft.edit(edge.holder).frontmatter.set((*edge.place, key), value)
        remove_edges(
            records, draft, (edge for edge in inward if edge not in self.moved), cascade=False
        )
        for edge in (edge for edge in self.moved if edge.holder.id == self._other.id):
            add_edge(draft, kept, edge.raw | {UUID_KEY: records.uuid(edge)})

    def _sort(self, edge: Edge, present: dict[tuple[str, ...], Edge]) -> None:
        if self._is_loop(edge):
            self.loops += 1
        elif not self._is_legal(edge):
            self.illegal += 1
        elif (twin := present.setdefault(self._key(edge), edge)) is not edge:
            heir = self._heirs[self._records.uuid(edge)] = self._records.uuid(twin)
            self.conflicts.append(
                {"dropped_edge": self._records.shape(edge), "surviving_edge_id": heir}
            )
        else:
            self.moved.append(edge)
            return
        self.dropped.append({"from": edge.holder.id, **edge.raw})

    def _ends(self, edge: Edge) -> list[str]:
        return [
            self._kept.id if end == self._other.id else end for end in (edge.holder.id, edge.to)
        ]

    def _is_loop(self, edge: Edge) -> bool:
        return len(set(self._ends(edge))) == 1

    def _is_legal(self, edge: Edge) -> bool:
        ends, config = self._records.load(self._ends(edge)), self._records.config
        if len(ends) < 2 or edge.rel not in config.words.relations:
            return True
        return not pair_fault(config, edge.rel, ends[0].head, ends[1].head)

    def _key(self, edge: Edge) -> tuple[str, ...]:
        ends = self._ends(edge)
        return edge.rel, *(sorted(ends) if self._records.is_symmetric(edge.rel) else ends)
