"""Makes one node of a blueprint's statement and the claims that commits make about it."""

from __future__ import annotations

from collections import defaultdict

from knoten.features.claims.ckc import Dialect
from knoten.model.node import ALIASES, OWN_KEY, Node
from knoten.model.vocabulary import Pack
from knoten.store.cache.view import ProvidedDocuments
from knoten.text.document import Document
from knoten.text.markdown import Section
from knoten.text.values import Value, as_text


def with_claims(
    statements: ProvidedDocuments, history: ProvidedDocuments, pack: Pack
) -> ProvidedDocuments:
    """The nodes of both. A claim that means a statement goes into that statement's node."""
    nodes = [Node(id, None, document) for id, document in statements[0].items()]
    ids = _ids_by_name(nodes, Dialect(pack))
    documents: dict[str, Document] = {}
    claims: dict[str, list[Node]] = defaultdict(list)
    for key, document in history[0].items():
        claim = Node(key, None, document)
        meant = next((ids[name] for name in (key, *claim.other_names) if name in ids), None)
        if meant:
            claims[meant].append(claim)
        else:
            documents[key] = document
    joined = {claim.id: id for id, some in claims.items() for claim in some}
    for node in nodes:
        some = claims.get(node.id)
        documents[node.id] = _joined(node, some, joined, ids, pack) if some else node.document
    remarks = [(text, about) for text, about in history[1] if about not in joined]
    return documents, [*remarks, *statements[1]]


def _ids_by_name(nodes: list[Node], dialect: Dialect) -> dict[str, str]:
    """The statement that each name means. A commit's footer reads `def:c` as `c`."""
    names = {name: node.id for node in nodes for name in (node.id, *node.other_names)}
    return {dialect.bare_id(name): id for name, id in reversed(names.items())} | names


def _joined(
    statement: Node, claims: list[Node], joined: dict[str, str], ids: dict[str, str], pack: Pack
) -> Document:
    """The statement with its claims' commits and links. Their status overrules its ticks."""
    # A broken claim has no rank, and is the weakest. One with no status says nothing.
    weakest = min(claims, key=lambda one: (not one.status, pack["ranks"].get(one.status, -1)))
    names = [name for node in (statement, *claims) for name in (node.id, *node.other_names)]
    aliases: list[Value] = [
        name for name in dict.fromkeys(names[1:]) if _is_free_for(statement.id, name, ids)
    ]
    commits = [commit for claim in claims for commit in claim.listed("commits")]
    fields = statement.fields | weakest.fields | statement.fields
    fields["links"] = _links(statement, claims, joined)
    fields["commits"] = list({as_text(commit): commit for commit in commits}.values())
    fields[OWN_KEY] = weakest.mapping(OWN_KEY) | statement.mapping(OWN_KEY) | {ALIASES[1]: aliases}
    if weakest.status:
        fields |= {"status": weakest.status, "blueprint_status": statement.status}
    return _with_sections(statement.document._replace(fields=fields), weakest.document)


def _is_free_for(id: str, name: str, ids: dict[str, str]) -> bool:
    return name != id and ids.get(name, id) == id


def _links(statement: Node, claims: list[Node], joined: dict[str, str]) -> list[Value]:
    """The links of all, each once, and none between the claims that are now one node."""
    links: dict[tuple[str, str], Value] = {}
    for node in (statement, *claims):
        for link in node.listed("links"):
            assert isinstance(link, dict)
            written = as_text(link["to"])
            to = written if node is statement else joined.get(written, written)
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
