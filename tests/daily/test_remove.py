import os
import re

import pytest

from knoten import Graph, NotFound
from knoten.features.requests.verb_registry import all_verbs
from tests.lab import DEATHS, Lab, cli, clock, files

LOG = "commit\tloss\tstatus\tdescription\n" + "".join(
    f"{step:07x}\t{loss}\t{status}\ttry {step}\n"
    for step, (loss, status) in enumerate([(3, "keep"), (4, "discard"), (2, "keep")], 1)
)


def follow(lab, refusal, lead, **settings):
    """Runs the command that ends the line which starts with `lead`, with its blanks filled."""
    line = next(line for line in refusal.split("\n") if line.strip().startswith(lead))
    command = line.split(": ", 1)[1].replace("=...", "=Wrong.")
    command = re.sub(r"cause=\S+", "cause=no_signal", command)
    ran = lab.run("sh", "-c", command, **settings)
    assert ran.code == 0, (command, ran.err)


def graph_files(lab):
    return {path: data for path, data in files(lab.root).items() if not path.startswith(".knoten")}


def test_a_node_goes_with_its_attachments_and_comes_back_as_it_was(lab, tmp_path):
    lab.save()
    lab.node("exp", results="{acc: 1}  # measured")
    lab.write(tmp_path / "run.sh", "true").chmod(0o755)
    lab.graph.attach("exp", [tmp_path / "run.sh"])
    lab.write("attachments/exp/more/unlisted.txt", "x")
    before = files(lab.root)
    assert "-results: {acc: 1}" in lab.graph.remove("exp", dry_run=True).diff
    assert files(lab.root) == before
    assert lab.cli("remove", "exp").out.startswith("- exp, with 2 attachments\n")
    (lab.root / ".gitignore").write_text(".knoten.lock\n")
    assert lab.git("status", "--porcelain") == "M .gitignore"
    lab.git("restore", ".gitignore")
    assert lab.cli("remove", "--undo").out.startswith("+ exp")
    assert files(lab.root) == before | {".knoten.removed/.gitignore": b"*\n"}
    assert os.access(lab.root / "attachments/exp/run.sh", os.X_OK)
    with lab.refused("nothing to undo"):
        lab.graph.remove(undo=True)


def test_without_git_every_copy_is_kept_and_undo_overwrites_nothing(lab):
    for title in ("First", "Second"):
        lab.node("exp", body=f"# {title}\n")
        lab.graph.remove("exp")
    lab.node("other")
    lab.graph.remove("other")
    assert lab.graph.remove("exp", undo=True).nodes == ["exp"]
    with lab.refused("exists again"):
        lab.graph.remove("exp", undo=True)
    lab.graph.rename("exp", "second")
    lab.graph.remove("second")
    lab.graph.remove("exp", undo=True)
    assert lab.graph.show("exp").title == "First"


def test_all_or_none(lab):
    lab.node("exp")
    with lab.refused("no node 'epx'"):
        lab.graph.remove(["exp", "epx"])
    with lab.refused("no node was named"):
        lab.graph.remove()


@pytest.mark.parametrize("lead", ["If it is wrong", "If it never belonged"])
def test_a_committed_record_stays_and_both_ways_on_work(lab, lead):
    lab.config(DEATHS)
    lab.node("exp", results="{acc: 1}")
    lab.node("plan", status="open")
    lab.save()
    lab.graph.rename("exp", "moved")
    before = files(lab.root)
    ran = lab.cli("remove", "plan", "moved")
    assert (ran.code, "[deleted-record]" in ran.err, files(lab.root)) == (1, True, before)
    follow(lab, ran.err, lead)
    lab.graph.remove("plan")
    lab.graph.sync()
    assert lab.git("status", "--porcelain") == ""


def test_what_only_history_shows_is_protected_too(lab, team):
    lab.node("died", status="dead")
    lab.node("pushed")
    team("ada")
    for name in ("died", "pushed"):
        lab.node(name, status="open")
    lab.save()
    for name in ("died", "pushed"):
        with lab.refused("stays on record"):
            lab.graph.remove(name)


