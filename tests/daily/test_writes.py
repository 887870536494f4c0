import os
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.lab import DEATHS, POST_MORTEM, TODAY, Lab, files

STAMP = f'updated: "{TODAY}"\n'


def test_one_call_files_a_node(lab):
    lab.node("g", type="gate")
    lab.graph.commit(
        "hyp-a",
        type="hypothesis",
        status="dead",
        title="Warm-up helps",
        tags=["lr", "no"],
        links={"kn:killedByGate": "g"},
        results={"n": 30, "gain": 1e-05},
        fields={"cause": "no_signal", "repro.commit": "0640555"},
        sections=POST_MORTEM,
    )
    assert lab.text("hyp-a") == (
        f'---\ntype: hypothesis\nstatus: dead\ncreated: "{TODAY}"\ncause: no_signal\n'
        'repro:\n  commit: "0640555"\ntags: [lr, "no"]\nlinks:\n  - {rel: kn:killedByGate, to: g}\n'
        "results:\n  n: 30\n  gain: 1.0e-05\n---\n\n# Warm-up helps\n\n"
        "## Why it died\nNo effect.\n\n## What would reopen this\nMore data.\n"
    )
    assert (lab.root / "nodes/hyp-a.md").stat().st_mode == (lab.root / "nodes/g.md").stat().st_mode


@pytest.mark.parametrize(
    "frontmatter", ["type: x  # kept", "\ufefftype: x  # kept\r\n", "---\ntype: x  # kept\n---\n"]
)
def test_frontmatter_is_kept_as_given(lab, frontmatter):
    lab.graph.commit("a", frontmatter=frontmatter, body="\n\n# T\n\n")
    assert lab.text("a") == f'---\ntype: x  # kept\ncreated: "{TODAY}"\n---\n\n# T\n'


def test_a_whole_node_is_kept_as_given(lab):
    text = "---\r\ntype: x\r\ncreated: 2020-01-01\r\n---\r\n# T"
    lab.graph.commit("a", text=text)
    assert lab.text("a") == text


@pytest.mark.parametrize(
    "name", ["../a", "A", "a b", "", "-a", "con", "idea:001", "readme", "a\n", "x" * 300]
)
def test_an_id_is_not_a_path(lab, name):
    with lab.refused("valid id|longer"):
        lab.graph.commit(name, type="x")


def test_an_id_that_differs_only_in_case_is_taken(lab):
    lab.node("Hyp-A")
    with lab.refused("taken"):
        lab.graph.commit("hyp-a", type="x")


def test_a_refusal_gives_every_reason_at_once(lab):
    lab.config(DEATHS)
    lab.node("gate-seeds", results="{n: 3}")
    with lab.refused() as caught:
        lab.graph.update(
            "gate-seeds", status="dead", results={"n": 4}, links={"tests": "gate-seed"}
        )
    rules = [found.rule for found in caught.value.violations]
    assert rules == ["rewritten-result", "unknown-relation", "dangling-edge", *["deaths"] * 3]
    for advice in (
        "Did you mean 'kn:tests'?",
        "Did you mean 'gate-seeds'?",
        "no_signal, weak_baseline",
    ):
        assert advice in caught.value.message
    assert "--field cause=..." in caught.value.hint


def test_a_status_change_touches_its_line_and_the_stamp_only(lab):
    text = (
        "\ufeff---\ntype: x\nstatus: open  # waiting on GPU\n# ask before a rerun\ntags: [a, b]\n"
        'note: "x"\nversion: 1.10\nwandb: {run:   x7}\n---  \ndone.\n\n'
    )
    lab.write("nodes/a.md", text.replace("\n", "\r\n")).chmod(0o640)
    lab.graph.update("a", status="dead")
    expected = text.replace("open", "dead").replace("---  \n", f"{STAMP}---  \n")
    assert lab.text("a") == expected.replace("\n", "\r\n")
    assert stat.S_IMODE((lab.root / "nodes/a.md").stat().st_mode) == 0o640


def test_an_update_that_changes_nothing_writes_nothing(lab):
    file = lab.node("a", "prov:used=a", tags="[x]", results="{n: 3.0}")
    before = file.stat()
    same = {"status": "alive", "tags": "x", "links": {"prov:used": "a"}, "results": {"n": 3}}
    assert lab.graph.update("a", **same).changed == []
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    with lab.refused("nothing to change"):
        lab.graph.update("a")


def test_appended_text_starts_after_a_blank_line(lab):
    lab.node("a", body="no final newline")
    lab.graph.update("a", append="\n## More\ntext\n\n")
    assert lab.text("a").endswith("no final newline\n\n## More\ntext\n")


@pytest.mark.parametrize(
    "change",
    [
        {"results": {"acc": 0.9}},
        {"fields": {"results.acc": "0.9"}},
        {"fields": {"results": "gone"}},
        {"results": {"acc": True}},
    ],
)
def test_no_way_leads_round_a_recorded_result(lab, change):
    lab.node("a", results="{acc: 1}")
    with lab.refused("on record as 1"):
        lab.graph.update("a", **change)


def test_a_placeholder_is_no_record(lab):
    lab.node("a", results="{acc: TODO, loss: .nan}", body="# TODO")
    lab.graph.update("a", results={"acc": 0.9, "loss": 2}, title="A claim")
    assert (lab.graph.show("a").results, lab.graph.show("a").title) == (
        {"acc": 0.9, "loss": 2},
        "A claim",
    )
    with lab.refused("has a title"):
        lab.graph.update("a", title="Another claim")


