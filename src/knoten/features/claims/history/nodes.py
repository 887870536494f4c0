"""The claims of a replayed history as nodes, so that every read works on them."""

from __future__ import annotations

from collections import defaultdict

from knoten.features.claims.ckc import Statement
from knoten.features.claims.history.remarks import remarks
from knoten.features.claims.history.replay import Claim, Replay, Step
from knoten.model.node import OWN_KEY
from knoten.model.vocabulary import Vocabulary
from knoten.store.cache.view import ProvidedDocuments
from knoten.text.document import Document
from knoten.text.markdown import Section
from knoten.text.values import Value, as_text

# The keys of a registry entry that do not become fields: they are used elsewhere, or are knoten's.
_NOT_FIELDS = (
    "kind",
    "statement",
    "status",
    "type",
    "id",
    "links",
    "commits",
    "attachments",
    OWN_KEY,
)


def as_nodes(replay: Replay, words: Vocabulary) -> ProvidedDocuments:
    """Finishes the replay. Gives a document for each claim, oldest first, and the warnings."""
    statuses = replay.finish().statuses()
    other_names: dict[str, list[Value]] = defaultdict(list)
    for name, slug in sorted(replay.aliases.items()):
        other_names[slug].append(name)
    documents = {
        claim.id: _document(claim, statuses[claim.id], other_names.get(claim.id), replay, words)
        for claim in replay.oldest_first()
    }
    for key, user in replay.checked_with().items():
        documents[key].fields["caveats"] = [f"No commit states it. It was checked with {user}."]
    return documents, list(remarks(replay, words))


def _document(
    claim: Claim, status: str, aliases: list[Value] | None, replay: Replay, words: Vocabulary
) -> Document:
    entry = replay.registry.get(claim.id, {})
    statements = [step.statement for step in claim.steps if claim.id in step.subjects]
    wording = _latest_wording(statements, replay)
    title = " ".join(as_text(entry["statement"]).split()) if entry.get("statement") else ""
    if wording and not title:
        title = wording.header.description
    first_type = statements[0].header.type if statements else None
    fields: dict[str, Value] = {"type": entry.get("kind") or first_type, "status": status or None}
    fields |= _history_fields(claim, replay)
    if own := _own_fields(claim, status, aliases):
        fields[OWN_KEY] = own
    body = f"# {title}\n" if title else ""
    if wording and wording.message.prose:
        body += f"\n{wording.message.prose}\n"
    if not claim.death:
        return Document(fields, {}, body, title, [])
    body, section = _with_death(body, claim.death.statement, words.heading.death)
    return Document(fields, {}, body, title, [section])


def _latest_wording(statements: list[Statement], replay: Replay) -> Statement | None:
    """The last statement that restates the claim, as `weaken` does, or else the first."""
    restating_types = replay.dialect.pack["restating_types"]
    for statement in reversed(statements):
        if statement.header.type in restating_types:
            return statement
    return statements[0] if statements else None


def _history_fields(claim: Claim, replay: Replay) -> dict[str, Value]:
    """A claim's dates, the fields of its registry entry, and its links, caveats and commits."""
    fields: dict[str, Value] = {}
    if claim.steps and claim.steps[0].commit.date:
        fields["created"] = claim.steps[0].commit.date[:10]
        fields["updated"] = (claim.steps[-1].commit.date or "")[:10]
    if entry := replay.registry.get(claim.id):
        fields |= {key: value for key, value in entry.items() if key not in _NOT_FIELDS}
    if claim.links:
        fields["links"] = [_link(rel, to, step) for (rel, to), step in claim.links.items()]
    if claim.stated_by:
        footers, markers = claim.stated_by.statement.other_footers, replay.dialect.markers
        caveats: list[Value] = [f"{key}: {text}" for key, text in footers if key in markers]
        if caveats:
            fields["caveats"] = caveats
    fields["commits"] = [_commit(step) for step in claim.steps]
    return fields


def _own_fields(claim: Claim, status: str, aliases: list[Value] | None) -> dict[str, Value]:
    """What goes under `knoten:`: other names, and the stated status if a proof betters it."""
    own: dict[str, Value] = {}
    if aliases:
        own["aliases"] = aliases
    if status != (claim.stated or ""):
        own["stated"] = claim.stated or ""
    return own


def _with_death(body: str, death: Statement, heading: str) -> tuple[str, Section]:
    """The body with a section on why the claim died, and where that section lies."""
    start, heading_line = len(body) + 1, f"## {heading}\n"
    reason = death.header.description
    if reason[-1:].isalnum():
        reason += "."
    body += f"\n{heading_line}{reason}\n\n{death.message.prose}".rstrip() + "\n"
    return body, Section(heading, 2, start, start + len(heading_line), len(body))


def _link(rel: str, to: str, step: Step) -> Value:
    link: dict[str, Value] = {"rel": rel, "to": to}
    if step.commit.hash:
        link["commit"] = step.commit.hash[:7]
    return link


def _commit(step: Step) -> Value:
    commit, statement = step.commit, step.statement
    footers: dict[str, Value] = {}
    for key, text in statement.other_footers:
        footers[key] = f"{footers[key]}\n{text}" if key in footers else text
    return {
        "hash": commit.hash,
        "date": commit.date,
        "author": commit.author,
        "subject": statement.message.subject,
        "status": statement.status,
        "footers": footers,
    }
