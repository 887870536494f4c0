"""Giving a node another id."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from knoten.console.command import Command
from knoten.console.flags import NODE
from knoten.console.prose import some, write_report_lines
from knoten.daily.writing.attachments import is_executable
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.model import names
from knoten.model.node import ALIASES, OWN_KEY, Node
from knoten.model.snapshot import Filter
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
        _check_differs(node.id, new)
        editor = draft.move(node, new)
        if node.fields.get("id"):
            editor.frontmatter.set(("id",), new)
        former = [*node.other_names, node.id]
        editor.frontmatter.set(ALIASES, [name for name in former if name != new])
        _move_attachments(draft, call.store.root, former, new)
        _mend(editor, node, former, new)
        mended = _mend_other_nodes(draft, node, former, new)
        return draft.submit(Renamed(new, node.id, draft.after().path(new), mended), [new])


def _check_differs(old: str, new: str) -> None:
    if new == old:
        raise InvalidInput(f"its id is '{new}' already")
    if new.casefold() == old.casefold():
        raise InvalidInput(
            f"'{new}' is the same file as '{old}', at least on macOS and Windows",
            hint="To change only its case, rename it twice.",
        )


def _move_attachments(draft: Draft, root: str, former: list[str], new: str) -> None:
    for name in former:
        folder = Path(root, names.ATTACHMENTS, name)
        if name == new or not names.stays_inside(name) or folder.is_symlink():
            continue
        for file in sorted(file for file in folder.rglob("*") if not file.is_dir()):
            inside = file.relative_to(folder).as_posix()
            source, target = names.attachment_path(name, inside), names.attachment_path(new, inside)
            if draft.before.size(target) is not None:
                raise InvalidInput(f"{target} exists already", hint="Move it out of the way.")
            draft.put(target, draft.before.read(source), executable=is_executable(file))
            draft.put(source, None)


def _mend_other_nodes(draft: Draft, renamed: Node, former: list[str], new: str) -> list[str]:
    """Mends every other node that has a file, and gives the ids of those that changed."""
    mended = []
    for other in draft.before.nodes(Filter(ids=draft.before.may_mention(former))):
        if other.path and other.id != renamed.id and _mentions_any(other, former):
            has_changed = _mend(draft.edit(other), other, former, new)
            if has_changed:
                mended.append(other.id)
    return mended


def _mentions_any(node: Node, former: list[str]) -> bool:
    text = f"{node.fields}{node.body}"
    return any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text) for name in former)


def _mend(editor: NodeEditor, node: Node, former: list[str], new: str) -> bool:
    """Puts the new id wherever a node refers to a former one. Says whether anything changed."""
    before = editor.to_bytes()
    _mend_links(editor, node, former, new)
    _mend_excused_falls(editor, node, former, new)
    _mend_paths(editor, node, former, new)
    return editor.to_bytes() != before


def _mend_links(editor: NodeEditor, node: Node, former: list[str], new: str) -> None:
    for position, link in enumerate(node.listed("links")):
        if isinstance(link, dict) and link["to"] in former and link["to"] != new:
            editor.frontmatter.set(("links", position, "to"), new)


def _mend_excused_falls(editor: NodeEditor, node: Node, former: list[str], new: str) -> None:
    excused = node.mapping(OWN_KEY).get("despite")
    if not isinstance(excused, dict):
        return
    for name, entry in excused.items():
        if name in former and name != new:
            editor.frontmatter.set((OWN_KEY, "despite", new), entry)
            editor.frontmatter.delete((OWN_KEY, "despite", name))


def _mend_paths(editor: NodeEditor, node: Node, former: list[str], new: str) -> None:
    """Mends the paths of attachments and node files, in `repro` and in the prose."""
    ids = "|".join(map(re.escape, former))
    attachment_folder = rf"(?<={names.ATTACHMENTS}/)(?:{ids})(?=/)"
    markdown_link = rf"(?<=[(/])(?:{ids})(?=\.md(?:#[^)\s]*)?\))"
    pattern = re.compile(f"{attachment_folder}|{markdown_link}")
    for path, value in leaves(node.mapping("repro"), ("repro",)):
        if isinstance(value, str) and pattern.search(value):
            editor.frontmatter.set(path, pattern.sub(new, value))
    editor.substitute(pattern, new)


def _prose(result: Renamed) -> Iterator[str]:
    if result.diff is None:
        yield f"~ {result.former} → {result.path}"
    if result.mended:
        yield f"  mended: {some(result.mended, 20)}"
    yield from write_report_lines(result)


COMMAND = Command(
    rename,
    _prose,
    help="Give a node another id, and mend every link. The old id keeps leading to it.",
    flags={"old": NODE},
)
