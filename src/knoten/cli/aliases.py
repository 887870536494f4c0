"""`claimgraph`, `ckc-lint` and `ckc-axiom-check`, so that scripts made for those run as typed."""

import click

from knoten.cli.group import command_named
from knoten.cli.main import run

_LEAN = "lean"
_OF_CLAIMS = ("build", "status", "affected", "effective")
_OF_LEAN = ("blueprint", "reconcile", "audit", "depcheck", "lean-graph", "svg-timeline")


def _claimgraph_commands() -> dict[str, tuple[str, str]]:
    """For each of claimgraph's commands, knoten's name for it and its group."""
    return {
        **{name: (name, "") for name in _OF_CLAIMS},
        "export": ("viz", ""),
        **{name: (name, _LEAN) for name in _OF_LEAN},
    }


class _Shared(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_claimgraph_commands())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        ours = _claimgraph_commands().get(cmd_name)
        return command_named(*ours) if ours else None


def run_claimgraph() -> None:
    run(_Shared("claimgraph", help="claimgraph's commands, as knoten runs them."))


def run_ckc_lint() -> None:
    _run_as("ckc-lint", command_named("lint"))


def run_ckc_axiom_check() -> None:
    _run_as("ckc-axiom-check", command_named("axiom-check", _LEAN))


def _run_as(name: str, command: click.Command) -> None:
    command.name = name
    run(command)
