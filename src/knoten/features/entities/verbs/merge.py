"""The verb `merge`: one record of two. The survivor keeps the other whole, and its ids."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, Literal, Unpack

from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.engine.operation import operation
from knoten.errors import InvalidInput, KnotenError
from knoten.features.entities.editing import (
    check_kind,
    new_or_changed_keys,
    without_nulls,
    write_over,
)
from knoten.features.entities.events import ExtraEvents, NewEvent
from knoten.features.entities.records import Records
from knoten.features.entities.rewiring import Rewiring
from knoten.features.entities.rows import Json, Space
from knoten.model.entity_text import UNTITLED, NameAndText
from knoten.model.identity import MERGED, UUID_KEY, folded, merged_into, uuid_of
from knoten.model.node import ALIASES, OWN_KEY, Node
from knoten.model.times import timestamp
from knoten.model.vocabulary import ENTITY
from knoten.text.values import Value, comma_list, is_number

_UNMERGED_FIELDS = {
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
    _check_mergeable(records, kept, other, kind, force)
    now = timestamp(call.workspace.tick())
    rewiring = Rewiring(records, kept, other)
    rewiring.apply(draft)

    wording = _joined_wording(kept, other, strategy, content_strategy)
    fields = _joined_fields(records, kept, other, strategy)
    # Only in these two cases can a value of the survivor's own give way.
    prefers_other = "prefer_from" in (strategy, content_strategy)
    changes_salience = fields.get("salience") != kept.fields.get("salience")
    preimage = {
        UUID_KEY: uuid_of(other),
        "id": other.id,
        **_content(other),
        "merged": now,
        "reason": reason,
        "dropped_links": rewiring.dropped or None,
        "replaced": _content(kept) if prefers_other or changes_salience else None,
    }
    _record_merge(draft, kept, other, preimage)
    write_over(draft, kept, wording, fields, now)
    draft.remove(other)

    properties = new_or_changed_keys(kept.mapping("properties"), fields.get("properties") or {})
    outcome = {
        "kept_id": uuid_of(kept),
        "removed_id": uuid_of(other),
        "edges_rewired": len(rewiring.moved),
        "edges_contract_skipped": rewiring.illegal,
        "self_loops_dropped": rewiring.loops,
        "edge_conflict_preimages": rewiring.conflicts,
        "properties_merged": len(properties),
        "tags_unioned": len(set(other.tags).difference(kept.tags)),
        "content_appended": content_strategy == "append"
        and wording.text != NameAndText.of(kept).text,
        "dry_run": dry_run,
    }
    payload = {
        "into_id": uuid_of(kept),
        "from_id": uuid_of(other),
        "policy": strategy,
        "content_strategy": content_strategy,
        "force": force,
        "reason": reason,
        **outcome,
    }
    substrate = records.substrate(kept)
    event = NewEvent(f"{substrate}_merged", substrate, uuid_of(kept), payload)
    draft.kept(ExtraEvents).append(event)
    draft.land([kept.id])
    return outcome


def _check_mergeable(
    records: Records, kept: Node, other: Node, kind: str | None, force: bool
) -> None:
    check_kind(records, kept, kind)
    check_kind(records, other, None)
    if kept.id == other.id:
        raise InvalidInput(f"both are '{kept.id}', which cannot be merged with itself")
    are_entities = records.substrate(kept) == records.substrate(other) == ENTITY
    if not are_entities and kept.type != other.type:
        raise InvalidInput(_different_kinds(records, kept, other))
    if other.status not in ("", kept.status):
        hint = "A merge passes on no verdict. Give them one status first."
        raise InvalidInput(f"'{other.id}' is {other.status}, and '{kept.id}' is not", hint=hint)
    if are_entities and not force:
        _check_same_thing(records, kept, other)


def _check_same_thing(records: Records, kept: Node, other: Node) -> None:
    """Refuses two entities whose kinds, names or projects suggest that they are different."""
    if kept.type != other.type:
        raise MergeConflict("entity_kind", _different_kinds(records, kept, other))
    if not _are_alike(folded(kept.title), folded(other.title)):
        raise MergeConflict(
            "name_similarity", f"the names '{kept.title}' and '{other.title}' are unalike"
        )
    ours, theirs = (
        set(comma_list(node.mapping("properties").get("projects"))) for node in (kept, other)
    )
    if ours and theirs and ours.isdisjoint(theirs):
        raise MergeConflict("project_compatibility", "they have no project in common")


def _different_kinds(records: Records, kept: Node, other: Node) -> str:
    return f"one is of kind {records.kind(kept)} and the other {records.kind(other)}"


def _are_alike(one: str, other: str) -> bool:
    """Whether one name starts with the other, or they share half of their trigrams."""
    short, long = sorted((one, other), key=len)
    if short == long or (len(short) >= _SHORTEST_PREFIX and long.startswith(short)):
        return True
    ours, theirs = _trigrams(one), _trigrams(other)
    shared = len(ours & theirs)
    return shared > 0 and 2 * shared / (len(ours) + len(theirs)) >= _LEAST_LIKENESS


def _trigrams(name: str) -> set[str]:
    return {name[start : start + 3] for start in range(len(name) - 2)}


def _record_merge(draft: Draft, kept: Node, other: Node, preimage: Json) -> None:
    """Gives the survivor the other's ids, and `preimage`, the record of what the other was."""
    frontmatter = draft.edit(kept).frontmatter
    frontmatter.set((UUID_KEY,), uuid_of(kept))
    frontmatter.extend(ALIASES, [other.id, *other.other_names])
    frontmatter.extend(MERGED, [*merged_into(other), without_nulls(preimage)])


def _content(node: Node) -> Json:
    """All that a node holds, but for its ids, its links and its earlier merges."""
    name, text = NameAndText.of(node)
    fields = _without(node.fields, ("id", UUID_KEY, "links", OWN_KEY))
    own = _without(node.mapping(OWN_KEY), (ALIASES[1], MERGED[1]))
    return without_nulls(
        {"name": name, "text": text or None, "fields": fields, "records": own or None}
    )


def _without(values: Mapping[str, Value], keys: Collection[object]) -> dict[str, Value]:
    return {key: value for key, value in values.items() if key not in keys}


def _joined_wording(kept: Node, other: Node, strategy: str, content_strategy: str) -> NameAndText:
    ours, theirs = NameAndText.of(kept), NameAndText.of(other)
    preferred, fallback = (theirs, ours) if strategy == "prefer_from" else (ours, theirs)
    texts = list(dict.fromkeys(text for text in (ours.text, theirs.text) if text))
    by_strategy = {"append": texts, "prefer_into": texts[:1], "prefer_from": texts[-1:]}
    text = "\n\n---\n\n".join(by_strategy[content_strategy])
    return NameAndText(preferred.name or fallback.name, text)


def _joined_fields(records: Records, kept: Node, other: Node, strategy: str) -> Json:
    ours = _without(kept.fields, _UNMERGED_FIELDS)
    theirs = _without(other.fields, _UNMERGED_FIELDS)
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
    """Joins two mappings key by key, `depth` levels down or for a union all the way.

    Of any other two values, it takes the one that the strategy prefers.
    """
    are_mappings = isinstance(ours, dict) and isinstance(theirs, dict)
    if not are_mappings or (depth <= 0 and strategy != "union"):
        return theirs if strategy == "prefer_from" else ours
    shared = {
        key: _joined(ours[key], theirs[key], strategy, depth - 1) for key in ours if key in theirs
    }
    return ours | theirs | shared
