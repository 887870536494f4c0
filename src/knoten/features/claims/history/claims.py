"""The claims of a replayed history as nodes, so that every read works on them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from knoten.features.claims.history.replay import Claim, Replay, Step
from knoten.model.node import OWN_KEY
from knoten.model.vocabulary import Vocabulary
from knoten.store.cache.view import Claims, Remark
from knoten.text.document import Document
from knoten.text.markdown import Section
from knoten.text.values import Value, as_text

_IDS_NAMED = 10
# What the registry says that is not passed on as a field: used elsewhere, or knoten's to say.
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


def as_nodes(replay: Replay, words: Vocabulary) -> Claims:
    statuses = replay.finish().statuses()
    other_names: dict[str, list[Value]] = defaultdict(list)
    for name, slug in sorted(replay.aliases.items()):
        other_names[slug].append(name)
    documents = {
        key: _document(claim, statuses[key], other_names.get(key), replay, words)
        for key, claim in replay.claims.items()
    }
    return documents, list(remarks(replay, words))


def _document(
    claim: Claim, status: str, aliases: list[Value] | None, replay: Replay, words: Vocabulary
) -> Document:
    entry = replay.registry.get(claim.id, {})
    said_of_it = [step.statement for step in claim.steps if claim.id in step.subjects]
    first, restating = next(iter(said_of_it), None), replay.dialect.pack["restating_types"]
    wording = next((said for said in said_of_it[::-1] if said.header.type in restating), first)
    title = " ".join(as_text(entry["statement"]).split()) if entry.get("statement") else ""
    title = title or (wording.header.description if wording else "")
    fields: dict[str, Value] = {
        "type": entry.get("kind") or (first.header.type if first else None),
        "status": status or None,
    }
    if claim.steps and (born := claim.steps[0].commit.date):
        fields["created"], fields["updated"] = born[:10], (claim.steps[-1].commit.date or "")[:10]
    if entry:
        fields |= {key: value for key, value in entry.items() if key not in _NOT_FIELDS}
    if claim.links:
        fields["links"] = [_link(rel, to, step) for (rel, to), step in claim.links.items()]
    if claim.stated_by and (kept := claim.stated_by.statement.kept):
        caveats: list[Value] = [
            f"{key}: {text}" for key, text in kept if key in replay.dialect.markers
        ]
        fields |= {"caveats": caveats} if caveats else {}
    fields["commits"] = [_commit(step) for step in claim.steps]
    own: dict[str, Value] = {"aliases": aliases} if aliases else {}
    if status != (claim.stated or ""):
        own["stated"] = claim.stated or ""
    if own:
        fields[OWN_KEY] = own
    body = f"# {title}\n" if title else ""
    if wording and wording.message.prose:
        body += f"\n{wording.message.prose}\n"
    sections = []
    if claim.death:
        said, start = claim.death.statement, len(body) + 1
        heading = f"## {words.heading.death}\n"
        stop = "." * said.header.description[-1:].isalnum()
        body += (
            f"\n{heading}{said.header.description}{stop}\n\n{said.message.prose}".rstrip() + "\n"
        )
        sections.append(Section(words.heading.death, 2, start, start + len(heading), len(body)))
    return Document(fields, {}, body, title, sections)


def _link(rel: str, to: str, step: Step) -> Value:
    made_by = step.commit.hash
    return {"rel": rel, "to": to, "commit": made_by[:7]} if made_by else {"rel": rel, "to": to}


def _commit(step: Step) -> Value:
    commit, said = step.commit, step.statement
    footers: dict[str, Value] = {}
    for key, text in said.kept:
        footers[key] = f"{footers[key]}\n{text}" if key in footers else text
    return {
        "hash": commit.hash,
        "date": commit.date,
        "author": commit.author,
        "subject": said.message.subject,
        "status": said.status,
        "footers": footers,
    }


def remarks(replay: Replay, words: Vocabulary) -> Iterator[Remark]:
    yield from ((warning, None) for warning in replay.warnings)
    spellings: dict[str, str] = {}
    for key, claim in replay.claims.items():
        if not claim.steps and key not in replay.registry:
            yield f"'{key}' is depended on, but no commit states it", key

        if (other := spellings.setdefault(key.casefold(), key)) != key:
            yield f"the ids '{other}' and '{key}' differ only in case, and are two claims", None
    if circle := _circular(replay.claims, words):
        named = ", ".join(circle[:_IDS_NAMED]) + (" and more" if len(circle) > _IDS_NAMED else "")
        yield f"a cycle of dependencies, which proves nothing: {named}", None


def _circular(claims: dict[str, Claim], words: Vocabulary) -> list[str]:
    """What is left after peeling off the claims below every cycle, and then those above."""
    rests, closes = words.relations_that("rests"), words.relations_that("closes")
    pairs = [(key, to) for key, claim in claims.items() for rel, to in claim.links if rel in rests]
    pairs += [
        (to, key) for key, claim in claims.items() for rel, to in claim.links if rel in closes
    ]
    age = {key: position for position, key in enumerate(claims)}
    if all(age[ground] < age[user] for user, ground in pairs):
        return []
    for _ in range(2):
        needs: dict[str, int] = defaultdict(int)
        users: dict[str, list[str]] = defaultdict(list)
        for user, ground in pairs:
            needs[user] += 1
            users[ground].append(user)
        free = [ground for ground in users if ground not in needs]
        while free:
            for user in users.get(free.pop(), ()):
                needs[user] -= 1
                free += [user] * (not needs[user])
        pairs = [(ground, user) for user, ground in pairs if needs[user] and needs[ground]]
    return sorted({user for user, _ in pairs})
