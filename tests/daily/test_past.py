"""Reading the graph as it was known at one time, and as it held at another."""

import pytest

from knoten import Graph, InvalidInput, NotFound
from tests.features.claims.proofs import REFUTED, A, B, Repo
from tests.lab import DEATHS, Lab, files

READS = ["show a", "query about", "index", "frontier", "gates", "path a b", "metric", "metric n",
         "affected b", "effective a", "status", "build", "validate", "log", "log a"]  # fmt: skip


def homes(lab, **scope):
    return [link["to"] for link in lab.graph.show("h3", **scope).links]


def test_a_move_on_day_3_that_was_recorded_on_day_5(lab):
    lab.node("north")
    lab.node("south")
    lab.cli(
        "commit", "h3", "--type", "x", "--link", "prov:used=north", "--valid-from", "2026-01-01"
    )
    lab.save_on(1)
    lab.cli("update", "h3", "--link", "prov:used=north", "--valid-to", "2026-01-03")
    lab.cli("update", "h3", "--link", "prov:used=south", "--valid-from", "2026-01-03")
    lab.save_on(5)
    assert homes(lab, as_of="2026-01-04", valid_at="2026-01-04") == ["north"]
    assert homes(lab, as_of="2026-01-06", valid_at="2026-01-04") == ["south"]
    assert homes(lab, valid_at="2026-01-02") == ["north"]
    assert homes(lab, valid_at="2026-01-03") == ["south"]
    assert homes(lab, valid_at="2025") == []
    assert homes(lab) == ["north", "south"]
    lab.cli("update", "h3", "--link", "prov:used=north", "--valid-from", "2026-02-01")
    assert [homes(lab, valid_at=day) for day in ("2026-01-20", "2026-02-01")] == [
        ["south"],
        ["south", "north"],
    ]


def test_a_commit_passes_under_its_own_rules_and_fails_under_today_s(lab):
    lab.node("a", status="dead")
    old = lab.save()
    lab.config(DEATHS)
    lab.save()
    assert (lab.graph.validate(as_of=old).valid, lab.graph.validate().valid) == (True, False)


@pytest.mark.parametrize("read", READS)
def test_every_read_answers_as_it_did_and_touches_nothing(lab, read):
    lab.config("metrics: {n: {}}")
    lab.node("a", "kn:dependsOn=b", results="{n: 1}")
    lab.node("b", type="gate", status="open")
    old = lab.save()
    then = lab.cli(*read.split(), "--json").json
    lab.config("statuses: [dead]")
    lab.node("b", status="dead")
    lab.save()
    lab.write("nodes/a.md", "broken")
    before = files(lab.root)
    now = lab.cli(*read.split(), "--json", "--as-of", "HEAD~1").json
    assert (now.pop("as_of", old), now, files(lab.root)) == (old, then, before)


def test_a_date_follows_the_first_parent_line_to_the_end_of_the_day(lab):
    lab.node("a")
    lab.save_on(1)
    lab.git("switch", "-qc", "side")
    lab.node("side")
    lab.save_on(2)
    lab.git("switch", "-q", "main")
    lab.node("late")
    lab.save(GIT_COMMITTER_DATE="2026-01-03T23:59:59")
    lab.git("merge", "-q", "--no-edit", "side", GIT_COMMITTER_DATE="2026-01-04T00:00:00")
    assert [lab.graph.index(as_of=f"2026-01-0{day}").total for day in (2, 3, 4)] == [1, 2, 3]


@pytest.mark.parametrize(
    ("when", "error", "message"),
    [
        ("2025-12-31", NotFound, "no graph as of"),
        ("2026-13-01", InvalidInput, "not a date"),
        ("--output=x", NotFound, "neither a commit"),
        ("", NotFound, "neither a commit"),
    ],
)
def test_a_time_that_means_nothing_says_so(lab, when, error, message):
    lab.save_on(1)
    with pytest.raises(error, match=message):
        lab.graph.index(as_of=when)


def test_a_node_outside_its_interval_is_gone_with_the_links_to_it(lab):
    lab.node("wall", status="dead", valid_to="2026-02-01")
    lab.node("a", "kn:dependsOn=wall")
    assert lab.graph.show("a", valid_at="2026-01-31").in_question
    later = lab.graph.show("a", valid_at="2026-02-01")
    assert (later.in_question, later.links) == (False, [])
    assert [hit.id for hit in lab.graph.query("about", valid_at="2027").hits] == ["a"]
    with pytest.raises(NotFound, match="did not hold at 2027"):
        lab.graph.show("wall", valid_at="2027")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fields": {"valid_from": "3 March"}}, "not a date"),
        ({"links": {"prov:used": "b"}, "valid_from": "2026-02", "valid_to": "2026-01"}, "before"),
        ({"valid_to": "2026-01-01"}, "no link to give it to"),
    ],
)
def test_a_bad_interval_is_refused(lab, change, message):
    lab.node("a")
    lab.node("b")
    with lab.refused(message):
        lab.graph.update("a", **change)


def test_closing_a_link_changes_only_that_link(lab):
    lab.node("b")
    written = "---\ntype: x\nlinks:\n- rel: prov:used  # why\n  to: b\n{}updated: 2026-03-14\n---\n"
    lab.write("nodes/a.md", written.format(""))
    lab.graph.update("a", links={"prov:used": "b"}, valid_to="2026-01-03")
    assert lab.text("a").replace('"', "") == written.format("  valid_to: 2026-01-03\n")


def test_claims_made_in_commits_have_a_past_too(tmp_path):
    repo = Repo(tmp_path / "proofs")
    repo.commit(A, B, day=1)
    lab = Lab(repo.folder / "notes", "commits: ..")
    lab.node("x", "kn:dependsOn=b")
    lab.save_on(2)
    repo.commit(REFUTED, day=3)
    for graph in (Graph(repo.folder), lab.graph):
        doubted = [graph.effective("b", as_of=f"2026-01-0{day}").in_question for day in (2, 3)]
        assert doubted == [False, True]
        changed = graph.diff("2026-01-02")
        assert ([node.id for node in changed.died], changed.in_question[0].id) == (["a"], "b")
        assert [event.detail[:8] for event in graph.log("a").events] == ["proof(a)", "refute(a"]
