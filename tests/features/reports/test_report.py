import re

import pytest
from markdown_it import MarkdownIt

from knoten import InvalidInput, NotFound
from tests.lab import DATA, REPOSITORY, Lab, cli, needs_data, run

LISTS = ("holds", "conditional", "in_question", "died", "retracted", "open", "other")


def parts(write_up):
    found = {name: sorted(claim.id for claim in getattr(write_up, name)) for name in LISTS}
    return {name: ids for name, ids in found.items() if ids}


def test_the_example_is_told_without_ids_and_each_experiment_once(example):
    write_up = example.graph.report()
    text = write_up.markdown
    assert parts(write_up) == {
        "holds": ["finding-repair-first", "hyp-both-repairs"],
        "died": ["hyp-centre-start", "hyp-restarts", "hyp-steepest"],
        "retracted": ["finding-steepest-is-worse"],
        "open": ["idea-near-pairs"],
    }
    assert text.startswith("# What shortens a round trip")
    assert not re.search(r"\b(hyp|exp|finding|gate|run)-[a-z]|kn:|no_signal|knoten", text)
    rows = [line for line in text.splitlines() if re.match(r"\| (?!Experiment|---)", line)]
    assert len(rows) == len(set(rows)) == len(list(example.root.glob("nodes/exp-*")))
    assert "11.55 ± 0.84" in text
    assert example.cli("report").out == example.cli("report", "--json").json["markdown"]


def test_a_finding_stands_under_the_hypothesis_that_it_confirms_but_not_one_that_died(lab):
    for name, status in (("won", "alive"), ("lost", "dead")):
        lab.node(name, type="hypothesis", status=status)
        lab.node(f"exp-{name}", f"kn:tests={name}", type="experiment", results="{gain: 1}")
        lab.node(f"of-{name}", f"prov:wasDerivedFrom=exp-{name}")
    write_up = lab.graph.report()
    assert parts(write_up) == {"holds": ["of-lost", "won"], "died": ["lost"]}
    assert [test.id for test in write_up.died[0].experiments] == ["exp-lost"]
    assert write_up.markdown.count("About of-won") == 1


def test_a_retraction_is_told_once_with_what_it_shook(lab):
    lab.node("base", type="hypothesis")
    lab.node("test", "kn:tests=base", type="experiment", results="{gain: 1}")
    lab.node("top", "prov:wasDerivedFrom=test")
    lab.node("loser", "prov:wasDerivedFrom=test", status="dead")
    body = "# A leak\n\nThe split came too late.\n"
    lab.node("oops", "npx:retracts=base", "npx:retracts=test", type="retraction", body=body)
    write_up = lab.graph.report()
    assert parts(write_up) == {"in_question": ["top"], "died": ["loser"], "retracted": ["base"]}
    text = write_up.markdown
    assert text.count("The split came too late.") == 1
    assert "it rests on “About test”, which was retracted" in text
    assert "It puts in question “About top”. It calls for another look at “About loser”." in text


def test_caveats_come_from_the_engine(lab):
    lab.node("guess", status="open")
    lab.node("built", "kn:assumes=guess")
    lab.node("gate", type="gate", status="active", check="gain > 1")
    lab.node("weak", "kn:survivedGate=gate", results="{gain: 0}")
    lab.node("critic", "mp:challenges=weak")
    lab.node("odd", status="inconclusive")
    lab.node("broke", "kn:tests=weak", type="experiment", status="dead")
    write_up = lab.graph.report()
    assert (parts(write_up)["conditional"], parts(write_up)["other"]) == (["built"], ["odd"])
    for words in ("**Challenged** by “About critic”", "do not pass the check", "(**failed**)"):
        assert words in write_up.markdown


def test_claims_that_supersede_each_other_are_not_lost(lab):
    lab.node("a", "npx:supersedes=b", status="superseded")
    lab.node("b", "npx:supersedes=a", status="superseded")
    assert parts(lab.graph.report()) == {"other": ["a", "b"]}


