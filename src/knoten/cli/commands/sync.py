from collections.abc import Iterator

import click

from knoten.cli.options import TEXT, json_option
from knoten.console.invocation import Invocation
from knoten.console.prose import counted, headed
from knoten.features.team.sync import Synced, sync


@click.command("sync")
@click.option("-m", "--message", type=TEXT, help="In place of the message that knoten writes.")
@click.option("--amend", type=TEXT, metavar="REASON", help="Why this changes the record.")
@json_option
@click.pass_obj
def command(invocation: Invocation, message: str | None, amend: str | None) -> None:
    """Commit the graph's changes, combine them with the remote's, judge the result and push."""
    invocation.report(sync.run(invocation.workspace, message, amend=amend), _prose)


def _prose(result: Synced) -> Iterator[str]:
    yield from (f"committed: {subject}" for subject in result.committed)
    yield from headed("Because of this, these now need attention:", result.consequences)
    yield from (f"! {note}" for note in result.notes)
    if result.remote is None:
        done = "✓ Committed." if result.committed else "✓ Nothing to commit."
        yield f"{done} There is no remote, so nothing is backed up: git remote add origin URL"
        return
    moved = {"pulled": result.pulled, "pushed": result.pushed}
    told = ", ".join(f"{verb} {counted(count, 'commit')}" for verb, count in moved.items() if count)
    yield f"✓ In step with {result.remote}" + (f": {told}" if told else "")
