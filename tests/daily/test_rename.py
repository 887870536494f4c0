import os

import pytest

from tests.lab import DEATHS, files


def test_links_and_attachments_follow_and_a_longer_id_is_untouched(lab, tmp_path):
    lab.node("hyp-a", id="hyp-a", status="dead", repro="{cmd: sh attachments/hyp-a/run.sh}")
    lab.node("hyp-ab")
    prose = "See [it](hyp-a.md), [that](hyp-ab.md) and hyp-a.\n"
    lab.node("user", "kn:dependsOn=hyp-a", "prov:used=hyp-ab", body=prose)
    lab.graph.update("user", despite={"hyp-a": "It stands."})
    lab.write(tmp_path / "run.sh", "true").chmod(0o755)
    lab.graph.attach("hyp-a", [tmp_path / "run.sh", lab.write(tmp_path / "plot.png", "x")])
    cited = lab.text("user")
    assert lab.graph.rename("hyp-a", "hyp-new").mended == ["user"]
    assert lab.text("user") == cited.replace("hyp-a}", "hyp-new}").replace(
        "hyp-a.md", "hyp-new.md"
    ).replace("hyp-a:", "hyp-new:")
    assert [line for line in lab.text("hyp-new").split("\n") if "hyp-a" in line] == [
        "  aliases: [hyp-a]",
        "# About hyp-a",
    ]
    assert not [path for path in files(lab.root) if "hyp-a/" in path or "hyp-a." in path]
    assert os.access(lab.root / "attachments/hyp-new/run.sh", os.X_OK)
    assert (lab.broken(), lab.graph.show("hyp-a").id) == ([], "hyp-new")
    assert not lab.graph.show("user").in_question
    lab.graph.rename("hyp-new", "hyp-a")
    assert (lab.text("user"), lab.graph.show("hyp-new").id) == (cited, "hyp-a")


def test_an_id_beyond_ascii_is_mended_in_links_and_in_prose(lab):
    lab.node("größe")
    lab.node("linking", "prov:used=größe")
    lab.node("telling", body="See [it](größe.md).\n")
    lab.node("silent")
    assert lab.graph.rename("größe", "size").mended == ["linking", "telling"]


def test_older_violations_and_doubt_move_with_it_and_block_nothing(lab):
    lab.config(DEATHS)
    lab.node("fell", status="dead")
    lab.node("top", "kn:dependsOn=fell")
    lab.save()
    assert [lab.graph.rename(key, f"{key}-2").shaken for key in ("fell", "top")] == [[], []]
    assert lab.graph.validate(against="HEAD").valid


@pytest.mark.parametrize(
    ("new", "message"),
    [("b", "is taken"), ("was-b", "is taken"), ("A", "same file"), ("a b", "valid id")],
)
def test_an_id_that_cannot_be_had_is_refused(lab, new, message):
    lab.node("a")
    lab.node("b", knoten="{aliases: [was-b]}")
    with lab.refused(message):
        lab.graph.rename("a", new)


def test_what_a_colleague_did_with_the_old_id_meanwhile_still_holds(lab, team, tmp_path):
    lab.config(
        "rules: [{id: r, when_type: idea, require_edge_target: {rel: prov:used, type: finding}}]"
    )
    lab.node("q", type="question")
    lab.node("old", "prov:wasDerivedFrom=q")
    ada, ben = team("ada"), team("ben")
    ada.graph.rename("old", "new")
    ada.graph.sync()
    ben.graph.commit("idea", type="idea", links={"prov:used": "old"})
    ben.graph.attach("old", lab.write(tmp_path / "data.csv", "1"))
    ben.graph.update("old", results={"n": 1})
    ben.graph.commit(
        "top",
        type="finding",
        status="alive",
        links={"npx:supersedes": "old"},
        sections={"Covers": "old"},
    )
    ben.graph.sync()
    shown = ben.graph.show("new")
    assert (ben.broken(), shown.results, shown.superseded_by) == ([], {"n": 1}, ["top"])
    assert shown.attachments == ["attachments/old/data.csv"]
    assert {"renamed from old", "result recorded: n=1"} <= {
        event.phrase for event in ben.graph.log("new").events
    }
    assert ben.graph.update("idea", links={"prov:used": "new"}).changed == []
