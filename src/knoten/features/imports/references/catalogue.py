"""The works that a graph has, indexed so that none is filed twice."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from knoten.features.imports.references.identifiers import arxiv_ids, dois
from knoten.features.imports.references.keys import CITEKEYS
from knoten.features.imports.references.work import PLACE, Work, folded
from knoten.model.node import OWN_KEY, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import as_text, comma_list, is_missing

FINGERPRINTS = "entries"
"""The key under `knoten:` that lists the fingerprints of the entries that a source came from."""

_ANY_AUTHOR = "*"

_Mark = tuple[str, ...]


class Catalogue:
    """The graph's sources and those of the import under way, by what identifies a work."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.works: dict[str, Work] = {}
        self.by_fingerprint: dict[str, str] = {}
        self._by_mark: defaultdict[_Mark, dict[str, None]] = defaultdict(dict)
        sources = snapshot.ids(Filter(types=[snapshot.config.words.type.source]))
        for node in snapshot.nodes(Filter(ids={*sources, *snapshot.ids(Filter(field=CITEKEYS))})):
            if node.path:
                self.add(node.id, _node_work(node))
                self.by_fingerprint |= dict.fromkeys(fingerprints(node), node.id)

    def add(self, node_id: str, work: Work) -> None:
        """Records that a node stands for a work. What was known of it before is kept."""
        known = self.works.setdefault(node_id, work)
        known.facts = facts_for(known, work) | known.facts
        for mark in *_identifiers(work), *_titles(work, (work.surname, _ANY_AUTHOR)):
            self._by_mark[mark][node_id] = None

    def find(self, work: Work) -> str | None:
        """The id of the node that stands for this work, if one does."""
        for node_id in self._marked(_identifiers(work)):
            if not work.is_unlike(self.works[node_id]):
                return node_id
        surnames = [work.surname] if work.surname else []
        if work.has_telling_title:
            surnames.append("" if work.surname else _ANY_AUTHOR)
        for node_id in self._marked(_titles(work, tuple(surnames))):
            if not work.is_namesake_of(self.works[node_id]):
                return node_id
        return None

    def _marked(self, marks: list[_Mark]) -> Iterator[str]:
        return (node_id for mark in marks for node_id in self._by_mark.get(mark, ()))


def facts_for(known: Work, other: Work) -> dict[str, str]:
    """The facts of another record that fit a known work: not the pages of some other venue."""
    if "venue" not in known.facts or known.shares_venue(other):
        return other.facts
    return {name: fact for name, fact in other.facts.items() if name not in PLACE}


def fingerprints(node: Node) -> list[str]:
    return comma_list(node.mapping(OWN_KEY).get(FINGERPRINTS))


def _identifiers(work: Work) -> list[_Mark]:
    return [(name, work.facts[name]) for name in ("doi", "arxiv") if name in work.facts]


def _titles(work: Work, surnames: tuple[str, ...]) -> list[_Mark]:
    """A work's title with each of its keys, and with each of these surnames."""
    title = folded(work.title)
    with_keys: list[_Mark] = [("key", title, key) for key in work.keys]
    return with_keys + [("by", title, name) for name in surnames]


def _node_work(node: Node) -> Work:
    """The work that a source stands for, whether it was imported or filed by hand."""
    fields = {name: value for name, value in node.fields.items() if not is_missing(value)}
    facts = {name: as_text(fields[name]) for name in ("year", *PLACE) if name in fields}
    names = fields.get("authors") or fields.get("author") or fields.get("editors")
    keys = comma_list(fields.get(CITEKEYS))
    return Work(node.title, keys, {"authors": comma_list(names)}, facts | _node_identifiers(node))


def _node_identifiers(node: Node) -> dict[str, str]:
    """A source's DOI and arXiv id. Its text counts if no field says where the source is."""
    named = [
        name for name in ("doi", "arxiv", "origin", "url") if not is_missing(node.fields.get(name))
    ]
    text = " ".join(f"{name}: {as_text(node.fields[name])}" for name in named)
    text = re.sub(r"^origin: (?=\d{4}\.\d)", "arxiv:", text) or node.body
    found = {"doi": dois(text), "arxiv": arxiv_ids(text)}
    return {name: ids[0] for name, ids in found.items() if len(ids) == 1 or (ids and named)}
