import contextlib
import itertools
import os
import random
import shutil
import sqlite3
import time
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knoten import KnotenError
from tests.lab import DEATHS, POST_MORTEM, Lab, files

NAMES = ["a", "b", "c", "A", "sub/a", "sub/d"]
CONFIGS = [
    "metrics: {m: {}}\n",
    f"node_types: [finding, question, gate, method]\n{DEATHS}",
    "rules:\n- {id: r, when_status: alive, require_edge_target: {rel: mp:supports, status: alive}}\n"
    "- {id: s, require_backlink: {rel: mp:supportedBy, status: open}}\n",
]
RELATIONS = ["mp:supports", "npx:supersedes", "kn:survivedGate", "npx:retracts", "kn:followsFrom"]
ids = st.sampled_from("abcd")
statuses = st.sampled_from(["alive", "dead", "open", "superseded", "retracted"])
edits = st.one_of(
    st.tuples(
        st.just("write"),
        st.sampled_from(NAMES),
        st.sampled_from(["finding", "question", "gate", "method"]),
        statuses,
        st.lists(st.tuples(st.sampled_from(RELATIONS), ids).map("=".join), max_size=3),
        st.lists(st.sampled_from(["warm", "warmup", "batch", "rate"]), max_size=4).map(" ".join),
    ),
    st.tuples(st.sampled_from(["delete", "break"]), st.sampled_from(NAMES)),
    st.tuples(st.just("config"), st.sampled_from(CONFIGS)),
    st.tuples(st.just("update"), ids, statuses),
)


def answers(graph):
    asked = [graph.validate, graph.frontier, graph.gates, graph.metric, graph.status]
    asked += [
        lambda: graph.index(all=True),
        lambda: graph.query("warmup batch"),
        lambda: graph.show("a"),
    ]
    found = []
    for ask in asked:
        try:
            found.append(ask().to_json())
        except KnotenError as error:
            found.append(error.to_json())
    return found


def uncached(graph):
    with mock.patch.dict(os.environ, KNOTEN_CACHE_DIR=os.devnull):
        return answers(graph)


def apply(lab, edit):
    match edit:
        case "write", name, kind, status, links, words:
            body = f"# {words}\n## What would reopen this\n{words}"
            lab.node(
                name, *links, type=kind, status=status, body=body, results=f"{{m: {len(words)}}}"
            )
        case "delete", name:
            (lab.root / f"nodes/{name}.md").unlink(missing_ok=True)
        case "break", name:
            lab.write(f"nodes/{name}.md", "---\na: 1\na: 2\n---\n")
        case "config", text:
            lab.config(text)
        case "update", name, status:
            with contextlib.suppress(KnotenError):
                lab.graph.update(
                    name, status=status, sections=POST_MORTEM, fields={"cause": "no_signal"}
                )


def database():
    (found,) = Path(os.environ["KNOTEN_CACHE_DIR"]).glob("*/cache.sqlite")
    return found


@pytest.fixture
def warm(lab):
    for number in range(60):
        lab.node(f"n{number}", body=f"# Warmup {number}\n" + "batch rate " * 30)
    lab.node("a", "mp:supports=n1")
    return lab, answers(lab.graph)


folders = itertools.count()


