"""The cache among several installations and processes."""

import contextlib
import os
import shutil
import sqlite3
import sys
import time
from importlib import metadata
from pathlib import Path
from unittest import mock

import knoten
from knoten.features.semantic.embeddings import NodeEmbeddings

DAY = 24 * 60 * 60


def databases():
    return set(Path(os.environ["KNOTEN_CACHE_DIR"]).glob("*/cache.sqlite"))


def read_as_build(lab, number):
    """Read the graph as another build of knoten would, and give the database that this added."""
    before = databases()
    with mock.patch("knoten.store.cache.folders.code_version", lambda: number):
        lab.graph.index()
    return next(iter(databases() - before), None)


def leave_idle(database, days):
    for file in database.parent.iterdir():
        os.utime(file, (time.time() - days * DAY,) * 2)


def test_two_installations_each_keep_their_cache(lab, tmp_path):
    lab.node("a")
    other = tmp_path / "site-packages"
    shutil.copytree(Path(knoten.__file__).parent, other / "knoten", copy_function=shutil.copyfile)

    def read_with_both():
        assert lab.run(sys.executable, "-m", "knoten", "index", PYTHONPATH=str(other)).code == 0
        assert lab.cli("index").code == 0

    read_with_both()
    for database in databases():
        with contextlib.closing(sqlite3.connect(database)) as db:
            db.execute("CREATE TABLE witness (x)")
    read_with_both()
    assert [b"witness" in database.read_bytes() for database in databases()] == [True, True]


def test_an_installed_package_is_known_by_the_installers_list_of_its_files(lab, tmp_path):
    lab.node("a")
    site = tmp_path / "site-packages"
    shutil.copytree(Path(knoten.__file__).parent, site / "knoten")
    real = next(file for file in metadata.files("knoten-graph") if file.name == "RECORD")
    record = site / real.parent.name / real.name
    record.parent.mkdir()

    def caches_after_installing(listed):
        record.write_text(listed)
        (site / "knoten/store/cache/view.py").touch()
        assert lab.run(sys.executable, "-m", "knoten", "index", PYTHONPATH=str(site)).code == 0
        return len(databases())

    assert [caches_after_installing(listed) for listed in ("one", "one", "other")] == [1, 1, 2]


def test_upgrades_do_not_pile_up_caches(lab):
    made = []
    for number in range(1, 7):
        made.append(read_as_build(lab, number))
        leave_idle(made[-1], 7 - number)
    assert databases() == set(made[-4:])


def test_a_cache_that_no_build_has_used_for_a_month_is_removed(lab):
    unused, seldom, daily = (read_as_build(lab, number) for number in (1, 2, 3))
    released = unused.parent.with_name(unused.parent.name.rpartition("-")[0]) / "cache.sqlite"
    released.parent.mkdir()
    released.touch()
    (vectors := released.with_name("vectors.sqlite")).touch()
    for database, days in [(unused, 31), (released, 31), (seldom, 20), (daily, 2)]:
        leave_idle(database, days)
    read_as_build(lab, 3)
    assert (databases(), vectors.exists()) == ({seldom, daily}, True)


def test_a_locked_cache_is_waited_for_briefly_and_once_and_is_named(lab, caplog):
    lab.node("a")
    lab.graph.index()
    (database,) = databases()
    with contextlib.closing(sqlite3.connect(database)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        with mock.patch("sqlite3.connect", wraps=sqlite3.connect) as connect:
            assert [len(lab.graph.index().nodes) for _ in range(3)] == [1, 1, 1]
        ran = lab.run("knoten", "index", "--json")
    waits = [call.kwargs["timeout"] for call in connect.mock_calls if call.args[0] == str(database)]
    assert 0 < sum(waits) < 1.5 and len(caplog.records) == 1
    assert (ran.code, len(ran.json["nodes"])) == (0, 1)
    assert f"locked the cache {database}" in ran.err


def test_locked_vectors_are_not_thrown_away(lab):
    meanings = NodeEmbeddings(str(lab.root))
    with meanings._file() as db:
        db.execute("INSERT INTO vectors VALUES ('model', 'digest', 'vector')")
    (file,) = Path(os.environ["KNOTEN_CACHE_DIR"]).glob("*/vectors.sqlite")
    with contextlib.closing(sqlite3.connect(file)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        with meanings._file() as db:
            assert db.execute("SELECT * FROM vectors").fetchall() == []
    with meanings._file() as db:
        assert len(db.execute("SELECT * FROM vectors").fetchall()) == 1
