"""Filing works as source nodes, and completing the sources that are there."""

from __future__ import annotations

import re
from urllib.parse import quote

from knoten.engine.draft import Draft
from knoten.features.imports.references.catalogue import (
    FINGERPRINTS,
    Catalogue,
    facts_for,
    fingerprints,
)
from knoten.features.imports.references.keys import CITEKEYS, key_holders
from knoten.features.imports.references.work import Work
from knoten.features.runs.declare import declare
from knoten.model.names import slug
from knoten.model.node import OWN_KEY
from knoten.text.markdown import heading_line
from knoten.text.values import Value, comma_list
from knoten.text.yaml_write import node_file

_STATUS = "active"
"""Neither open work nor a verdict, so `frontier` lists none of them."""
_SLUG_LENGTH = 60


class SourceFiler:
    """Gives each work one source node, and keeps track of what it wrote."""

    def __init__(self, draft: Draft, file_name: str) -> None:
        self._draft = draft
        self._file_name = file_name
        self._catalogue = Catalogue(draft.before)
        self.holders = key_holders(draft.before)
        """The ids of the sources that have each key."""
        self.added: dict[str, None] = {}
        self.completed: dict[str, None] = {}
        """The sources from before that gained a key or a field."""

    def file(self, work: Work) -> str:
        """Files a work unless it is there, and gives the id of its source."""
        catalogue, fingerprint = self._catalogue, work.fingerprint
        if node_id := catalogue.by_fingerprint.get(fingerprint):
            return node_id
        if node_id := catalogue.find(work):
            self._complete(node_id, work)
        else:
            node_id = self._create(work)
        catalogue.add(node_id, work)
        catalogue.by_fingerprint[fingerprint] = node_id
        return node_id

    def _create(self, work: Work) -> str:
        draft, node_id = self._draft, self._free_id(work)
        if not self.added:
            declare(draft, draft.words.type.source, [_STATUS])
        fields: dict[str, Value] = {
            "type": draft.words.type.source,
            "status": _STATUS,
            "created": draft.today,
            CITEKEYS: [*self._claim_keys(node_id, work)],
            **_described(work.people, work.facts),
            "origin": _address(work) or self._file_name,
            OWN_KEY: {FINGERPRINTS: [work.fingerprint]},
        }
        filled = {name: value for name, value in fields.items() if value}
        draft.create(node_id, node_file(filled, f"\n{heading_line(1, work.title)}\n"))
        self.added[node_id] = None
        return node_id

    def _complete(self, node_id: str, work: Work) -> None:
        """Adds the keys and fields that a source lacks, and changes none that it has."""
        node = self._draft.require(node_id)
        has_people = not node.fields.keys().isdisjoint(("authors", "author", "editors"))
        facts = facts_for(self._catalogue.works[node_id], work)
        described = _described({} if has_people else work.people, facts)
        lacking = {name: value for name, value in described.items() if name not in node.fields}
        if new_keys := self._claim_keys(node_id, work):
            lacking[CITEKEYS] = [*comma_list(node.fields.get(CITEKEYS)), *new_keys]
        if not lacking:
            return
        frontmatter = self._draft.edit(node).frontmatter
        for name, value in lacking.items():
            frontmatter.set((name,), value)
        frontmatter.set((OWN_KEY, FINGERPRINTS), [*fingerprints(node), work.fingerprint])
        if node_id not in self.added:
            self._draft.stamp(node_id)
            self.completed[node_id] = None

    def _claim_keys(self, node_id: str, work: Work) -> list[str]:
        """Notes that a source has a work's keys, and gives those that are new to it."""
        new_keys = [key for key in work.keys if node_id not in self.holders.get(key, ())]
        for key in new_keys:
            self.holders.setdefault(key, []).append(node_id)
        return new_keys

    def _free_id(self, work: Work) -> str:
        """An id made of the work's key, with a hash if the key does not tell it from others."""
        before = self._draft.before
        stem = slug(work.keys[0] if work.keys else work.title, _SLUG_LENGTH)
        node_id = f"source-{stem or work.fingerprint[:6]}"
        while node_id in self.added or before.resolve(node_id) or before.namesakes(node_id):
            node_id += f"-{work.fingerprint[:4]}"
        return node_id


def _described(people: dict[str, list[str]], facts: dict[str, str]) -> dict[str, Value]:
    """The fields that describe a work. Its URL is only ever its `origin`."""
    fields: dict[str, Value] = {role: [*names] for role, names in people.items()}
    for name, fact in facts.items():
        if name != "url":
            fields[name] = int(fact) if re.fullmatch(r"[1-9][0-9]{0,8}", fact) else fact
    return fields


def _address(work: Work) -> str | None:
    if doi := work.facts.get("doi"):
        return f"https://doi.org/{quote(doi, safe='/():;')}"
    if arxiv_id := work.facts.get("arxiv"):
        return f"https://arxiv.org/abs/{arxiv_id}"
    return work.facts.get("url")
