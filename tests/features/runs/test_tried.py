import json
import sys

import pytest

from knoten import InvalidInput
from knoten.engine.operation import operation
from knoten.engine.workspace import Workspace
from knoten.features.runs.repeats.before_run import precedent
from tests.lab import POST_MORTEM, cli


def change(old, new, path="train.py", line=1):
    removed, added = ([text] if isinstance(text, str) else text for text in (old, new))
    hunk = f"@@ -{line},{len(removed)} +{line},{len(added)} @@"
    lines = [hunk, *(f"-{text}" for text in removed), *(f"+{text}" for text in added)]
    return f"--- a/{path}\n+++ b/{path}\n" + "".join(f"{text}\n" for text in lines)


FASTER = change("MATRIX_LR = 0.04", "MATRIX_LR = 0.045")


def log(lab, *edits, series="night"):
    """Imports a discard for each diff, or for each title."""
    rows = [
        {"status": "discard", "description": "an idea"}
        | {"diff" if "@@" in edit else "description": edit}
        for edit in edits
    ]
    text = "".join(f"{json.dumps(row)}\n" for row in rows)
    return lab.graph.import_file(lab.write(f"{series}.jsonl", text)).nodes


def ids(found):
    return [each.id for each in found]


def dead_end(graph, name, title, **more):
    fields = {"type": "hypothesis", "status": "dead", "fields": {"cause": "no_signal"}}
    graph.commit(name, title=title, sections=POST_MORTEM, **fields, **more)


