import csv
import io
import json
import shlex

import pytest

from knoten import Graph, InvalidInput
from tests.lab import DATA, Lab, files, needs_data

HEADER = ["commit", "loss", "steps", "status", "description"]
ROWS = [
    ["0640555", "1.500", "1200", "keep", "baseline"],
    ["187e419", "1.625", "1200", "discard", 'add "warm-up", 5%'],
    ["187e419", "0.000", "0", "crash", "=batch; huge"],
    ["abc1234", "1.25", "2400", "keep", "train longer"],
]


def table(rows=(HEADER, *ROWS), delimiter="\t", **style):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **style).writerows(rows)
    return text.getvalue()


def load(lab, text, *flags):
    return lab.cli("import", lab.write("night.log", text), *flags)


def told(lab):
    rows = lab.graph.index(types="run", with_results=True).nodes
    return [
        (r.status, r.title, r.run.commit, r.results, r.run.difference, r.run.keeps_since)
        for r in rows
    ]


EXPECTED = [
    ("kept", "baseline", "0640555", {"loss": 1.5, "steps": 1200}, None, 1),
    ("discarded", 'add "warm-up", 5%', "187e419", {"loss": 1.625, "steps": 1200}, 0.125, 1),
    ("crashed", "=batch; huge", "187e419", {}, None, 1),
    ("kept", "train longer", "abc1234", {"loss": 1.25, "steps": 2400}, -0.25, 0),
]
GERMAN = [[r[0], r[1].replace(".", ","), r[2].replace("1200", "1.200"), *r[3:]] for r in ROWS]
SAVED = {
    "echoed": "\n".join("\t".join(row) for row in (HEADER, *ROWS)),
    "commas": table(delimiter=","),
    "semicolons and a mark": "\ufeffsep=;\n" + table(delimiter=";", quoting=csv.QUOTE_ALL),
    "decimal commas": table([HEADER, *GERMAN], ";"),
    "thousands": table(
        [HEADER, *([*r[:2], r[2].replace("200", ",200"), *r[3:]] for r in ROWS)], ","
    ),
    "title and blanks": table(
        [["Night one, status", "", ""], [], HEADER, ROWS[0], [""] * 5, *ROWS[1:]], ","
    ),
    "capitals": table([[c.upper() for c in HEADER], *([*r[:3], r[3].title(), r[4]] for r in ROWS)]),
    "padded": table([[f" {cell} " for cell in row] + [""] for row in (HEADER, *ROWS)]),
    "header again": table([HEADER, *ROWS[:2], HEADER, ["# resumed"], *ROWS[2:]]),
    "colours": table().replace("baseline", "\x1b[32mbaseline\x1b[0m"),
    "json lines": "# night one\n"
    + "\n".join(
        json.dumps(dict(zip(HEADER, [r[0], float(r[1]), int(r[2]), *r[3:]], strict=True)))
        for r in ROWS
    ),
}


@pytest.mark.parametrize("style", SAVED)
def test_a_log_imports_the_same_however_it_was_saved(lab, style):
    ran = load(lab, SAVED[style])
    assert (ran.err, "the goal is min" in ran.out, told(lab)) == ("", True, EXPECTED)
    assert load(lab, table()).out == "night: no new rows, 4 there already\n"


def test_a_loop_can_import_after_every_run(lab):
    for count in range(len(ROWS) + 1):
        assert load(lab, table([HEADER, *ROWS[:count]])).code == 0
    assert (told(lab), lab.graph.metric("loss").best.value) == (EXPECTED, 1.25)


def test_a_changed_row_is_reported_and_an_override_is_not(lab):
    load(lab, table())
    first, second, third, _ = (row.id for row in lab.graph.index().nodes)
    lab.graph.update(first, status="discarded")
    edited = [
        ROWS[0],
        [ROWS[1][0], "1.7", *ROWS[1][2:]],
        ROWS[3],
        ["f00d", "1.1", "1", "keep", "new"],
    ]
    mend = f"knoten update {second} --amend 'The log was corrected.' --result loss=1.7"
    (series,) = load(lab, table([HEADER, *edited]), "--json").json["series"]
    assert (series["changed_rows"], series["gone"], series["kept"]) == (
        [{"line": 3, "id": second, "differences": ["loss is 1.7, was 1.625"], "command": mend}],
        [third],
        1,
    )
    assert lab.graph.show(second).results["loss"] == 1.625
    assert lab.run("bash", "-c", mend).code == 0
    assert "has changed" not in load(lab, table([HEADER, *edited])).out
    assert "--series night" in load(lab, table(), "--series", "copy").out
    assert "--series" in load(lab, table([HEADER, ["f00d", "9", "9", "keep", "other"]])).err


@pytest.mark.parametrize(
    ("text", "says", "flags"),
    [
        (
            "loss,status,description\n1,keep,a\n2,meh,b",
            "'meh' (line 3)",
            ["--map", "meh=discarded"],
        ),
        ("acc,loss,status,description\n1,2,keep,a", "acc, loss", ["--metric", "loss:min"]),
        (
            "grip,status,description\n2,keep,a\n1,keep,b\n3,keep,c",
            "grip:max",
            ["--metric", "grip:min"],
        ),
        ("loss\tstatus\tdescription\n1,234\tkeep\ta", "thousands", None),
        ("Dear diary\nnothing worked", "no header", None),
        ("loss\tstatus".encode("utf-16"), "not UTF-8", None),
    ],
)
def test_what_is_ambiguous_is_refused_whole(lab, text, says, flags):
    ran = load(lab, text)
    assert (ran.code, says in ran.err, told(lab)) == (1, True, [])
    assert flags is None or load(lab, text, *flags).code == 0


