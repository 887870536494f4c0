from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import json_option, scope_options
from knoten.console.invocation import Invocation
from knoten.console.prose import fact
from knoten.daily.gates import Gates, gates


@click.command("gates")
@scope_options
@json_option
@click.pass_obj
def command(invocation: Invocation, /, **scope: Any) -> None:
    """What a claim must survive here, and each gate's record."""
    invocation.report(gates.run(invocation.workspace, **scope), _prose)


def _prose(result: Gates) -> Iterator[str]:
    for gate in result.gates:
        unused = "" if gate.killed or gate.survived else ": never applied"
        yield f"{gate.id}  (killed {len(gate.killed)}, survived by {len(gate.survived)}{unused})"
        yield f"  {gate.title}"
        yield from fact("check", gate.check)
        yield from fact("the rule", gate.rule)
        yield from fact("why", gate.why_it_exists)
    if not result.gates:
        yield result.note
