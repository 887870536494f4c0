"""What an import reports."""

from __future__ import annotations

from dataclasses import dataclass, field

from knoten.engine.draft import Written
from knoten.features.imports.notes.report import ImportedNotes
from knoten.features.imports.references.import_references import ImportedReferences
from knoten.features.mounts.imported_nodes import ImportedBundle
from knoten.model.numbers import Goal


@dataclass
class ChangedRow:
    """A row that differs from the run that it became. The run stays as it is."""

    line: int | None
    """None for a run in a tracker's store."""
    id: str
    differences: list[str]
    command: str = ""
    """What makes the run match the row."""


@dataclass
class ImportedSeries:
    """What became of one segment of a log, or of one study."""

    name: str
    metric: str | None
    goal: Goal | None
    inferred: list[str]
    kept: int = 0
    discarded: int = 0
    crashed: int = 0
    """`kept`, `discarded` and `crashed` count the new rows."""
    diffs: int = 0
    known: int = 0
    """The rows that were there already."""
    changed_rows: list[ChangedRow] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    """The runs whose rows are no longer in the log."""
    is_derived: bool = False
    """Whether knoten decided what is kept, for lack of a decision in the log."""
    remarks: list[str] = field(default_factory=list)
    """What was left out, or read only in part."""


@dataclass
class Imported(Written):
    status: str
    """IMPORTED, or DRY_RUN."""
    series: list[ImportedSeries]
    nodes: list[str]
    bundle: ImportedBundle | None = None
    notes_imported: ImportedNotes | None = None
    references: ImportedReferences | None = None
