"""With the real model, which the first of these tests downloads."""

import shutil
import sys
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from knoten import Graph
from knoten.features.semantic.model import USUAL_MODEL, Model
from tests.lab import Lab


@pytest.fixture
def notes(lab):
    lab.config("name: lab\npacks: [kg]\n")
    lab.node("hyp-a", status="dead", body="# Learning rate warm-up stabilises early training\n")
    lab.node("hyp-b", status="dead", body="# Sourdough rises faster in a warm kitchen\n")
    lab.node("hyp-c", status="dead", body="# The invoice was paid twice\n")
    return lab


def test_it_finds_what_shares_no_word(notes):
    assert notes.graph.index(query="billed double").total == 0
    graph = Graph(notes.root, semantic=True)
    best = graph.query("billed double").hits[0]
    assert (best.id, best.by_meaning, best.weak) == ("hyp-c", True, False)
    assert graph.index(query="bread dough").nodes[0].id == "hyp-b"
    filed = graph.commit(
        "again",
        type="finding",
        title="We settled that bill two times by mistake, a duplicate payment of an invoice",
    )
    assert [other.id for other in filed.similar] == ["hyp-c"]
    for name in ("Automobile", "Banana"):
        graph.kg.create("concept", name)
    assert [(row["name"], row["source"]) for row in graph.kg.search("entity", "car", limit=1)] == [
        ("Automobile", "vector")
    ]
    other = Lab(notes.root.parent / "other", "mounts: {m: ../lab}")
    said = other.cli("query", "billed double", "--in", "m", "--semantic").out
    assert "[✗ DEAD] m:hyp-c  (by meaning)" in said


def test_vectors_are_kept_by_content_and_their_file_may_be_lost(notes, monkeypatch):
    def embedded():
        seen = []
        monkeypatch.setattr(
            Model, "vector", lambda model, text: seen.append(text) or vector(model, text)
        )
        assert (
            Graph(notes.root, semantic=True)
            .query("bread dough")
            .hits[0]
            .title.startswith("Sourdough")
        )
        return len([text for text in seen if text not in ("", "bread dough")])

    vector = Model.vector
    assert embedded() == 3
    (notes.root / "nodes/hyp-b.md").rename(notes.root / "nodes/moved.md")
    notes.node("new")
    assert embedded() == 1
    next(Path.home().glob("cache/*/vectors.sqlite")).write_bytes(b"damaged" * 1000)
    assert embedded() == 4


def test_the_model_may_come_from_a_folder(notes, tmp_path, monkeypatch):
    monkeypatch.setenv("KNOTEN_MODEL", str(folder := tmp_path / "model"))
    monkeypatch.setenv("KNOTEN_SEMANTIC", "1")
    folder.mkdir()
    assert "needs tokenizer.json" in notes.cli("query", "bread").err
    for name in ("onnx/model_quantized.onnx", "tokenizer.json"):
        shutil.copy(hf_hub_download(USUAL_MODEL, name), folder)
    assert "by meaning" in notes.cli("query", "bread").out
    assert "by meaning" not in notes.cli("query", "bread", "--no-semantic").out


def test_unless_it_is_asked_for_no_model_is_touched(notes):
    ran = notes.run(sys.executable, "-X", "importtime", "-m", "knoten", "query", "bread")
    assert (ran.code, [name for name in ("huggingface", "onnx", "numpy") if name in ran.err]) == (
        0,
        [],
    )
