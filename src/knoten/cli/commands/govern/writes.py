from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import TEXT, json_option
from knoten.console.invocation import Invocation
from knoten.console.prose import some
from knoten.features.governance.commands import audit, rulings
from knoten.features.governance.commands.restore import Restored
from knoten.features.governance.commands.restore import restore as restore_files
from knoten.features.governance.commands.seal import Sealed
from knoten.features.governance.commands.seal import seal as seal_files

_reason_option = click.option(
    "--reason", type=TEXT, metavar="TEXT", help="It is kept in the verdict."
)


@click.command()
@click.argument("paths", nargs=-1, type=TEXT)
@click.option("--void", multiple=True, metavar="VERDICT", help="In a join, leave this write out.")
@click.option("--amend", type=TEXT, metavar="REASON", help="Why this changes the record.")
@json_option
@click.pass_obj
def seal(invocation: Invocation, /, **options: Any) -> None:
    """Judge and sign hand edits: all, or these nodes and paths. After a git merge, join."""
    invocation.report(seal_files.run(invocation.workspace, **options), _sealed)


@click.command()
@click.argument("paths", nargs=-1, type=TEXT)
@json_option
@click.pass_obj
def restore(invocation: Invocation, paths: tuple[str, ...]) -> None:
    """Undo hand edits that are not sealed: all, or these nodes and paths. A copy is kept."""
    invocation.report(restore_files.run(invocation.workspace, paths), _restored)


@click.command()
@click.argument("request")
@json_option
@click.pass_obj
def retry(invocation: Invocation, request: str) -> None:
    """Offer the very change of a refused request again, once it is approved."""
    invocation.report(rulings.retry.run(invocation.workspace, request), _sealed)


def _restored(result: Restored) -> Iterator[str]:
    yield (
        f"✓ As sealed again: {some(result.restored, 20)}" if result.restored else "✓ All is sealed."
    )
    yield from [f"What was there is kept in {result.kept_in}"] * bool(result.kept_in)


@click.command()
@click.argument("subjects", nargs=-1, type=TEXT)
@click.option(
    "--reason", type=TEXT, required=True, metavar="TEXT", help="Why the gate was bypassed."
)
@json_option
@click.pass_obj
def acknowledge(invocation: Invocation, subjects: tuple[str, ...], reason: str) -> None:
    """Sign a reason for all that the audit finds uncovered, or for these. It needs meta."""
    invocation.report(audit.acknowledge.run(invocation.workspace, reason, subjects), _sealed)


@click.command()
@click.argument("request")
@_reason_option
@json_option
@click.pass_obj
def approve(invocation: Invocation, request: str, reason: str | None) -> None:
    """Let someone else's refused change pass once, within its window."""
    invocation.report(rulings.approve.run(invocation.workspace, request, reason=reason), _ruled)


@click.command()
@click.argument("request")
@_reason_option
@json_option
@click.pass_obj
def reject(invocation: Invocation, request: str, reason: str | None) -> None:
    """Refuse that change for good. It outranks an approval."""
    invocation.report(rulings.reject.run(invocation.workspace, request, reason=reason), _ruled)


def _sealed(result: Sealed) -> Iterator[str]:
    if result.verdict_id is None:
        yield "✓ Nothing to seal."
    elif result.joined:
        yield (
            "✓ Joined the records"
            + f", without {some([k[:12] for k in result.void], 20)}" * bool(result.void)
        )
    if result.sealed:
        yield f"✓ Sealed {some(result.sealed, 20)}"
    yield from result.notes


def _ruled(result: rulings.Ruled) -> Iterator[str]:
    told = f"{result.writer}'s change to {some(result.paths, 5)}"
    yield (
        f"✓ Approved {told}, if retried before {result.until}"
        if result.approved
        else f"✓ Rejected {told}"
    )


COMMANDS = [seal, restore, approve, reject, retry, acknowledge]
