"""What an import of notes did, as data and as prose."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from knoten.console.prose import counted, some
from knoten.features.imports.notes.note import KEEP_OUT
from knoten.text.markdown import one_line

_SHOWN = 3
_CONFLICTS_SHOWN = 10
_NAME_WIDTH = 60


@dataclass
class ImportedNotes:
    """What became of a folder of notes, or of one note. Paths are those in the vault."""

    name: str
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    """The ids of the nodes that took over an edit, a move or a new link."""
    unchanged: int = 0
    conflicts: dict[str, str] = field(default_factory=dict)
    """The notes that changed both in the vault and in the graph, each with its node's file."""
    gone: list[str] = field(default_factory=list)
    """The nodes whose notes are no longer in the vault."""
    returned: list[str] = field(default_factory=list)
    """Those of `added` that `knoten remove` had taken out of this copy of the graph."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The files that were not imported, each with the reason."""
    links: int = 0
    images: int = 0
    """`links` and `images` count those of the added and updated nodes."""
    broken_links: dict[str, int] = field(default_factory=dict)
    """How often each target that is no note and no image of the vault is linked to."""
    unknown_keys: dict[str, int] = field(default_factory=dict)
    """How often each citation key that no source has is cited."""


def notes_lines(notes: ImportedNotes) -> Iterator[str]:
    yield f"{one_line(notes.name)}: {_summary(notes)}"
    if broken := notes.broken_links:
        links = counted(sum(broken.values()), "link")
        yield f"  left as text, with no note or image to lead to: {links} ({_some(broken)})"
    if unknown := notes.unknown_keys:
        citations = counted(sum(unknown.values()), "citation")
        yield f"  left as text, with no source of that key: {citations} ({_some(unknown)})"
        yield "    import the .bib file, and then these notes again"
    yield from _skipped_lines(notes.skipped)
    if notes.gone:
        yield f"  ! no longer among the notes, and still in the graph: {_some(notes.gone)}"
    if notes.returned:
        yield f"  ! removed earlier, and now added again: {_some(notes.returned)}"
        yield f"    to keep a note out, put `{KEEP_OUT}` in its frontmatter and remove its node"
    yield from _conflict_lines(notes.conflicts)
    if _has_left_out(notes):
        yield "  --json lists them all"


def _summary(notes: ImportedNotes) -> str:
    counts = {"added": len(notes.added), "updated": len(notes.updated)}
    done = [f"{verb} {counted(count, 'note')}" for verb, count in counts.items() if count]
    summary = " and ".join(done) or "nothing new"
    counts = {"link": notes.links, "image": notes.images}
    if carried := [counted(count, noun) for noun, count in counts.items() if count]:
        summary += f", with {' and '.join(carried)}"
    if notes.unchanged:
        summary += f", {notes.unchanged} there already"
    return summary


def _some(names: Iterable[str]) -> str:
    return some([one_line(name, _NAME_WIDTH) for name in names], _SHOWN)


def _skipped_lines(skipped: dict[str, str]) -> Iterator[str]:
    for reason, paths in _by_reason(skipped).items():
        yield f"  ! skipped {_some(paths)}: {reason}"


def _by_reason(skipped: dict[str, str]) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {}
    for path, reason in skipped.items():
        paths.setdefault(reason, []).append(path)
    return paths


def _conflict_lines(conflicts: dict[str, str]) -> Iterator[str]:
    for path, node_file in list(conflicts.items())[:_CONFLICTS_SHOWN]:
        yield f"  ! both {one_line(path)} and {node_file} have changed, so the node stays as it is"
    if len(conflicts) > _CONFLICTS_SHOWN:
        yield f"  ! {len(conflicts) - _CONFLICTS_SHOWN} more have changed on both sides"
    if conflicts:
        yield "    to overwrite a node with its note, delete its line `node_sum` and import again"


def _has_left_out(notes: ImportedNotes) -> bool:
    lists = [
        notes.broken_links,
        notes.unknown_keys,
        notes.gone,
        notes.returned,
        *_by_reason(notes.skipped).values(),
    ]
    return len(notes.conflicts) > _CONFLICTS_SHOWN or any(len(each) > _SHOWN for each in lists)
