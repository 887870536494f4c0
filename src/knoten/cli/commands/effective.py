from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import history_options, json_option, node_argument, scope_options
from knoten.console.invocation import Invocation
from knoten.console.prose import fact
from knoten.features.claims.effective import Effective, effective


@click.command("effective")
@node_argument()
@history_options
@scope_options
@json_option
@click.pass_obj
def command(invocation: Invocation, /, node: str, **scope: Any) -> None:
    """The weakest status among a claim and all that it depends on or assumes."""
    invocation.report(effective.run(invocation.workspace, node, **scope), _prose)


def _prose(result: Effective) -> Iterator[str]:
    yield result.id
    yield from fact("asserted", result.status or "unset")
    yield from fact("effective", result.effective_status or "unset")
    yield from fact("weakest", result.weakest_dep)
    yield from fact("in question", "yes; `knoten show` says why" if result.in_question else "no")
    for caveat in result.caveats or []:
        yield from fact("caveat", caveat)
    yield from fact("note", result.note)
