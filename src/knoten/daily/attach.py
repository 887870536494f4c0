"""Attaching scripts, plots and notebooks to a node."""

from __future__ import annotations

import bisect
import os
from collections.abc import Sequence
from pathlib import Path

from knoten.console.command import Command
from knoten.daily.writing.attachments import (
    Attachments,
    attachments_lines,
    image_markdown,
    is_executable,
)
from knoten.engine.call import Call
from knoten.engine.draft import Draft, refusing
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.model import names

_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_LARGE_BYTES = 1_000_000

_File = str | os.PathLike[str]


@operation("attach", writes=True, local=True)
def attach(
    call: Call, node: str, files: _File | Sequence[_File], *, dry_run: bool = False
) -> Attachments:
    """Copy files into the graph and list them on a node. Images are shown in its body."""
    draft = Draft(call, dry_run)
    with refusing(node):
        owner = draft.before.require(node)
        sources = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
        _check_sources(sources, owner.attachments)
        editor, listed = draft.edit(owner), owner.attachments
        for source in sources:
            _copy(draft, source, names.attachment_path(owner.id, source.name))
            if source.name not in listed:
                position = bisect.bisect(listed, source.name)
                editor.frontmatter.insert("attachments", position, source.name)
                listed.insert(position, source.name)
            image = image_markdown(owner, source.name)
            if source.suffix.lower() in _IMAGE_SUFFIXES and image not in owner.body:
                editor.add_to_section(draft.words.heading.attachments, image)
        return draft.submit(Attachments(owner.id, listed), [owner.id])


def _check_sources(sources: list[Path], listed: list[str]) -> None:
    """Refuses files that cannot be attached, or whose names clash where case does not count."""
    if not sources:
        raise InvalidInput("no file was named")
    earlier: dict[str, str] = {}
    for source in sources:
        _check_attachable(source)
        folded_name = source.name.casefold()
        clash = earlier.get(folded_name) or _in_other_case(source.name, listed)
        if clash:
            raise InvalidInput(f"{source} has the same name as {clash}", hint="Rename one of them.")
        earlier[folded_name] = str(source)


def _check_attachable(source: Path) -> None:
    if not source.is_file():
        problem = "is a folder; attach its files" if source.is_dir() else "does not exist"
        raise InvalidInput(f"{source} {problem}")
    reason = names.unportable(source.name)
    if not reason and not names.stays_inside(source.name):
        reason = "git would act on it"
    if reason:
        raise InvalidInput(f"'{source.name}' cannot be attached under that name: {reason}")


def _in_other_case(name: str, listed: list[str]) -> str | None:
    """A listed name that differs from this one only in case."""
    for other in listed:
        if other != name and other.casefold() == name.casefold():
            return other
    return None


def _copy(draft: Draft, source: Path, path: str) -> None:
    data, notes = source.read_bytes(), draft.call.notes
    if draft.before.read(path) not in (None, data):
        notes.append(f"{path} is replaced; git keeps the old one only if committed.")
    if source.is_symlink():
        notes.append(f"{source} is a symbolic link, so its target was copied.")
    if len(data) > _LARGE_BYTES:
        notes.append(f"{source} has {len(data):,} bytes, which every clone will keep.")
    draft.put(path, data, executable=is_executable(source))


COMMAND = Command(
    attach,
    attachments_lines,
    help="Copy scripts, plots or notebooks into a node. Images are shown in its body.",
)