@settings(max_examples=settings().max_examples // 5)
@given(st.lists(st.lists(edits, min_size=1, max_size=4), min_size=2, max_size=6))
def test_a_cached_answer_equals_an_uncached_one_after_any_edits(tmp_path, rounds):
    lab = Lab(tmp_path / str(next(folders)), CONFIGS[2])
    for some in rounds:
        for edit in some:
            apply(lab, edit)
        assert answers(lab.graph) == uncached(lab.graph)


@pytest.mark.parametrize("trusted", [False, True])
def test_an_edit_that_keeps_size_and_mtime_is_noticed(lab, trusted, request):
    if trusted:
        request.getfixturevalue("settled")
    file = lab.node("a", status="open")
    before = file.stat()
    time.sleep(0.02 * trusted)
    assert lab.graph.show("a").verdict == "open"
    with file.open("r+") as opened:
        opened.write(lab.text("a").replace("open", "dead"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert lab.graph.show("a").verdict == "DEAD"


def test_a_warm_read_opens_no_node_and_an_edit_parses_one(lab, settled):
    for name in "abc":
        lab.node(name)
    lab.graph.index()
    lab.node("b", status="dead")
    with mock.patch("knoten.store.cache.view.digest", wraps=lambda data: str(hash(data))) as digest:
        lab.graph.index()
        lab.graph.index()
    assert digest.call_count == 1


def test_pulled_files_win_over_the_cache(lab, tmp_path):
    lab.node("a")
    lab.node("c")
    lab.save()
    lab.git("clone", "-q", ".", tmp_path / "clone")
    clone = Lab(tmp_path / "clone")
    clone.graph.query("about")
    lab.node("a", status="dead")
    lab.node("b")
    lab.save()
    clone.git("pull", "-q")
    clone.graph.update("c", tags="x")
    hits = {hit.id: hit.verdict for hit in clone.graph.query("a b c").hits}
    assert (hits["b"], clone.graph.show("a").verdict) == ("ALIVE", "DEAD")
    assert clone.git("status", "--short") == "M nodes/c.md"


@pytest.mark.parametrize("damage", ["garbage", "truncated", "empty", *range(6)])
def test_a_damaged_cache_changes_no_answer(warm, damage):
    lab, expected = warm
    data = bytearray(database().read_bytes())
    if isinstance(damage, int):
        pick = random.Random(damage)
        for page in pick.sample(range(1, len(data) // 4096), 3):
            data[page * 4096 : (page + 1) * 4096] = pick.randbytes(4096)
    else:
        data = {"garbage": b"not a database" * 99, "truncated": data[:9000], "empty": b""}[damage]
    database().write_bytes(data)
    assert answers(lab.graph) == expected


def test_a_locked_cache_changes_no_answer(warm, monkeypatch):
    lab, expected = warm
    monkeypatch.setattr("knoten.store.cache.database.POLICY_SECONDS", 0.01)
    with contextlib.closing(sqlite3.connect(database())) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert answers(lab.graph) == expected
        assert lab.graph.update("a", tags="x").changed == ["nodes/a.md"]


def test_a_cache_that_cannot_be_opened_changes_no_answer(warm):
    lab, expected = warm
    (file := database()).unlink()
    file.mkdir()
    assert answers(lab.graph) == expected


def test_a_cache_from_other_code_is_not_believed(warm, monkeypatch):
    lab, expected = warm
    with contextlib.closing(sqlite3.connect(database())) as db, db:
        db.execute("UPDATE nodes SET title = 'as an older parser read it'")
    monkeypatch.setattr("knoten.store.cache.database.code_version", lambda: 1)
    assert answers(lab.graph) == expected


def test_caches_of_graphs_that_are_gone_are_removed(warm, tmp_path):
    old = database()
    shutil.rmtree(warm[0].root)
    Lab(tmp_path / "other", "").graph.index()
    assert database() != old


def test_reads_leave_nothing_in_the_graph(lab):
    lab.node("a", "mp:supports=gone")
    before = sorted(lab.root.rglob("*")), files(lab.root)
    assert answers(lab.graph) == answers(lab.graph)
    assert (sorted(lab.root.rglob("*")), files(lab.root)) == before


def test_the_checksum_of_stamps_hides_no_change(lab, monkeypatch):
    monkeypatch.setattr("knoten.store.folder.SETTLING_NS", -(10**9))

    def statuses():
        first, *later = ({n.id: n.status for n in lab.graph.index().nodes} for _ in range(3))
        assert later == [first, first]
        return first

    lab.node("a")
    assert statuses() == {"a": "alive"}
    lab.node("a", status="dead")
    added = lab.node("b")
    assert statuses() == {"a": "dead", "b": "alive"}
    lab.graph.request(
        '[knoten.update(nodes="a", status="open"), knoten.show(node="c")]', atomic=True
    )
    assert statuses() == {"a": "dead", "b": "alive"}
    added.unlink()
    assert statuses() == {"a": "dead"}


def test_the_remembered_timeline_gives_the_same_page(lab, tmp_path, monkeypatch):
    lab.node("a")
    lab.node("b", "kn:dependsOn=a")
    lab.save()
    changes = [
        lambda: lab.node("a", status="dead"),
        lambda: lab.graph.rename("a", "c"),
        lab.save,
        (lab.root / "nodes/b.md").unlink,
    ]
    pages = {lab.graph.viz().html}
    for number, change in enumerate(changes):
        change()
        pages.add(warm := lab.graph.viz().html)
        with monkeypatch.context() as cold:
            cold.setenv("KNOTEN_CACHE_DIR", str(tmp_path / f"cold-{number}"))
            assert lab.graph.viz().html == warm
    assert len(pages) == 5


def test_no_statement_that_updates_the_cache_fails(lab):
    """An SQLite too old for one would give right answers, and rebuild the cache every time."""
    lab.config("packs: [kg]")
    lab.node("a", "mp:supports=b")
    lab.node("b", type="concept")
    answers(lab.graph)
    with contextlib.closing(sqlite3.connect(database())) as db:
        db.execute("CREATE TABLE witness (x)")
    for change in (
        lambda: lab.node("a", status="dead"),
        lambda: lab.node("sub/a"),
        (lab.root / "nodes/a.md").unlink,
        lambda: lab.graph.rename("b", "c"),
        lambda: lab.graph.kg.create("concept", "Warmup"),
    ):
        change()
        answers(lab.graph)
        lab.graph.kg.search("entity", "about")
        assert b"witness" in database().read_bytes()
