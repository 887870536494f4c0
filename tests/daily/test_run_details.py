import pytest

from tests.daily.nights import file_run, night

DIFF = "--- a/t.py\n+++ b/t.py\n@@ -1 +1 @@\n-WIDTH = 1\n+WIDTH = 2\n"


def with_edit(lab, place, diff):
    night(lab)
    if place == "section":
        file_run(lab, 5, "Wide", 0.7, own="{edit: section}", body=f"## Edit\n```diff\n{diff}```\n")
    elif place == "attached":
        file_run(lab, 5, "Wide", 0.7, own="{edit: edit.diff}")
        lab.write("attachments/run-5/edit.diff", diff)
    else:
        file_run(lab, 5, "Wide", 0.7, repro="{diff: code.diff, commit: abc, exit_code: 0}")
        lab.write("attachments/run-5/code.diff", diff)


@pytest.mark.parametrize("place", ["section", "attached", "derived"])
def test_an_edit_is_shown_once_wherever_it_is_stored(lab, place):
    with_edit(lab, place, DIFF)
    out = lab.cli("show", "run-5").out
    assert (out.count("+WIDTH = 2"), out.count("## Edit"), "  edit " in out) == (1, 1, False)
    assert "parameters   : WIDTH=2\n" in out
    assert lab.cli("show", "run-5", "--json").json["edit"] == DIFF


@pytest.mark.parametrize("place", ["section", "attached"])
def test_a_long_edit_is_cut_short(lab, place):
    with_edit(lab, place, DIFF + "".join(f"+line({number})\n" for number in range(100)))
    short, whole = lab.cli("show", "run-5").out, lab.cli("show", "run-5", "--all").out
    assert "… and 45 more lines; --all lists them\n```" in short
    assert (short.count("line(99)"), whole.count("line(99)")) == (0, 1)


def test_parameters_from_a_title_are_marked(lab):
    night(lab)
    assert "parameters   : lr=0.02  (read from its title)\n" in lab.cli("show", "run-3").out
    out = lab.cli("show", "run-1").out
    assert ("parameters   : LR=0.01\n" in out, "params " in out) == (True, False)
    assert "edit" not in lab.cli("show", "run-1", "--json").json


def test_each_seed_has_a_line_and_a_malformed_record_stays_visible(lab):
    seeds = ", ".join(f"{{seed: {seed}, results: {{loss: {seed}.5}}}}" for seed in range(22))
    file_run(lab, 1, "Start", 0.5, own=f"{{edit: none, seeds: [{seeds}], params: oops}}")
    out = lab.cli("show", "run-1").out
    for line in ("seed 1       : loss: 1.5", "2 more seeds", ": none", "params       : oops"):
        assert line in out
    assert "seed 21" in lab.cli("show", "run-1", "--all").out


def test_a_keep_shows_what_its_reruns_gave(lab):
    night(lab)
    lab.node("again", "mp:supports=run-3", type="replication", results="{loss: 0.45}")
    assert "a rerun gave 0.45, 0 keeps since" in lab.cli("index").out
    lab.node("anew", "mp:supports=run-3", type="replication", results="{loss: 0.52}")
    for command in (["index"], ["query", "lr"], ["show", "run-3"]):
        assert "2 reruns average 0.485, 0 keeps since" in lab.cli(*command).out
    assert "reruns gave  : 0.45, 0.52" in lab.cli("show", "run-3").out
