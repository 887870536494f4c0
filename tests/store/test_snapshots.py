"""One suite for every kind of snapshot, alone and stacked.

Each kind is built so that it shows the same graph, out of files that hold more or other nodes.
"""

import contextlib
import inspect

import pytest

from knoten import InvalidInput, NotFound
from knoten.engine.workspace import unreported
from knoten.errors import Ambiguous
from knoten.features.mounts.selection import Selection
from knoten.model.patched_files import with_files
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.validity import ValidAt
from knoten.store.cache.database import Cache
from knoten.store.store import Place, Store
from tests.lab import Lab, clock

UUID, OTHER_UUID = "0a1b2c3d-0000-4000-8000-000000000001", "ffff2c3d-0000-4000-8000-000000000002"
STACKS = [
    *("work tree", "index", "commit", "mounts", "in", "overlay", "valid at"),
    *("mounts, in", "mounts, overlay", "mounts, valid at", "commit, in", "commit, valid at"),
    *("in, valid at", "in, overlay", "overlay, valid at", "overlay, overlay", "valid at, valid at"),
    *("mounts, in, valid at", "commit, mounts, in, valid at", "mounts, in, overlay, valid at"),
]


def write_graph(lab, layers):
    lab.config("name: lab\npacks: [kg]\n" + ("mounts: {m: ../m}\n" if "mounts" in layers else ""))
    links = ["mp:supports=b", "prov:used=gone"]
    if "valid at" in layers:
        links += ["kn:tests=ended", "'kn:tests', valid_to: 2020=a-b"]
        lab.node("ended", "mp:supports=b", **decoy(), valid_to="2020")
        lab.node("ended-too", body="# Warmth\n", valid_from="2030")
    if "in" in layers:
        lab.node("south/outside", "mp:supports=b", body="# Warm-up data, warm-up\n")
        lab.node("south/outside-too", body="# Warmth\n")
    lab.node("a", *links, created="2026-01-05", tags="[x, y]")
    lab.node(
        "a-b", "mp:supports=b", status="dead", body="# Warm-up\n## What would reopen this\nData."
    )
    lab.node("old/b", type="concept", created="2026-01-01", updated="2026-02-01", tags="[y]", v="1.10",
             uuid=UUID, knoten="{aliases: [former]}", body="# The Bee\n")  # fmt: skip
    lab.write("nodes/bad.md", "---\ntype: [\n---\n")
    lab.write("nodes/README.md", "Not a node.")
    lab.write("nodes/.trash/c.md", "Not a node.")
    lab.write("attachments/a/f.txt", "12345")
    lab.save()
    mounted = Lab(lab.root.parent / "m", "packs: [kg]\n")
    mounted.node("x", type="concept", uuid=OTHER_UUID, body="# Warm-up data abroad\n")
    mounted.node("twin-1", type="concept", body="# Twin\n")
    mounted.node("twin-2", type="concept", body="# Twin\n")


def decoy():
    """A node that must not be found, though it has b's name and the words that are searched."""
    return {"type": "concept", "uuid": OTHER_UUID, "body": "# The Bee\nWarm-up data.\n"}


def spoil(lab):
    """Edit the work tree, and give the files that would undo it."""
    paths = ["nodes/a.md", "nodes/old/b.md", "attachments/a/f.txt"]
    undo = {path: (lab.root / path).read_bytes() for path in paths}
    lab.node("a", "kn:tests=a-b", status="open")
    lab.node("extra", "mp:supports=b", **decoy())
    lab.node("extra-too", body="# Warm-up data, warmth\n")
    for path in paths[1:]:
        (lab.root / path).unlink()
    return undo | {"nodes/extra.md": None, "nodes/extra-too.md": None}


@pytest.fixture(params=STACKS)
def snapshot(request, lab):
    layers = request.param.split(", ")
    write_graph(lab, layers)
    undo = spoil(lab) if {"index", "commit", "overlay"} & {*layers} else {}
    with contextlib.ExitStack() as cleanup:
        cache = Cache(str(lab.root), exclusive=True)
        cleanup.callback(cache.close, keep=False)
        store = Store(Place(str(lab.root)), cache, unreported, cleanup)
        taken = {"index": store.staged, "commit": store.last_commit}.get(
            layers[0], store.work_tree
        )()
        for layer in layers:
            if layer == "in":
                taken = Selection(
                    taken, ["root", "old"] if "old" in taken.partitions else ["root"], {}, clock()
                ).snapshot
            elif layer == "overlay":
                taken = with_files(taken, undo)
            elif layer == "valid at":
                taken = ValidAt(taken, "2026-03-01")
        yield taken


def test_the_suite_leaves_out_no_kind_of_snapshot():
    import knoten.features.mounts.mounting  # noqa: F401

    def kinds(base):
        return {kind for each in base.__subclasses__() for kind in (each, *kinds(each))}

    concrete = {kind.__name__ for kind in kinds(Snapshot) if not inspect.isabstract(kind)}
    assert concrete == {"CachedSnapshot", "Mounting", "Union", "PatchedSnapshot", "ValidAt"}


