"""The UUIDs of nodes and links. One that is not written down follows from what is."""

import itertools
import re
import unicodedata
import uuid

from knoten.model.node import OWN_KEY, Node
from knoten.model.things import Wording
from knoten.model.vocabulary import Relation
from knoten.text.values import Value, as_text

UUID_KEY = "uuid"
MERGED = (OWN_KEY, "merged")

_NAMESPACE = uuid.UUID("5d0c2f1e-6b7a-4c58-9a53-0e6b1c7f42d9")


def derived(*parts: str) -> str:
    return str(uuid.uuid5(_NAMESPACE, "\n".join(parts)))


def uuid_of(node: Node) -> str:
    """From its first id, so that a rename keeps it."""
    written = as_text(node.fields.get(UUID_KEY)).lower()
    return written or derived(next(iter(node.other_names), node.id))


def link_uuid(link: dict[str, Value], source: str, target: str, relation: Relation | None) -> str:
    """From the UUIDs of its ends. It is written down only once those, or its relation, change."""
    ends = sorted([source, target]) if relation and relation.symmetric else [source, target]
    return as_text(link.get(UUID_KEY)) or derived(as_text(link.get("rel")), *ends)


def merged_into(node: Node) -> list[dict[str, Value]]:
    """The records that this one has absorbed, each as it was."""
    entries = node.mapping(OWN_KEY).get(MERGED[1])
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []


def folded(text: str) -> str:
    """Text as names are compared: without regard to case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def identities(node: Node) -> list[tuple[str, str]]:
    """The UUID and folded name of a node, and then of each record that it has absorbed."""
    absorbed = [(as_text(e.get(UUID_KEY)), as_text(e.get("name"))) for e in merged_into(node)]
    own = uuid_of(node), Wording.of(node).name or ""
    return [(key, folded(name)) for key, name in (own, *absorbed)]


def as_prefix(text: str) -> str | None:
    """Eight or more hex digits, with a UUID's dashes in their places."""
    if not re.fullmatch("[0-9a-f]{8,32}", digits := text.lower().replace("-", "")):
        return None
    cuts = (0, 8, 12, 16, 20, 32)
    return "-".join(filter(None, (digits[a:b] for a, b in itertools.pairwise(cuts))))