def test_unlinking_keeps_the_other_links_and_their_keys(lab):
    lab.write(
        "nodes/a.md",
        "---\ntype: x\nlinks:\n- rel: prov:used\n  to: a\n- {rel: kn:tests, to: a, note: n}\n---\n",
    )
    lab.graph.update("a", unlink={"prov:used": "a"})
    assert (
        lab.text("a") == f"---\ntype: x\nlinks:\n- {{rel: kn:tests, to: a, note: n}}\n{STAMP}---\n"
    )
    with lab.refused("no link prov:used=a"):
        lab.graph.update("a", unlink={"prov:used": "a"})


def test_a_bulk_update_is_all_or_none(lab):
    lab.node("a")
    lab.node("b", results="{n: 1}")
    with lab.refused():
        lab.graph.update(["a", "b"], results={"n": 2})
    with lab.refused("no node 'c'"):
        lab.graph.update(["a", "c"], tags="x")
    assert lab.graph.update(["a", "b", "a"], tags="x").changed == ["nodes/a.md", "nodes/b.md"]


def test_a_dry_run_gives_a_diff_that_git_applies_to_the_same_effect(lab):
    lab.node("a", body="no final newline")
    before = sorted(lab.root.rglob("*"))
    diff = lab.graph.update("a", sections={"More": "x"}, dry_run=True).diff
    assert sorted(lab.root.rglob("*")) == before
    lab.save()
    lab.graph.update("a", sections={"More": "x"})
    lab.git("apply", "--reverse", stdin=diff)
    assert lab.git("status", "--short") == ""


text = st.text(st.characters(codec="utf-8"), min_size=1).filter(lambda text: text == text.strip())


@settings(max_examples=settings().max_examples // 4)
@given(text, text, text)
def test_any_text_written_reads_back_equal(lab, tag, field, result):
    (lab.root / "nodes/a.md").unlink(missing_ok=True)
    lab.graph.commit("a", type="x", tags=[tag], fields={"note": field})
    lab.graph.update("a", results={result: result})
    shown = lab.graph.show("a").frontmatter
    assert (shown["tags"], shown["note"], shown["results"]) == ([tag], field, {result: result})


def test_new_then_validate_is_a_checklist(lab):
    lab.config(DEATHS + "  - {id: more, require_result_min: {n: 30}, require_edge: prov:used}")
    made = lab.graph.new("hypothesis", "a", status="dead")
    assert made.prefilled == ["## Why it died", "## What would reopen this", "cause", "results.n"]
    assert made.unmet == lab.graph.validate().violations
    assert len(made.unmet) == 5
    lab.graph.update("a", sections=POST_MORTEM, fields={"cause": "no_signal"}, results={"n": 30})
    assert lab.broken() == [("a", "more")]


def test_new_still_checks_type_and_status(lab):
    lab.config("node_types: [hypothesis]")
    with lab.refused("Did you mean 'hypothesis'"):
        lab.graph.new("hypthesis", "a")


def test_an_idea_is_rooted_and_sourced(lab):
    lab.config("rules: [{id: r, when_type: idea, require_sections: Why}]")
    lab.node("q", type="question")
    made = lab.graph.idea("A longer warm-up for the optimiser")
    assert made.node == "idea-a-longer-warm-up-optimiser"
    assert [link["to"] for link in lab.graph.show(made.node).links] == ["q", "source-own-intuition"]
    assert lab.graph.show(lab.graph.idea("Next", source=made.node).node).links[1]["to"] == made.node
    assert lab.graph.validate().valid
    with lab.refused("taken"):
        lab.graph.idea("Next")


@pytest.mark.parametrize(
    "ideas", [("降低学习率", "增加批量"), ("word " * 20 + "one", "word " * 20 + "two")]
)
def test_ideas_from_two_clones_both_survive_a_merge(lab, tmp_path, ideas):
    lab.save()
    lab.git("clone", "-q", ".", tmp_path / "clone")
    clone = Lab(tmp_path / "clone")
    for side, idea in zip((lab, clone), ideas, strict=True):
        side.graph.idea(idea)
        side.save()
    clone.git("pull", "-q", "--rebase")
    assert {row.title for row in clone.graph.index(types="idea").nodes} == set(ideas)


def test_detach_undoes_attach(lab, tmp_path):
    lab.node("sub/a", attachments="[m.py]")
    lab.write("attachments/a/m.py", "")
    before = files(lab.root)
    for name in ("z plot.png", "b.sh"):
        (tmp_path / name).write_bytes(b"\x89\xff")
    (tmp_path / "b.sh").chmod(0o755)
    lab.graph.attach("a", [tmp_path / "z plot.png", tmp_path / "b.sh"])
    assert "attachments: [b.sh, m.py, z plot.png]\n" in lab.text("sub/a")
    assert lab.text("sub/a").endswith(
        "## Attachments\n![z plot.png](../../attachments/a/z%20plot.png)\n"
    )
    assert os.access(lab.root / "attachments/a/b.sh", os.X_OK)
    assert lab.broken() == []
    lab.graph.detach("a", "z plot.png")
    lab.graph.detach("a", "attachments/a/b.sh")
    assert files(lab.root) == before


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["f", "gone"], "does not exist"),
        (["f", "d"], "folder"),
        (["f", "d/F"], "same name"),
        ([".gitattributes"], "git"),
        (["aux.txt"], "Windows"),
    ],
)
def test_attach_checks_every_path_first(lab, tmp_path, names, message):
    lab.node("a")
    (tmp_path / "d").mkdir()
    for name in ("f", "d/F", ".gitattributes", "aux.txt"):
        (tmp_path / name).touch()
    with lab.refused(message):
        lab.graph.attach("a", [tmp_path / name for name in names])
