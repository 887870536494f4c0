"""The scripts, plots and notebooks that a node carries."""

from __future__ import annotations

import bisect
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation
from knoten.errors import InvalidInput, suggest
from knoten.model import names

_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_LARGE = 1_000_000

_File = str | os.PathLike[str]


@dataclass
class Attachments(Written):
    node: str
    attachments: list[str]
    """All that the node lists now."""


@operation("attach", writes=True, local=True)
def attach(
    call: Call, node: str, files: _File | Sequence[_File], *, dry_run: bool = False
) -> Attachments:
    """Copy files into the graph and list them on a node. Images are shown in its body."""
    draft = Draft(call, dry_run)
    with refusing(node):
        found = draft.before.require(node)
        sources = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
        _check(sources, found.attachments)
        editor, listed = draft.edit(found), found.attachments
        for source in sources:
            data = source.read_bytes()
            path = names.attachment_path(found.id, source.name)
            if draft.before.read(path) not in (None, data):
                call.notes.append(f"{path} is replaced; git keeps the old one only if committed.")
            if source.is_symlink():
                call.notes.append(f"{source} is a symbolic link, so its target was copied.")
            if len(data) > _LARGE:
                call.notes.append(f"{source} has {len(data):,} bytes, which every clone will keep.")
            draft.put(path, data, executable=os.name != "nt" and os.access(source, os.X_OK))
            if source.name not in listed:
                position = bisect.bisect(listed, source.name)
                editor.frontmatter.insert("attachments", position, source.name)
                listed.insert(position, source.name)
            image = _image(found.path, found.id, source.name)
            if source.suffix.lower() in _IMAGES and image not in found.body:
                editor.add_to_section(draft.words.heading.attachments, image)
        return draft.submit(Attachments(found.id, listed), [found.id])


@operation("detach", writes=True)
def detach(call: Call, node: str, file: str, *, dry_run: bool = False) -> Attachments:
    """Remove an attachment: the file, its entry, and its image in the body."""
    draft = Draft(call, dry_run)
    with refusing(node):
        found = draft.before.require(node)
        name = file if file in found.attachments else Path(file).name
        if name not in found.attachments:
            hint = suggest(name, found.attachments)
            raise InvalidInput(f"'{found.id}' has no attachment '{name}'", hint=hint)
        editor, listed = draft.edit(found), found.attachments
        while name in listed:
            editor.frontmatter.delete(("attachments", listed.index(name)))
            listed.remove(name)
        unescaped = f"![{name}](../{names.attachment_path(found.id, name)})"
        for image in {_image(found.path, found.id, name), unescaped}:
            editor.remove_line(image, draft.words.heading.attachments)
        if draft.before.size(path := draft.before.attachment(found, name)) is not None:
            draft.put(path, None)
        return draft.submit(Attachments(found.id, listed), [found.id])


def _check(sources: list[Path], listed: list[str]) -> None:
    if not sources:
        raise InvalidInput("no file was named")
    given: dict[str, str] = {}
    for source in sources:
        name = source.name
        if not source.is_file():
            problem = "is a folder; attach its files" if source.is_dir() else "does not exist"
            raise InvalidInput(f"{source} {problem}")
        reason = names.unportable(name) or (not names.stays_inside(name) and "git would act on it")
        if reason:
            raise InvalidInput(f"'{name}' cannot be attached under that name: {reason}")
        namesakes = [
            other for other in listed if other != name and other.casefold() == name.casefold()
        ]
        if clash := given.get(name.casefold()) or next(iter(namesakes), None):
            raise InvalidInput(f"{source} has the same name as {clash}", hint="Rename one of them.")
        given[name.casefold()] = str(source)


def _image(node_path: str | None, node_id: str, name: str) -> str:
    up = "../" * (node_path or "").count("/")
    label = re.sub(r"([\[\]`])", r"\\\1", name)
    return f"![{label}]({up}{quote(names.attachment_path(node_id, name))})"
