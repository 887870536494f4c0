"""The table behind `Snapshot.per_node`: one row for each node, so a change writes only its own."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping

from knoten.model.snapshot import Restore, Rows
from knoten.store.cache.documents import load
from knoten.store.cache.view import View

_in_memory: dict[str, tuple[str, Rows]] = {}
"""The rows that this process last used under each name, and their version.

A version is random, so it is the same only for the same rows, whichever cache they lie in.
"""


def load_rows(view: View, name: str, version: str, restore: Restore) -> Rows:
    """The rows of this version. They are read only if this process does not have them."""
    known = _in_memory.get(name)
    if known and known[0] == version:
        return known[1]
    # SQLite joins the rows into JSON, which halves the time that Python would take over them.
    own, place = "FROM per_node WHERE view = ? AND name = ?", [view.name, name]
    ids, texts = view.db.execute(
        "SELECT json_group_array(id), '[' || coalesce(group_concat(value), '') || ']'"
        f" FROM (SELECT id, value {own} AND value NOT NULL ORDER BY id)",
        place,
    ).fetchone()
    query = f"SELECT json_group_object(id, stamp) {own} AND stamp NOT NULL"
    (stamps,) = view.db.execute(query, place).fetchone()
    rows = Rows(dict(zip(load(ids), map(restore, load(texts)), strict=True)), load(stamps))
    _in_memory[name] = version, rows
    return rows


def store_rows(
    view: View, name: str, rows: Rows, texts: Mapping[str, str], stale: Collection[str] | None
) -> str:
    """Writes the rows of the `stale` ids, or all, and gives the new version."""
    delete = "DELETE FROM per_node WHERE view = ? AND name = ?"
    if stale is None:
        view.db.execute(delete, [view.name, name])
        stale = {*texts, *rows.stamps}
    else:
        view.db.executemany(f"{delete} AND id = ?", [(view.name, name, key) for key in stale])
    view.db.executemany(
        "INSERT INTO per_node VALUES (?, ?, ?, ?, ?)",
        [
            (view.name, name, key, texts.get(key), rows.stamps.get(key))
            for key in sorted(stale)
            if key in texts or key in rows.stamps
        ],
    )
    version = os.urandom(12).hex()
    _in_memory[name] = version, rows
    return version
