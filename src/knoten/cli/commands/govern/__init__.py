import click

from knoten.cli.commands.govern import authority, checking, evidence, writes

command = click.Group(
    "govern",
    [*authority.COMMANDS, *writes.COMMANDS, *checking.COMMANDS, evidence.command],
    help="Who may record what: grants, policies, signed verdicts and the audit.\n\n"
    "It needs the extra govern. Writes are signed with the private key that KNOTEN_KEY names.",
)
