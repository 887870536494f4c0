"""A run's edit is source code: the page has it only if asked, in colour and within a budget."""

import json

import pytest
from playwright.sync_api import expect

from knoten.features.page.runs import edits
from tests.features.page.nights import LOSS
from tests.features.page.routes import read_each
from tests.lab import DATA, needs_data
from tests.runs_by_hand import changed_lines, diff, file_old_run, file_run

SECRET = diff("x = relu(x)", "x = zyxwvut(x)")


def with_edits(lab, visit, fragment):
    visit.file.write_text(lab.graph.viz(edits=True).html, "utf-8")
    return visit(None, fragment)


def in_its_body(lab):
    file_run(lab, 2, 0.5, 1, SECRET)


def attached(lab):
    file_run(lab, 2, 0.5, 1, knoten="{edit: edit.diff}", attachments="[edit.diff]")
    lab.write("attachments/r2/edit.diff", SECRET)


def derived_from_its_code(lab):
    file_old_run(lab, 2, 0.5, 1, SECRET)


def logged(lab):
    file_run(lab, 2, 0.5, 1, knoten=None, repro=None, logged=json.dumps({"diff": SECRET}))


@pytest.mark.parametrize("file", [in_its_body, attached, derived_from_its_code, logged])
def test_no_word_of_an_edit_is_on_the_page_unless_asked_for(lab, visit, file):
    lab.config(LOSS)
    file_run(lab, 1, 1.0)
    file(lab)
    page = visit(lab.graph, "runs/r2")
    assert "yxwvut" not in visit.file.read_text("utf-8")  # the index may share a first letter
    expect(page.locator("aside")).to_contain_text("only knoten viz --edits includes them")
    expect(page.locator("main")).to_contain_text("lacks the edits of 1 run")
    page = with_edits(lab, visit, "runs/r2?part=table&q=zyxwvut")
    expect(page.locator("aside .diff-added")).to_have_text("+x = zyxwvut(x)")
    expect(page.locator("main")).to_contain_text("This page holds source code")
    expect(page.locator("tbody tr")).to_have_count(1)


def test_an_edit_is_in_colour_under_its_files_names(lab, visit):
    lab.config(LOSS)
    file_run(lab, 1, 1.0)
    sql = diff("-- a comment", "++ counter", "query.sql")
    gone = "diff --git a/old.py b/old.py\nindex 12ab..0000\n--- a/old.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-pass\n"
    file_run(lab, 2, 0.5, 1, sql + gone)
    page = with_edits(lab, visit, "runs/r2")
    expect(page.locator(".diff-file")).to_have_text(["query.sql", "old.py"])
    expect(page.locator(".diff-removed")).to_have_text(["--- a comment", "-pass"])
    expect(page.locator(".diff-added")).to_have_text(["+++ counter"])
    colours = page.locator(".run-diff span").evaluate_all(
        "all => all.map((line) => getComputedStyle(line).backgroundColor)"
    )
    assert len(set(colours)) == 3
    page.click("text=Compare it with the run that it built on")
    expect(page.locator(".digest-course")).to_have_text("gain +0.5")


def test_keeps_get_room_first_and_what_is_cut_or_left_out_says_so(lab, visit, monkeypatch):
    monkeypatch.setattr(edits, "EDIT_BUDGET", 25_000)
    lab.config(LOSS)
    file_run(lab, 1, 1.0, None, diff("a", "b") + f"+{'é' * 499}\n" * 30)
    for step in (2, 3):
        file_run(lab, step, 2, 1, diff("a", "c" * 4_000), status="discarded")
    page = with_edits(lab, visit, "runs?part=compare&a=r1&b=r2")
    expect(page.locator(".pair-side")).to_contain_text(
        ["It is cut here, before 11 more lines", "did not fit in the 0.025 MB"]
    )
    expect(page.locator(".run-count")).to_contain_text("the edits of 2 runs. Its 0.025 MB had no")


def test_the_command_says_whether_the_page_holds_source_code(lab, tmp_path):
    lab.config(LOSS)
    file_run(lab, 1, 1.0, None, SECRET)
    command = ["viz", "-o", tmp_path / "out.html"]
    assert "The edits of 1 run are left out: --edits adds them" in lab.cli(*command).out
    assert "It holds source code: the edits of 1 run." in lab.cli(*command, "--edits").out
    report = lab.cli(*command, "--edits", "--json").json
    assert (report["edits"], report["edits_left_out"]) == (1, 0)


@needs_data
def test_real_edits_lose_no_changed_line(lab, visit):
    lines = (DATA / "repeats/runs.jsonl").read_text("utf-8").split("\n")[:40]
    lab.graph.import_file(lab.write("log.jsonl", "\n".join(lines)))
    ids = [row.id for row in lab.graph.index(types="run", sort="step", all=True).nodes]
    count = "() => document.querySelectorAll('aside :is(.diff-added, .diff-removed)').length"
    shown = read_each(with_edits(lab, visit, "cards"), [f"cards/{key}" for key in ids], count)
    assert shown == [len(changed_lines(json.loads(line)["diff"])) for line in lines]
