"""Options and argument types that several commands share."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from knoten.console.invocation import Invocation
from knoten.errors import InvalidInput, KnotenError
from knoten.text.files import SIZE_LIMIT, decode

Command = TypeVar("Command", bound=Callable[..., Any])


class _Text(click.ParamType[str]):
    """Under an ASCII locale Python hands over other characters as escaped bytes."""

    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return value.encode("utf-8", "surrogateescape").decode("utf-8")
        except UnicodeError:
            self.fail("the text is not UTF-8", param, ctx)


class _Pair(click.ParamType[tuple[str, str]]):
    name = "pair"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, str]:
        key, equals, text = TEXT.convert(value, param, ctx).partition("=")
        if not equals or not key.strip():
            self.fail(f"{value!r} is not of the form {param and param.metavar}", param, ctx)
        return key.strip(), text


TEXT = _Text()
PAIR = _Pair()


def _ask_for_json(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if context.obj:
        context.obj.as_json = wanted


json_option = click.option(
    "--json",
    is_flag=True,
    expose_value=False,
    is_eager=True,
    callback=_ask_for_json,
    help="Print JSON.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff and write nothing.")
out_option = click.option(
    "-o", "--out", type=click.Path(readable=False), metavar="FILE", help="Write it here."
)
as_of_option = click.option(
    "--as-of", type=TEXT, metavar="REV|DATE", help="Answer from that commit, under its rules."
)
valid_at_option = click.option(
    "--valid-at", type=TEXT, metavar="DATE", help="Keep only what held on that day."
)


def selection_options(command: Command) -> Command:
    floor = click.option(
        "--floor",
        type=PAIR,
        multiple=True,
        metavar="AXIS=VALUE",
        callback=lambda _, __, pairs: dict(pairs),
        help="Refuse if any of those has a weaker label.",
    )
    within = click.option(
        "--in",
        "within",
        type=TEXT,
        multiple=True,
        metavar="NAME,...",
        help="Read these datasets, partitions and mounts.",
    )
    return within(floor(command))


def scope_options(command: Command) -> Command:
    return as_of_option(valid_at_option(selection_options(command)))


def _keep(context: click.Context, parameter: click.Parameter, text: str | bool | None) -> None:
    """For an option that is about the workspace, and no argument of the operation."""
    if context.obj and text is not None:
        setattr(context.obj, {"repo": "folder"}.get(name := str(parameter.name), name), text)


partition_option = click.option(
    "--partition",
    type=TEXT,
    metavar="NAME",
    expose_value=False,
    callback=_keep,
    help="Put new nodes in nodes/NAME/.",
)


semantic_option = click.option(
    "--semantic/--no-semantic",
    default=None,
    expose_value=False,
    callback=_keep,
    help="Search by meaning too. It needs the extra semantic.",
)


def history_options(command: Command) -> Command:
    """claimgraph's ways to say which history is meant."""
    kept: dict[str, Any] = {
        "expose_value": False,
        "callback": _keep,
        "type": click.Path(readable=False),
    }
    for add in (
        click.option(
            "-c", "--claims", metavar="FILE", help="The registry, if not claims.toml.", **kept
        ),
        click.option(
            "-f",
            "--from-fixture",
            "fixture",
            metavar="FILE",
            help="Commit messages with --- between them.",
            **kept,
        ),
        click.argument("repo", required=False, **kept),
    ):
        command = add(command)
    return command


def node_argument(name: str = "node", **settings: Any) -> Callable[[Command], Command]:
    return click.argument(name, type=TEXT, shell_complete=_complete_id, **settings)


def _complete_id(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from knoten.daily.index import index
    from knoten.engine.workspace import Workspace

    with contextlib.suppress(KnotenError):
        rows = index.run(Workspace(context.find_root().params.get("folder")), all=True, limit=None)
        return [row.id for row in rows.nodes if row.id.startswith(typed)]
    return []


def grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def read_text(invocation: Invocation, path: str | None) -> str | None:
    """The text of a file, or of standard input for `-`."""
    if path is None:
        return None
    if path == "-":
        if invocation.stdin_taken:
            raise click.UsageError("Only one argument can be read from standard input.")
        invocation.stdin_taken = True
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            return decode(file.read(SIZE_LIMIT + 1))
    except OSError as error:
        raise InvalidInput(error.strerror or str(error), path=path) from None
    except InvalidInput as error:
        error.path = "standard input" if path == "-" else path
        raise


def expand_ids(invocation: Invocation, name: str) -> list[str]:
    """The id itself, or for `-` those on standard input, one to a line."""
    if name != "-":
        return [name.strip()]
    if ids := (read_text(invocation, "-") or "").split():
        return ids
    raise InvalidInput("standard input held no ids, so nothing was written")
