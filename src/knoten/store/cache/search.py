"""Keyword search: BM25 over stemmed words and over character 4-grams, in two FTS5 tables."""

from __future__ import annotations

import functools
import heapq
import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from knoten.model.node import OWN_KEY, Node
from knoten.model.snapshot import Filter, Match, Snapshot, file_order
from knoten.model.vocabulary import Vocabulary
from knoten.store.cache.view import Earlier, View
from knoten.text.terms import fold, grams, indexed_terms, query_terms, value_terms
from knoten.text.values import as_text, leaves

_FOLLOWER = "search"
TITLE_WEIGHT = 2
GRAM_WEIGHT = 0.5
_MEANING_WEIGHT = 0.7
_BY_MEANING = 20
"""How many of the best nodes a semantic search gives at least, whether or not they share a word."""
_RERANKED = 500
"""With this many hits by whole words, 4-grams only reorder the best of those."""
TOKENIZER = "unicode61 remove_diacritics 2 categories 'L* N* M* Co' tokenchars '.-+'"
_OWN_KEYS = {"id", "type", "status", "tags", "links", "rel", "to", "created", "updated", "results",
             "repro", "attachments", "series", "step", "metric", "logged", "knoten",
             "params"}  # fmt: skip
_UNSEARCHED = ((OWN_KEY, "edit"), (OWN_KEY, "seeds"))

Scores = dict[int, float]
"""A score for each node by the number of its row, which no two views share."""


def search(
    indexes: Mapping[str, SearchIndex], text: str, weak_limit: int, without: Collection[str]
) -> list[Match]:
    """Search one or several graphs, given by the prefix of their ids, but for the ids `without`."""
    terms, graphs = query_terms(text), list(indexes.values())
    if not graphs:
        return []
    hidden = _hidden_rows(indexes, without)
    by_words = _scaled(_except(_by_words(graphs, _whole_terms(text)), hidden), 1)
    by_grams = _scaled(_except(_by_grams(graphs, terms, by_words), hidden), GRAM_WEIGHT)
    scores = {number: score + by_grams.pop(number, 0) for number, score in by_words.items()}
    weak = by_grams  # what is left of them shares no whole word
    if embeddings := graphs[0].view.embeddings:
        cosines = _except(embeddings.cosines(text, [index.view for index in graphs]), hidden)
        scores = _with_meaning(scores, weak, cosines, max(weak_limit, _BY_MEANING))
        weak = {}
    return _ranked(indexes, scores, weak, weak_limit)


def _whole_terms(text: str) -> list[str]:
    return list(dict.fromkeys([*query_terms(text), *value_terms(text)]))


def _hidden_rows(indexes: Mapping[str, SearchIndex], without: Collection[str]) -> set[int]:
    hidden: set[int] = set()
    for prefix, index in indexes.items():
        own = [node_id[len(prefix) :] for node_id in without if node_id.startswith(prefix)]
        hidden.update(index.numbers(own))
    return hidden


def _ranked(
    indexes: Mapping[str, SearchIndex], scores: Scores, weak: Scores, weak_limit: int
) -> list[Match]:
    """All of `scores` and the best of `weak` as matches, by score and then by id."""
    # Ties with the last weak match stay in, until the ids have settled their order.
    cut = min(heapq.nlargest(weak_limit, weak.values()), default=math.inf)
    scores |= {number: score for number, score in weak.items() if score >= cut}
    prefixes = {index.view.name: prefix for prefix, index in indexes.items()}
    db = next(iter(indexes.values())).view.db  # all views lie in one cache
    rows = db.execute(
        "SELECT number, view, n.id, status FROM json_each(?)"
        " CROSS JOIN nodes n INDEXED BY nodes_as_hits ON number = value",
        [json.dumps(list(scores))],
    )
    ranked = sorted(
        (-scores[number], prefixes[view] + node_id, status, number in weak)
        for number, view, node_id, status in rows
    )
    weak_ids = [node_id for _, node_id, _, is_weak in ranked if is_weak]
    surplus = set(weak_ids[weak_limit:])
    return [
        Match(node_id, status, is_weak)
        for _, node_id, status, is_weak in ranked
        if node_id not in surplus
    ]


def _with_meaning(strong: Scores, weak: Scores, cosines: Scores, most: int) -> Scores:
    """Scores that blend words with meaning, for the `strong` matches and the `most` best of all."""
    low, high = min(cosines.values(), default=0), max(cosines.values(), default=0)
    by_words = _scaled(strong | weak, 1 - _MEANING_WEIGHT)
    weight = _MEANING_WEIGHT / ((high - low) or 1)
    blended = {
        number: by_words.get(number, 0) + (cosine - low) * weight
        for number, cosine in cosines.items()
    }
    best = heapq.nlargest(most, blended, key=blended.__getitem__)
    return {number: blended[number] for number in (*strong, *best)}