SPELLINGS = {
    "a comment, spaces and another place": change(
        "MATRIX_LR=0.04 # was", ["# bolder", "MATRIX_LR = 4.5e-2"], "src/fit.py", 90
    ),
    "from Windows": "\ufeff" + FASTER.replace("\n", "\r\n"),
    "diff -u": "--- train.py\t2026-01-01 10:00\n+++ train.py.new\t2026-01-02 10:00\n"
    "@@ -1,2 +1,2 @@\n import os\n-MATRIX_LR = 0.04#a\n\\ No newline at end of file\n"
    "+MATRIX_LR = 0.045#b\n\\ No newline at end of file\n",
    "a mail": f"Subject: [PATCH] Faster\n\n- why not\n---\n train.py | 2 +-\n\n{FASTER}"
    "-- \n2.43.0\n\n- Sent from a phone\n",
    "colours": "".join(f"\x1b[31m{line}\x1b[m\n" for line in FASTER.splitlines()),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_same_edit_is_found_in_every_series_however_it_is_written(lab, spelling):
    twins = log(lab, FASTER, series="a") + log(lab, FASTER, series="b")
    ran = lab.cli("tried", "--diff", "-", "--json", stdin=SPELLINGS[spelling])
    assert (ran.code, [run["id"] for run in ran.json["same"]]) == (0, twins)
    assert ran.json["same"][0].keys() >= {"status", "title", "keeps_since"}
    assert ids(lab.graph.tried(diff=SPELLINGS[spelling], series="b").same) == twins[::-1]


def test_an_empty_edit_is_no_edit_and_other_text_is_an_error(lab):
    comment = change("x = 1  # a", "x = 1  # b")
    log(lab, comment)
    for text in ("", comment):
        found = lab.graph.tried(diff=text)
        assert (found.is_empty, found.same, found.related) == (True, [], [])
    ran = lab.cli("tried", "--diff", "-", stdin="raise the LR\n- a lot\n")
    assert (ran.code, "not a unified diff" in ran.err) == (1, True)
    assert "absent.diff" in lab.cli("tried", "--diff", "absent.diff").err


def test_related_runs_say_why_and_come_most_alike_first(lab):
    log(
        lab,
        change("MATRIX_LR = 0.04", "MATRIX_LR = schedule(step)"),
        change("MATRIX_LR = 0.04", "MATRIX_LR = 0.08"),
        "matrix LR 0.04 to 0.045",
        change("MATRIX_LR = base * 2", "MATRIX_LR = 0.04"),
        change("SCALAR_LR = 0.04", "SCALAR_LR = 0.045"),
    )
    assert [run.why for run in lab.graph.tried(diff=FASTER).related] == [
        "set matrix LR from 0.04 to 0.045, by its title",
        "set MATRIX_LR from 0.04 to 0.08",
        "wrote lines that this edit changes",
        "changed the same lines",
    ]


def test_a_line_that_many_edits_have_relates_nothing(lab):
    log(lab, *(change([], ["with no_grad():", f"    step_{n}(x)"]) for n in range(12)))
    assert lab.graph.tried(diff=change([], "with no_grad():")).related == []
    assert len(lab.graph.tried(diff=change("    step_3(x)", "    pass")).related) == 1


def test_long_lists_are_capped_in_prose(lab):
    log(lab, *[FASTER] * 7)
    out = lab.cli("tried", "--diff", "-", stdin=FASTER).out
    assert (out.count("run-night"), "2 more; --all" in out) == (5, True)
    assert lab.cli("tried", "--diff", "-", "--all", stdin=FASTER).out.count("run-night") == 7


def test_dead_ends_cite_the_runs_or_name_the_change(lab):
    (run_id,) = log(lab, FASTER)
    dead_end(lab.graph, "cites", "Bolder is better", links=[("prov:wasDerivedFrom", run_id)])
    dead_end(lab.graph, "names", "A higher matrix learning rate helps")
    dead_end(lab.graph, "other", "A sparse matrix lowers the loss")
    dead_end(lab.graph, "warm", "Warm-up beats SiLU")

    def claims(diff):
        return ids(lab.graph.tried(diff=diff).claims)

    assert claims(FASTER) == ["cites", "names"]
    assert claims(change("WARMUP_STEPS = 0", "WARMUP_STEPS = 9")) == ["warm"]
    assert claims(change("act = nn.GELU()", "act = nn.SiLU()")) == ["warm"]
    assert claims(change("LOSS = 1", "LOSS = 2")) == []


def test_it_answers_from_the_past(lab):
    before = lab.save()
    log(lab, FASTER)
    assert lab.graph.tried(diff=FASTER, as_of=before).same == []


def test_a_request_must_give_the_diff(lab):
    (run_id,) = log(lab, FASTER)
    assert run_id in lab.cli("request", f"knoten.tried(diff={json.dumps(FASTER)})").out
    for arguments in ("", "diff=null", 'diff="", folder="."'):
        ran = lab.cli("request", f"knoten.tried({arguments})")
        assert (ran.code, "is_empty" in ran.out) == (1, False)


def test_outside_a_repository_it_asks_for_a_diff(lab, tmp_path_factory):
    with pytest.raises(InvalidInput, match="no repository"):
        lab.graph.tried(folder=tmp_path_factory.mktemp("plain"))


COMMAND = f"{sys.executable} train.py"


@pytest.fixture
def night(code):
    """A baseline, and a way to file more runs."""

    def run(line=COMMAND, **options):
        return code.graph.run(line, metric="loss:min", capture={"loss": r"loss: (\S+)"}, **options)

    code.run_id = lambda *line, **options: run(*line, **options).node
    code.baseline = code.run_id()
    code.series = code.git("branch", "--show-current")
    return code


@pytest.mark.parametrize("commits", [True, False])
def test_the_work_tree_s_edit_is_what_changed_since_the_last_keep(night, commits):
    night.set_loss(0.5)
    if commits:
        night.save()
    keep = night.run_id()
    assert (night.graph.tried().is_empty, night.graph.tried().base) == (True, keep)
    night.set_loss(0.7)
    discard = night.run_id()
    night.set_loss("0.70  # once more")
    ran = cli("tried", "--json")
    assert [(run["id"], run["value"], run["difference"]) for run in ran.json["same"]] == [
        (discard, 0.7, 0.2)
    ]
    assert [run["id"] for run in ran.json["related"]] == [keep]


def test_the_same_edit_to_another_file_is_related_unless_that_file_is_gone(code):
    for name in ("a.py", "b.py"):
        code.write(name, "DEPTH = 2\n")
    code.save()
    code.write("a.py", "DEPTH = 3\n")
    run_id = code.graph.run("true", series="other").node
    code.git("checkout", "a.py")
    code.write("b.py", "DEPTH = 3\n")
    assert [run.why for run in code.graph.tried().related] == ["made this edit in a.py"]
    code.git("rm", "-q", "a.py")
    code.git("commit", "-qm", "Move")
    assert ids(code.graph.tried().same) == [run_id]


def before(night, edit, line=COMMAND, **params):
    """What `run` would say, and the id for which it would skip."""
    ask = operation("ask")(lambda call: precedent(call.read(), night.series, edit, line, params))
    lines, skip_for = ask.run(Workspace(night.graph.root))
    return lines, skip_for and skip_for.id


WORSE = change("LOSS = 1.0", "LOSS = 2  # again", line=2)


def test_a_run_hears_of_its_twin_and_is_skipped_until_something_is_kept(night):
    night.set_loss(2)
    discard = night.run_id(params={"width": 8})
    said = ["This edit was tried:", f"  {discard} was discarded: loss 2 (+1.0), 0 keeps since"]
    assert before(night, WORSE, width=8.0) == (said, discard)
    assert before(night, WORSE, f"{COMMAND} --width 8") == (said, discard)
    for line, width in ((COMMAND, 9), (f"{COMMAND} long", 8)):
        lines, skip_for = before(night, WORSE, line, width=width)
        assert ("other parameters" in lines[0], skip_for) == (True, None)
    assert before(night, change("LOSS = 1.0", "LOSS = 2", line=4), width=8)[1] is None
    assert before(night, change("LOSS = 1.0", "LOSS = 3")) == before(night, None) == ([], None)
    night.set_loss(0.5)
    night.run_id()
    lines, skip_for = before(night, WORSE, width=8)
    assert ("1 keep since" in lines[1], skip_for) == (True, None)


def test_a_crash_or_a_run_in_question_skips_nothing(night):
    night.set_loss(2)
    night.run_id("false")
    assert before(night, WORSE, "false")[1] is None
    night.graph.commit("eval", type="source", status="active", title="The evaluation")
    night.run_id(links=[("prov:used", "eval")])
    cause = {"cause": "selection_bias"}
    night.graph.update("eval", status="retracted", fields=cause, sections=POST_MORTEM)
    lines, skip_for = before(night, WORSE)
    assert ("in question" in lines[1], skip_for) == (True, None)


def test_without_an_edit_the_command_is_matched_but_the_baseline_is_never_skipped(night):
    night.run_id()
    discard = night.run_id(f"{COMMAND} --lr 0.1")
    assert before(night, "") == before(night, "", f"{COMMAND} --lr 0.2") == ([], None)
    lines, skip_for = before(night, "", f"{COMMAND} --lr=1e-1")
    assert (lines[0], skip_for) == ("This command was tried on this code:", discard)
    night.run_id(f"{COMMAND} --lr 0.3", status="kept")
    assert before(night, "", f"{COMMAND} --lr 0.1")[1] is None
    assert discard in before(night, "", f"{COMMAND} --lr 0.1")[0][1]
    night.set_loss(0.5)
    night.run_id()
    assert before(night, "", f"{COMMAND} --lr 0.1") == ([], None)


def test_a_run_hears_five_lines_at_most(night):
    log(night, *["matrix LR 0.04 to 0.045"] * 6)
    for name in ("one", "two"):
        dead_end(night.graph, name, f"Matrix LR is the {name}")
    lines, skip_for = before(night, FASTER)
    assert (len(lines), lines[0], skip_for) == (
        5,
        "These values were tried in 6 runs, among them:",
        None,
    )
    assert lines[-1] == "Dead end one: Matrix LR is the one (`knoten tried` shows 1 other)"


def test_query_finds_a_run_by_part_of_a_changed_name(lab):
    (run_id,) = log(lab, FASTER.replace("@@\n", "@@\n UNCHANGED = 1\n"))
    assert ids(lab.graph.query("LR").claims) == [run_id]
    assert lab.graph.query("unchanged").claims == []


def test_a_diff_that_the_first_release_attached_is_read_again_once_replaced(lab):
    repro = "{cmd: make, commit: abcd1234, diff: code.diff, exit_code: 0}"
    lab.node("old", type="run", status="discarded", series="s", step=1, repro=repro)
    deeper = change("DEPTH = 2", "DEPTH = 4")

    def answers():
        by_words = [ids(lab.graph.query(word).claims) for word in ("LR", "depth")]
        assert by_words == [ids(lab.graph.tried(diff=diff).same) for diff in (FASTER, deeper)]
        return by_words

    lab.write("attachments/old/code.diff", FASTER)
    assert answers() == answers() == [["old"], []]
    lab.write("attachments/old/code.diff", deeper)
    assert answers() == [[], ["old"]]


@pytest.mark.parametrize("words", ["decay 0.0003", "weight_decay=3e-4", "decay from 1e-4 to 3e-4"])
def test_query_puts_first_the_run_that_set_the_value(lab, words):
    moves = [("3e-4", "1e-4"), ("3e-4", "5e-4"), ("1e-4", "3e-4"), ("1e-4", "0"), ("0", "1")]
    runs = log(lab, *(change(f"weight_decay = {a}", f"weight_decay = {b}") for a, b in moves))
    assert lab.graph.query(words).claims[0].id == runs[2]
