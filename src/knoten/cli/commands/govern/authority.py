from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import TEXT, Command, json_option
from knoten.console.invocation import Invocation
from knoten.console.prose import some, table
from knoten.features.governance.commands import principals, verdicts
from knoten.features.governance.deciding.authority import partition_list


def _holder_options(command: Command) -> Command:
    for add in (
        json_option,
        click.option(
            "--partition",
            "partitions",
            type=TEXT,
            multiple=True,
            metavar="NAME",
            help="A folder of nodes/, root, meta or '*'. It may be repeated.",
        ),
        click.option("--public-key", required=True, metavar="FILE", help="Their .pub file."),
        click.argument("name", type=TEXT),
    ):
        command = add(command)
    return command


@click.command()
@click.option("--as", "name", type=TEXT, required=True, metavar="NAME", help="Your name.")
@click.option("--key", metavar="PATH", help="Your private SSH key, if not KNOTEN_KEY.")
@json_option
@click.pass_obj
def init(invocation: Invocation, name: str, key: str | None) -> None:
    """Make your key the root of trust, and seal the graph as it stands."""
    invocation.report(
        principals.init.run(invocation.workspace, name, key),
        lambda root: [
            f"✓ Sealed. The root of trust is {root.name}, {root.fingerprint}",
            "Give that fingerprint to whoever audits, and to CI as the variable KNOTEN_ROOT.",
            "From now on a write needs KNOTEN_KEY, the path of a private key.",
        ],
    )


@click.command()
@_holder_options
@click.pass_obj
def grant(invocation: Invocation, /, **options: Any) -> None:
    """Let a key write these partitions, besides those it holds. It needs meta."""
    invocation.report(principals.grant.run(invocation.workspace, **options), _holdings)


@click.command()
@_holder_options
@click.option("--until", type=TEXT, metavar="TIME", help="A date, a time, or a span such as 8h.")
@click.pass_obj
def delegate(invocation: Invocation, /, **options: Any) -> None:
    """Pass on some of your own authority. It never reaches further than yours."""
    invocation.report(principals.delegate.run(invocation.workspace, **options), _holdings)


@click.command()
@click.argument("name", type=TEXT)
@json_option
@click.pass_obj
def revoke(invocation: Invocation, name: str) -> None:
    """End someone's authority, and that of their delegates. It needs meta."""
    invocation.report(principals.revoke.run(invocation.workspace, name), _holdings)


@click.command()
@json_option
@click.pass_obj
def status(invocation: Invocation) -> None:
    """Who may write where, the open requests, and what is not sealed."""
    invocation.report(verdicts.status.run(invocation.workspace), _status)


def _holdings(result: principals.Granted) -> Iterator[str]:
    until = f" until {result.until}" if result.until else ""
    yield f"✓ {result.name} holds {partition_list(result.partitions)}{until}"
    yield from result.notes


def _status(result: verdicts.Governed) -> Iterator[str]:
    yield f"Root of trust: {result.root}"
    yield from table(
        [
            [
                " → ".join(h.chain),
                partition_list(h.partitions),
                f"until {h.until}" if h.until else "",
            ]
            for h in result.holders
        ],
        "  ",
    )
    yield f"Policies: {some(result.policies, None) or 'none'}"
    yield from ["Open requests; `knoten govern verdicts ID` shows one:"] * bool(result.requests)
    for each in result.requests:
        state = "approved, and good" if each.approved else "open"
        yield f"  {each.id}  {each.writer}: {some(each.paths, 3)}  ({state} until {each.until})"
    if result.unsealed:
        yield f"! Not sealed: {some(result.unsealed, 20)}"
    if result.heads > 1:
        yield "! Git has merged records. Join them with `knoten govern seal`."


COMMANDS = [init, grant, delegate, revoke, status]
