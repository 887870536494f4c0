import click

from knoten.cli.options import json_option
from knoten.console.invocation import Invocation
from knoten.daily.hook import hook


@click.command("hook")
@click.option("--lint", is_flag=True, help="Install the linter of knowledge commits instead.")
@click.option("--force", is_flag=True, help="Replace a hook that is not knoten's.")
@click.option("--check", is_flag=True, help="Only say whether the gate is active here.")
@json_option
@click.pass_obj
def command(invocation: Invocation, lint: bool, force: bool, check: bool) -> None:
    """Make `git commit` refuse what breaks the rules or the record, and set up the merge driver."""
    status = hook.run(invocation.workspace, lint=lint, force=force, check=check)
    line = f"✓ {status.path}: {status.note}" if status.active else f"✗ {status.note}"
    invocation.report(status, lambda _: [line], ok=status.active)
