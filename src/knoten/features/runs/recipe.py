"""What a node records of its code, and the commands that restore that code."""

from __future__ import annotations

import os
import shlex
from dataclasses import dataclass

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput
from knoten.features.runs.repository.code import Code
from knoten.model.node import Node
from knoten.text.values import as_text, comma_list, is_missing

_FILES_NAMED = 5


@dataclass
class Recipe(Result):
    """A node to run again, and what it records of its code."""

    node: Node
    base: str
    """The commit that the diff applies to. It is empty if none is recorded."""
    diff: bytes
    diff_file: str | None
    left_out: list[str]


@operation("recipe")
def read_recipe(call: Call, name: str) -> Recipe:
    """A node's recipe. One that lacks a command, results or its diff is refused."""
    snapshot = call.read()
    node = snapshot.require(name)
    repro = node.mapping("repro")
    if is_missing(repro.get("cmd")) or not isinstance(repro["cmd"], str):
        hint = f"Give it one: knoten update {shlex.quote(node.id)} --field repro.cmd=..."
        raise InvalidInput(f"'{node.id}' has no command in `repro.cmd`", hint=hint)
    if is_missing(node.results):
        raise InvalidInput(f"'{node.id}' has no results to compare with")
    base = as_text(repro.get("diff_base") or repro.get("commit"))
    left_out = comma_list(repro.get("left_out"))
    path = snapshot.attachment(node, as_text(repro["diff"])) if repro.get("diff") else None
    if not path:
        return Recipe(node, base, b"", None, left_out)
    diff = snapshot.read(path)
    if diff is None:
        raise InvalidInput(f"{path} holds its code, and is missing")
    return Recipe(node, base, diff, os.path.join(call.store.root, path), left_out)


def restoring_steps(recipe: Recipe, code: Code, graph: str) -> list[str]:
    """A heading, and the commands that rerun the node in a new worktree with its own code."""
    copy = f"{code.top}-{recipe.node.id}"
    commands = [_add_worktree(code.top, copy, recipe.base)]
    for path, commit in code.nested_pins(recipe.base):
        commands.append(_add_worktree(f"{code.top}/{path}", f"{copy}/{path}", commit))
    commands.append(["cd", copy])
    if recipe.diff_file:
        commands.append(["git", "apply", recipe.diff_file])
    commands.append(["knoten", "-C", graph, "rerun", recipe.node.id])
    heading = "These restore it beside your files"
    if recipe.left_out:
        heading += f", but for {first_files(recipe.left_out)}, which the diff leaves out"
    return [f"{heading}:", *map(shlex.join, commands)]


def first_files(files: list[str]) -> str:
    named = ", ".join(files[:_FILES_NAMED])
    return f"{named} and more" if len(files) > _FILES_NAMED else named


def _add_worktree(repository: str, folder: str, commit: str) -> list[str]:
    return ["git", "-C", repository, "worktree", "add", "--detach", folder, commit]
