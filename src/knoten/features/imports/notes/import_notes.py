"""Filing a folder of markdown notes, or one note, and bringing later edits over."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from knoten.analysis.successors import lost_post_mortem
from knoten.console.prose import some
from knoten.daily.removal.copies import Copies
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.features.imports.notes.content import Checksums, Content, NoteLinker
from knoten.features.imports.notes.declare import RELATIONS, STATUS, TYPE, declare
from knoten.features.imports.notes.known_notes import (
    IMPORTED,
    Known,
    Origin,
    Vault,
    find_vault,
    gone_notes,
)
from knoten.features.imports.notes.note import Note, checksum
from knoten.features.imports.notes.reading import read_notes
from knoten.features.imports.notes.report import ImportedNotes
from knoten.features.imports.notes.targets import Target, Targets
from knoten.features.imports.notes.vault import Images, path_in
from knoten.features.imports.secret_words import caution, holds_secret
from knoten.model import names, partitions
from knoten.model.identity import folded
from knoten.model.node import Node
from knoten.text.editor import NodeEditor
from knoten.text.files import encode
from knoten.text.values import Value, as_text, comma_list, lookup, same
from knoten.text.yaml_write import node_file

_LONGEST_SLUG = 60
_REFUSAL_HINT = (
    "Nothing was written. If a rule is not meant for notes, give it a `when_type` in graph.yaml."
)


def import_notes(draft: Draft, path: Path) -> tuple[ImportedNotes, list[str]]:
    """Adds the notes of a folder, or one note, to the draft.

    Gives an account of that, and the ids of the nodes that were added or updated.
    """
    notes, skipped = read_notes(draft.call, path)
    given = path.resolve()
    folder = given if given.is_dir() else given.parent
    vault = find_vault(draft.before, Path(draft.call.store.root), folder, notes)
    by_path = {path_in(vault.root, note.file): note for note in notes}
    report = ImportedNotes(given.name, skipped=skipped, gone=_gone(vault, given, set(by_path)))
    _NoteFiler(draft, vault, by_path, report).file_all()
    removed = Copies(draft.call.store.root).ids()
    report.returned = [key for key in report.added if key in removed]
    draft.refusal_hint = _REFUSAL_HINT
    written = [*report.added, *report.updated]
    if exposed := [key for key in written if holds_secret(draft.require(key).body)]:
        draft.call.notes.append(caution(some(exposed, 3)))
    return report, written


def _gone(vault: Vault, given: Path, present: set[str]) -> list[str]:
    """The nodes whose notes lay in the given folder, and are no longer there."""
    return [
        known.node.id
        for path, known in gone_notes(vault, present).items()
        if (vault.root / path).is_relative_to(given)
    ]


def _places(draft: Draft, vault: Vault, notes: dict[str, Note]) -> dict[str, Target]:
    """The node for each note of the vault, by path: the one that it has, or else a new one."""
    places = {path: Target(node.id, node.path or "") for path, (node, _) in vault.known.items()}
    taken: set[str] = set()
    for path in sorted(notes.keys() - places.keys(), key=lambda path: (path.count("/"), path)):
        node_id = next(
            name
            for name in _possible_ids(vault.name, path)
            if not (name in taken or draft.before.resolve(name) or draft.before.namesakes(name))
        )
        taken.add(node_id)
        places[path] = Target(node_id, partitions.path_in(draft.partition, node_id))
    return places


def _possible_ids(vault: str, path: str) -> Iterator[str]:
    """Ids for a note, the plainest first: by its name, with its folder's, then with a checksum."""
    stem = posixpath.splitext(path)[0]
    name = names.slug(posixpath.basename(stem), _LONGEST_SLUG)
    if name:
        yield f"{TYPE}-{name}"
        yield f"{TYPE}-{names.slug('/'.join(stem.split('/')[-2:]), 2 * _LONGEST_SLUG)}"
    suffix = f"{vault}/{path}"
    while True:
        suffix = checksum(encode(suffix))
        yield "-".join(filter(None, [TYPE, name, suffix[:6]]))


def _other_names(vault: Vault, notes: dict[str, Note]) -> list[tuple[str, str]]:
    """The aliases, permalinks and titles by which a wikilink may call a note, with its path."""
    described = {path: (note.aliases, note.properties, note.title) for path, note in notes.items()}
    for path, (node, _) in vault.known.items():
        aliases = comma_list(node.fields.get("aliases"))
        described.setdefault(path, (aliases, node.mapping("properties"), node.title))
    aliased, titled = [], []
    for path, (aliases, properties, title) in sorted(described.items()):
        aliased += [(name, path) for name in [*aliases, *comma_list(properties.get("permalink"))]]
        titled.append((title, path))
    return aliased + titled


