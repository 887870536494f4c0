import sys

import pytest

from knoten import Ambiguous, NotFound
from tests.lab import Lab, cli

SHORT, FULL = "run-night-0039", "run-night-0039-7c1e"


@pytest.fixture
def night(lab):
    lab.node(FULL)
    lab.node("hyp")
    return lab


@pytest.mark.parametrize(
    "command",
    ["show {}", "affected {}", "check {}", "path {} {}", "log {}", "export --around {}",
     "show {} --as-of HEAD", "show {} --valid-at 2026-01-01", "show {} --in self",
     "idea Longer --from {} --dry-run", "rename {} best --dry-run", "update {} --tag x --dry-run"],
)  # fmt: skip
def test_commands_answer_as_for_the_full_id(night, command):
    night.save()
    short, full = (night.cli(*command.replace("{}", name).split()) for name in (SHORT, FULL))
    assert short == full
    assert "no node" not in short.err


def test_the_ids_that_run_and_rerun_make_have_a_short_form(lab):
    command = [sys.executable, "-c", "print('loss: 1')"]
    measured = ["--metric", "loss:min", "--capture", r"loss=loss: (\d)"]
    for _ in range(2):
        ran = lab.cli("run", "--series", "night", *measured, "--json", "--", *command)
    assert lab.graph.show("run-night-0002").id == ran.json["node"]
    assert lab.cli("compare", "run-night-0001", "run-night-0002").code == 0
    again = lab.cli("rerun", "run-night-0001", "--yes", "--here", "--json")
    assert again.code == 0, again.out
    rerun = again.json["node"]
    assert lab.graph.show(rerun[:-5]).id == rerun


def test_a_typed_link_is_stored_in_full_and_a_stored_one_is_not_resolved(night):
    assert night.cli("update", "hyp", "--link", "prov:used=-", stdin=SHORT).code == 0
    assert FULL in night.text("hyp")
    night.graph.update("hyp", unlink={"prov:used": SHORT})
    night.node("hyp", f"prov:used={SHORT}")
    assert night.broken() == [("hyp", "dangling-edge")]
    night.graph.update("hyp", unlink={"prov:used": SHORT})
    assert night.broken() == []


def test_a_new_node_an_exact_id_and_an_alias_win(night):
    night.graph.commit(SHORT, type="finding", title="Mine")
    assert night.graph.show(SHORT).id == SHORT
    night.graph.rename(SHORT, "mine")
    assert night.graph.show(SHORT).id == "mine"


def test_two_candidates_are_named(night):
    night.node(f"{SHORT}-00ff")
    with pytest.raises(Ambiguous, match=f"{SHORT}-00ff, {FULL}") as caught:
        night.graph.show(SHORT)
    assert caught.value.hint == "Give one of those ids."


@pytest.mark.parametrize("node_id", ["idea-dead", "exp-2024-0311", "run-night-0039"])
def test_an_id_that_only_seems_to_end_in_a_hash_has_no_short_form(lab, node_id):
    lab.node(node_id)
    with pytest.raises(NotFound):
        lab.graph.show(node_id[:-5])


def test_mounts(night, tmp_path):
    home = Lab(tmp_path / "home", f"mounts:\n  bio: ../{night.root.name}\n")
    home.node("typed")
    home.node("stored", f"prov:used=bio:{SHORT}")
    assert home.graph.show(f"bio:{SHORT}").id == f"bio:{FULL}"
    home.graph.update("typed", links={"prov:used": f"bio:{SHORT}"})
    assert FULL in home.text("typed")
    assert home.broken() == [("stored", "dangling-edge")]


def test_an_overlay_discards_by_short_id(night, tmp_path):
    cli("-C", tmp_path, "init", "scratch", "--overlay", night.root)
    overlay = Lab(tmp_path / "scratch")
    overlay.graph.hide(SHORT)
    assert overlay.graph.discard(SHORT).changed == [f"nodes/{FULL}.md"]
