"""Files in the formats of the original knoten and of claimgraph give those tools' answers.

The files are our own, and the answers follow from how those tools behave. They were not run here.
"""

import shutil
from pathlib import Path

import pytest

from tests.lab import Lab, files, run

FILES = Path(__file__).parent / "other-tools"
HISTORY = ("-f", FILES / "tiling.commits", "-c", FILES / "claims.toml")


@pytest.fixture
def sourdough(tmp_path):
    return Lab(shutil.copytree(FILES / "sourdough", tmp_path / "sourdough"))


def answer(lab, *command, code=0):
    ran = lab.cli(*command, "--json")
    assert ran.code == code, ran
    return ran.json


def ids(rows):
    return sorted(row["id"] for row in rows)


def test_the_original_s_graph_is_valid_and_reading_leaves_it_as_it_is(sourdough):
    before = files(sourdough.root)
    checked = answer(sourdough, "validate")
    assert (checked["nodes"], checked["valid"], checked["violations"]) == (10, True, [])
    assert files(sourdough.root) == before


def test_the_original_s_frontier_gates_and_index(sourdough):
    frontier = answer(sourdough, "frontier")
    assert [frontier["shape"][key] for key in ("rules", "specifics", "clusters")] == [1, 0, 0]
    assert [ids(frontier[band]) for band in ("open", "unchecked", "untested_gates")] == [
        ["idea-rye", "question-rise"],
        ["hyp-steam"],
        ["gate-blind"],
    ]
    assert [row["reopen_if"] for row in frontier["reopenable"]] == ["A colder kitchen."]

    gate = {each["id"]: each for each in answer(sourdough, "gates")["gates"]}["gate-three-loaves"]
    assert [gate[key] for key in ("killed", "survived", "rule", "why_it_exists")] == [
        ["hyp-sugar"],
        ["finding-time", "finding-warm"],
        "Bake three.",
        "Ovens vary.",
    ]

    index = answer(sourdough, "index")
    first = index["nodes"][0]
    assert (index["hidden"], first["id"], first["verdict"]) == (2, "finding-time", "rule")


def test_the_original_s_query_path_and_metric(sourdough):
    claim = answer(sourdough, "query", "sugar flat")["claims"][0]
    assert [claim[key] for key in ("id", "verdict", "killed_by", "why_it_died", "results")] == [
        "hyp-sugar",
        "DEAD",
        ["gate-three-loaves"],
        "Two of three were flat.",
        {"rise": 41.0, "covered": "no", "batch": "042", "yeast": 0.0006},
    ]

    assert answer(sourdough, "path", "question-rise", "hyp-steam")["path"] == [
        {"node": "question-rise"},
        {"node": "hyp-steam", "via": "←prov:wasDerivedFrom"},
    ]

    points = answer(sourdough, "metric", "rise")["points"]
    assert [[each[key] for key in ("value", "delta", "best", "builds_on")] for each in points] == [
        [41, None, True, []],
        [55, 14, True, ["hyp-sugar"]],
        [50, -5, False, []],
    ]


def test_the_original_s_writes(sourdough, tmp_path):
    frontmatter, body = tmp_path / "frontmatter.yaml", tmp_path / "body.md"
    frontmatter.write_text("type: hypothesis\nstatus: open\n")
    body.write_text("# Salt slows the yeast\n")
    filed = answer(sourdough, "commit", "hyp-salt", "--frontmatter", frontmatter, "--body", body)
    assert [filed[key] for key in ("status", "node", "graph_size")] == ["COMMITTED", "hyp-salt", 11]

    death = ("update", "hyp-salt", "--status", "dead")
    assert answer(sourdough, *death, code=1)["status"] == "REJECTED"
    body.write_text("## Why it died\nNo change.\n\n## What would reopen this\nMore salt.\n")
    died = answer(sourdough, *death, "--append", body)
    assert (died["status"], died["node_status"]) == ("UPDATED", "dead")


def test_claimgraph_s_json(tmp_path):
    built = run("claimgraph", "build", *HISTORY, "--timeline", cwd=tmp_path).json
    assert built.keys() == {"$schema", "meta", "nodes", "edges"}
    nodes = {node["id"]: node for node in built["nodes"]}
    states = {
        name: [nodes[name][key] for key in ("status", "effective_status", "in_question")]
        for name in ("tiling", "rectangles", "Tiling.corners")
    }
    assert states == {
        "tiling": ["math.disproved", "math.disproved", False],
        "rectangles": ["math.proved-informal", "math.proved-informal", True],
        "Tiling.corners": ["math.machine-checked", "math.proved-informal", False],
    }
    assert nodes["Tiling.corners"]["weakest_dep"] == "colouring"
    assert nodes["tiling"]["statement"].startswith("Dominoes tile")
    edge = {"source": "rectangles", "target": "tiling", "relation": "Depends-On", "breaking": False}
    assert edge in built["edges"]
    last = built["meta"]["timeline"][-1]
    assert [last[key] for key in ("i", "event", "focus", "hash")] == [4, "refuted", "tiling", None]


def test_claimgraph_s_commands_and_exit_codes(tmp_path):
    def claimgraph(*words):
        return run("claimgraph", *words, *HISTORY, cwd=tmp_path)

    affected = claimgraph("affected", "colouring")
    assert (affected.code, "Tiling.corners" in affected.out) == (0, True)
    assert [claimgraph("effective", name).code for name in ("rectangles", "squares")] == [0, 1]
