"""Marking open work as someone's, so that two agents do not run the same experiment."""

from __future__ import annotations

import hashlib
import os
import shlex
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from knoten.console.command import Command, Flag
from knoten.engine.arguments import deadline
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation, procedure
from knoten.engine.result import Result
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput
from knoten.features.team.commit_message import inert
from knoten.features.team.commits import commit_on
from knoten.features.team.exchange import Exchange, exchanging
from knoten.features.team.judging import sync_parts
from knoten.features.team.remote import Remote, attempts
from knoten.model.change import Edit
from knoten.model.holds import HELD, Hold
from knoten.model.node import OWN_KEY, Node
from knoten.model.times import time_text
from knoten.model.violation import Refused
from knoten.store.git.repository import Repository
from knoten.store.kinds import is_overlay

DEFAULT_SPAN = "12h"

_CLONE_SETTING = "knoten.clone"


@dataclass
class Taken(Result):
    node: str
    held_by: str | None
    until: str | None
    """Both are None after a release."""
    remote: str | None
    """Where the others see it. With none, only this folder knows."""


@procedure("take")
def take(
    workspace: Workspace,
    node: str,
    *,
    span: str | timedelta = DEFAULT_SPAN,
    release: bool = False,
) -> Taken:
    """Hold an open node for a `span` such as 90m or 2d, or give it back. Taking it again renews it.

    With a remote it syncs, and of several clones that try at once exactly one succeeds.
    """
    repository = None if is_overlay(workspace.root) else Repository.around(workspace.root)
    name = workspace.actor or Repository(workspace.root).user()
    if not name:
        raise InvalidInput("it needs a name to hold it in", hint="Set KNOTEN_ACTOR.")
    until = time_text(deadline(workspace.clock(), span))
    hold = Hold(name, until, _clone_id(repository, workspace.root))
    if repository and repository.ask("remote"):
        with exchanging(workspace) as exchange:
            exchange.sync()
            assert exchange.remote
            marked = _mark_on_remote(workspace, exchange, exchange.remote, node, hold, release)
        shared = exchange.remote.label
    else:
        marked, shared = _mark.run(workspace, node, hold, release), None
    if release:
        return Taken(marked.node, None, None, shared)
    return Taken(marked.node, hold.by, hold.until, shared)


@dataclass
class _Marked(Written):
    """The node whose hold was set or removed, and the edits that do it."""

    node: str
    edits: list[Edit] = field(default_factory=list)


def _mark_on_remote(
    workspace: Workspace, exchange: Exchange, remote: Remote, node: str, hold: Hold, release: bool
) -> _Marked:
    """Push the hold as a commit on the remote's tip alone, so that a loser has nothing to undo."""
    for _ in attempts():
        tip = remote.fetch()
        assert tip
        try:
            marked = _mark_commit.run(workspace, node, hold, release, tip)
        except Refused:
            exchange.sync()  # so that the frontier here shows who won
            raise
        if not marked.edits:
            break
        event = "released" if release else f"taken by {hold.by} until {hold.until}"
        message = exchange.with_commit_type(inert(f"{marked.node} {event}"))
        if remote.push(commit_on(workspace.root, tip, marked.edits, message), tip):
            break
    exchange.sync()
    return marked


@operation("take", writes=True, unwrapped=True)
def _mark_commit(call: Call, node: str, hold: Hold, release: bool, tip: str) -> _Marked:
    """The edits that would mark a node on top of a commit. None of them is written here."""
    marked = _mark.perform(call, node, hold, release, tip)
    if marked.edits:
        for part in sync_parts(call.store.root):
            marked.edits = part.edits_for_commit(call, tip, marked.edits)
    call.change = None
    return marked


@operation("take", writes=True)
def _mark(call: Call, name: str, hold: Hold, release: bool, as_of: str | None = None) -> _Marked:
    draft = Draft(call, False, as_of)
    with refusing(name):
        node = draft.before.require(name)
        _check_free(node, hold, release, draft)
        if not release:
            draft.edit(node).frontmatter.set(HELD, dict(hold._asdict()))
        elif Hold.of(node.fields.get(OWN_KEY)):
            draft.edit(node).frontmatter.delete(HELD)
        marked = draft.submit(_Marked(node.id), [node.id])
        marked.edits = [*call.change.edits] if call.change else []
        return marked


def _check_free(node: Node, wanted: Hold, release: bool, draft: Draft) -> None:
    """Refuse a node that someone else holds, and the taking of one that is not open."""
    held = Hold.of(node.fields.get(OWN_KEY))
    ours = held and held.by == wanted.by and (release or held.clone == wanted.clone)
    if held and held.lasts_at(draft.time) and not ours:
        elsewhere = " in another clone" if held.by == wanted.by else ""
        raise InvalidInput(
            f"'{node.id}' is held by {held.by}{elsewhere} until {held.until}",
            hint="`knoten frontier` shows what is free.",
        )
    if not release and draft.words.meaning.get(node.status) != draft.words.status.open:
        raise InvalidInput(
            f"'{node.id}' is {node.status or 'without a status'}, and only open work can be taken",
            hint=f"To try it again: knoten update {shlex.quote(node.id)} "
            f"--status {draft.words.status.open}",
        )


def _clone_id(repository: Repository | None, root: str) -> str:
    """An id for this work tree, which differs in any other, even one that was copied from it."""
    token = repository.ask("config", "--local", _CLONE_SETTING) if repository else ""
    if repository and not token:
        token = uuid.uuid4().hex
        repository.ask("config", "--local", _CLONE_SETTING, token)
    return hashlib.sha256(os.fsencode(f"{token} {root}")).hexdigest()[:8]


def _prose(result: Taken) -> Iterator[str]:
    if not result.held_by:
        yield f"✓ {result.node} is free"
        return
    yield f"✓ {result.node} is held by {result.held_by} until {result.until}"
    if result.remote:
        yield f"Everyone who syncs with {result.remote} sees it."
    else:
        yield "There is no remote, so only this folder knows."


COMMAND = Command(
    take,
    _prose,
    help="Mark open work as yours (KNOTEN_ACTOR, else git's user). With a remote, this syncs.",
    flags={
        "span": Flag(
            f"How long, such as 90m or 2d. The default is {DEFAULT_SPAN}.", "SPAN", "--for"
        ),
        "release": Flag("Give it back."),
    },
)
