import random

import pytest

from knoten import InvalidInput, NotFound
from knoten.analysis.lineage import questions_of
from knoten.engine.operation import operation
from knoten.engine.workspace import Workspace


def listed(lab, **filters):
    return [row.id for row in lab.graph.index(**filters).nodes]


def test_index_ors_within_a_filter_and_ands_between_them(lab):
    lab.node("a", tags="[x]", created="2026-01-31")
    lab.node("b", tags="[y]", created="2026-01-01", updated="2026-02-01", status="dead")
    lab.node("c", tags="[z]")
    assert listed(lab, tags=["x", "y"]) == ["a", "b"]
    assert listed(lab, tags=["x", "y"], statuses="dead") == ["b"]
    assert listed(lab, since="2026-02-01") == ["b"]
    assert listed(lab, until="2026-01-31") == listed(lab, until="2026-01") == ["a"]
    with pytest.raises(InvalidInput, match="not a date"):
        listed(lab, since="01/02/2026")


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ({"version": "1.10"}, ["a"]),
        ({"version": "1.1"}, ["b"]),
        ({"version": ["1.1", "1.10"], "repro.model": "Qwen3-8B"}, ["a"]),
        ({"results.top.1": "0.79"}, ["a"]),
        ({"lr": "0.0001"}, ["a"]),
        ({"commit": "0640555"}, ["a"]),
        ({"ok": "True"}, ["b"]),
        ({"wall": "12:30"}, ["b"]),
    ],
)
def test_where(lab, where, ids):
    lab.node(
        "a",
        version="1.10",
        repro="{model: Qwen3-8B}",
        results="{top.1: 0.790}",
        lr="1e-4",
        commit="0640555",
    )
    lab.node("b", version="1.1", ok="true", wall="12:30")
    assert listed(lab, where=where) == ids


def test_index_says_what_it_left_out(lab):
    lab.config("tags: [decoding]")
    lab.node("a", status="superseded")
    lab.node("b")
    lab.node("c", "npx:supersedes=a", "npx:supersedes=b", status="dead")
    result = lab.graph.index(limit=1)
    assert (result.total, result.hidden, result.truncated) == (2, 1, True)
    assert [(row.id, row.verdict) for row in result.nodes] == [("c", "rule")]
    assert listed(lab, all=True) == ["c", "a", "b"]
    assert listed(lab, statuses="superseded") == ["a"]
    assert "Did you mean 'decoding'?" in lab.graph.index(tags="decodng").note


def test_the_frontier_has_its_bands(lab):
    lab.node("q", type="question", status="open")
    lab.node("g", type="gate", status="active")
    lab.node("idle", type="gate", status="dead")
    for name in "abc":
        lab.node(name, "kn:explains=q", "kn:survivedGate=g", tags="[t]")
    lab.node("d", "mp:supports=a", tags="[t]")
    lab.node("unrooted", "kn:survivedGate=g", tags="[t]")
    lab.node("offer", status="retracted", body="# T\n## What would reopen this\nMore\ndata.")
    lab.node("no-offer", status="dead", body="## What would reopen this\nTODO")
    result = lab.graph.frontier().to_json()
    assert result["shape"] == {"rules": 0, "specifics": 5, "metrics": [], "clusters": 2}
    assert result["compressible"] == [
        {"question": "q", "shared": {"tag": "t"}, "ids": list("abcd"), "type": "finding"},
        {"question": "q", "shared": {"gate": "g"}, "ids": list("abc"), "type": "finding"},
    ]
    assert result["reopenable"] == [{"id": "offer", "title": "T", "reopen_if": "More data."}]
    bands = [
        [row["id"] for row in result[band]] for band in ("open", "unchecked", "untested_gates")
    ]
    assert bands == [["q"], ["d"], ["idle"]]