class _NoteFiler:
    """Writes each note that is new or edited to the draft, and reports on all of them."""

    def __init__(
        self, draft: Draft, vault: Vault, notes: dict[str, Note], report: ImportedNotes
    ) -> None:
        self._draft, self._vault, self._notes, self._report = draft, vault, notes, report
        self._places = _places(draft, vault, notes)
        self._targets = Targets(draft.before, self._places, _other_names(vault, notes))
        self._images = Images(vault.root)
        self._checksums = Checksums(draft.before)
        self._spellings = {folded(tag): tag for tag in draft.config.tags}
        self._broken_links: Counter[str] = Counter()
        self._unknown_keys: Counter[str] = Counter()
        self._written: list[Content] = []

    def file_all(self) -> None:
        for path in self._draft.call.workspace.progress(self._notes, "Importing notes"):
            try:
                self._file(path, self._notes[path])
            except InvalidInput as error:
                error.path, error.line = str(self._notes[path].file), None
                raise
        report, written = self._report, self._written
        report.broken_links = dict(self._broken_links.most_common())
        report.unknown_keys = dict(self._unknown_keys.most_common())
        report.links = sum(len(content.links) for content in written)
        report.images = sum(len(content.images) for content in written)
        if written:
            relations = {as_text(link["rel"]) for content in written for link in content.links}
            declare(self._draft, relations, {tag for content in written for tag in content.tags})

    def _file(self, path: str, note: Note) -> None:
        known = self._vault.known.get(path)
        held = Content.of(known.node, self._draft.before) if known else None
        images = held.images if held else {}
        linker = NoteLinker(path, self._places[path], self._targets, self._images, images)
        content = linker.content(note, self._spellings)
        self._broken_links.update(linker.broken_links)
        self._unknown_keys.update(linker.unknown_keys)
        origin = Origin(self._vault.name, path, note.checksum, self._checksums.of(content))
        if known and held:
            self._bring_over(known, held, content, origin)
        else:
            self._add(note, content, origin)

    def _add(self, note: Note, content: Content, origin: Origin) -> None:
        draft, node_id = self._draft, self._places[origin.path].id
        fields: dict[str, Value] = {
            "type": TYPE,
            "status": STATUS if draft.config.statuses else None,
            "created": note.day or draft.today,
            **content.fields(),
            IMPORTED[0]: {IMPORTED[1]: origin._asdict()},
        }
        filled = {key: value for key, value in fields.items() if value}
        draft.create(node_id, node_file(filled, f"\n{content.body}\n"))
        self._put_images(node_id, content)
        self._written.append(content)
        self._report.added.append(node_id)

    def _bring_over(self, known: Known, held: Content, content: Content, now: Origin) -> None:
        """Updates a node, unless the graph has changed what it took from its note."""
        node, last = known
        held_sum = self._checksums.of(held)
        if last.node_sum and held_sum not in (last.node_sum, now.node_sum):
            self._keep(known, now)
        elif held_sum == now.node_sum and last == now:
            self._report.unchanged += 1
        else:
            editor = self._draft.edit(node)
            if held_sum != now.node_sum:
                self._replace_content(node, editor, content)
            self._set_origin(editor, last, now)
            self._report.updated.append(node.id)

    def _keep(self, known: Known, now: Origin) -> None:
        """Leaves a node that was edited in the graph as it is, but for where its note lies."""
        node, last = known
        if (last.vault, last.path) != (now.vault, now.path):
            moved = last._replace(vault=now.vault, path=now.path)
            self._set_origin(self._draft.edit(node), last, moved)
        if last.note_sum == now.note_sum:
            self._report.unchanged += 1
        else:
            self._report.conflicts[now.path] = node.path or ""

    def _set_origin(self, editor: NodeEditor, last: Origin, now: Origin) -> None:
        for key, old, new in zip(Origin._fields, last, now, strict=True):
            if old != new:
                editor.frontmatter.set((*IMPORTED, key), new)

    def _replace_content(self, node: Node, editor: NodeEditor, content: Content) -> None:
        """Replaces what came from the note. The node's other fields and links stay."""
        draft = self._draft
        own_links = [
            link for link in node.listed("links") if lookup(link, ("rel",)) not in RELATIONS
        ]
        for key, value in (content.fields() | {"links": [*content.links, *own_links]}).items():
            if not value and key in node.fields:
                editor.frontmatter.delete((key,))
            elif value and not same(value, node.fields.get(key)):
                editor.frontmatter.set((key,), value)
        editor.set_body(f"\n{content.body}\n")
        if lost_post_mortem(node, draft.require(node.id), draft.words):  # `sync` would refuse that
            editor.frontmatter.set((*IMPORTED, "post_mortem"), node.says(draft.words.heading.death))
        for name in set(node.attachments).difference(content.images):
            draft.put(draft.before.attachment(node, name), None)
        self._put_images(node.id, content)
        self._written.append(content)
        draft.stamp(node.id)

    def _put_images(self, node_id: str, content: Content) -> None:
        for name, data in content.images.items():
            self._draft.put(names.attachment_path(node_id, name), data)