def test_another_node_s_loss_and_uncommitted_results_do_not_block_it(lab):
    lab.node("lost")
    lab.node("plan", status="open")
    lab.save()
    lab.graph.update("plan", status="alive", results={"acc": 1})
    (lab.root / "nodes/lost.md").unlink()
    assert lab.graph.remove("plan").nodes == ["plan"]


def test_links_are_named_with_the_command_that_drops_them(lab):
    lab.node("exp")
    lab.node("one", "prov:used=exp")
    lab.node("two", "kn:dependsOn=exp")
    refusal = lab.cli("remove", "exp").err
    assert "from one, two" in refusal
    follow(lab, refusal, "Remove those")
    lab.graph.remove("exp")
    assert lab.broken() == []


def test_what_it_superseded_is_alive_until_it_comes_back(lab):
    lab.node("question", type="question", status="open")
    lab.node("old", "prov:wasDerivedFrom=question")
    lab.save()
    links = {"npx:supersedes": "old", "prov:wasDerivedFrom": "question"}
    covers = {"Covers": "old"}
    lab.graph.commit("new", type="finding", status="alive", title="T", links=links, sections=covers)
    retired = lab.text("old")
    assert lab.graph.remove("new").notes == ["No longer superseded: old"]
    assert ("uperseded" in lab.text("old"), lab.broken()) == (False, [])
    lab.graph.remove(undo=True)
    assert lab.text("old") == retired


def test_an_import_is_undone_but_no_run_loses_its_base(lab, tmp_path):
    lab.graph.import_file(lab.write(tmp_path / "results.tsv", LOG), series="night")
    imported = graph_files(lab)
    assert "Later runs were measured against it" in lab.cli("remove", "run-night-0001").err
    lab.graph.remove("run-night-0002")
    assert (lab.broken(), lab.cli("digest").code) == ([], 0)
    lab.graph.remove("run-night-0002", undo=True)
    ids = lab.cli("index", "--where", "series=night", "--ids").out
    assert lab.cli("remove", "-", stdin=ids).code == 0
    assert lab.graph.index().total == 0
    lab.graph.remove(undo=True)
    assert graph_files(lab) == imported


def test_only_its_holder_removes_a_held_node(lab):
    lab.node("plan", status="open")
    ada = Graph(lab.root, actor="ada", clock=clock)
    ada.take("plan")
    with lab.refused("held by ada"):
        lab.graph.remove("plan")
    assert ada.remove("plan").nodes == ["plan"]


def test_an_overlay_removes_its_own_nodes_only(lab, tmp_path):
    lab.node("theirs")
    assert cli("-C", tmp_path, "init", "scratch", "--overlay", lab.root).code == 0
    overlay = Lab(tmp_path / "scratch")
    overlay.node("ours")
    assert "knoten hide theirs" in overlay.cli("remove", "theirs").err
    overlay.graph.remove("ours")
    with pytest.raises(NotFound):
        overlay.graph.show("ours")
    assert overlay.graph.remove(undo=True).nodes == ["ours"]


def test_mounted_nodes_and_claims_in_commits_are_refused(lab, tmp_path):
    Lab(tmp_path / "bio", "name: bio\n").node("exp")
    lab.config("commits: .\nmounts:\n  bio: ../bio\n")
    lab.save("conjecture(bound): it holds\n\nStatus: math.conjectured")
    with lab.refused("read-only"):
        lab.graph.remove("bio:exp")
    with lab.refused("claim made in commits"):
        lab.graph.remove("bound")


def test_an_entity_s_removal_is_an_event(lab):
    lab.config("packs: [kg]\n")
    lab.save()
    lab.graph.kg.create(kind="concept", name="LoRA")
    assert lab.cli("remove", "concept-lora").out.startswith("- concept-lora-")
    assert any(b"entity_deleted" in data for data in files(lab.root / "events").values())
    lab.graph.sync()


def test_no_server_offers_it():
    assert "knoten.remove" not in all_verbs()