def _by_grams(indexes: list[SearchIndex], terms: Collection[str], by_words: Scores) -> Scores:
    """Scores by 4-grams: of all nodes, or of only the best hits by words if there are plenty.

    Nearly every node shares some 4-gram, and scoring them all would double a query's time.
    """
    among = None
    if len(by_words) >= _RERANKED:
        lowest = heapq.nlargest(_RERANKED, by_words.values())[-1]
        among = json.dumps([number for number, score in by_words.items() if score >= lowest])
    pieces = {gram for term in terms for gram in grams(term)}
    scores: Scores = {}
    for index in indexes:
        scores |= index.scores(pieces, whole=False, among=among)
    return scores


def _by_words(indexes: list[SearchIndex], terms: Collection[str]) -> Scores:
    """Scores by whole words.

    A word weighs by its rarity in all the graphs, or a small graph's hits would never lead.
    """
    if len(indexes) == 1:
        return indexes[0].scores(terms, whole=True)
    total: Scores = defaultdict(float)
    size = sum(index.size for index in indexes)
    for term in terms:
        found = [index.scores([term], whole=True) for index in indexes]
        rarity = _rarity(sum(map(len, found)), size)
        for index, scores in zip(indexes, found, strict=True):
            weight = rarity / _rarity(len(scores), index.size)
            for number, score in scores.items():
                total[number] += score * weight
    return total


def _rarity(hits: int, size: int) -> float:
    """A word's inverse document frequency, as FTS5's bm25() has it."""
    rarity = math.log((size - hits + 0.5) / (hits + 0.5))
    return rarity if rarity > 0 else 1e-6


def _except(scores: Scores, hidden: Collection[int]) -> Scores:
    if not hidden:
        return scores
    return {number: score for number, score in scores.items() if number not in hidden}


def _scaled(scores: Scores, best: float) -> Scores:
    """The scores in proportion, so that the highest is `best`."""
    scale = best / max(scores.values(), default=1)
    return {number: score * scale for number, score in scores.items()}


