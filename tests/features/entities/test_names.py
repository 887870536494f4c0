"""Notes, which have no name, and entities that share one."""

import shutil

import pytest

from knoten import Ambiguous


@pytest.mark.parametrize(
    ("content", "caption"),
    [
        ("Rank eight\nis enough.\n\nMore later.", "Rank eight is enough."),
        ("```py\nrank = 8\n```", "rank = 8"),
        ("## Rank\n\nEight is enough.", "Rank"),
        ("rank " * 50, "rank " * 19 + "rank…"),
    ],
)
def test_a_note_is_listed_by_its_opening_and_still_has_no_name(lab, content, caption):
    graph = lab.graph
    note = graph.kg.create("observation", content=content)
    assert [row.title for row in graph.index(types="observation").nodes] == [caption]
    assert graph.query("rank").hits[0].title == graph.show(note["node"]).title == caption
    assert caption in lab.cli("query", "rank").out
    assert graph.kg.get(note["id"])["name"] is None


def test_a_claim_is_not_listed_by_a_section(lab):
    lab.node("a", body="## Why it died\nNoise.\n")
    assert lab.graph.index(types="finding").nodes[0].title == ""


def advice(lab, name):
    with pytest.raises(Ambiguous) as caught:
        lab.graph.show(name)
    return caught.value.hint


def test_the_advice_on_a_shared_name_runs_and_settles_it(lab, kg):
    kg.create("concept", "lora")
    hint = advice(lab, "LoRA")
    assert "uuid" not in hint
    assert lab.run("sh", "-c", hint[hint.index("knoten request") :]).code == 0
    assert kg.get("LoRA")["merged"]


def test_only_a_copied_file_is_told_to_drop_its_uuid(lab, kg):
    original = kg.get("DoRA")
    shutil.copy(lab.root / f"nodes/{original['node']}.md", lab.root / "nodes/copy.md")
    assert "take `uuid` out" in advice(lab, original["id"])
    for end in "12":
        lab.node(f"n{end}", uuid=f"abcdef01-0000-4000-8000-00000000000{end}")
    assert advice(lab, "abcdef01") == "Give one of those ids."
