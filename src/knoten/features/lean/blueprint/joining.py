"""Makes one node of a blueprint's statement and the claims that commits make about it."""

from __future__ import annotations

from collections import defaultdict

from knoten.features.claims.ckc import Dialect
from knoten.features.lean.blueprint.meaning import StatementNames, ruling_claim
from knoten.features.lean.blueprint.model import Blueprint
from knoten.features.lean.blueprint.nodes import as_nodes
from knoten.model.node import ALIASES, OWN_KEY, Node
from knoten.model.vocabulary import Pack
from knoten.store.cache.view import ProvidedDocuments
from knoten.text.document import Document
from knoten.text.markdown import Section
from knoten.text.values import Value, as_text


def with_claims(blueprint: Blueprint, history: ProvidedDocuments, pack: Pack) -> ProvidedDocuments:
    """The nodes of both. A claim that means a statement goes into that statement's node."""
    names = StatementNames(blueprint, Dialect(pack))
    documents: dict[str, Document] = {}
    claims: dict[str, list[Node]] = defaultdict(list)
    owners: dict[str, str] = {}  # a claim about several statements is a name of the first
    for key, document in history[0].items():
        claim = Node(key, None, document)
        for id in names.meant_by(key, claim.other_names):
            claims[id].append(claim)
            owners.setdefault(key, id)
        if key not in owners:
            documents[key] = document
    statements, problems = as_nodes(blueprint)
    for id, document in statements.items():
        documents[id] = document
        if id in claims:
            documents[id] = _joined(Node(id, None, document), claims[id], owners, blueprint, pack)
    remarks = [(text, about) for text, about in history[1] if about not in owners]
    return documents, [*remarks, *problems]


def _joined(
    statement: Node, claims: list[Node], owners: dict[str, str], blueprint: Blueprint, pack: Pack
) -> Document:
    """The statement with its claims' commits and links. Their status overrules its ticks."""
    statuses = {claim.id: claim.status for claim in claims}
    ruling_id = ruling_claim(statuses, blueprint.statements[statement.id].lean, pack["ranks"])
    ruling = next((claim for claim in claims if claim.id == ruling_id), claims[-1])
    new_names = [
        name
        for claim in claims
        for name in (claim.id, *claim.other_names)
        if owners[claim.id] == statement.id and not blueprint.named(name)
    ]
    aliases: list[Value] = [*statement.other_names, *new_names]
    commits = [commit for claim in claims for commit in claim.listed("commits")]
    fields = statement.fields | ruling.fields | statement.fields
    fields["links"] = _links(statement, claims, owners)
    fields["commits"] = list({as_text(commit): commit for commit in commits}.values())
    fields[OWN_KEY] = ruling.mapping(OWN_KEY) | statement.mapping(OWN_KEY) | {ALIASES[1]: aliases}
    if ruling.status:
        fields |= {"status": ruling.status, "blueprint_status": statement.status}
    return _with_sections(statement.document._replace(fields=fields), ruling.document)


def _links(statement: Node, claims: list[Node], owners: dict[str, str]) -> list[Value]:
    """The links of all, each once, and none between the claims that are now one node."""
    links: dict[tuple[str, str], Value] = {}
    for node in (statement, *claims):
        for link in node.listed("links"):
            assert isinstance(link, dict)
            written = as_text(link["to"])
            to = written if node is statement else owners.get(written, written)
            if node is statement or to != statement.id:
                links.setdefault((as_text(link["rel"]), to), link | {"to": to})
    return list(links.values())


def _with_sections(document: Document, claim: Document) -> Document:
    """The document with the claim's section on why it died, if it has one."""
    if not claim.sections:
        return document
    title, level, start, text_start, end = claim.sections[0]
    shift = len(document.body) + 1 - start
    section = Section(title, level, start + shift, text_start + shift, end + shift)
    return document._replace(body=f"{document.body}\n{claim.body[start:end]}", sections=[section])
