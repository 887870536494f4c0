"""Which node an earlier import made of each note, though the note or its vault may have moved."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from knoten.features.imports.notes.note import Note, checksum
from knoten.features.imports.notes.vault import path_in
from knoten.model.identity import folded
from knoten.model.node import OWN_KEY, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import as_text, lookup

IMPORTED = (OWN_KEY, "imported")
"""Where a node keeps its `Origin`."""

_WORDS_KEPT = 0.8  # the share of its words that an edited note must keep to be known elsewhere


class Origin(NamedTuple):
    """Where a node came from, and how both sides stood when it was last imported."""

    vault: str
    """The folder's name, with a checksum of where it lay as seen from the graph."""
    path: str
    note_sum: str
    node_sum: str
    """A user deletes this one to let the next import overwrite the node."""


class Known(NamedTuple):
    """A node that was imported from a note."""

    node: Node
    origin: Origin


class Vault(NamedTuple):
    """The folder that the notes belong to, and what the graph has of it."""

    root: Path
    name: str
    known: dict[str, Known]
    """By the path that each note has now, or had last."""


def find_vault(snapshot: Snapshot, graph: Path, folder: Path, notes: list[Note]) -> Vault:
    """The vault of these notes: one in the same place, else one that has moved here, else new."""
    vaults = _imported_vaults(snapshot)
    inner = _inner_vaults(vaults, graph, folder, notes)
    others = {name: known for name, known in vaults.items() if name not in inner}
    vault = _vault_in_place(vaults, graph, folder) or _moved_vault(others, folder, notes)
    vault = vault or Vault(folder, _vault_name(folder, graph), {})
    for name, root in inner.items():
        for path, known in vaults[name].items():
            vault.known.setdefault(f"{path_in(vault.root, root)}/{path}", known)
    _follow_moved_notes(vault, notes)
    return vault


def gone_notes(vault: Vault, present: Collection[str]) -> dict[str, Known]:
    """The known notes that are neither among those that were read nor elsewhere in the vault."""
    # Where case does not count, a note that was renamed to another case still has its old path.
    in_any_case = set(map(folded, present))
    return {
        path: known
        for path, known in vault.known.items()
        if path not in present
        and (folded(path) in in_any_case or not os.path.lexists(vault.root / path))
    }


def _imported_vaults(snapshot: Snapshot) -> dict[str, dict[str, Known]]:
    vaults: dict[str, dict[str, Known]] = defaultdict(dict)
    ids = [node_id for node_id, _ in snapshot.own_values(IMPORTED[1])]
    for node in snapshot.nodes(Filter(ids=ids)):
        origin = Origin(*(as_text(lookup(node.fields, (*IMPORTED, key))) for key in Origin._fields))
        if origin.path and node.path and not snapshot.config.mount_of(node.id):
            vaults[origin.vault].setdefault(origin.path, Known(node, origin))
    return dict(vaults)


def _vault_name(folder: Path, graph: Path) -> str:
    place = os.path.relpath(folder, graph) if folder.drive == graph.drive else str(folder)
    # The name of a home folder is a user's name, which a shared graph should not tell.
    name = "home" if folder == Path.home() else folder.name
    return f"{name}@{checksum(os.fsencode(Path(place).as_posix()))[:6]}"


def _vault_in_place(vaults: dict[str, dict[str, Known]], graph: Path, folder: Path) -> Vault | None:
    """The vault that was imported from this folder, or from one above it, with notes down here."""
    for root in [*reversed(folder.parents), folder]:
        name = _vault_name(root, graph)
        if name not in vaults:
            continue
        branch = path_in(root, folder).partition("/")[0]
        if root == folder or any(path.startswith(f"{branch}/") for path in vaults[name]):
            return Vault(root, name, vaults[name])
    return None


def _moved_vault(
    vaults: dict[str, dict[str, Known]], folder: Path, notes: list[Note]
) -> Vault | None:
    """The vault that has most of these notes, or most of whose notes are among these."""
    best: tuple[int, Vault | None] = 0, None
    for name, known in vaults.items():
        pairs = _recognised(notes, known)
        if len(pairs) > max(best[0], min(len(notes), len(known)) / 2):
            best = len(pairs), Vault(_root_of(pairs, folder), name, known)
    return best[1]


def _root_of(pairs: list[tuple[Note, str]], folder: Path) -> Path:
    """The folder from which most notes have their old paths. It may lie above the one given."""
    for root in (folder, *folder.parents):
        if sum(path_in(root, note.file) == path for note, path in pairs) > len(pairs) / 2:
            return root
    return folder


def _inner_vaults(
    vaults: Collection[str], graph: Path, folder: Path, notes: list[Note]
) -> dict[str, Path]:
    """The sub-folders that were once imported by themselves, by the names of their vaults."""
    with_notes = {note.file.parent for note in notes}
    folders = with_notes.union(*(each.parents for each in with_notes))
    named = {_vault_name(each, graph): each for each in sorted(folders) if folder in each.parents}
    return {name: root for name, root in named.items() if name in vaults}


def _follow_moved_notes(vault: Vault, notes: list[Note]) -> None:
    """Lists each known note that has moved within the vault under its new path."""
    by_path = {path_in(vault.root, note.file): note for note in notes}
    new = [note for path, note in by_path.items() if path not in vault.known]
    for note, old_path in _recognised(new, gone_notes(vault, by_path)):
        vault.known[path_in(vault.root, note.file)] = vault.known.pop(old_path)


_Key = tuple[Callable[[Note], object], Callable[[Known], object]]
_KEYS: list[_Key] = [
    (
        lambda note: (note.checksum, folded(note.file.name)),
        lambda known: (known.origin.note_sum, _file_name(known)),
    ),
    (lambda note: note.checksum, lambda known: known.origin.note_sum),
    (lambda note: folded(note.file.name), lambda known: _file_name(known)),
    (lambda note: note.title, lambda known: known.node.title),
]
"""What a note and its node may still share after a move, the surest sign first."""


def _recognised(notes: list[Note], known: dict[str, Known]) -> list[tuple[Note, str]]:
    """The notes that are among the known ones, each with its known path."""
    pairs, unpaired = [], dict(known)
    for key_of_note, key_of_known in _KEYS:
        candidates = defaultdict(list)
        for path in sorted(unpaired, reverse=True):
            candidates[key_of_known(unpaired[path])].append(path)
        others = []
        for note in notes:
            paths = candidates[key_of_note(note)]
            if paths and _is_alike(note, unpaired[paths[-1]]):
                pairs.append((note, paths[-1]))
                del unpaired[paths.pop()]
            else:
                others.append(note)
        notes = others
    return pairs


def _file_name(known: Known) -> str:
    return folded(posixpath.basename(known.origin.path))


def _is_alike(note: Note, known: Known) -> bool:
    """Whether a note still says what its node says. All empty notes would, so they go by title."""
    title = _words(known.node.title)
    old, new = _words(known.node.body) - title, _words(note.body)
    if note.checksum == known.origin.note_sum:
        return bool(old) or note.title == known.node.title
    return bool(old) and len(old & new) >= _WORDS_KEPT * len(old)


def _words(body: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r"\]\([^()]*\)", "", body)))
