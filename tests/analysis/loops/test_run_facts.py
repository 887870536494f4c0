"""What is read from a run, and that a warm cache gives the answer of an empty one."""

import shutil
import sys

import pytest

from knoten.analysis.loops.run_facts import changed_alone, changed_params, run_facts
from knoten.analysis.loops.runs import runs
from knoten.engine.draft import Draft
from knoten.engine.operation import operation
from knoten.engine.workspace import Workspace
from tests.lab import Lab, cli
from tests.runs_by_hand import ask, diff, everything, file_old_run, file_run, read

FASTER, DEEPER = diff("lr = 0.1", "lr = 0.2"), diff("depth = 2", "depth = 4", "model.py")
WIDER = diff("width = 8", "width = 9", "layers.py")


def test_parameters_come_from_the_edit_the_command_and_the_user(lab):
    file_run(lab, 1, 1, cmd="train --batch 8 --seed 0")
    file_run(lab, 2, 1, 1, FASTER, cmd="train --batch 8 --seed 1")
    file_run(lab, 3, 1, 1, FASTER, cmd="train --batch 16 --seed 0", own="params: {data: web}")
    facts = ask(lab, run_facts)
    assert facts["r3"].params == {"lr": 0.2, "batch": 16, "seed": 0, "data": "web"}
    changes = {"lr": [0.1, 0.2], "batch": [8, 16], "data": [None, "web"]}
    assert changed_params(facts["r3"], facts["r1"]) == changes
    assert [changed_alone(facts[key], facts["r1"]) for key in facts] == [None, "lr", None]


def test_a_title_is_read_only_for_lack_of_a_diff(lab):
    title = "# matrix LR 0.04 to 0.045\n"
    file_run(lab, 1, 1, body=title, repro=None, knoten=None)
    file_run(lab, 2, 1, body=title)
    found = [(each.params, each.params_from_title) for each in read(lab).values()]
    assert found == [({"matrix LR": 0.045}, True), (None, None)]


@pytest.fixture
def night(lab, settled):
    """Runs of the first release and of this one, built on each other."""
    lab.config("name: lab\nmetrics: {loss: {goal: min}}\n")
    file_old_run(lab, 1, 3.0, None, FASTER)
    file_old_run(lab, 2, 2.0, 1, FASTER + DEEPER)
    file_old_run(lab, 3, 1.5, 2, FASTER + DEEPER + WIDER)
    file_run(lab, 4, 1.6, 3, own="params: {seed: 1}", status="discarded")
    file_run(lab, 5, 1.0, 3, knoten="{edit: edit.diff}", attachments="[edit.diff]")
    lab.write("attachments/r5/edit.diff", diff("drop = 0", "drop = 0.5"))
    return lab


@pytest.fixture
def cold(tmp_path, monkeypatch):
    def everything_anew(lab, **scope):
        shutil.rmtree(tmp_path / "empty", ignore_errors=True)
        with monkeypatch.context() as patch:
            patch.setenv("KNOTEN_CACHE_DIR", str(tmp_path / "empty"))
            return everything(lab, **scope)

    return everything_anew


def rewrite(lab, name, old, new):
    lab.write(f"nodes/{name}.md", lab.text(name).replace(old, new))