class SearchIndex:
    """The full-text tables of one view, which are brought up to date when it is opened.

    They hold the view's nodes and no others, since BM25 weighs a word by all of them.
    """

    def __init__(self, view: View, snapshot: Snapshot) -> None:
        """The edits of runs that lie in attachments are read from `snapshot`."""
        self.view = view
        self._snapshot = snapshot
        self._db = view.db
        self._words = f"words_{view.name}"
        self._grams = f"grams_{view.name}"
        self._catch_up()

    def search_titles(self, text: str, limit: int) -> list[str]:
        if not (terms := query_terms(text)):
            return []
        rows = self._db.execute(
            f"SELECT id FROM {self._words}(?) w CROSS JOIN nodes ON number = w.rowid"
            f" ORDER BY bm25({self._words}), id LIMIT ?",
            [f"title : ({_any_of(terms)})", limit],
        )
        return [node_id for (node_id,) in rows]

    def matched_words(self, text: str, ids: Collection[str]) -> dict[str, list[str]]:
        names = json.dumps([file_order(node_id) for node_id in ids])
        matched: dict[str, list[str]] = {node_id: [] for node_id in ids}
        for term in _whole_terms(text):
            rows = self._db.execute(
                f"SELECT id FROM nodes CROSS JOIN {self._words}(?) w ON w.rowid = number"
                " WHERE view = ? AND name IN (SELECT value FROM json_each(?))",
                [_any_of([term]), self.view.name, names],
            )
            for (node_id,) in rows:
                matched[node_id].append(term)
        # Joined and respelt forms help to match, but a reader looks for the words that they typed.
        typed = fold(text)
        return {
            node_id: [term for term in terms if term in typed] or terms
            for node_id, terms in matched.items()
        }

    def numbers(self, ids: Collection[str]) -> list[int]:
        """The rows of these nodes."""
        rows = self._db.execute(
            "SELECT number FROM nodes WHERE view = ? AND name IN (SELECT value FROM json_each(?))",
            [self.view.name, json.dumps([file_order(node_id) for node_id in ids])],
        )
        return [number for (number,) in rows]

    def scores(self, terms: Collection[str], *, whole: bool, among: str | None = None) -> Scores:
        """BM25 by whole words, or else by 4-grams. `among` is a JSON list of the rows to score."""
        if not terms:
            return {}
        table = self._words if whole else self._grams
        query = f"SELECT rowid, -bm25({table}, {TITLE_WEIGHT}, 1) FROM {table}(?)"
        arguments = [_any_of(sorted(terms))]
        if among is not None:
            # The plus keeps this one search, where FTS5 would start anew for each row.
            query += " WHERE +rowid IN (SELECT value FROM json_each(?))"
            arguments.append(among)
        return dict(self._db.execute(query, arguments))

    @functools.cached_property
    def size(self) -> int:
        """The number of nodes in the index."""
        return int(self._db.execute(f"SELECT count(*) FROM {self._words}_docsize").fetchone()[0])

    def _catch_up(self) -> None:
        backlog = self._backlog()
        if backlog == []:
            return
        for table, stemmer in ((self._words, "porter "), (self._grams, "")):
            self._db.execute(
                f"CREATE VIRTUAL TABLE IF NOT EXISTS {table}"
                f" USING fts5(title, body, content='', tokenize=\"{stemmer}{TOKENIZER}\")"
            )
        for earlier in backlog or ():
            # A table that stores no text can delete a row only when given the same terms again.
            self._write(earlier.number, earlier.node, self._forget_edit(earlier.id), "delete")
        query = "SELECT id, number, path, digest FROM nodes WHERE view = ?"
        arguments = [self.view.name]
        if backlog:
            query += " AND name IN (SELECT value FROM json_each(?))"
            arguments.append(json.dumps([file_order(earlier.id) for earlier in backlog]))
        # FTS5 flushes its buffer whenever a row number is not above the last.
        rows = {row[0]: row[1:] for row in self._db.execute(f"{query} ORDER BY +number", arguments)}
        for node_id in self.view.progress(rows, "Indexing words"):
            number, path, key = rows[node_id]
            self._write(number, self.view.node(node_id, path, key), self._note_edit(node_id))
        self.view.caught_up(_FOLLOWER)

    def _backlog(self) -> list[Earlier] | None:
        """The nodes that changed since they were indexed, or whose attached edit did."""
        backlog = self.view.backlog(_FOLLOWER)
        if backlog is None:
            return None
        query = "SELECT id, stamp FROM indexed_edits WHERE view = ?"
        indexed = dict(self._db.execute(query, [self.view.name]))
        stale = {key for key, _ in indexed.items() ^ self._edit_stamps.items()}
        for node_id in stale.difference(earlier.id for earlier in backlog):
            for number in self.numbers([node_id]):
                backlog.append(Earlier(node_id, number, self._snapshot.node(node_id)))
        return backlog

    @functools.cached_property
    def _edit_stamps(self) -> dict[str, str]:
        """A warm search of a graph without runs is spared the module that finds edits."""
        if not self._snapshot.count(Filter(types=[self.view.words.type.run])):
            return {}
        from knoten.model.run_edits import edit_stamps

        return edit_stamps(self._snapshot)

    def _note_edit(self, node_id: str) -> str:
        """The words of a run's attached edit. They are kept, to be taken out again later."""
        stamp = self._edit_stamps.get(node_id)
        if stamp is None:
            return ""
        from knoten.model.run_edits import edit_text

        words = _changed_words(edit_text(self._snapshot.require(node_id), self._snapshot) or "")
        row = [self.view.name, node_id, stamp, words]
        self._db.execute("REPLACE INTO indexed_edits VALUES (?, ?, ?, ?)", row)
        return words

    def _forget_edit(self, node_id: str) -> str:
        """The words that `_note_edit` gave for a node."""
        rows, key = "FROM indexed_edits WHERE view = ? AND id = ?", [self.view.name, node_id]
        found = self._db.execute(f"SELECT words {rows}", key).fetchone()
        self._db.execute(f"DELETE {rows}", key)
        return found[0] if found else ""

    def _write(
        self, number: int | None, node: Node | None, more: str, command: str | None = None
    ) -> None:
        """Add a node to both tables, or take it out with the FTS5 `command` "delete"."""
        if node is None:
            return
        heading, rest = searchable(node, self.view.words)
        columns = zip(indexed_terms(heading), indexed_terms(f"{rest} {more}"), strict=True)
        for table, (title, body) in zip((self._words, self._grams), columns, strict=True):
            self._db.execute(
                f"INSERT INTO {table} ({table}, rowid, title, body) VALUES (?, ?, ?, ?)",
                [command, number, title, body],
            )


def searchable(node: Node, words: Vocabulary) -> tuple[str, str]:
    """The text of a node's two columns: its id, title and tags, and all the rest."""
    from knoten.model.run_edits import section_edit

    texts = []
    for path, value in leaves(node.fields):
        is_link_relation = (path[0], path[-1]) == ("links", "rel")
        if path[0] not in ("id", "tags") and not is_link_relation and path[:2] not in _UNSEARCHED:
            texts += [key for key in path if isinstance(key, str) and key not in _OWN_KEYS]
            texts.append(as_text(value))
    body = node.body.replace(node.title, "", 1)
    if "exit_code" in node.mapping("repro"):  # every run of a script prints the same words
        body = body.replace(node.section(words.heading.output) or "", "", 1)
    if edit := section_edit(node, words.heading.edit):  # its unchanged lines are every run's too
        body = body.replace(edit, _changed_words(edit), 1)
    return " ".join([node.id, node.title, *node.tags]), " ".join([body, *texts])


def _changed_words(edit: str) -> str:
    from knoten.text.diff_words import changed_words  # a warm search reads no code

    return changed_words(edit)


def _any_of(terms: Iterable[str]) -> str:
    """An FTS5 query for any of the terms, quoted so that none is read as an operator."""
    return " OR ".join('"{}"'.format(term.replace('"', '""')) for term in terms)
