"""Taking in a bibliography, and reporting what became of its entries."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from knoten.console.prose import counted, some
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.features.imports.references.source_filer import SourceFiler
from knoten.features.imports.references.work import Work
from knoten.features.imports.source import Source
from knoten.text.markdown import one_line

_SUFFIXES = (".bib", ".bibtex", ".biblatex")
_OPENS_WITH_ENTRY = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:%[^\n]*\n\s*)*@[A-Za-z]+\s*\{")
_SHOWN = 5


@dataclass
class SkippedEntry:
    """An entry of a bibliography that could not be read."""

    line: int
    reason: str


@dataclass
class ImportedReferences:
    """What became of a bibliography. Each entry is added, known, repeated or skipped."""

    name: str
    added: int
    known: int
    """The works that were there already."""
    repeated: int
    """The entries for a work that another entry of the file describes too."""
    completed: list[str]
    """The known sources that gained a key or a field."""
    skipped: list[SkippedEntry]
    shared_keys: dict[str, list[str]]
    """The file's keys that several sources have, with their ids. Such a key cites none."""
    undefined_macros: list[str]
    first: str
    """The id of the source for the file's first entry."""


def is_bibliography(source: Source) -> bool:
    """Whether a file is BibTeX, by its name or else by how it opens."""
    suffix = source.path.suffix.lower()
    if suffix in _SUFFIXES:
        return not source.path.is_dir()
    return suffix != ".md" and bool(_OPENS_WITH_ENTRY.match(source.opening))


def import_references(draft: Draft, source: Source) -> tuple[ImportedReferences, list[str]]:
    """Files a source for each work that the graph lacks. Gives the report and the new ids."""
    # No other import waits for the BibTeX library to load.
    from knoten.features.imports.references.bibtex import Bibliography
    from knoten.features.imports.references.entry_work import entry_work

    bibliography = Bibliography(source.text)
    entries = bibliography.entries()
    skipped = [SkippedEntry(*broken) for broken in sorted(bibliography.broken.items())]
    if not entries:
        raise _no_entries(skipped)

    progress = draft.call.workspace.progress
    steps = [str(position) for position in range(len(entries))]
    works = {step: entry_work(entries[int(step)]) for step in progress(steps, "Reading entries")}
    filer = SourceFiler(draft, source.path.name)
    fullest_first = sorted(steps, key=lambda step: _fullness(works[step]), reverse=True)
    ids = {step: filer.file(works[step]) for step in progress(fullest_first, "Filing sources")}

    sources = dict.fromkeys(ids[step] for step in steps)
    holders = {key: filer.holders.get(key, []) for work in works.values() for key in work.keys}
    report = ImportedReferences(
        source.path.name,
        added=len(filer.added),
        known=len(sources) - len(filer.added),
        repeated=len(entries) - len(sources),
        completed=list(filer.completed),
        skipped=skipped,
        shared_keys={key: holding for key, holding in holders.items() if len(holding) > 1},
        undefined_macros=list(bibliography.undefined),
        first=ids[steps[0]],
    )
    return report, [node_id for node_id in sources if node_id in filer.added]


def _no_entries(skipped: list[SkippedEntry]) -> InvalidInput:
    if skipped:
        return InvalidInput(f"no entry can be read: {skipped[0].reason}", line=skipped[0].line)
    return InvalidInput("the file has no BibTeX entries", hint="Export your references as BibTeX.")


def _fullness(work: Work) -> tuple[bool, bool, bool]:
    """Ranks a published version above its preprint, and an entry that joins the two above both."""
    is_published = bool(work.published_doi)
    return is_published and "arxiv" in work.facts, is_published, "venue" in work.facts


def references_lines(references: ImportedReferences) -> Iterator[str]:
    yield f"{one_line(references.name)}: {_summary(references)}"
    yield from _capped(
        [f"line {entry.line} was skipped: {entry.reason}" for entry in references.skipped]
    )
    yield from _capped(
        [
            f"{key} is the key of {some(ids, 3)}, and cites none until only one has it in citekeys"
            for key, ids in references.shared_keys.items()
        ]
    )
    if macros := references.undefined_macros:
        yield f"  ! no @string defines these, so they stay as written: {some(macros, _SHOWN)}"
    if references.added or references.completed:
        yield "  If you imported notes before, import them again to link their citations."


def _summary(references: ImportedReferences) -> str:
    summary = (
        f"added {counted(references.added, 'source')}" if references.added else "no new sources"
    )
    if references.known:
        summary += f", {references.known} there already"
    if references.completed:
        summary += f" ({len(references.completed)} gained a key or field)"
    if references.repeated:
        summary += f", {counted(references.repeated, 'duplicate')} merged"
    return summary


def _capped(warnings: list[str]) -> Iterator[str]:
    for warning in warnings[:_SHOWN]:
        yield f"  ! {one_line(warning)}"
    if len(warnings) > _SHOWN:
        yield f"  ! {len(warnings) - _SHOWN} more like that; --json lists them"
