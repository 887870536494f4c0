"""Markdown that was dropped into `nodes/` without being a node, and how to import it instead."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence

from knoten.model.names import is_node_path
from knoten.model.snapshot import Unreadable
from knoten.model.violation import Violation
from knoten.text.document import NO_FRONTMATTER

_FOLDER = "imported-notes"
_NAMED = 10


def plain_note_advice(violations: Iterable[Violation], unreadable: Iterable[Unreadable]) -> str:
    """How to import those of the faulty files that have no frontmatter or no type, if any."""
    paths = [file.path for file in unreadable if file.message == NO_FRONTMATTER]
    paths += [found.path for found in violations if found.rule == "missing-type" and found.path]
    paths = sorted(filter(is_node_path, paths))
    return how_to_import(paths) if paths else ""


def how_to_import(paths: Sequence[str]) -> str:
    """The commands that move these files out of `nodes/`, and import them as notes."""
    which = "a plain note" if len(paths) == 1 else "plain notes"
    if len(paths) > _NAMED:
        which += f" (these are {_NAMED} of {len(paths)}; move the others too)"
    return (
        f"To import {which}, run this in the graph's folder:\n"
        f"mkdir -p {_FOLDER} && mv -i {shlex.join(paths[:_NAMED])} {_FOLDER}/ "
        f"&& knoten import {_FOLDER}"
    )
