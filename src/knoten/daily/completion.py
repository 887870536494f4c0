"""Completion of commands, flags and node ids in the shell."""

from knoten.console.command import Argument, Command
from knoten.console.invocation import Invocation


def _run(invocation: Invocation, shell: str) -> None:
    import click
    from click.shell_completion import get_completion_class

    completion = get_completion_class(shell)
    assert completion
    knoten = click.get_current_context().find_root().command
    click.echo(completion(knoten, {}, "knoten", "_KNOTEN_COMPLETE").source())


COMMAND = Command(
    None,
    help="""Print the script that completes commands, flags and node ids.

    For bash, add this to ~/.bashrc: eval "$(knoten completion bash)"
    """,
    flags={"shell": Argument(choices=["bash", "zsh", "fish"], is_required=True)},
    run=_run,
    has_json=False,
)
