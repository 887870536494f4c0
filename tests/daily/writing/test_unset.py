import pytest

from knoten.serve.tools import TOOLS
from tests.lab import DEATHS
from tests.promises.release import FIRST, source_of

NODE = """\
---
type: experiment  # kept
status: 'alive'
updated: "2026-03-14"
tags: [one, "two", acc]
empty:
repro:
  cmd: "make"  # how
  sede: 1
results: {acc: 0.9, val.los: 2, split: {a: 1, b: 2}}
---
# It works
"""


@pytest.fixture
def exp(lab):
    lab.write("nodes/exp.md", NODE)
    return lab


@pytest.mark.parametrize(
    ("key", "gone"),
    [("one", "one, "), ("tags.acc", ", acc"), ("empty", "empty:\n"), ("repro.sede", "  sede: 1\n")],
)
def test_only_the_key_goes(exp, key, gone):
    exp.graph.update("exp", unset=key)
    assert exp.text("exp") == NODE.replace(gone, "", 1)


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("repro.seed", "Did you mean 'repro.sede'?"),
        ("acc", "Write tags.acc or results.acc."),
        ("status", "--status"),
        ("val.los", "--amend REASON"),
        ("results", "--amend REASON"),
        ("", "no field, tag or result"),
    ],
)
def test_refusals_say_what_to_do(exp, key, said):
    ran = exp.cli("update", "exp", "--unset", key)
    assert (ran.code, said in ran.err, exp.text("exp")) == (1, True, NODE)


def test_the_rules_and_the_record_hold(lab):
    lab.config(DEATHS)
    body = "# No\n## Why it died\nNoise.\n## What would reopen this\nData.\n"
    lab.node("hyp", status="dead", cause="no_signal", kill_if="a < 1", results="{a: 0}", body=body)
    for key, said in {"cause": "deaths", "kill_if": "rewritten-result"}.items():
        assert f"[{said}]" in lab.cli("update", "hyp", "--unset", key, "--amend", "Why.").err


def test_a_removed_result_is_an_amendment_to_both_versions(exp, tmp_path):
    first = exp.save()
    exp.graph.update("exp", unset=["val.los", "split.a"], results={"loss": 2}, amend="Misspelt.")
    assert exp.graph.show("exp").results == {"acc": 0.9, "split": {"b": 2}, "loss": 2}
    assert "val.los was '2' until 2026-03-14: Misspelt." in exp.cli("show", "exp").out
    with exp.refused("cannot be unset"):
        exp.graph.update("exp", unset="knoten.amended", amend="Hide it.")
    old = {"PYTHONPATH": str(source_of(FIRST, tmp_path))}
    exp.git("add", "-A")
    for version in (old, {}):
        assert exp.run("python", "-m", "knoten", "validate", "--staged", **version).code == 0
    assert exp.run("python", "-m", "knoten", "sync", **old).code == 0
    exp.graph.update("exp", unset="results", amend="Another run's.")
    exp.graph.sync()
    for version in (old, {}):
        assert (
            exp.run("python", "-m", "knoten", "validate", "--against", first, **version).code == 0
        )


def test_several_nodes_requests_and_tools(exp):
    exp.node("other")
    exp.graph.update(["other", "exp"], unset="one")
    assert exp.cli("request", 'knoten.update(nodes="exp", unset=["two"])').code == 0
    tool = TOOLS["knoten_update"]
    tool.call(exp.graph._workspace, {"node": "exp", "unset": ["tags.acc"]})
    assert ("tags" in exp.text("exp"), "unset" in tool.schema["properties"]) == (False, True)
