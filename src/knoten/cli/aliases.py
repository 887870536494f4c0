"""`claimgraph` and `ckc-lint`, so that scripts and hooks made for those run as typed."""

import click

from knoten.cli.group import command_named, knoten
from knoten.cli.main import run

_SHARED = {name: name for name in ("build", "status", "affected", "effective")} | {"export": "viz"}


class _Shared(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_SHARED)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return knoten.get_command(ctx, _SHARED[cmd_name]) if cmd_name in _SHARED else None


def run_claimgraph() -> None:
    about = "claimgraph's commands, as knoten runs them. Its Lean and blueprint ones are not here."
    run(_Shared("claimgraph", help=about))


def run_ckc_lint() -> None:
    command = command_named("lint")
    command.name = "ckc-lint"
    run(command)
