"""Whether a node that has another id now really carries on the record of an earlier one.

Any node can list any id among its aliases, so an alias alone proves no rename.
"""

from __future__ import annotations

from collections.abc import Iterable

from knoten.analysis.versions import Versions
from knoten.model.amendments import amendments
from knoten.model.identity import merged_into
from knoten.model.node import OWN_KEY, Node
from knoten.model.vocabulary import Vocabulary
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, is_missing, leaves, lookup, same

_ORIGINS = (("uuid",), ("repro", "row"))


def is_on_record(node: Node, words: Vocabulary) -> bool:
    """Whether a node has a verdict or results. A post-mortem is a verdict, even once reopened."""
    settled = node.status in (*words.tried, words.status.superseded)
    return settled or not is_missing(node.results) or bool(node.says(words.heading.death))


def lost_post_mortem(old: Node, new: Node, words: Vocabulary) -> bool:
    """Whether `new` says neither why it died nor, anywhere, what `old` said of that."""
    post_mortem = old.says(words.heading.death)
    return bool(
        post_mortem and not new.says(words.heading.death) and not holds_text(new, post_mortem)
    )


def holds_text(node: Node, line: str) -> bool:
    """Whether a node has these words in its body, or in an earlier text that knoten keeps in it."""
    kept = (as_text(leaf) for _, leaf in leaves(node.mapping(OWN_KEY)))
    return line in one_line(" ".join([node.body, *kept]))


def share_an_origin(fields: dict[str, Value], other_fields: dict[str, Value]) -> bool:
    """Whether two nodes were imported from one bundle, or from one row of a log."""
    origins = ((lookup(fields, path), lookup(other_fields, path)) for path in _ORIGINS)
    return any(origin and origin == other for origin, other in origins)


def with_verified_renames(
    pairs: Iterable[Versions], words: Vocabulary, *, plans_too: bool = False
) -> list[Versions]:
    """The same nodes, where one that is on record is paired only with a node that continues it.

    `plans_too` asks the same for all other nodes, which may have had a verdict earlier.
    """
    pairs = list(pairs)
    stayed = {old.id: old for old, new in pairs if old and new and old.id == new.id}
    added_by_title = {new.title: new for old, new in pairs if new and not old}

    def true_heir(old: Node, new: Node) -> Node | None:
        if new.id == old.id:
            other = added_by_title.get(old.title)
            return other if other and _made_way(old, new, other) else new
        needs_proof = plans_too or is_on_record(old, words)
        if needs_proof and not _continues(old, new, stayed.get(new.id), words):
            return None
        return new

    checked = [Versions(old, true_heir(old, new) if new else None) for old, new in pairs if old]
    continued = {new.id for _, new in checked if new}
    others = {new.id: new for _, new in pairs if new and new.id not in continued}
    return [*checked, *(Versions(None, new) for new in others.values())]


def _made_way(old: Node, namesake: Node, other: Node) -> bool:
    """Whether `old` became `other`, and left its id to a different node."""
    is_copy = other.body.strip() == old.body.strip() and same(other.results, old.results)
    return is_copy and (old.id in other.other_names or namesake.title != old.title)


def _continues(old: Node, new: Node, survivor: Node | None, words: Vocabulary) -> bool:
    """Whether `new`, under another id, carries on the record of `old`.

    `survivor` is the earlier version of `new`, if that was there beside `old`.
    """
    post_mortem = old.says(words.heading.death)
    has_title = bool(old.title) and old.title in _titles(new)
    if _was_absorbed(old, new):
        return not post_mortem or has_title or holds_text(new, post_mortem)
    has_prose = _holds_prose(old, new) and not (survivor and _holds_prose(old, survivor))
    has_verdict = holds_text(new, post_mortem) if post_mortem else new.status == old.status
    hides_death = has_died(old, words) and not has_verdict
    if survivor:
        return (has_title or has_prose) and not hides_death
    if has_title or (has_prose and not hides_death) or old.body.strip() == new.body.strip():
        return True
    return _shares_details(old, new) and not has_died(old, words)


def _shares_details(old: Node, new: Node) -> bool:
    """Whether two nodes have one type and status, and the same results or date of creation."""
    same_results = not is_missing(old.results) and same(old.results, new.results)
    same_birth = bool(old.head.created) and old.head.created == new.head.created
    same_kind = (old.type, old.status) == (new.type, new.status)
    return same_kind and (same_results or same_birth)


def has_died(node: Node, words: Vocabulary) -> bool:
    """Whether a node has fallen, or says that it once did."""
    return node.status in words.fallen or bool(node.says(words.heading.death))


def _was_absorbed(old: Node, new: Node) -> bool:
    """Whether `new` keeps a copy of `old`, as a merge of entities leaves one."""
    return any(
        as_text(entry.get("id")) == old.id
        and as_text(lookup(entry, ("fields", "status"))) == old.status
        for entry in merged_into(new)
    )


def _titles(node: Node) -> set[str]:
    """A node's title, those that it had before an amendment, and those of what it absorbed."""
    amended = (as_text(entry.get("was")) for entry in amendments(node) if entry.get("title"))
    return {node.title, *amended, *(as_text(entry.get("name")) for entry in merged_into(node))}


def _holds_prose(old: Node, new: Node) -> bool:
    prose = _prose(old)
    return bool(prose) and prose <= _prose(new)


def _prose(node: Node) -> set[str]:
    lines = (line for line in node.body.split("\n") if not line.startswith("#"))
    return {one_line(line) for line in lines if not is_missing(line)}
