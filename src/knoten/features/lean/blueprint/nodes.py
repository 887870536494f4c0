"""A blueprint's statements as nodes, so that every read works on them."""

from __future__ import annotations

from knoten.features.lean.blueprint.model import (
    NEEDED_BY,
    READY,
    REMARK_PREFIX,
    UNBLOCKS,
    Blueprint,
    Statement,
)
from knoten.features.lean.blueprint.work import Ready, ranked_work
from knoten.model.node import ALIASES, ORIGIN, OWN_KEY
from knoten.store.cache.view import ProvidedDocuments
from knoten.text.document import Document
from knoten.text.markdown import one_line
from knoten.text.values import Value

USES = "kn:dependsOn"
NOT_READY, UNSTATED, STATED = "lean.not-ready", "lean.unstated", "lean.stated"
DEFINED, PROVED, FULLY_PROVED = "lean.defined", "lean.proved", "lean.fully-proved"
IN_MATHLIB = "lean.in-mathlib"
_TITLE_WIDTH = 100


def status_of(statement: Statement) -> str:
    """The status that a statement's ticks give it. `packs/blueprint.yaml` ranks them."""
    if statement.mathlibok:
        return IN_MATHLIB
    if statement.is_done and statement.is_definition:
        return DEFINED
    if statement.is_done:
        return FULLY_PROVED if statement.fully_proved else PROVED
    if statement.stated:
        return STATED
    return NOT_READY if statement.notready else UNSTATED


def title_of(statement: Statement) -> str:
    """A statement's title, or else the start of its text."""
    return one_line(statement.title or statement.text, _TITLE_WIDTH)


def as_nodes(blueprint: Blueprint) -> ProvidedDocuments:
    """A document for each statement, and the blueprint's problems as warnings."""
    ready = {work.statement.id: work for work in ranked_work(blueprint)}
    documents = {
        id: _document(statement, ready.get(id), blueprint)
        for id, statement in blueprint.statements.items()
    }
    return documents, [(f"{REMARK_PREFIX}{problem}", None) for problem in blueprint.problems]


def _document(statement: Statement, work: Ready | None, blueprint: Blueprint) -> Document:
    own: dict[str, Value] = {ORIGIN[1]: f"{statement.file}:{statement.line}"}
    if aliases := _aliases(statement, blueprint):
        own[ALIASES[1]] = aliases
    optional: dict[str, Value] = {
        "lean": [*statement.lean],
        "discussion": statement.discussion,
        "also_uses": [used for used in statement.uses if used not in blueprint.statements],
        "links": [_link(statement, to) for to in statement.uses if to in blueprint.statements],
    }
    fields: dict[str, Value] = {"type": statement.kind, "status": status_of(statement)}
    fields |= {key: value for key, value in optional.items() if value}
    if work:
        fields |= {READY: work.step, NEEDED_BY: work.waiting, UNBLOCKS: work.at_once}
    fields[OWN_KEY] = own
    heading = f"# {statement.title}\n\n" if statement.title else ""
    return Document(fields, {}, f"{heading}{statement.text}\n", title_of(statement), [])


def _aliases(statement: Statement, blueprint: Blueprint) -> list[Value]:
    """Its other labels and its Lean names. A name that several share goes to the first."""
    names = [name for name in statement.lean if blueprint.named(name)[0] is statement]
    return [
        name for name in dict.fromkeys((*statement.other_labels, *names)) if name != statement.id
    ]


def _link(statement: Statement, to: str) -> Value:
    return {"rel": USES, "to": to, "in": "statement" if to in statement.statement_uses else "proof"}
