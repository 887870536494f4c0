"""Taking in whatever a researcher has: a log, a tracker's runs, notes, references or a bundle."""

from __future__ import annotations

import codecs
import contextlib
import os
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knoten.console.command import Command, Flag
from knoten.console.flags import PARTITION
from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.imports.asking import asking
from knoten.features.imports.meaning.answers import Answers
from knoten.features.imports.notes.import_notes import import_notes
from knoten.features.imports.notes.vault import is_note
from knoten.features.imports.outcome import Imported
from knoten.features.imports.prose import imported_lines
from knoten.features.imports.references.import_references import import_references, is_bibliography
from knoten.features.imports.run_import import RunImport
from knoten.features.imports.source import Source
from knoten.features.imports.trackers import read_studies
from knoten.features.mounts.archive import is_bundle
from knoten.features.mounts.import_bundle import import_bundle

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation

_TABLE_LINES = 4  # a header, its rule and two rows


@operation("import_file", writes=True, local=True)
def import_file(
    call: Call,
    file: str | os.PathLike[str],
    *,
    series: str | None = None,
    metric: Words | None = None,
    title_column: str | None = None,
    status_column: str | None = None,
    statuses: Mapping[str, str] | None = None,
    expect: str | None = None,
    dry_run: bool = False,
) -> Imported:
    """File what is new in a log, a tracker's runs, notes, a .bib or a bundle: all of it or none.

    `metric` is `NAME:min` or `NAME:max`, or one of those for each series. `statuses` maps the log's
    own words to kept, discarded, crashed, finished or running. `expect` is the identity that a
    bundle must have, or its signer's fingerprint.
    """
    draft, source = Draft(call, dry_run), Source(Path(file))
    outcome = Imported("DRY_RUN" if dry_run else "IMPORTED", [], [])
    answers = Answers(title_column, status_column, statuses or {})
    is_called_a_log = bool(series or metric or answers.fields())
    with _naming_the_file(file):
        if is_bundle(source.path) or expect:
            path = str(source.path.resolve())
            outcome.bundle, outcome.nodes = import_bundle(call, draft, path, expect)
            name = outcome.bundle.name
        elif is_bibliography(source):
            outcome.references, outcome.nodes = import_references(draft, source)
            name = outcome.references.name
        elif (studies := read_studies(source)) is None and _holds_notes(source, is_called_a_log):
            outcome.notes_imported, outcome.nodes = import_notes(draft, source.path)
            name = outcome.notes_imported.name
            call.notes += _notes_on_a_table(source.path)
        else:
            runs = RunImport(draft, source, series, several(metric or ()))
            if studies is None:
                runs.read_log(answers)
            else:
                runs.read_studies(studies)
            outcome.series = runs.file(["knoten", "import", os.fspath(file)])
            outcome.nodes, name = runs.nodes, runs.name
    return draft.submit(outcome, outcome.nodes or [name])


def _holds_notes(source: Source, is_called_a_log: bool) -> bool:
    """A markdown file is a log if the user says so, or if it has only a table and headings."""
    if source.path.is_dir():
        return True
    if is_called_a_log or not is_note(source.path):
        return False
    return set(_openings(source.path)) - {b"", b"#"} != {b"|"}


def _notes_on_a_table(path: Path) -> list[str]:
    """A note that has a table beside its prose may have been meant as a log."""
    if path.is_dir() or _openings(path).count(b"|") < _TABLE_LINES:
        return []
    command = shlex.join(["knoten", "import", os.fspath(path), "--series", path.stem])
    return [f"It was filed as a note. If its table is a log of runs, use: {command}"]


def _openings(path: Path) -> list[bytes]:
    """The first character of each line."""
    with path.open("rb") as lines:
        return [line.removeprefix(codecs.BOM_UTF8).lstrip()[:1] for line in lines]


@contextlib.contextmanager
def _naming_the_file(file: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        error.path = error.path or str(file)
        raise


def _run(invocation: Invocation, **arguments: Any) -> None:
    result = asking(invocation, import_file, invocation.workspace, **arguments)
    invocation.report(result, imported_lines)


COMMAND = Command(
    import_file,
    help="File what is new in a log (TSV, CSV, JSON Lines), a tracker's store or export, a folder "
    "of notes, a .bib or a bundle.",
    flags={
        "series": Flag(
            "The series to file the runs in. The default is the name of the log or its folder.",
            "NAME",
        ),
        "metric": Flag("The column that decides whether a run is kept.", "NAME:min|max"),
        "title_column": Flag("The column that says what was tried.", "NAME"),
        "status_column": Flag("The column that says what was kept.", "NAME"),
        "statuses": Flag(
            "What a status in the log means: kept, discarded, crashed, finished or running.",
            "WORD=MEANING",
            "--map",
        ),
        "expect": Flag("A bundle's identity, or its signer's fingerprint.", "HASH"),
        "partition": PARTITION,
    },
    run=_run,
)
