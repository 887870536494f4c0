import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knoten.engine.operation import operation
from knoten.engine.workspace import Workspace
from tests.lab import DATA, needs_data

TITLES = {
    "chinese": "降低学习率没有效果",
    "mixed": "使用lora微调",
    "korean": "학습률을 낮추면",
    "thai": "ลดอัตราการเรียนรู้",
    "hindi": "सीखने की दर घटाना",
    "russian": "Прогрев не помог",
    "french": "Le café",
    "german": "Größere Batches",
    "hyphen": "Self-consistency and fine-tuning",
    "rate": "lr=3e-4 diverges",
    "twin": "lr=3e-5 diverges",
    "language": "Porting to C++",
    "plain": "Porting to C",
    "release": "Llama 3.1 regressed",
    "count": "31 seeds",
}


@pytest.mark.parametrize(
    ("term", "found"),
    [
        ("学习率", "chinese"),
        ("效果", "chinese"),
        ("率", "chinese"),
        ("LoRA", "mixed"),
        ("학습률", "korean"),
        ("การเรียน", "thai"),
        ("सीखने", "hindi"),
        ("прогрев", "russian"),
        (unicodedata.normalize("NFD", "café"), "french"),
        ("cafe", "french"),
        ("grössere", "german"),
        ("has anyone tried self-consistency?", "hyphen"),
        ("finetuning", "hyphen"),
        ("consistent", "hyphen"),
        ("0.0003", "rate"),
        ("c++", "language"),
        ("3.1", "release"),
        ("31", "count"),
        ("Qwen3-8B", "model"),
        ("qwen", "model"),
        ("wandb", "model"),
        ("decoding", "model"),
    ],
)
def test_a_word_finds_its_node_and_no_other(lab, term, found):
    for name, title in TITLES.items():
        lab.node(name, body=f"# {title}")
    lab.node("model", repro="{model: Qwen3-8B-Instruct}", tags="[decoding]", wandb="x7")
    assert [hit.id for hit in lab.graph.query(term).hits if not hit.weak] == [found]


def test_hits_cover_all_nodes_and_weak_ones_appear_only_there(lab):
    lab.node("dead", status="dead", body="# Warmup schedule")
    lab.node("open", status="open", body="# Schedule\nwarmup")
    lab.node(
        "gate", type="gate", status="active", body="# Other\nA long text on the warmup of it all"
    )
    lab.node("weak", body="# Warmer")
    result = lab.graph.query("warmup")
    assert [(hit.id, hit.weak, hit.matched) for hit in result.hits] == [
        *((name, False, ["warmup"]) for name in ("dead", "open", "gate")),
        ("weak", True, []),
    ]
    assert ([claim.id for claim in result.claims], result.total) == (["dead"], 1)
    assert (result.related, result.related_gates) == (["open", "gate"], ["gate"])
    assert [row.id for row in lab.graph.index(query="warmup").nodes] == ["dead", "open", "gate"]


def test_a_miss_proves_nothing(lab):
    lab.node("a", body="# Segmentation")
    result = lab.graph.query("fermentation")
    assert ([hit.weak for hit in result.hits], result.claims, result.related) == ([True], [], [])
    assert "proves nothing" in result.note
    assert "knoten index" in result.note


def test_a_limit_caps_hits_and_claims_and_says_so(lab):
    for name in "abc":
        lab.node(name)
    result = lab.graph.query("finding", limit=2)
    assert (len(result.hits), len(result.claims), result.total, result.truncated) == (2, 2, 3, True)


@settings(max_examples=settings().max_examples // 2)
@given(st.text() | st.text("\"'*^:()+-. ANDORT\0_"))
def test_no_query_text_is_read_as_an_operator(lab, noise):
    lab.node("a", body="# Entropy")
    assert lab.graph.query(f"{noise} NOT entropy").hits[0].id == "a"


def test_commit_warns_of_settled_look_alikes_only(lab):
    lab.node(
        "hyp-one", status="dead", body="# Dropout helps small models\n## Why it died\nIt did not."
    )
    lab.node("hyp-open", status="open", body="# Dropout helps small models")
    lab.node("hyp-far", status="dead", body="# The size of the dropout")
    filed = lab.graph.commit("hyp-two", type="x", title="The use of dropout in a small model")
    assert [(other.id, other.why_it_died) for other in filed.similar] == [
        ("hyp-one", "It did not.")
    ]
    assert lab.graph.commit("hyp-new", type="x", title="The cost of the thing").similar is None


@needs_data
def test_recall_on_other_peoples_words(lab):
    def rows(name):
        return [
            json.loads(line) for line in (DATA / "search" / name).read_text("utf-8").splitlines()
        ]

    for row in rows("corpus.jsonl"):
        lab.node(row["id"], body=f"# {row['title']}\n\n{row['text']}\n")
    queries = rows("queries.jsonl")

    def share_found(call):
        snapshot = call.read()
        top = [{match.id for match in snapshot.search(row["query"], 10)[:10]} for row in queries]
        return sum(
            bool(ids & set(row["relevant"])) for ids, row in zip(top, queries, strict=True)
        ) / len(queries)

    recall = operation("probe")(share_found).run(Workspace(lab.root))
    print(f"recall@10 {recall:.3f}")
    assert recall >= 0.92


def test_an_experiment_says_what_became_of_the_claim_that_it_tests(lab):
    lab.node("hyp", type="hypothesis", status="dead", body="# Ramps help\n")
    lab.node("exp", "kn:tests=hyp", "kn:tests=gone", type="experiment", body="# Warm-up\n")
    assert [(hit.id, hit.tested) for hit in lab.graph.query("warm-up").hits] == [
        ("exp", {"hyp": "dead"})
    ]
    assert "tests        : hyp (dead)" in lab.cli("query", "warm-up").out
    assert "tested" not in lab.cli("query", "ramps", "--json").json["hits"][0]
