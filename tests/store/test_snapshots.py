"""One suite for every kind of snapshot."""

import contextlib

import pytest

from knoten import InvalidInput, NotFound
from knoten.model.overlay import Overlay
from knoten.model.snapshot import Filter
from knoten.ops.workspace import unreported
from knoten.store.cache import Cache
from knoten.store.store import Place, Store


@pytest.fixture(params=["work tree", "index", "commit", "overlay"])
def snapshot(request, lab):
    lab.node("a", "mp:supports=b", "prov:used=gone", created="2026-01-05", tags="[x, y]")
    lab.node(
        "a-b", "mp:supports=b", status="dead", body="# Warm-up\n## What would reopen this\nData."
    )
    lab.node("old/b", type="gate", created="2026-01-01", updated="2026-02-01", tags="[y]", v="1.10")
    lab.write("nodes/bad.md", "---\ntype: [\n---\n")
    lab.write("nodes/README.md", "Not a node.")
    lab.write("nodes/.trash/c.md", "Not a node.")
    lab.write("attachments/a/f.txt", "12345")
    lab.save()
    with contextlib.ExitStack() as cleanup:
        cache = Cache(str(lab.root), exclusive=True)
        cleanup.callback(cache.close, keep=False)
        store = Store(Place(str(lab.root)), cache, unreported, cleanup)
        if request.param == "work tree":
            yield store.work_tree()
            return
        lab.node("a", "kn:tests=a-b", status="open")
        lab.node("extra", "mp:supports=b")
        (lab.root / "nodes/old/b.md").unlink()
        if request.param == "overlay":
            saved = store.last_commit()
            nodes = {"a": saved.node("a"), "b": saved.node("b"), "extra": None}
            yield Overlay(store.work_tree(), nodes)
        else:
            yield store.staged() if request.param == "index" else store.last_commit()


def test_nodes_come_in_file_name_order(snapshot):
    assert snapshot.ids() == [node.id for node in snapshot.nodes()] == ["a-b", "a", "b"]
    assert [head.id for head in snapshot.heads(limit=2, recent_first=True)] == ["b", "a"]


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        (Filter(ids=["b", "extra", "bad"]), ["b"]),
        (Filter(ids=[]), []),
        (Filter(types=["gate"]), ["b"]),
        (Filter(statuses=["dead", "open"]), ["a-b"]),
        (Filter(except_status="alive"), ["a-b"]),
        (Filter(tags=["y", "z"], types=["finding"]), ["a"]),
        (Filter(since="2026-01-05"), ["a", "b"]),
        (Filter(until="2026-01"), ["a"]),
        (Filter(field="updated"), ["b"]),
        (Filter(reopenable=True), ["a-b"]),
    ],
)
def test_filters(snapshot, where, ids):
    assert (snapshot.ids(where), snapshot.count(where)) == (ids, len(ids))
    assert [head.id for head in snapshot.heads(where)] == ids


def test_links(snapshot):
    assert snapshot.links(sources=["a"]) == [("a", "mp:supports", "b"), ("a", "prov:used", "gone")]
    assert snapshot.links(["prov:used", "kn:tests"]) == [("a", "prov:used", "gone")]
    assert snapshot.citers("b", "mp:supports") == ["a", "a-b"]


def test_values_and_files(snapshot):
    assert [(key, str(value)) for key, value in snapshot.field_values("v")] == [("b", "1.10")]
    assert snapshot.reopen_conditions(Filter()) == {"a-b": "Data."}
    assert (snapshot.read("attachments/a/f.txt"), snapshot.size("attachments/a/f.txt")) == (
        b"12345",
        5,
    )
    assert (snapshot.read("attachments/a/no"), snapshot.size("attachments/a/no")) == (None, None)
    assert (snapshot.path("b"), snapshot.namesakes("B")) == ("nodes/old/b.md", ["b"])
    assert snapshot.config.name == "lab"


def test_search(snapshot):
    assert [match.id for match in snapshot.search("warmup")] == ["a-b"]
    assert snapshot.search_titles("warm data", 5) == ["a-b"]


def test_an_unreadable_file_takes_its_id(snapshot):
    assert [file.path for file in snapshot.unreadable] == ["nodes/bad.md"]
    assert (snapshot.resolve("bad"), snapshot.node("bad")) == ("bad", None)
    with pytest.raises(InvalidInput, match=r"nodes/bad\.md:\d+: invalid YAML"):
        snapshot.require("bad")
    with pytest.raises(NotFound):
        snapshot.require("extra")
