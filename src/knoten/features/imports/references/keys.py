"""The keys by which notes cite sources, as in `[@key]` and `\\cite{key}`."""

from __future__ import annotations

from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import comma_list

CITEKEYS = "citekeys"
"""The frontmatter key under which a source lists its citation keys."""


def sources_by_key(snapshot: Snapshot) -> dict[str, str]:
    """The id of the source that each citation key names. A key that several have names none."""
    return {key: ids[0] for key, ids in key_holders(snapshot).items() if len(ids) == 1}


def key_holders(snapshot: Snapshot) -> dict[str, list[str]]:
    """The ids of the nodes that list each citation key."""
    holders: dict[str, list[str]] = {}
    for node in snapshot.nodes(Filter(field=CITEKEYS)):
        for key in dict.fromkeys(comma_list(node.fields[CITEKEYS])):
            holders.setdefault(key, []).append(node.id)
    return holders