def test_two_logs_may_mean_opposite_things_by_metric(lab):
    for series, goal in (("up", "higher"), ("down", "lower")):
        text = (
            f"# metric_direction: {goal}_is_better\nmetric,status,description\n1,keep,a\n2,keep,b"
        )
        load(lab, text, "--series", series)
    records = lab.graph.metric("metric").records
    assert {name: point.value for name, point in records.items()} == {"up": 2, "down": 1}
    assert lab.graph.metric("metric", series="down").best.value == 1


def test_a_rule_refuses_all_rows_or_none(lab):
    lab.config("rules: [{id: r, require_result: loss}]\n")
    log = lab.write("night.log", table())
    with lab.refused(r"\[r\]"):
        lab.graph.import_file(log)


def test_commits_that_still_exist_give_their_diffs(code):
    rows = [[code.git("rev-parse", "--short", "HEAD"), "1", "1", "keep", "baseline"]]
    rows.append([rows[0][0], "3", "1", "discard", "never committed"])
    code.set_loss(2)
    rows += [
        [code.save()[:7], "2", "1", "discard", "worse"],
        ["dead123", "2", "1", "discard", "gone"],
    ]
    code.git("reset", "--hard", "HEAD~1")
    ids = code.graph.import_file(code.write("results.tsv", table([HEADER, *rows]))).nodes
    assert [bool(code.graph.show(key).attachments) for key in ids] == [False, False, True, False]
    code.git("apply", code.graph.root / code.graph.show(ids[2]).attachments[0])
    assert "LOSS = 2" in (code.root / "train.py").read_text()


def test_the_index_as_csv_holds_results_and_no_formula(lab):
    load(lab, table())
    lab.node("f", results="{'=x': '@cmd', title: -1}", body="# a;+b\n")
    out = lab.cli("index", "--format", "csv").out
    first, _, second, third, fourth = csv.DictReader(io.StringIO(out))
    assert (first["'=x"], first["results.title"], '"a;+b"' in out) == ("'@cmd", "-1", True)
    assert (second["title"], second["loss"], third["title"]) == (
        'add "warm-up", 5%',
        "1.625",
        "'=batch; huge",
    )
    assert fourth["difference"] == "-0.25"


def test_a_graph_s_own_style_survives_the_new_vocabulary(lab):
    before = "\ufeffnode_types:\r\n  - idea  # ours\r\nstatuses: [open]\r\n# Strict.\r\nrules: []"
    lab.config(before)
    load(lab, table())
    assert files(lab.root)["graph.yaml"].decode() == (
        "\ufeffnode_types:\r\n  - idea  # ours\r\n  - run\r\nstatuses: [open, kept, discarded, crashed]\r\n"
        "metrics:\r\n  loss:\r\n    goal: min\r\n\r\n# Strict.\r\nrules: []\r\n"
    )


def test_a_metric_that_the_series_lacks_is_refused(lab):
    load(lab, table())
    with pytest.raises(InvalidInput, match="measured by loss"):
        lab.graph.import_file(lab.root / "night.log", metric="steps:max")


@needs_data
def test_other_people_s_logs(tmp_path):
    Graph.init("g", parent=tmp_path)
    lab = Lab(tmp_path / "g")
    logs = [log for log in sorted((DATA / "logs").glob("*/*")) if log.suffix]
    assert [lab.cli("import", log).code for log in logs] == [0] * 6
    series = {each.name: each for each in lab.graph.frontier().runs}
    assert {name: (s.kept, s.discarded, s.crashed, s.best.value) for name, s in series.items()} == {
        "alignrl": (15, 1, 0, 99),
        "autoresearch": (23, 102, 1, 0.969686),
        "liquid": (10, 16, 3, 3314),
        "macos-mcp": (7, 1, 0, 70.3),
        "macos-mcp.1": (1, 1, 0, 265.8),
        "train-rtx5070": (20, 42, 7, 1.115866),
    }
    assert lab.graph.metric("val_bpb").best.value == 0.969686
    assert [point.value for point in lab.graph.metric("ms").records.values()] == [70.3, 265.8]
    found = [claim.run for claim in lab.graph.query("warmup").claims]
    assert sum((run.series, run.status) == ("autoresearch", "discarded") for run in found) == 3
    assert lab.broken() == []


def test_a_diary_with_a_table_is_a_note_that_says_how_to_read_it_as_a_log(lab):
    rows = [
        "what I did | loss | kept? | notes",
        "-|-|-|-",
        "baseline | 0.4 | yes | hm",
        "wider | 0.3 | yes | nice",
    ]
    diary = lab.write("runs.md", "On Tuesday:\n\n" + "".join(f"| {row} |\n" for row in rows))
    (note,) = lab.graph.import_file(diary, dry_run=True).notes
    assert lab.cli(*shlex.split(note.partition("use: knoten ")[2])).code == 0
    assert [run["title"] for run in lab.graph.runs()] == ["baseline", "wider"]
