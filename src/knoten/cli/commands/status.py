import itertools
from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import history_options, json_option, scope_options
from knoten.console.invocation import Invocation
from knoten.console.prose import table
from knoten.console.terminal import warn_of
from knoten.features.claims.effective import Standing
from knoten.features.claims.status import Status, status

_ROWS = 50


@click.command("status")
@history_options
@click.option("--check", is_flag=True, help="Fail if the statuses cached in claims.toml are stale.")
@click.option("--refresh", is_flag=True, help="Rewrite those that are.")
@click.option("--all", "everything", is_flag=True, help=f"List more than {_ROWS} of each group.")
@scope_options
@json_option
@click.pass_obj
def command(
    invocation: Invocation, /, check: bool, refresh: bool, everything: bool, **scope: Any
) -> None:
    """Claims grouped by effective status, those in question first."""
    result = status.run(invocation.workspace, check=check, refresh=refresh, **scope)
    lines = _groups(result, everything) if result.stale is None else _stale(result, refresh)
    invocation.report(result, lambda _: lines, ok=False if result.stale and not refresh else None)
    warn_of([] if invocation.as_json else result.warnings)


def _groups(result: Status, everything: bool) -> Iterator[str]:
    for level, group in itertools.groupby(result.claims, lambda claim: claim.effective_status):
        claims = sorted(group, key=lambda claim: not claim.in_question)
        shown = claims if everything else claims[:_ROWS]
        yield f"{level or 'unset'} ({len(claims)})"
        yield from table([(claim.id, _remarks(claim)) for claim in shown], "  ")
        if more := len(claims) - len(shown):
            yield f"  … and {more} more; --all lists them"


def _remarks(claim: Standing) -> str:
    remarks = ["? IN QUESTION"] * claim.in_question
    if claim.weakest_dep:
        other = ", of another profile" if claim.note else ""
        remarks.append(f"asserted {claim.status}, limited by {claim.weakest_dep}{other}")
    return "; ".join(remarks)


def _stale(result: Status, refreshed: bool) -> Iterator[str]:
    for claim in result.stale or []:
        actual = claim.effective_status or "unset"
        yield f"  {claim.id}: {claim.cached} → {actual}"
    if not result.stale:
        yield "✓ The registry's statuses are current."
    else:
        yield (
            "Refreshed."
            if refreshed
            else "✗ These are stale: `knoten status --refresh` mends them."
        )