def test_users_text_keeps_its_mathematics_and_breaks_no_structure(lab):
    section = "Loss *falls* as $x_i^*<y_j$.\n\n### Inner\n<div><!-- a\n\nUnder\n===\n\n"
    section += "$$\na\n=\nb\n$$\n\n> # Quoted\n\n```py\n# code <b>\n"
    lab.node("a", body=f"# <script>x</script> `<i>` ##  #\n\n## The claim\n{section}")
    title = "# $|x|$ | `a|b` <td>\n"
    lab.node("e", "kn:tests=a", type="experiment", results='{"<b>|": "1|2"}', body=title)
    text = lab.graph.report().markdown
    page = MarkdownIt().enable("table").render(text)
    assert re.findall(r"<h(\d)", page) == ["1", "2", "2", "3"]
    assert not re.search("<(script|div|b>|i>|!--)", page)
    assert page.count("<td") == 2
    assert "Loss *falls* as $x_i^*<y_j$." in text
    assert "$$\na =\nb\n$$" in text


@pytest.fixture
def week(lab):
    lab.node("old", created="2026-01-01", tags="[x]")
    lab.node("base", created="2026-01-01")
    lab.node("top", "prov:wasDerivedFrom=base", created="2026-01-01", tags="[y]")
    lab.node("plan", status="open", created="2026-01-01")
    return lab


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize("since", ["2026-03-01", "7d", "2w"])
def test_since_has_what_changed_through_other_nodes_too(week, has_git, since):
    if has_git:
        week.save_on(1)
    week.node("oops", "npx:retracts=base", type="retraction", created="2026-03-13")
    week.node("try", "kn:tests=plan", type="experiment", created="2026-03-13")
    write_up = week.graph.report(since=since)
    assert parts(write_up) == {"in_question": ["top"], "retracted": ["base"], "open": ["plan"]}
    assert [claim.id for claim in write_up.held_before] == ["old"]


def test_since_a_commit_and_between_two(week):
    week.save_on(1)
    week.node("fresh")
    (week.root / "nodes/plan.md").unlink()
    week.save_on(2)
    week.node("later")
    write_up = week.graph.report(since="HEAD~1..HEAD")
    assert (parts(write_up), write_up.removed[0].id) == ({"holds": ["fresh"]}, "plan")
    assert "### About later (new)" in week.graph.report(since="HEAD").markdown


def test_a_tag_keeps_the_retraction_behind_its_claims(week):
    week.node("oops", "npx:retracts=base", type="retraction")
    assert parts(week.graph.report(tags="y")) == {"in_question": ["top"], "retracted": ["base"]}


def test_bad_input_is_named(week):
    with pytest.raises(NotFound, match="no node has the tag 'z'"):
        week.graph.report(tags="z")
    with pytest.raises(InvalidInput, match="'HEAD' is not a date"):
        week.graph.report(since="HEAD")


def test_an_unreadable_file_is_named_in_the_document(lab, tmp_path):
    assert "No claim, experiment or run is on record yet." in lab.cli("report").out
    lab.node("q", type="question", body="# TODO\n")
    assert lab.cli("report").out.startswith("# Lab\n")
    lab.write("nodes/bad.md", "---\n: [\n---\n")
    assert lab.cli("report", "-o", tmp_path / "out.md").code == 1
    assert "incomplete.** The file nodes/bad.md" in (tmp_path / "out.md").read_text()


def test_only_sources_in_use_are_cited(lab):
    lab.node("used", type="source", authors="[Ana Ode]", year=2021, origin="https://example.org/a")
    lab.node("unused", type="source")
    lab.node("page", "prov:used=unused", type="note")
    lab.node("a", "prov:used=used")
    text = lab.graph.report().markdown
    assert text.endswith("1. About used. Ana Ode, 2021. <https://example.org/a>\n")
    assert "unused" not in text


def test_long_lists_say_what_they_left_out(lab):
    for number in range(52):
        lab.node(f"n{number}")
    ran = lab.cli("report")
    assert ("Not shown here: 2 more" in ran.out, "--all" in ran.err) == (True, True)
    assert lab.cli("report", "--all").out.count("\n### ") == 52