@pytest.mark.parametrize("seed", range(10))
def test_questions_and_paths_agree_with_a_plain_search(lab, seed):
    pick = random.Random(seed)
    names = [f"n{number}" for number in range(14)]
    parents = {name: pick.sample(names, pick.randint(0, 2)) for name in names}
    for name in names:
        kind = "question" if name in names[:3] else "finding"
        lab.node(name, *(f"mp:supports={parent}" for parent in parents[name]), type=kind)

    def walk(start, neighbours):
        order = {start: 0}
        for name in (queue := [start]):
            for other in neighbours(name):
                if other not in order:
                    order[other] = order[name] + 1
                    queue.append(other)
        return order

    nearest = {name: [met for met in walk(name, parents.get) if met in names[:3]] for name in names}
    found = operation("probe")(lambda call: questions_of(call.read(), names)).run(
        Workspace(lab.root)
    )
    assert found == {name: met[0] for name, met in nearest.items() if met}
    hops = walk("n5", lambda name: parents[name] + [n for n in names if name in parents[n]])
    assert [lab.graph.path("n5", name).hops for name in names] == [hops.get(name) for name in names]


def test_a_path_marks_reversed_hops_and_crosses_no_missing_node(lab):
    lab.node("a", "kn:tests=b", "prov:used=gone")
    lab.node("b")
    lab.node("c", "mp:supports=b")
    lab.node("d", "prov:used=gone")
    hops = [{"node": "a"}, {"node": "b", "via": "kn:tests"}, {"node": "c", "via": "←mp:supports"}]
    assert lab.graph.path("a", "c").to_json()["path"] == hops
    assert lab.graph.path("a", "d").to_json()["path"] is None


def test_a_retracted_node_holds_no_record(lab):
    lab.config("metrics: {loss: {goal: min}}")
    losses = {"a": 5.1, "b": 0.1, "c": 0.2, "d": 2.1, "e": 2.1, "f": ".nan", "g": "true"}
    for day, (name, loss) in enumerate(losses.items(), 1):
        status = "retracted" if name == "b" else "alive"
        lab.node(name, status=status, results=f"{{loss: {loss}}}", created=f"2026-01-0{day}")
    lab.node("undated", "mp:supports=oops", results="{loss: 9}")
    lab.node("oops", "npx:retracts=c", "mp:supports=a")
    series = lab.graph.metric("loss")
    assert [(p.id, p.delta, p.best, p.builds_on) for p in series.points] == [
        ("a", None, True, []),
        ("b", -5.0, False, []),
        ("c", -4.9, False, []),
        ("d", -3.0, True, []),
        ("e", 0, True, []),
        ("undated", 6.9, False, ["a"]),
    ]
    assert series.best.id == lab.graph.metric().metrics[0].best_id == "d"
    with pytest.raises(NotFound) as caught:
        lab.graph.metric("los")
    assert caught.value.to_json()["declared"] == ["loss"]


def test_a_retraction_shows_from_both_sides(lab):
    lab.node("claim")
    lab.node("oops", "npx:retracts=claim")
    claim = lab.graph.show("claim")
    assert (claim.retracted_by, lab.graph.show("oops").retracts) == (["oops"], ["claim"])
    assert claim.backlinks == [{"rel": "npx:retractedBy", "to": "oops"}]
    assert "oops" in claim.warning


def test_json_holds_neither_nan_nor_infinity(lab):
    lab.node("a", results="{a: .nan, b: -.inf, c: 1e999}", commit="187e419")
    shown = lab.cli("show", "a", "--json").json
    assert shown["results"] == {"a": None, "b": "-.inf", "c": "1e999"}
    assert shown["frontmatter"]["commit"] == "187e419"


@pytest.mark.parametrize(
    "rule",
    [
        "Run this:\n\n```python\nif gain < 2:\n    fail()\n```",
        "Run this:\n\n    make check",
        "| seeds | gain |\n|---|---|\n| 3 | 2 |",
        "Both:\n- three seeds\n- one budget",
    ],
)
def test_a_gate_s_code_tables_and_lists_keep_their_lines(lab, rule):
    lab.node("g", type="gate", body=f"# G\n## The rule\n{rule}\n## Why it exists\nIt\nwraps.\n")
    lab.node("claim")
    (gate,) = lab.graph.gates().gates
    assert (gate.rule, gate.why_it_exists) == (rule, "It wraps.")
    for command in (["gates"], ["check", "claim"]):
        printed = lab.cli(*command).out.split("\n")
        first = next(n for n, line in enumerate(printed) if "the rule" in line)
        margin = printed[first].index(": ") + 2
        assert rule in "\n".join(line[margin:] for line in printed[first:])
