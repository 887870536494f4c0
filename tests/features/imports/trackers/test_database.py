"""A store is read without a trace, whatever state it is in."""

import contextlib
import shutil
import sqlite3

import pytest

from knoten.errors import InvalidInput
from knoten.features.imports.source import Source
from knoten.features.imports.trackers import read_studies
from knoten.features.imports.trackers.parts.database import open_database


@contextlib.contextmanager
def writer(path, mode):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(f"PRAGMA journal_mode = {mode}; CREATE TABLE t AS SELECT 1 AS n")
        yield connection


def assert_read_without_trace(path):
    def files():  # every reader of a store in use marks its place in the shared index
        return {p: p.name.endswith("-shm") or p.read_bytes() for p in path.parent.iterdir()}

    before = files()
    with open_database(Source(path)) as database:
        assert database.rows("n FROM t") == [(1,)]
    assert files() == before


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_a_closed_store_in_a_read_only_folder_with_an_odd_name(tmp_path, mode):
    path = tmp_path / "what? #1 50%41" / "a.db"
    path.parent.mkdir()
    with writer(path, mode):
        pass
    path.parent.chmod(0o555)
    assert_read_without_trace(path)
    path.parent.chmod(0o755)


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_a_store_in_use_gives_what_was_committed(tmp_path, mode):
    with writer(tmp_path / "a.db", mode) as connection:
        connection.executescript("BEGIN; INSERT INTO t VALUES (2)")
        assert_read_without_trace(tmp_path / "a.db")


def test_a_store_that_was_copied_with_its_log(tmp_path):
    (tmp_path / "copy").mkdir()
    with writer(tmp_path / "a.db", "WAL"):
        for name in ("a.db", "a.db-wal"):
            shutil.copy(tmp_path / name, tmp_path / "copy")
    assert_read_without_trace(tmp_path / "copy/a.db")


def test_another_database_and_a_damaged_one_are_told_so(tmp_path):
    path = tmp_path / "a.db"
    with writer(path, "DELETE"):
        pass
    with pytest.raises(InvalidInput, match="not a store of Optuna or MLflow"):
        read_studies(Source(path))
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InvalidInput, match="this SQLite database cannot be read"):
        read_studies(Source(path))
