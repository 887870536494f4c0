"""Reading a full-text table back, for a search that runs elsewhere."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping

from knoten.model.snapshot import WordCounts


def read_word_counts(
    db: sqlite3.Connection, table: str, ids: Mapping[int, str], title_weight: int
) -> WordCounts:
    """The terms of an FTS5 table with a column `title`. `ids` names the node of each row."""
    id_of = {str(number): node_id for number, node_id in ids.items()}.__getitem__
    counts: dict[str, Counter[str]] = {}
    lengths: Counter[str] = Counter()
    for term, anywhere, in_titles in _occurrences(db, table):
        holders = list(map(id_of, anywhere.split(",")))
        lengths.update(holders)
        if in_titles:
            holders += list(map(id_of, in_titles.split(","))) * (title_weight - 1)
        counts[term] = Counter(holders)
    mean = lengths.total() / (len(ids) or 1)
    return WordCounts(counts, {node_id: length / mean for node_id, length in lengths.items()})


def count_words(texts: Mapping[str, str], tokenizer: str) -> WordCounts:
    """The terms that a table with this tokenizer would hold for these texts, given by id."""
    db = sqlite3.connect(":memory:")
    try:
        db.execute(f'CREATE VIRTUAL TABLE texts USING fts5(title, body, tokenize="{tokenizer}")')
        db.executemany("INSERT INTO texts (rowid, body) VALUES (?, ?)", enumerate(texts.values()))
        return read_word_counts(db, "texts", dict(enumerate(texts)), title_weight=1)
    finally:
        db.close()


def _occurrences(db: sqlite3.Connection, table: str) -> Iterator[tuple[str, str, str | None]]:
    """Each term with the row of every occurrence, and of those in a title, joined by commas."""
    terms = f"temp.terms_of_{table}"
    db.execute(
        f"CREATE VIRTUAL TABLE IF NOT EXISTS {terms} USING fts5vocab(main, {table}, instance)"
    )
    return db.execute(
        "SELECT term, group_concat(doc), group_concat(doc) FILTER (WHERE col = 'title')"
        f" FROM {terms} GROUP BY term"
    )