def test_nodes_come_in_file_name_order(snapshot):
    assert snapshot.ids() == [node.id for node in snapshot.nodes()] == ["a-b", "a", "b"]
    assert [head.id for head in snapshot.heads(limit=2, recent_first=True)] == ["b", "a"]
    assert [head.id for head in snapshot.heads(limit=1)] == ["a-b"]
    assert snapshot.statuses() == {"a": "alive", "a-b": "dead", "b": "alive"}


FILTERS = [
    (Filter(ids=["b", "extra", "bad", "ended", "outside", "m:x"]), ["b"]),
    (Filter(ids=[]), []),
    (Filter(types=["concept"]), ["b"]),
    (Filter(statuses=["dead", "open"]), ["a-b"]),
    (Filter(except_status="alive"), ["a-b"]),
    (Filter(tags=["y", "z"], types=["finding"]), ["a"]),
    (Filter(since="2026-01-05"), ["a", "b"]),
    (Filter(until="2026-01"), ["a"]),
    (Filter(field="updated"), ["b"]),
    (Filter(reopenable=True), ["a-b"]),
]


def test_no_mention_is_missed(snapshot):
    assert {"a", "b"} <= {*snapshot.may_mention(["gone", "The Bee"])} <= {*snapshot.ids()}


def test_filters(snapshot):
    for where, ids in FILTERS:
        assert (snapshot.ids(where), snapshot.count(where)) == (ids, len(ids)), where
        assert [head.id for head in snapshot.heads(where)] == ids
        assert [node.id for node in snapshot.nodes(where)] == ids
        assert snapshot.statuses(where).keys() == {*ids}


def test_links(snapshot):
    written = [("a", "mp:supports", "b"), ("a", "prov:used", "gone")]
    assert snapshot.links(sources=["a"]) == snapshot.node("a").links == written
    assert snapshot.links() == [*written, ("a-b", "mp:supports", "b")]
    assert snapshot.links(["prov:used", "kn:tests"]) == [("a", "prov:used", "gone")]
    assert snapshot.citers("b", "mp:supports") == ["a", "a-b"]
    assert snapshot.links(sources=[]) == snapshot.links(targets=[]) == []


def test_values_and_files(snapshot):
    assert [(key, str(value)) for key, value in snapshot.field_values("v")] == [("b", "1.10")]
    assert snapshot.reopen_conditions(Filter()) == {"a-b": "Data."}
    path = snapshot.attachment(snapshot.node("a"), "f.txt")
    assert (snapshot.read(path), snapshot.size(path)) == (b"12345", 5)
    assert (snapshot.read("attachments/a/no"), snapshot.size("attachments/a/no")) == (None, None)
    assert (snapshot.path("b"), snapshot.namesakes("B")) == ("nodes/old/b.md", ["b"])
    assert (snapshot.config.name, snapshot.missing_mounts, snapshot.remarks()) == ("lab", {}, [])


def test_every_name_of_a_node_finds_it(snapshot):
    for name in ("b", "former", UUID, UUID[:8], "the  BEE"):
        assert (snapshot.identify(name), snapshot.require(name).id) == ("b", "b"), name
    assert (snapshot.with_uuid(UUID), snapshot.with_name("The Bee")) == (["b"], ["b"])


def test_no_name_finds_a_node_that_is_not_there(snapshot):
    for name in ("extra", "ended", OTHER_UUID):
        assert (snapshot.identify(name), snapshot.node(name), snapshot.head(name)) == (None,) * 3
    for name in ("extra", "ended", "outside", OTHER_UUID):
        with pytest.raises(NotFound):
            snapshot.require(name)


def test_a_mounted_node_is_looked_up_by_every_name(snapshot):
    expected = "m:x" if snapshot.config.mounts else None
    for name in ("m:x", f"m:{OTHER_UUID}", "m:warm-up data abroad"):
        assert snapshot.identify(name) == expected
    if expected:
        assert snapshot.namesakes("m:X") == ["m:x"]
        with pytest.raises(Ambiguous, match="m:twin-1, m:twin-2"):
            snapshot.require("m:twin")


def test_search(snapshot):
    assert [match.id for match in snapshot.search("warmup")] == ["a-b"]
    assert snapshot.search_titles("warm data", 5) == ["a-b"]
    assert snapshot.search_titles("warm data", 1) == ["a-b"]
    assert snapshot.matched_words("data bee", ["a-b"]) == {"a-b": ["data"]}


def test_a_node_that_is_not_there_takes_no_weak_match_s_place(snapshot):
    assert snapshot.search("warmths", weak_limit=1) == [("a-b", "dead", True)]


def test_an_unreadable_file_takes_its_id(snapshot):
    assert [file.path for file in snapshot.unreadable] == ["nodes/bad.md"]
    assert (snapshot.resolve("bad"), snapshot.node("bad")) == ("bad", None)
    assert snapshot.is_unreadable("bad")
    with pytest.raises(InvalidInput, match=r"nodes/bad\.md:\d+: invalid YAML"):
        snapshot.require("bad")
