"""Reading all the notes that a path stands for, and saying which files were passed over."""

from __future__ import annotations

import shlex
from pathlib import Path

from knoten.console.prose import some
from knoten.engine.call import Call
from knoten.errors import InvalidInput
from knoten.features.imports.notes.note import Note, read_note
from knoten.features.imports.notes.vault import is_note, path_in, template_folders, walk
from knoten.model import names
from knoten.model.plain_notes import how_to_import
from knoten.store.kinds import is_graph

_LOG_SUFFIXES = (".tsv", ".csv", ".jsonl", ".ndjson", ".db", ".sqlite", ".sqlite3", ".log", ".bib")
_LOGS_NAMED = 5


def read_notes(call: Call, given: Path) -> tuple[list[Note], dict[str, str]]:
    """The notes of a file or folder, and why each other markdown file in it was skipped."""
    path, graph = given.resolve(strict=True), Path(call.store.root)
    _refuse_nodes(path, graph)
    if not path.is_dir():
        return [read_note(path)], {}
    files = {path_in(path, file): file for file in walk(path) if not _is_attached(file, graph)}
    markdown = sorted(name for name, file in files.items() if is_note(file) or file.is_dir())
    notes, skipped, templates = [], {}, template_folders(path)
    for name in call.workspace.progress(markdown, "Reading notes"):
        try:
            _check_is_a_note(files[name], templates)
            notes.append(read_note(files[name]))
        except InvalidInput as error:
            skipped[_printable(name)] = error.message
        except OSError as error:
            skipped[_printable(name)] = str(error.strerror).lower()
    if not notes:
        raise _no_notes(given, sorted(files), skipped)
    return notes, skipped


def _refuse_nodes(path: Path, graph: Path) -> None:
    if path.is_relative_to(graph / names.NODES):
        hint = "Move the notes out of nodes/, and import them from there."
        if path.is_file():
            hint = how_to_import([path.relative_to(graph).as_posix()])
        raise InvalidInput("what lies in nodes/ is part of this graph already", hint=hint)


def _is_attached(file: Path, graph: Path) -> bool:
    """Whether a file lies where the graph keeps what its nodes carry."""
    return file.parent.parent == graph / names.ATTACHMENTS


def _check_is_a_note(file: Path, templates: list[Path]) -> None:
    if file.is_symlink():
        raise InvalidInput("a symbolic link")
    if any(file.is_relative_to(folder) for folder in templates):
        raise InvalidInput("a template")
    if file.name.endswith(".excalidraw.md"):
        raise InvalidInput("a drawing")


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _no_notes(folder: Path, files: list[str], skipped: dict[str, str]) -> InvalidInput:
    """The error for a folder without notes. It names what else could be imported from there."""
    message = "this folder has no markdown notes"
    if skipped:
        reasons = [f"{name} ({reason})" for name, reason in skipped.items()]
        message += f" that can be imported: {some(reasons, 3)}"
    if is_graph(str(folder)):
        message += ", and the nodes of a graph are not imported as notes"
    logs = [_printable(name) for name in files if name.lower().endswith(_LOG_SUFFIXES)]
    if not logs:
        return InvalidInput(message, hint="Name a folder of .md files, or one file.")
    logs.sort(key=lambda name: name.count("/"))
    command = f"knoten import {shlex.quote(str(folder / logs[0]))}"
    hint = f"It has {some(logs, _LOGS_NAMED)}. Import one file at a time: {command}"
    return InvalidInput(message, hint=hint)
