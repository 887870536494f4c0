"""Committing the graph's changes, and exchanging them with the team."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from knoten.console.command import Command, Flag
from knoten.console.prose import counted, violations_under
from knoten.engine.operation import procedure
from knoten.engine.result import Result
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput
from knoten.features.team.exchange import Conflict, exchanging
from knoten.features.team.pointer_reminder import reminder
from knoten.model.violation import Violation
from knoten.text.values import is_missing

__all__ = ["COMMAND", "Conflict", "Synced", "sync"]


@dataclass
class Synced(Result):
    remote: str | None
    """None if there is none, so that nothing is backed up."""
    committed: list[str] = field(default_factory=list)
    """The subject of each commit that it made of pending changes."""
    pulled: int = 0
    pushed: int = 0
    """Both count commits, without merges."""
    consequences: list[Violation] = field(default_factory=list)
    """What bad news among these changes does to other nodes."""
    commit: str | None = None
    notes: list[str] = field(default_factory=list)


@procedure("sync")
def sync(workspace: Workspace, message: str | None = None, *, amend: str | None = None) -> Synced:
    """Commit the graph's pending changes, combine them with the remote's, judge them and push.

    It never forces, and leaves your other files alone. `amend` is the reason for a change to the
    record, such as a deleted node.
    """
    if amend is not None and is_missing(amend):
        raise InvalidInput("give the reason for amending the record")
    with exchanging(workspace, message, amend) as exchange:
        exchange.sync()
        if exchange.remote:
            exchange.notes += reminder(workspace.root, exchange.branch.repository)
        return Synced(
            remote=exchange.remote.label if exchange.remote else None,
            committed=exchange.committed,
            pulled=exchange.pulled,
            pushed=exchange.pushed,
            consequences=exchange.consequences,
            commit=exchange.branch.tip,
            notes=exchange.notes,
        )


def _prose(result: Synced) -> Iterator[str]:
    yield from (f"committed: {subject}" for subject in result.committed)
    yield from violations_under("Because of this, these now need attention:", result.consequences)
    yield from (f"! {note}" for note in result.notes)
    if result.remote is None:
        done = "✓ Committed." if result.committed else "✓ Nothing to commit."
        yield f"{done} There is no remote, so nothing is backed up: git remote add origin URL"
        return
    counts = {"pulled": result.pulled, "pushed": result.pushed}
    moved = [f"{verb} {counted(count, 'commit')}" for verb, count in counts.items() if count]
    if moved:
        yield f"✓ In step with {result.remote}: {', '.join(moved)}"
    else:
        yield f"✓ In step with {result.remote}"


COMMAND = Command(
    sync,
    _prose,
    help="Commit the graph to git. With a remote, also merge its changes, check them and push.",
    flags={
        "message": Flag(
            "Use this commit message, and not the one that knoten writes.", spelling="-m --message"
        ),
        "amend": Flag("Why a recorded result or death is changed or removed.", "REASON"),
    },
)
