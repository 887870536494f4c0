from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import json_option, node_argument, scope_options
from knoten.console.invocation import Invocation
from knoten.console.prose import fact
from knoten.daily.check import Checked, check

_MARKS = {"passes": "✓", "fails": "✗"}


@click.command("check")
@node_argument()
@scope_options
@json_option
@click.pass_obj
def command(invocation: Invocation, /, node: str, **scope: Any) -> None:
    """Try a node against every gate. The exit code is 1 if one fails it, or if kill_if is met."""
    result = check.run(invocation.workspace, node, **scope)
    invocation.report(result, _prose, ok=result.ok and not result.unreadable)


def _prose(result: Checked) -> Iterator[str]:
    for gate in result.gates:
        lacking = f" {', '.join(gate.missing)}" * (gate.outcome == "lacks")
        yield f"{_MARKS.get(gate.outcome, '·')} {gate.gate}: {gate.outcome}{lacking}"
        yield from fact("check", gate.check)
        yield from fact("numbers", gate.numbers)
        yield from fact("the rule", gate.rule)
    if not result.gates:
        yield "There is no gate to try it against."
    if result.killed:
        yield f"✗ kill_if `{result.kill_if}` is met: {result.killed}"
    elif result.undecided:
        yield f"? kill_if `{result.kill_if}` is undecided: {result.undecided}"
    elif result.kill_if:
        yield f"· kill_if `{result.kill_if}` is not met"