CHANGES = {
    "a value": lambda lab: rewrite(lab, "r4", "1.6", "1.75"),
    "a type": lambda lab: rewrite(lab, "r4", "type: run", "type: finding"),
    "a base": lambda lab: rewrite(lab, "r3", "to: r2", "to: r1"),
    "a circle": lambda lab: file_old_run(lab, 1, 3.0, 3, FASTER),
    "the base's commit": lambda lab: rewrite(lab, "r2", "commit: abc", "commit: abcd"),
    "the base's kind": lambda lab: file_run(lab, 2, 2.0, 1, DEEPER),
    "a new run": lambda lab: file_run(lab, 0, 1.7, 3),
    "a lost run": lambda lab: (lab.root / "nodes/r2.md").unlink(),
    "a broken run": lambda lab: lab.write("nodes/r2.md", "---\n[\n---\n"),
    "a code.diff": lambda lab: lab.write("attachments/r2/code.diff", FASTER + WIDER),
    "a lost code.diff": lambda lab: shutil.rmtree(lab.root / "attachments/r2"),
    "an edit.diff": lambda lab: lab.write("attachments/r5/edit.diff", DEEPER),
    "a name": lambda lab: lab.graph.rename("r2", "z-last"),
    "a retraction": lambda lab: lab.node("no", "npx:retracts=r4", type="retraction"),
    "the goal": lambda lab: lab.config("name: lab\nmetrics: {loss: {goal: max}}\n"),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("in_memory", [True, False])
def test_a_warm_cache_follows_a_change(night, cold, change, in_memory):
    before = everything(night)
    if not in_memory:  # the process then has the rows of another cache
        assert cold(night) == before
    CHANGES[change](night)
    after = everything(night)
    assert after == cold(night) == everything(night) != before


def test_a_diff_is_followed_after_a_rename(night, cold):
    night.graph.rename("r2", "z-last")
    assert read(night)["r3"].params == {"width": 9}
    [path] = [*night.root.glob("attachments/r2/*"), *night.root.glob("attachments/z-last/*")]
    path.write_text(FASTER)
    assert read(night)["r3"].params == {"depth": 4, "width": 9}
    assert everything(night) == cold(night)


def test_each_commit_has_its_own_answer(night, cold):
    first, then = night.save(), everything(night)
    CHANGES["a code.diff"](night)
    second, now = night.save(), everything(night)
    for commit, expected in [(first, then), (second, now), (first, then)]:
        assert everything(night, as_of=commit) == expected == cold(night, as_of=commit)


def test_an_old_run_keeps_its_edit_when_its_base_did_not_hold(night, cold):
    rewrite(night, "r2", "type: run", "type: run\nvalid_to: 2020")
    whole = everything(night)
    third = read(night, valid_at="2026")["r3"]
    assert (third.built_on, third.params) == (None, {"width": 9})
    assert everything(night, valid_at="2026") == cold(night, valid_at="2026")
    assert everything(night) == whole


@pytest.mark.parametrize("change", ["a value", "a code.diff", "an edit.diff", "a lost run"])
@pytest.mark.parametrize("dated", [{}, {"valid_at": "2026"}])
def test_a_warm_cache_follows_a_mount(night, cold, tmp_path, change, dated):
    home = Lab(tmp_path / "home", "name: home\nmounts: {lab: {path: ../lab}}\n")
    scope = {"within": "lab", **dated}
    before = everything(home, **scope)
    assert read(home, **scope)["lab:r3"].params == {"width": 9}
    assert read(home) == {}
    CHANGES[change](night)
    assert everything(home, **scope) == cold(home, **scope) != before


@pytest.mark.parametrize("change", ["a value", "a code.diff", "an edit.diff"])
def test_a_warm_cache_follows_an_overlay_and_what_it_lies_over(night, cold, tmp_path, change):
    assert cli("-C", tmp_path, "init", "over", "--overlay", night.root).code == 0
    over = Lab(tmp_path / "over")
    before = everything(over)
    assert before == everything(night)
    CHANGES[change](night)
    assert everything(over) == cold(over) != before
    over.graph.update("r5", fields={"step": 9})
    assert everything(over) == cold(over) != everything(night)


def test_a_draft_that_is_not_written_leaves_no_trace(night):
    @operation("try")
    def drafted(call):
        draft = Draft(call, dry_run=True)
        draft.put("attachments/r2/code.diff", FASTER.encode())
        draft.edit(draft.require("r4")).frontmatter.set(("results", "loss"), 7)
        after = runs(draft.after())
        return after["r3"].params, after["r4"].value, runs(draft.before)["r4"].value

    for _ in range(2):
        assert drafted.run(Workspace(night.root)) == ({"depth": 4, "width": 9}, 7, 1.6)
    assert (read(night)["r3"].params, read(night)["r4"].value) == ({"width": 9}, 1.6)


@pytest.mark.parametrize("command", ["frontier", "index", "query about", "show a", "validate"])
def test_a_graph_without_runs_loads_nothing_that_reads_them(lab, command):
    lab.node("a")
    lab.cli(*command.split())
    ran = lab.run(sys.executable, "-X", "importtime", "-m", "knoten", *command.split())
    imported = {line.rpartition(".")[2] for line in ran.err.splitlines() if " knoten." in line}
    assert "store" in imported
    assert not imported & {"run_facts", "run_table", "noise", "edits"}
