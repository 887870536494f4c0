"""What a log may mean otherwise than knoten takes it. The user is told, and decides."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from knoten.features.imports.meaning.entries import Entry, Reading, on_lines
from knoten.features.imports.meaning.names import words_of
from knoten.features.imports.secret_words import caution, holds_secret
from knoten.text.values import as_text

_SUBJECT = r"dataset|data ?set|benchmark|task|env|environment|workload|problem|split"


def cautions(reading: Reading, metric: str | None) -> Iterator[str]:
    yield from _secrets(reading.entries)
    yield from _several_subjects(reading)
    yield from _keeps_taken_back(reading.entries, metric)


def _secrets(entries: list[Entry]) -> Iterator[str]:
    lines = [e.line for e in entries if holds_secret(as_text([e.title, e.others, e.params]))]
    if lines:
        yield caution(on_lines(lines))


def _several_subjects(reading: Reading) -> Iterator[str]:
    for name in reading.columns:
        if re.fullmatch(_SUBJECT, words_of(name)):
            cells = ((entry.others | entry.params).get(name) for entry in reading.entries)
            if len(set(map(as_text, cells)) - {""}) > 1:
                yield (
                    f"runs of different {name} are compared as one series. "
                    "If they do not compare, import a file for each"
                )


def _keeps_taken_back(entries: list[Entry], metric: str | None) -> Iterator[str]:
    """A commit that stands only in a keep, and in a later discard with the same result."""
    by_commit = defaultdict(list)
    for entry in entries:
        by_commit[entry.commit].append(entry)
    for commit, rows in by_commit.items():
        if commit and [entry.decision for entry in rows] == ["kept", "discarded"]:
            keep, later = rows
            if metric and later.number(metric) == keep.number(metric):
                yield (
                    f"line {later.line} discards the commit and result that line {keep.line} "
                    "kept. If it takes that keep back: knoten update RUN --status discarded"
                )
