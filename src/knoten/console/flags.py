"""The flags that several commands share, and the ways in which their values are read."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from knoten.console.command import Argument, Flag, Spec, UsageError
from knoten.errors import InvalidInput
from knoten.text.files import SIZE_LIMIT, decode

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation

Pairs = tuple[tuple[str, str], ...]

NODE = Argument(is_node=True)

USUAL: dict[str, Spec] = {
    "node": NODE,
    "nodes": NODE,
    "dry_run": Flag("Show the diff and write nothing."),
    "as_of": Flag("Read the graph as it was at this commit or date.", "REV|DATE"),
    "valid_at": Flag("Keep only the nodes and links that were valid on this day.", "DATE"),
    "within": Flag(
        "Read only these folders of nodes/, mounted graphs or datasets.", "NAME,...", "--in"
    ),
    "floor": Flag("Refuse to answer if a part that is read has a weaker label.", "AXIS=VALUE"),
}
"""A parameter of one of these names gets this, unless its command says otherwise."""

OUT = Flag("Write it here.", "FILE", "-o --out", os.PathLike)
PARTITION = Flag("Put new nodes in nodes/NAME/.", "NAME", setting="partition")
SEMANTIC = Flag(
    "Search by meaning too. Install with [semantic] for this.",
    spelling="--semantic/--no-semantic",
    kind=bool,
    default=None,
    setting="semantic",
)
BLUEPRINT = Flag(
    "Read this Lean blueprint.", "PATH", "--blueprint", os.PathLike, setting="blueprint"
)
HISTORY: Mapping[str, Spec] = {
    "repo": Argument(kind=os.PathLike, is_required=False, setting="folder"),
    "fixture": Flag(
        "Read claims from this file of commit messages, with --- between them.",
        "FILE",
        "-f --from-fixture",
        os.PathLike,
        setting="fixture",
    ),
    "claims": Flag(
        "The registry of claims. The default is claims.toml.",
        "FILE",
        "-c --claims",
        os.PathLike,
        setting="claims",
    ),
}
"""claimgraph's ways to say which history is meant."""


def show_all(help: str) -> Flag:
    """`--all`, which lifts the cap on a list. Commands call it `everything`."""
    return Flag(help, spelling="--all", kind=bool)


def capped(rows: int, help: str) -> Flag:
    """`--all` in place of the parameter `limit`, which is `rows` in prose and none in JSON."""

    def limit(invocation: Invocation, everything: bool) -> int | None:
        return None if everything or invocation.as_json else rows

    return show_all(help)._replace(convert=limit)


def text_file(help: str, metavar: str = "FILE", spelling: str | None = None) -> Flag:
    """A flag that names a file, whose text the operation gets."""
    return Flag(help, metavar, spelling, os.PathLike, convert=read_text)


def grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """All the values of each key."""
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
            raise UsageError("Only one argument can be read from standard input.")
        invocation.stdin_taken = True
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            return decode(file.read(SIZE_LIMIT + 1))
    except OSError as error:
        raise InvalidInput(error.strerror or str(error), path=path) from None
    except InvalidInput as error:
        error.path = "standard input" if path == "-" else path
        raise


def text_or_stdin(invocation: Invocation, text: str) -> str:
    """The text itself, or for `-` that of standard input."""
    return (read_text(invocation, text) or "") if text == "-" else text


def expand_ids(invocation: Invocation, name: str) -> list[str]:
    """The id itself, or for `-` those on standard input, one to a line."""
    if name != "-":
        return [name.strip()]
    if ids := (read_text(invocation, "-") or "").split():
        invocation.piped_ids = ids
        return ids
    raise InvalidInput("standard input held no ids, so nothing was written")


def _read_ids(invocation: Invocation, names: Sequence[str]) -> list[str]:
    return [node_id for name in names for node_id in expand_ids(invocation, name)]


NODES = Argument(is_node=True, convert=_read_ids)
"""Several nodes, where `-` stands for the ids on standard input."""
