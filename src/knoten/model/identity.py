"""The UUIDs of nodes and links. One that is not written down follows from what is."""

import itertools
import re
import unicodedata
import uuid

from knoten.model.entity_text import NameAndText
from knoten.model.node import OWN_KEY, Node
from knoten.model.vocabulary import Relation
from knoten.text.values import Value, as_text

UUID_KEY = "uuid"
MERGED = (OWN_KEY, "merged")

_NAMESPACE = uuid.UUID("5d0c2f1e-6b7a-4c58-9a53-0e6b1c7f42d9")


def _derived_uuid(*parts: str) -> str:
    return str(uuid.uuid5(_NAMESPACE, "\n".join(parts)))


def uuid_of(node: Node) -> str:
    """A node's UUID: as written, or else derived from its first id, so that a rename keeps it."""
    written = as_text(node.fields.get(UUID_KEY)).lower()
    return written or _derived_uuid(next(iter(node.other_names), node.id))


def link_uuid(link: dict[str, Value], source: str, target: str, relation: Relation | None) -> str:
    """A link's UUID: as written, or else derived from its relation and the UUIDs of its ends.

    It is written down only once one of those changes.
    """
    ends = sorted([source, target]) if relation and relation.symmetric else [source, target]
    return as_text(link.get(UUID_KEY)) or _derived_uuid(as_text(link.get("rel")), *ends)


def merged_into(node: Node) -> list[dict[str, Value]]:
    """The entities or notes that were merged into this one, each as it was."""
    return node.own_entries(MERGED[1])


def folded(text: str) -> str:
    """Text as names are compared: without regard to case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def identities(node: Node) -> list[tuple[str, str]]:
    """The UUID and folded name of a node, and then of each that was merged into it."""
    own = uuid_of(node), NameAndText.of(node).name or ""
    absorbed = [
        (as_text(entry.get(UUID_KEY)), as_text(entry.get("name"))) for entry in merged_into(node)
    ]
    return [(key, folded(name)) for key, name in (own, *absorbed)]


def as_prefix(text: str) -> str | None:
    """The start of a UUID, with its dashes in place. None unless `text` has 8 to 32 hex digits."""
    digits = text.lower().replace("-", "")
    if not re.fullmatch("[0-9a-f]{8,32}", digits):
        return None
    groups = [digits[start:end] for start, end in itertools.pairwise((0, 8, 12, 16, 20, 32))]
    return "-".join(group for group in groups if group)
