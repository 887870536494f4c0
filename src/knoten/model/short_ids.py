"""Generated ids, which a user may type without their final hash.

Ids that people choose only seem to end in one, as `hyp-dead` and `exp-2024` do.
"""

import re
from collections.abc import Collection

from knoten.errors import Ambiguous
from knoten.model.node import Node
from knoten.text.values import as_text

_ID_OF_A_RUN = r"(run-(?:.+-)?\d{4,}|rerun-.+)-[0-9a-f]{4}"
_ID_OF_AN_ENTITY = r"(.+)-([0-9a-f]{4}|[0-9a-f]{8})"


def short_id(node: Node) -> str | None:
    """A node's id without its hash, if it has one. That of an entity is the start of its UUID."""
    found = re.fullmatch(_ID_OF_AN_ENTITY, node.id)
    if found and as_text(node.fields.get("uuid")).startswith(found[2]):
        return found[1]
    return _short_run_id(node.id)


def _short_run_id(node_id: str) -> str | None:
    found = re.fullmatch(_ID_OF_A_RUN, node_id)
    return found[1] if found else None


def id_among(name: str, ids: Collection[str]) -> str | None:
    """The one of these ids that a name stands for: in full, or a run's without its hash."""
    if name in ids:
        return name
    found = sorted(node_id for node_id in ids if _short_run_id(node_id) == name)
    if len(found) > 1:
        raise Ambiguous(name, found)
    return next(iter(found), None)