def test_a_series_is_told_with_its_noise(lab):
    assert lab.cli("import", REPOSITORY / "examples/night.tsv").code == 0
    text = lab.graph.report().markdown
    assert "The length went from 8.625 to 6.035 (lower is better)." in text
    assert "The noise between runs is 0.52" in text


def test_a_lucky_record_is_told_with_its_reruns(lab):
    lab.config("metrics: {loss: {goal: min}}\n")
    of_series = {"type": "run", "status": "kept", "series": "night", "metric": "loss"}
    lab.node("first", step=1, results="{loss: 5}", **of_series)
    lab.node("best", "kn:builtOn=first", step=2, results="{loss: 3}", **of_series)
    for name, loss in (("again", 4), ("once-more", 4.5)):
        lab.node(name, "mp:challenges=best", type="replication", results=f"{{loss: {loss}}}")
    assert "In 2 reruns, the best run gave 4.25 on average." in lab.graph.report().markdown


@pytest.mark.parametrize(("metric", "values"), [("loss", (5, 3)), ("accuracy", (3, 5))])
def test_a_keep_is_called_better_whichever_way_the_metric_runs(lab, tmp_path, metric, values):
    log = tmp_path / "night.csv"
    log.write_text("{},status,idea\n{},keep,stock\n{},keep,wider\n".format(metric, *values))
    lab.graph.import_file(log)
    assert "“Wider” (better by 2)" in lab.graph.report().markdown


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("![Loss](../attachments/a/my%20plot.png)", "Figure: Loss (not included: my plot.png)"),
        ('![p.png](<../a b/p.png> "Loss")', "Figure (not included: p.png)"),
        ("[the\nscript](/home/ada/run(1).py)", "the script (not included: run(1).py)"),
        ("[data](file:///home/ada/d.csv)", "data (not included: d.csv)"),
        ("[that test](exp-b.md#results), [above](#setup)", "that test, above"),
        ("[exp-b](exp-b.md)", "“About exp-b”"),
        ("[![](p.png)](p.png)", "Figure (not included: p.png) (not included: p.png)"),
        ("[the plot][p]\n\n[p]: p.png", "[p]: p.png"),
        ("<[script](b.md)> [<](b.md)script>", "&lt;script&gt; &lt;script&gt;"),
        ("`[a](b.png)`", "<code>[a](b.png)</code>"),
    ],
)
def test_a_link_to_a_local_file_becomes_text(lab, written, sent):
    lab.node("exp-b", type="experiment")
    lab.node("a", body=f"# A\n\n{written}\n")
    ran = lab.cli("report")
    page = MarkdownIt().render(ran.out)
    assert f"<p>{sent}</p>" in page
    assert not re.search("<(a|img) ", page)
    assert ("does not hold" in ran.err) == ("not included" in sent)


def test_links_to_the_web_stay(lab):
    text = "[a](https://a.org/x_(y)) ![b]( <HTTP://b.org/p.png> ) [c](mailto:c@c.org) [d]"
    lab.node("a", body=f"# A\n\n{text}\n\n[d]:  https://d.org\n")
    page = MarkdownIt().render(lab.graph.report().markdown)
    assert len(re.findall("<(a|img) ", page)) == 4


def test_a_history_of_commits(tmp_path):
    run("sh", REPOSITORY / "examples/four-color/replay.sh", tmp_path / "proof", cwd=tmp_path)
    graph = Lab(tmp_path / "proof").graph
    assert parts(graph.report())["died"] == ["kempe"]
    assert "math." not in graph.report().markdown
    assert "gonthier" in parts(graph.report(since="HEAD~1"))["holds"]


@needs_data
def test_a_graph_that_others_wrote():
    ran = cli("-C", DATA / "graphs/rl-reward", "report")
    assert (ran.code, ran.out.count("15.4 ± 0.7 (SD) |")) == (0, 1)
