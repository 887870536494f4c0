"""Keyword search: BM25 over stemmed words and over character 4-grams, in two FTS5 tables."""

from __future__ import annotations

import heapq
import json
from collections.abc import Collection, Iterable

from knoten.model.node import Node
from knoten.model.snapshot import Match
from knoten.store.view import Mark, View
from knoten.text.terms import fold, grams, indexed_terms, query_terms
from knoten.text.values import as_text, leaves

_MARKS = "search"
_TITLE_WEIGHT = 2
_TOKENIZER = "unicode61 remove_diacritics 2 categories 'L* N* M* Co' tokenchars '.-+_'"
_OWN_KEYS = {"id", "type", "status", "tags", "links", "rel", "to", "created", "updated", "results",
             "repro", "attachments"}  # fmt: skip


class SearchIndex:
    """The tables hold the view's nodes and no others, since BM25 weighs a word by all of them."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._db = view.db
        self._words = f"words_{view.name}"
        self._grams = f"grams_{view.name}"

    def catch_up(self) -> None:
        for table, stemmer in ((self._words, "porter "), (self._grams, "")):
            self._db.execute(
                f"CREATE VIRTUAL TABLE IF NOT EXISTS {table}"
                f" USING fts5(title, body, content='', tokenize=\"{stemmer}{_TOKENIZER}\")"
            )
        removed, added = self._view.move_marks(_MARKS)
        for mark in removed:
            self._write(mark, "delete")
        by_path = {mark.path: mark for mark in added}
        for path in self._view.progress(by_path, "Indexing words"):
            self._write(by_path[path], None)

    def search(self, text: str, weak_limit: int) -> list[Match]:
        terms = query_terms(text)
        whole = self._scores(self._words, terms)
        partial = self._scores(self._grams, {gram for term in terms for gram in grams(term)})
        ids = self._ids(whole.keys() | partial.keys() if weak_limit else whole)
        ranked = [(-score - partial.pop(n, 0), ids[n], False) for n, score in whole.items()]
        if weak_limit:
            ranked += heapq.nsmallest(weak_limit, ((-s, ids[n], True) for n, s in partial.items()))
        return [Match(node_id, weak) for _, node_id, weak in sorted(ranked)]

    def matched_words(self, text: str, ids: Collection[str]) -> dict[str, list[str]]:
        paths = json.dumps([self._view.path(node_id) for node_id in ids])
        matched: dict[str, list[str]] = {node_id: [] for node_id in ids}
        for term in query_terms(text):
            rows = self._db.execute(
                f"SELECT id FROM marks CROSS JOIN {self._words} ON {self._words}.rowid = mark"
                " WHERE view = ? AND name = ? AND path IN (SELECT value FROM json_each(?))"
                f" AND {self._words} MATCH ?",
                [self._view.name, _MARKS, paths, _any_of([term])],
            )
            for (node_id,) in rows:
                matched[node_id].append(term)
        # Joined and respelt forms help to match, but a reader looks for the words that they typed.
        typed = fold(text)
        return {
            node_id: [term for term in terms if term in typed] or terms
            for node_id, terms in matched.items()
        }

    def _scores(self, table: str, terms: Collection[str]) -> dict[int, float]:
        """Each matching row's score as a share of the best."""
        if not terms:
            return {}
        query = f"SELECT rowid, bm25({table}, {_TITLE_WEIGHT}, 1) FROM {table}(?)"
        scores = dict(self._db.execute(query, [_any_of(sorted(terms))]))
        best = min(scores.values(), default=1)
        return {number: score / best for number, score in scores.items()}

    def _ids(self, numbers: Iterable[int]) -> dict[int, str]:
        query = "SELECT mark, id FROM marks WHERE mark IN (SELECT value FROM json_each(?))"
        return dict(self._db.execute(query, [json.dumps(list(numbers))]))

    def _write(self, mark: Mark, command: str | None) -> None:
        """A table that stores no text can delete a row only when given the same terms again."""
        if node := self._view.node(mark):
            columns = zip(*map(indexed_terms, _searchable(node)), strict=True)
            for table, (title, body) in zip((self._words, self._grams), columns, strict=True):
                self._db.execute(
                    f"INSERT INTO {table} ({table}, rowid, title, body) VALUES (?, ?, ?, ?)",
                    [command, mark.number, title, body],
                )


def _searchable(node: Node) -> tuple[str, str]:
    words = []
    for path, value in leaves(node.fields):
        if path[0] not in ("id", "tags") and (path[0], path[-1]) != ("links", "rel"):
            words += [key for key in path if isinstance(key, str) and key not in _OWN_KEYS]
            words.append(as_text(value))
    body = node.body.replace(node.title, "", 1)
    return " ".join([node.id, node.title, *node.tags]), " ".join([body, *words])


def _any_of(terms: Iterable[str]) -> str:
    """Quoted, so that no word of the user's is ever read as an operator."""
    return " OR ".join('"{}"'.format(term.replace('"', '""')) for term in terms)
