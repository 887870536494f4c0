"""Giving a node another id."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.model import names
from knoten.model.node import OWN_KEY, Node
from knoten.model.records import ALIASES
from knoten.text.editor import NodeEditor
from knoten.text.values import leaves


@dataclass
class Renamed(Written):
    node: str
    former: str
    path: str | None
    mended: list[str]
    """The other nodes that named it."""


@operation("rename", writes=True)
def rename(call: Call, old: str, new: str, *, dry_run: bool = False) -> Renamed:
    """Move a node's file and attachments, and mend every link. The old id keeps leading to it."""
    draft = Draft(call, dry_run)
    with refusing(old):
        node = draft.before.require(old)
        if new == node.id:
            raise InvalidInput(f"its id is '{new}' already")
        if new.casefold() == node.id.casefold():
            raise InvalidInput(
                f"'{new}' is the same file as '{node.id}', at least on macOS and Windows",
                hint="To change only its case, rename it twice.",
            )
        editor = draft.move(node, new)
        if node.fields.get("id"):
            editor.frontmatter.set(("id",), new)
        former = [*node.other_names, node.id]
        editor.frontmatter.set(ALIASES, [name for name in former if name != new])
        _move_attachments(draft, call.store.root, former, new)
        _mend(editor, node, former, new)
        mended = [
            other.id
            for other in draft.before.nodes()
            if other.path and other.id != node.id and _names_any(other, former)
            if _mend(draft.edit(other), other, former, new)
        ]
        return draft.submit(Renamed(new, node.id, draft.after().path(new), mended), [new])


def _move_attachments(draft: Draft, root: str, former: list[str], new: str) -> None:
    for name in former:
        folder = Path(root, names.ATTACHMENTS, name)
        if name == new or not names.stays_inside(name) or folder.is_symlink():
            continue
        for file in sorted(file for file in folder.rglob("*") if not file.is_dir()):
            inside = file.relative_to(folder).as_posix()
            source, target = (names.attachment_path(owner, inside) for owner in (name, new))
            if draft.before.size(target) is not None:
                raise InvalidInput(f"{target} exists already", hint="Move it out of the way.")
            executable = os.name != "nt" and os.access(file, os.X_OK)
            draft.put(target, draft.before.read(source), executable=executable)
            draft.put(source, None)


def _names_any(node: Node, former: list[str]) -> bool:
    text = f"{node.fields}{node.body}"
    return any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text) for name in former)


def _mend(editor: NodeEditor, node: Node, former: list[str], new: str) -> bool:
    """Links, excused falls, and paths in the prose and in `repro`. Says whether any was there."""
    before = editor.to_bytes()
    for position, link in enumerate(node.listed("links")):
        if isinstance(link, dict) and link["to"] in former and link["to"] != new:
            editor.frontmatter.set(("links", position, "to"), new)
    excused = node.mapping(OWN_KEY).get("despite")
    for name, entry in excused.items() if isinstance(excused, dict) else ():
        if name in former and name != new:
            editor.frontmatter.set((OWN_KEY, "despite", new), entry)
            editor.frontmatter.delete((OWN_KEY, "despite", name))
    ids = "|".join(map(re.escape, former))
    paths = re.compile(
        rf"(?<={names.ATTACHMENTS}/)(?:{ids})(?=/)|(?<=[(/])(?:{ids})(?=\.md(?:#[^)\s]*)?\))"
    )
    for path, value in leaves(node.mapping("repro"), ("repro",)):
        if isinstance(value, str) and paths.search(value):
            editor.frontmatter.set(path, paths.sub(new, value))
    editor.substitute(paths, new)
    return editor.to_bytes() != before
